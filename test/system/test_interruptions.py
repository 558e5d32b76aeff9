"""A cancel or a new goal while the simulated arm is at full speed, all on the simulator's /clock."""

import numpy as np
import pytest
from kinodyn_msgs.msg import ReplayReport
from rclpy.qos import DurabilityPolicy, QoSProfile
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState

from support.cell import HOME, PATIENT, ROBOT, SIMULATOR, at_home, refused, running

# In slow motion, an uncompiled planner on a loaded machine is still in time.
PARAMETERS = PATIENT | {"use_sim_time": True, "publish_clock": True, "real_time_factor": 0.4, "replan_time": 0.6}
FAR = np.add(HOME, [6.2, 0, 0, 0, 0, 0])
ELSEWHERE = np.add(HOME, [3.0, 0.3, -0.3, 0, 0, 0])


class Watch:
    """What the simulated arm does."""

    def __init__(self, client):
        self.client = client
        self.states = client.listen(JointState, "joint_states", 1000)
        only_new = QoSProfile(depth=10, durability=DurabilityPolicy.VOLATILE)
        self.reports = client.listen(ReplayReport, f"{SIMULATOR}/replay_report", only_new)
        client.wait_until(lambda: len(self.states) > 20, "the arm at home")

    def at_full_speed(self, **limits):
        sent = self.client.send({"target": {"joints": FAR}, "limits": limits}, execute=True)
        self.client.wait_until(lambda: self.states[-1].velocity[0] > 0.95 * ROBOT.limits.velocity[0], "full speed")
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
    with at_home(cell.client) as client:
        yield Watch(client)


def test_the_simulator_stamps_its_states_with_the_clock_that_it_publishes(watch):
    ticks = watch.client.listen(Clock, "/clock")
    watch.client.wait_until(lambda: any(watch.states[-1].header.stamp == tick.clock for tick in ticks), "one stamp")
    assert ticks[-1].clock.sec < 600


def test_a_cancel_brakes_the_arm_within_its_limits(watch):
    sent = watch.at_full_speed()
    sent.cancel()
    result = refused(sent.result)
    assert (result.outcome.code, result.sent) == ("cancelled", True)
    assert "braked by a verified motion" in result.outcome.message
    watch.assert_smooth(trajectories=2)
    assert watch.states[-1].position[0] < FAR[0] - 0.5


def test_a_new_goal_is_spliced_in_without_stopping(watch):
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
