"""The optimiser in a namespace, against a scripted arm and controller on real DDS."""

import json

import numpy as np
import pytest
from control_msgs.action import FollowJointTrajectory
from geometry_msgs.msg import Point
from kinodyn_msgs.action import OptimizeTrajectory
from kinodyn_msgs.msg import Obstacle, PoseTarget, Waypoint
from kinodyn_msgs.srv import SetScene
from rclpy.action import ActionClient, ActionServer, CancelResponse, GoalResponse
from sensor_msgs.msg import JointState
from std_msgs.msg import Header, String

import kinodyn
from kinodyn_ros.client import motion_of
from kinodyn_ros.runtime.waiting import Waiter
from support.cell import CANCELED, HOME, PATIENT, ROBOT, refused, running

NAMES = ROBOT.joint_names
TARGET = HOME + 0.05
MOVE = {"target": {"joints": TARGET}}
Result = FollowJointTrajectory.Result
# Some tests sit these timeouts out, and others must not meet them on a loaded machine.
PARAMETERS = {"controller": "arm", "input_timeout": 3, "controller_timeout": 3, "max_joint_state_age": 2}
SLOW_TO_PLAN = {"target": {"joints": (HOME + 1).tolist()}, "method": {"starts": 1000}}


class ScriptedArm:
    """Publishes its joints backwards, in two messages, beside a stranger's joint and without velocities."""

    def __init__(self, client):
        self.client, self.waiter = client, Waiter(client.node)
        self.positions, self.speed, self.silent = HOME, None, True
        self.accepts, self.script, self.received = True, self.arrive, []
        self.publisher = client.node.create_publisher(JointState, "joint_states", 10)
        client.node.create_timer(0.02, self.publish)

    def serve(self):
        self.server = ActionServer(
            self.client.node,
            FollowJointTrajectory,
            "arm/follow_joint_trajectory",
            self.execute,
            goal_callback=lambda _: GoalResponse.ACCEPT if self.accepts else GoalResponse.REJECT,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )

    def publish(self):
        for joints in () if self.silent else ([5, 4, 3], [2, 1, 0]):
            message = JointState(name=["finger", *(NAMES[i] for i in joints)], position=[9.0, *self.positions[joints]])
            message.velocity = [] if self.speed is None else [self.speed] * 4
            self.publisher.publish(message)

    async def execute(self, handle):
        self.received.append(handle.request.trajectory)
        return await self.script(handle)

    async def arrive(self, handle):
        self.positions = np.array(handle.request.trajectory.points[-1].positions)
        handle.succeed()
        return Result()

    async def run_until_cancelled(self, handle):
        def cancelled():
            handle.publish_feedback(FollowJointTrajectory.Feedback())
            return handle.is_cancel_requested

        await self.waiter.until(cancelled)
        handle.canceled()
        return Result()


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    """What the optimiser says before there is an arm or a controller; then both."""
    with running(["trajectory_optimizer"], tmp_path_factory.mktemp("log"), PARAMETERS, "left") as cell:
        arm = ScriptedArm(cell.client)
        arm.without_states = refused(cell.client.plan, MOVE, execute=True)
        arm.without_controller = refused(cell.client.plan, MOVE | {"start": HOME}, execute=True)
        arm.serve()
        yield arm


@pytest.fixture
def arm(bare):
    vars(bare).update(positions=HOME, speed=None, silent=False, accepts=True, script=bare.arrive, received=[])

    def at_home():
        try:
            return np.array_equal(bare.client.plan(MOVE).trajectory.points[0].positions, HOME)
        except kinodyn.KinodynError:
            return False

    # Twice, so that the velocity from the last two positions is zero too.
    for _ in range(2):
        bare.client.wait_until(at_home, "the optimiser to see the arm at home")
    return bare


def test_what_is_missing_is_named(bare):
    assert bare.without_states.outcome.code == "no_joint_state"
    assert "/left/joint_states has given nothing yet" in bare.without_states.outcome.message
    assert (bare.without_controller.outcome.code, bare.without_controller.sent) == ("no_controller", False)
    assert "/left/arm/follow_joint_trajectory" in bare.without_controller.outcome.message


def test_the_controller_gets_a_trajectory_from_the_arm_to_rest_without_effort(arm):
    result = arm.client.plan(MOVE, execute=True)
    assert arm.received == [result.trajectory]
    first, *_, last = result.trajectory.points
    assert np.array_equal(first.positions, HOME) and np.allclose(last.positions, TARGET)
    assert not any(last.velocities) and not any(point.effort for point in result.trajectory.points)


def test_an_arm_that_holds_itself_up_is_not_sent_gravity_again(tmp_path):
    parameters = PATIENT | {"controller": "arm", "effort_feedforward": "without_gravity_and_friction"}
    with running(["trajectory_optimizer"], tmp_path, parameters) as cell:
        arm = ScriptedArm(cell.client)
        arm.silent = False
        arm.serve()
        motion = motion_of(cell.client.plan(MOVE | {"payload": {"mass": 3}}, execute=True))
    sent = np.array([point.effort for point in arm.received[0].points])
    assert np.abs(sent[[0, -1]]).max() < 1e-9 and np.abs(sent).max() > 1  # at rest, the arm's own torque is all of it
    assert np.abs(motion.effort[0]).max() > 10


def test_nothing_is_sent_to_an_arm_that_is_moving(arm):
    arm.speed = 0.5
    outcome = refused(arm.client.plan, MOVE, execute=True).outcome
    assert (outcome.code, list(outcome.needed), arm.received) == ("not_at_start", [0.5], [])


def test_nothing_is_sent_to_an_arm_that_has_fallen_silent(arm):
    arm.silent = True
    outcome = refused(arm.client.plan, MOVE, execute=True).outcome
    assert (outcome.code, arm.received) == ("no_joint_state", [])
    assert "stale" in outcome.message


def test_nothing_is_sent_that_is_not_verified(arm):
    raw = {"target": {"joints": HOME + 0.5}, "method": {"scheme": "euler", "intervals": 8, "refine": False}}
    result = refused(arm.client.plan, raw, execute=True)
    assert (result.outcome.code, arm.received) == ("not_verified", [])
    assert result.report.faults and result.trajectory.points


def test_an_unknown_frame_is_named(arm):
    target = Waypoint(pose=[PoseTarget(header=Header(frame_id="nowhere"))])
    outcome = refused(arm.client.plan, OptimizeTrajectory.Goal(target=target)).outcome
    assert outcome.code == "no_transform" and "'nowhere'" in outcome.message


def test_a_rejection_is_passed_on(arm):
    arm.accepts = False
    assert refused(arm.client.plan, MOVE, execute=True).outcome.code == "controller_rejected"


@pytest.mark.parametrize(
    ("ending", "error_code", "code", "words"),
    [
        ("abort", Result.PATH_TOLERANCE_VIOLATED, "path_tolerance_violated", "the elbow lags"),
        ("abort", Result.SUCCESSFUL, "controller_aborted", "the elbow lags"),
        ("succeed", Result.SUCCESSFUL, "goal_tolerance_violated", "0.05 rad from the target"),
    ],
)
def test_a_motion_that_the_arm_did_not_finish_is_no_success(arm, ending, error_code, code, words):
    async def stay(handle):
        getattr(handle, ending)()
        return Result(error_code=error_code, error_string="the elbow lags")

    arm.script = stay
    result = refused(arm.client.plan, MOVE, execute=True)
    assert (result.outcome.code, result.sent) == (code, True)
    assert words in result.outcome.message


def test_a_silent_controller_is_given_up_and_told_to_stop(arm):
    stopped = []

    async def hang(handle):
        stopped.append(await arm.waiter.until(lambda: handle.is_cancel_requested))
        handle.canceled()
        return Result()

    arm.script = hang
    assert refused(arm.client.plan, MOVE, execute=True).outcome.code == "controller_lost"
    arm.client.wait_until(lambda: stopped, "the controller to be told")


def test_a_controller_that_cannot_be_followed_gets_the_cancel_and_the_result_says_so(arm):
    arm.script = arm.run_until_cancelled  # its feedback is empty
    sent = arm.client.send(MOVE, execute=True)
    arm.client.wait_until(lambda: arm.received, "the trajectory")
    sent.cancel()
    result = refused(sent.result)
    assert (result.outcome.code, result.sent, len(arm.received)) == ("cancelled", True, 1)
    assert "stopped the arm in its own way, since its feedback" in result.outcome.message


def test_a_cancel_while_planning_ends_the_goal_as_canceled_and_sends_nothing(arm):
    client, stages = arm.client, []
    action = ActionClient(client.node, OptimizeTrajectory, "optimize_trajectory")
    client.wait_until(action.server_is_ready, "the action")
    goal = OptimizeTrajectory.Goal(options_yaml=json.dumps(SLOW_TO_PLAN), execute=True)
    handle = client.wait_for(action.send_goal_async(goal, stages.append), "acceptance")
    client.wait_until(lambda: any(each.feedback.stage != "planning" for each in stages), "the solve to begin")
    assert client.call(SetScene, "set_scene").names == []  # the node answers meanwhile
    handle.cancel_goal_async()
    ending = client.wait_for(handle.get_result_async(), "the result")
    assert (ending.status, ending.result.outcome.code, ending.result.sent) == (CANCELED, "cancelled", False)
    assert not ending.result.trajectory.points and arm.received == []
    action.destroy()


def test_a_valid_goal_displaces_one_that_is_being_planned_and_an_invalid_one_does_not(arm):
    stages = []
    first = arm.client.send(SLOW_TO_PLAN, feedback=stages.append)
    assert refused(arm.client.plan, {"target": {"joints": [0.0]}}).outcome.code == "bad_input"
    told = len(stages)
    arm.client.wait_until(lambda: len(stages) > told + 1, "the first goal to go on")
    assert arm.client.plan(MOVE).report.verified
    assert refused(first.result).outcome.code == "preempted"


def test_an_arm_that_moves_during_planning_gets_nothing(arm):
    def nudge(_):
        arm.positions = HOME + [0, 0, 0.02, 0, 0, 0]  # noqa: RUF005

    arm.speed = 0.0
    outcome = refused(
        arm.client.plan, MOVE | {"method": {"starts": 1000, "time_limit": 2}}, execute=True, feedback=nudge
    ).outcome
    assert (outcome.code, outcome.joint, arm.received) == ("not_at_start", NAMES[2], [])
    assert outcome.needed == pytest.approx([0.02])


def in_the_way(motion):
    """A ball around the tip, halfway along `motion`."""
    ball = Obstacle(name="ball", sphere=[0.05])
    x, y, z = ROBOT.fk(motion.sample(motion.duration / 2).positions)[:3, 3]
    ball.pose.position = Point(x=x, y=y, z=z)
    return ball


def test_an_obstacle_that_is_confirmed_after_planning_and_before_sending_stops_the_motion(arm):
    goal = {"start": HOME, "target": {"joints": np.add(HOME, [1.1, 0, 0, 0, 0, 0])}}
    shown = arm.client.listen(String, "planned_motion")
    arm.silent = True  # the optimiser then waits for a joint state, which is the last thing before it sends
    arm.client.plan(goal)  # by which the states that were on their way have come
    sent = arm.client.send(goal | {"payload": {"mass": 0.123}}, execute=True)
    arm.client.wait_until(lambda: shown and '"mass": 0.123' in shown[-1].data, "the plan")
    arm.client.call(SetScene, "set_scene", obstacles=[in_the_way(kinodyn.Motion.from_dict(json.loads(shown[-1].data)))])
    arm.silent = False
    result = refused(sent.result)
    arm.client.call(SetScene, "set_scene", clear=True)
    assert (result.outcome.code, result.sent, arm.received) == ("not_verified", False, [])
    assert "ball" in result.outcome.message and not result.report.verified


def test_a_plan_is_checked_against_an_obstacle_that_came_while_it_was_made(arm):
    goal = {"target": {"joints": np.add(HOME, [1.1, 0, 0, 0, 0, 0])}}
    ball = Obstacle(name="ball", sphere=[0.05])
    ball.pose.position = Point(**dict(zip("xyz", ROBOT.fk(goal["target"]["joints"])[:3, 3], strict=True)))
    heard = []
    sent = arm.client.send(goal | {"method": {"starts": 1000, "time_limit": 3}}, feedback=heard.append)
    arm.client.wait_until(lambda: heard, "the solve to begin")
    arm.client.call(SetScene, "set_scene", obstacles=[ball])
    result = refused(sent.result)
    arm.client.call(SetScene, "set_scene", clear=True)
    assert result.outcome.code == "not_verified" and "ball" in result.outcome.message


def test_an_arm_that_passes_through_the_target_is_no_success(arm):
    async def pass_through(handle):
        arm.speed = 0.3
        return await arm.arrive(handle)

    arm.script = pass_through
    outcome = refused(arm.client.plan, MOVE, execute=True).outcome
    assert outcome.code == "goal_tolerance_violated" and "from rest" in outcome.message
