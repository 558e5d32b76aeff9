"""A cancel or a new goal while the simulated arm is at full speed, under each kind of controller, all on /clock."""

import numpy as np
import pytest
import trimesh
from kinodyn_msgs.msg import Obstacle, ReplayReport
from kinodyn_msgs.srv import SetScene
from rclpy.qos import DurabilityPolicy, QoSProfile
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState

from support.cell import HOME, PATIENT, ROBOT, SIMULATOR, at_home, refused, running, set_parameters

# In slow motion, an uncompiled planner on a loaded machine is still in time.
PARAMETERS = PATIENT | {"use_sim_time": True, "publish_clock": True, "real_time_factor": 0.4, "replan_time": 0.6}
FAR = np.add(HOME, [6.2, 0, 0, 0, 0, 0])
ELSEWHERE = np.add(HOME, [3.0, 0.3, -0.3, 0, 0, 0])
USUAL = {
    "speed_scaling": 1.0,
    "command_delay": 0.0,
    "joint_state_delay": 0.0,
    "allow_trajectory_replacement": False,
    "interpolate_from_desired_state": True,
    "passthrough": False,
}
VERIFIED = "braked by a verified motion"


class Watch:
    """What the simulated arm does."""

    def __init__(self, client):
        self.client = client
        self.scaling = 1.0
        only_new = QoSProfile(depth=10, durability=DurabilityPolicy.VOLATILE)
        self.reports = client.listen(ReplayReport, f"{SIMULATOR}/replay_report", only_new)
        # Subscriptions are discovered in order, so a state shows that no report will be missed.
        self.states = client.listen(JointState, "joint_states", 1000)
        client.wait_until(lambda: len(self.states) > 20, "the arm at home")

    def play(self, **controller):
        assert set_parameters(self.client, SIMULATOR, **controller)
        self.scaling = controller.get("speed_scaling", self.scaling)

    def cancel(self, sent):
        """The result's message."""
        sent.cancel()
        result = refused(sent.result)
        assert (result.outcome.code, result.sent) == ("cancelled", True)
        return result.outcome.message

    def at_full_speed(self, **limits):
        sent = self.client.send({"target": {"joints": FAR}, "limits": limits}, execute=True)
        speed = 0.95 * self.scaling * ROBOT.limits.velocity[0]
        self.client.wait_until(lambda: self.states[-1].velocity[0] > speed, "full speed")
        return sent

    def assert_smooth(self, trajectories):
        """The controller got that many trajectories, and no seam between them shows in the arm's motion."""
        self.client.wait_until(lambda: self.reports and self.reports[-1].outcome.code == "success", "the last report")
        assert [report.outcome.code for report in self.reports] == ["preempted"] * (trajectories - 1) + ["success"]
        for report in self.reports:
            assert max(report.tracking_error) < 1e-3 and not any(report.saturated_time)
        times = np.array([state.header.stamp.sec + 1e-9 * state.header.stamp.nanosec for state in self.states])
        velocities = np.array([state.velocity for state in self.states])
        assert (np.abs(np.diff(velocities, axis=0)) <= 1.02 * np.outer(np.diff(times), ROBOT.limits.acceleration)).all()
        assert (np.abs(velocities) <= 1.002 * ROBOT.limits.velocity).all()
        self.client.wait_until(lambda: np.abs(self.states[-1].velocity).max() < 0.01, "rest")


@pytest.fixture(scope="module")
def cell(tmp_path_factory):
    with running(["trajectory_optimizer", SIMULATOR], tmp_path_factory.mktemp("log"), PARAMETERS) as cell:
        yield cell


@pytest.fixture
def watch(cell):
    assert set_parameters(cell.client, SIMULATOR, **USUAL)
    with at_home(cell.client) as client:
        yield Watch(client)


def test_the_simulator_stamps_its_states_with_the_clock_that_it_publishes(watch):
    ticks = watch.client.listen(Clock, "/clock")
    watch.client.wait_until(lambda: any(watch.states[-1].header.stamp == tick.clock for tick in ticks), "one stamp")
    assert ticks[-1].clock.sec < 600


@pytest.mark.parametrize(
    "controller",
    [
        {},
        {"allow_trajectory_replacement": True},
        {"command_delay": 0.25},
        {"command_delay": 0.25, "allow_trajectory_replacement": True},
        {"speed_scaling": 0.99},
        {"speed_scaling": 0.5},
        {"speed_scaling": 0.5, "allow_trajectory_replacement": True},
    ],
    ids=str,
)
def test_a_cancel_brakes_the_arm_within_its_limits(watch, controller):
    watch.play(**controller)
    assert VERIFIED in watch.cancel(watch.at_full_speed())
    watch.assert_smooth(trajectories=2)
    assert watch.states[-1].position[0] < FAR[0] - 0.5
    assert min(state.velocity[0] for state in watch.states) > -0.01


def test_a_slider_that_is_moved_just_before_a_cancel_is_allowed_for(watch):
    sent = watch.at_full_speed()
    watch.play(speed_scaling=0.7)
    assert VERIFIED in watch.cancel(sent)
    watch.client.wait_until(lambda: len(watch.reports) == 2, "the stop's report")
    assert max(watch.reports[1].tracking_error) < 0.01


@pytest.mark.parametrize("replacement", [False, True])
def test_a_stop_that_arrives_late_is_not_called_verified(watch, replacement):
    watch.play(allow_trajectory_replacement=replacement)
    sent = watch.at_full_speed(acceleration=5)
    watch.play(command_delay=0.4)
    message = watch.cancel(sent)
    assert "did not stop it as planned" in message and "verified" not in message


def test_a_controller_without_feedback_is_left_to_stop_the_arm(watch):
    watch.play(passthrough=True)
    assert "stopped the arm in its own way" in watch.cancel(watch.at_full_speed())
    assert np.abs(watch.states[-1].velocity).max() < 0.05


def test_a_stop_does_not_wait_for_a_large_mesh_in_a_plan_or_in_the_scene(watch, tmp_path):
    client = watch.client
    for name, radius in (("planned", 0.2), ("standing", 0.21)):
        trimesh.creation.icosphere(6, radius).export(tmp_path / f"{name}.stl")
    standing = Obstacle(name="ball", mesh=str(tmp_path / "standing.stl"))
    standing.pose.position.z = 1.5
    caller = client.node.create_client(SetScene, "set_scene")
    client.wait_until(caller.service_is_ready, "set_scene")
    sent = watch.at_full_speed()
    change = caller.call_async(SetScene.Request(obstacles=[standing]))
    ball = {"mesh": str(tmp_path / "planned.stl"), "position": [0, 0, 1.5]}
    heard = []
    plan = client.send({"start": HOME, "target": {"joints": ELSEWHERE}, "obstacles": [ball]}, feedback=heard.append)
    client.wait_until(lambda: heard, "the plan to begin")
    sent.cancel()
    client.wait_until(lambda: watch.reports, "the stop to be sent")
    assert not change.done()
    assert VERIFIED in refused(sent.result).outcome.message
    watch.assert_smooth(trajectories=2)
    assert client.wait_for(change, "the scene").names == ["ball"]
    assert plan.result().report.verified
    client.call(SetScene, "set_scene", clear=True)


def test_goals_back_to_back_succeed_at_rest_although_joint_states_are_late(watch):
    watch.play(joint_state_delay=0.05)
    for offset in (0.1, 0.0, 0.15, 0.145, 0.0):
        watch.client.plan({"target": {"joints": HOME + offset}}, execute=True)
        assert np.abs(watch.states[-1].velocity).max() < 0.01
    assert max(max(report.tracking_error) for report in watch.reports) < 1e-4


@pytest.mark.parametrize("controller", [{}, {"allow_trajectory_replacement": True, "command_delay": 0.1}], ids=str)
def test_a_new_goal_is_spliced_in_without_stopping(watch, controller):
    watch.play(**controller)
    first = watch.at_full_speed()
    result = watch.client.plan({"target": {"joints": ELSEWHERE}}, execute=True)
    assert refused(first.result).outcome.code == "preempted"
    assert result.trajectory.points[0].velocities[0] > 1
    watch.assert_smooth(trajectories=2)
    np.testing.assert_allclose(watch.states[-1].position, ELSEWHERE, atol=1e-3)


def test_a_new_goal_that_has_no_motion_leaves_the_arm_braked(watch):
    first = watch.at_full_speed()
    result = refused(watch.client.plan, {"target": {"pose": {"position": [5, 0, 0]}}}, execute=True)
    assert (result.outcome.code, result.sent) == ("unreachable", False)
    assert refused(first.result).outcome.code == "preempted"
    watch.assert_smooth(trajectories=2)


def test_a_new_goal_during_braking_takes_over_smoothly(watch):
    first = watch.at_full_speed(acceleration=2.5)  # so that braking takes over a second
    first.cancel()
    watch.client.wait_until(lambda: watch.reports, "the stop to be sent")
    watch.client.plan({"target": {"joints": ELSEWHERE}}, execute=True)
    assert refused(first.result).outcome.code == "cancelled"
    watch.assert_smooth(trajectories=3)
    np.testing.assert_allclose(watch.states[-1].position, ELSEWHERE, atol=1e-3)


def test_neither_a_plan_nor_an_invalid_goal_disturbs_a_moving_arm(watch):
    first = watch.at_full_speed()
    assert refused(watch.client.plan, {"target": {"joints": [0.0]}}, execute=True).outcome.code == "bad_input"
    following = watch.client.plan({"target": {"joints": HOME}})
    np.testing.assert_allclose(following.trajectory.points[0].positions, FAR, atol=1e-6)
    assert first.result().sent
    watch.assert_smooth(trajectories=1)
