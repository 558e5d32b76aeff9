"""The four nodes together, as the demo starts them."""

import re

import numpy as np
import pytest
import yaml
from builtin_interfaces.msg import Duration
from control_msgs.action import FollowJointTrajectory
from control_msgs.msg import JointTolerance
from geometry_msgs.msg import (
    Point,
    PoseStamped,
    Quaternion,
    TransformStamped,
    Twist,
    TwistStamped,
    Vector3,
    Wrench,
    WrenchStamped,
)
from kinodyn_msgs import srv
from kinodyn_msgs.action import OptimizeTrajectory
from kinodyn_msgs.msg import Obstacle, Payload, PoseTarget, ReplayReport, Waypoint
from nav_msgs.msg import Path
from rcl_interfaces.msg import ParameterType
from rcl_interfaces.srv import DescribeParameters, ListParameters
from rclpy.action import ActionClient
from sensor_msgs.msg import JointState
from std_msgs.msg import Header, String
from tf2_msgs.msg import TFMessage
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint
from visualization_msgs.msg import MarkerArray

import kinodyn
from kinodyn_bringup import tour
from kinodyn_bringup.nodes import NODES
from kinodyn_ros.client import motion_of
from kinodyn_ros.frames import STATIC_TF_QOS
from kinodyn_ros.geometry import pose_message
from kinodyn_ros.node import LATCHED
from support.cell import CHECKOUT, HOME, PATIENT, matrix, refused, running

ROBOT = kinodyn.load_robot("ur5e")
SIMULATOR = "torque_replay_simulator"
TABLE = np.array([[0.0, -1, 0, 0.3], [1, 0, 0, 0.1], [0, 0, 1, 0.2], [0, 0, 0, 1]])
ON_TABLE = Header(frame_id="table")
SUCCEEDED, CANCELED, ABORTED = 4, 5, 6


@pytest.fixture(scope="module")
def cell(tmp_path_factory):
    with running(NODES, tmp_path_factory.mktemp("log"), PATIENT) as cell:
        table = TransformStamped(header=Header(frame_id=ROBOT.root), child_frame_id="table")
        table.transform.translation = Vector3(x=0.3, y=0.1, z=0.2)
        table.transform.rotation = Quaternion(z=0.5**0.5, w=0.5**0.5)
        cell.client.node.create_publisher(TFMessage, "/tf_static", LATCHED).publish(TFMessage(transforms=[table]))
        yield cell


@pytest.fixture
def client(cell):
    """The client, once every node knows that the arm is at home with no payload."""
    client, node = cell.client, cell.client.node
    before = set(node.subscriptions)
    client.call(srv.SetPayload, f"{SIMULATOR}/set_payload")
    client.call(srv.Reset, f"{SIMULATOR}/reset")
    client.wait_until(lambda: np.allclose(tip(client), ROBOT.fk(HOME), atol=1e-9), "the arm at home")
    yield client
    for subscription in set(node.subscriptions) - before:
        node.destroy_subscription(subscription)


def tip(client, **fields):
    pose = client.call(srv.ComputeFk, "compute_fk", **fields).pose.pose
    return matrix(pose.position, pose.orientation)


def on_table(pose):
    message = pose_message(np.linalg.inv(TABLE) @ pose)
    return PoseTarget(header=ON_TABLE, position=message.position, orientation=[message.orientation])


def latched(client, message_type, topic, wanted=lambda _: True):
    messages = client.listen(message_type, topic, LATCHED)
    client.wait_until(lambda: any(map(wanted, messages)), topic)
    return next(filter(wanted, messages))


def stamp(message):
    return message.header.stamp.sec, message.header.stamp.nanosec


def test_a_pose_becomes_a_motion_that_the_arm_runs(client):
    states, tf = client.listen(JointState, "joint_states", 1000), client.listen(TFMessage, "/tf", 1000)
    static, tips = client.listen(TFMessage, "/tf_static", STATIC_TF_QOS), client.listen(PoseStamped, "tip_pose")
    client.wait_until(lambda: states and tf and len(static) == 2 and tips, "the topics")
    target = matrix(tour.TARGET.position, tour.TARGET.orientation[0])

    posture = client.call(srv.SolveIk, "solve_ik", target=tour.TARGET, seed=HOME.tolist()).positions
    np.testing.assert_allclose(ROBOT.fk(posture), target, atol=2e-6)
    client.call(srv.SetPayload, f"{SIMULATOR}/set_payload", payload=tour.PAYLOAD)
    feedback = []
    request = OptimizeTrajectory.Goal(start=HOME.tolist(), target=Waypoint(joints=posture), payload=[tour.PAYLOAD])
    result = client.plan(request, execute=True, feedback=feedback.append)

    assert result.sent and result.report.verified
    assert "executing" in {message.stage for message in feedback}
    assert any(entry.startswith("collisions") for entry in result.report.not_checked)
    assert 0.95 < max(usage.share for usage in result.report.usage) < 1.0001
    points = result.trajectory.points
    assert not any(point.effort for point in points) and not any(points[-1].velocities)
    times = [point.time_from_start.sec + 1e-9 * point.time_from_start.nanosec for point in points]
    columns = [[getattr(point, name) for point in points] for name in ("positions", "velocities", "accelerations")]
    sent = kinodyn.Motion.from_samples(result.trajectory.joint_names, times, *columns)
    goal = kinodyn.Goal(start=HOME, target={"joints": list(posture)}, payload=motion_of(result).goal.payload)
    assert goal.payload.mass == tour.PAYLOAD.mass
    assert kinodyn.verify(ROBOT, sent, goal).verified
    assert result.report.duration == pytest.approx(times[-1])

    report = latched(client, ReplayReport, f"{SIMULATOR}/replay_report", lambda report: report.duration >= times[-1])
    assert report.outcome.code == "success"
    assert 0 < max(report.tracking_error) < 1e-3
    loaded = ROBOT.with_payload(goal.payload)
    planned = np.abs(loaded.inverse_dynamics(*sent.sample(np.arange(0, sent.duration, 1e-3)))).max(axis=0)
    np.testing.assert_allclose(report.peak_effort, planned, rtol=0.03, atol=0.05)
    client.wait_until(lambda: np.allclose(states[-1].effort, loaded.gravity_torque(posture), atol=1e-2), "holding")
    client.wait_until(lambda: np.allclose(matrix(*_parts(tips[-1].pose)), target, atol=1e-4), "the tip at the target")

    positions = {stamp(state): state.position for state in states}
    moving = 0
    for message in tf:
        if (q := positions.get(stamp(message.transforms[0]))) is not None:
            edges = {edge.child_frame_id: edge for each in [*static, message] for edge in each.transforms}
            pose, link = np.eye(4), ROBOT.tip
            while edge := edges.get(link):
                pose, link = matrix(edge.transform.translation, edge.transform.rotation) @ pose, edge.header.frame_id
            np.testing.assert_allclose(pose, ROBOT.fk(q), atol=1e-9)
            moving += min(np.abs(q - HOME).max(), np.abs(np.subtract(q, posture)).max()) > 0.01
    assert moving > 0

    # A viewer that starts only now still gets the model and the plan.
    assert latched(client, String, "robot_description").data == ROBOT.urdf
    assert latched(client, JointTrajectory, "planned_trajectory") == result.trajectory
    np.testing.assert_allclose(matrix(*_parts(latched(client, Path, "planned_path").poses[-1].pose)), target, atol=1e-5)
    ball = latched(client, MarkerArray, "markers").markers[-1]
    np.testing.assert_allclose(matrix(*_parts(ball.pose)), target, atol=1e-5)


def _parts(pose):
    return pose.position, pose.orientation


def test_a_goal_without_execute_moves_nothing(client):
    result = client.plan({"start": HOME, "target": {"joints": HOME + 0.2}, "duration": 1.0})
    assert not result.sent and result.report.duration == 1.0
    np.testing.assert_allclose(tip(client), ROBOT.fk(HOME), atol=1e-9)


@pytest.mark.parametrize(
    ("keys", "code", "words"),
    [
        ({"target": {"joints": [0, 1]}}, "bad_input", "expected 6 values"),
        ({"durration": 1}, "bad_input", "did you mean 'duration'"),
        ({"payload": {"mass": 500}}, "too_heavy", "N·m"),
        ({"start": HOME + 0.1}, "not_at_start", "0.1 rad from the motion's start"),
        ({"target": {"joints": HOME + 0.2, "velocity": [0.1] * 6}}, "not_executable", "zero velocity"),
    ],
)
def test_a_goal_that_must_not_run_is_aborted_with_the_reason(client, keys, code, words):
    result = refused(client.plan, {"start": HOME, "target": {"joints": HOME + 0.2}} | keys, execute=True)
    assert (result.outcome.code, result.sent) == (code, False)
    assert words in result.outcome.message
    np.testing.assert_allclose(tip(client), ROBOT.fk(HOME), atol=1e-9)


def test_obstacles_fare_as_they_do_in_the_library(client):
    """Avoided where the library can do that, and otherwise refused in its words: never dropped."""
    ball = Obstacle(name="ball", sphere=[0.1])
    ball.pose.position = Point(x=5.0)
    request = OptimizeTrajectory.Goal(start=HOME.tolist(), target=Waypoint(joints=HOME.tolist()), obstacles=[ball])
    keys = {"name": "ball", "sphere": 0.1, "position": [5, 0, 0], "orientation": [0, 0, 0, 1]}
    try:
        goal = kinodyn.Goal(start=HOME, target={"joints": HOME}, obstacles=[keys])
    except kinodyn.InputError as error:
        assert refused(client.plan, request).outcome.message == str(error)
        assert refused(client.call, srv.SetScene, "set_scene", obstacles=[ball]).outcome.message == str(error)
    else:
        assert motion_of(client.plan(request)).goal == goal
        assert client.call(srv.SetScene, "set_scene", obstacles=[ball]).names == ["ball"]
    assert client.call(srv.SetScene, "set_scene", clear=True).names == []


def test_fk_and_ik_work_in_any_frame_and_joint_order(client):
    q = HOME + np.array([0.3, 0.2, -0.1, 0.4, 0.2, 0.5])
    found = tip(client, joint_names=ROBOT.joint_names[::-1], positions=q[::-1].tolist(), frame_id="table")
    np.testing.assert_allclose(TABLE @ found, ROBOT.fk(q), atol=1e-9)

    answer = client.call(srv.SolveIk, "solve_ik", target=on_table(ROBOT.fk(q)), seed=HOME.tolist(), alternatives=3)
    np.testing.assert_allclose(answer.positions, q, atol=1e-4)
    assert len(answer.alternatives) == 3
    for other in answer.alternatives:
        assert np.abs(other.positions - q).max() > 0.1
        np.testing.assert_allclose(ROBOT.fk(other.positions), ROBOT.fk(q), atol=2e-6)

    anyhow = client.call(srv.SolveIk, "solve_ik", target=PoseTarget(header=ON_TABLE, position=Point(x=0.2)))
    np.testing.assert_allclose(ROBOT.fk(anyhow.positions)[:3, 3], [0.3, 0.3, 0.2], atol=2e-6)


def test_a_path_is_followed_or_the_failing_sample_is_named(client):
    start, end, away = ROBOT.fk([HOME] * 3)
    end[2, 3] -= 0.1
    away[0, 3] += 2.0
    fields = {"steps": 50, "seed": HOME.tolist()}
    line = client.call(srv.SolveIkPath, "solve_ik_path", poses=[on_table(start), on_table(end)], **fields)
    np.testing.assert_allclose(ROBOT.fk([p.positions for p in line.points]), np.linspace(start, end, 51), atol=2e-6)

    cut = refused(client.call, srv.SolveIkPath, "solve_ik_path", poses=[on_table(start), on_table(away)], **fields)
    assert 0 < cut.failed_sample[0] == len(cut.points) < 50
    assert f"ample {cut.failed_sample[0]}" in cut.outcome.message


def test_a_twist_on_any_axes_becomes_joint_velocities_within_the_limits(client):
    def solve(speed):
        twist = TwistStamped(header=ON_TABLE, twist=Twist(linear=Vector3(x=speed), angular=Vector3(y=speed)))
        return client.call(srv.SolveVelocity, "solve_velocity", twist=twist, positions=HOME.tolist())

    slow, fast = solve(0.1), solve(100.0)
    np.testing.assert_allclose(ROBOT.jacobian(HOME) @ slow.velocities, [0, 0.1, 0, -0.1, 0, 0], atol=1e-9)
    assert (slow.scale, slow.achieved.twist.linear.x, slow.achieved.twist.angular.y) == pytest.approx((1, 0.1, 0.1))
    assert (np.abs(fast.velocities) / ROBOT.limits.velocity).max() == pytest.approx(1)
    np.testing.assert_allclose(fast.velocities, 1000 * fast.scale * np.array(slow.velocities), atol=1e-9)
    assert "Slowed" in fast.outcome.message


@pytest.mark.parametrize(
    ("name", "fields", "code", "words"),
    [
        ("solve_ik", {"target": PoseTarget(position=Point(x=3.0))}, "unreachable", " m "),
        ("solve_ik", {"target": PoseTarget(orientation=[Quaternion(w=0.0)])}, "bad_input", "target.orientation"),
        ("solve_ik", {"seed": [0.0]}, "bad_input", "seed: expected 6"),
        ("solve_ik", {"options_yaml": "restart: 1"}, "bad_input", "did you mean 'restarts'"),
        ("solve_ik_path", {}, "bad_input", "poses"),
        ("solve_ik_path", {"poses": [PoseTarget()] * 2, "steps": 10**9}, "bad_input", "100,000 samples"),
        ("solve_velocity", {"twist": TwistStamped(twist=Twist(linear=Vector3(x=np.inf)))}, "bad_input", "twist[0]"),
        ("solve_velocity", {"options_yaml": "within_limits: false"}, "bad_input", "unknown option"),
        ("compute_fk", {"link": "tool"}, "bad_input", "did you mean 'tool0'"),
        ("compute_fk", {"positions": [np.nan] * 6}, "bad_input", "NaN"),
        (f"{SIMULATOR}/reset", {"positions": [100.0] * 6}, "bad_input", "outside its range"),
        (f"{SIMULATOR}/set_payload", {"payload": Payload(mass=-1.0)}, "bad_input", "payload.mass"),
        (f"{SIMULATOR}/apply_disturbance", {}, "bad_input", "duration"),
    ],
)
def test_a_bad_request_gets_a_code_and_a_sentence(client, name, fields, code, words):
    service = getattr(srv, name.split("/")[-1].title().replace("_", ""))
    outcome = refused(client.call, service, name, **fields).outcome
    assert outcome.code == code
    assert words in outcome.message


def test_the_motors_hold_the_arm_against_a_push(client):
    states = client.listen(JointState, "joint_states")
    push = WrenchStamped(header=ON_TABLE, wrench=Wrench(force=Vector3(x=2.0)))
    fields = {"joint_names": [ROBOT.joint_names[2]], "effort": [3.0], "wrench": push, "duration": 1000.0}
    client.call(srv.ApplyDisturbance, f"{SIMULATOR}/apply_disturbance", **fields)

    def balanced():
        q = states[-1].position
        external = ROBOT.jacobian(q)[1] * 2.0 + [0, 0, 3.0, 0, 0, 0]  # the table's x is the root's y
        return np.allclose(states[-1].effort + external, ROBOT.gravity_torque(q), atol=1e-3)

    client.wait_until(lambda: states and balanced(), "the motors to balance the push")


def test_the_simulator_ends_goals_as_a_controller_does(client):
    action = ActionClient(client.node, FollowJointTrajectory, f"{SIMULATOR}/follow_joint_trajectory")
    client.wait_until(action.server_is_ready, "the simulator's action")

    def send(move, seconds, names=ROBOT.joint_names, **fields):
        time = Duration(sec=int(seconds), nanosec=round(seconds % 1 * 1e9))
        point = JointTrajectoryPoint(positions=(HOME + move).tolist(), velocities=[0.0] * 6, time_from_start=time)
        goal = FollowJointTrajectory.Goal(trajectory=JointTrajectory(joint_names=names, points=[point]), **fields)
        return client.wait_for(action.send_goal_async(goal), "the goal's acceptance")

    def ending(handle):
        response = client.wait_for(handle.get_result_async(), "the result")
        return response.status, response.result.error_code

    assert not send(0.1, 1, names=["elbow"]).accepted
    displaced, cancelled = send(0.1, 1000), send(-0.1, 1000)
    assert ending(displaced) == (ABORTED, -1)
    cancelled.cancel_goal_async()
    assert ending(cancelled) == (CANCELED, 0)
    assert ending(send(0.02, 0.1)) == (SUCCEEDED, 0)
    tight = [JointTolerance(name=ROBOT.joint_names[1], position=0.01)]
    assert ending(send(1.0, 0.05, path_tolerance=tight)) == (ABORTED, -4)
    assert ending(send(1.0, 0.05, goal_time_tolerance=Duration(nanosec=10**7))) == (ABORTED, -5)
    report = latched(client, ReplayReport, f"{SIMULATOR}/replay_report", lambda r: r.outcome.code.startswith("goal"))
    assert report.saturated_time[1] > 0 and report.peak_effort[1] == ROBOT.limits.effort[1]
    action.destroy()


def test_what_rviz_is_set_to_show_is_published(client):
    manager = yaml.safe_load((CHECKOUT / "rviz" / "demo.rviz").read_text())["Visualization Manager"]
    assert manager["Global Options"]["Fixed Frame"] == ROBOT.root
    types = {"RobotModel": "String", "Path": "Path", "MarkerArray": "MarkerArray", "Pose": "PoseStamped"}
    shown = [(each, each[key]) for each in manager["Displays"] for key in each if key.endswith("Topic")]
    assert len(shown) == len(types)
    for display, topic in shown:
        name = f"/{topic['Value']}"
        client.wait_until(lambda name=name: client.node.count_publishers(name), name)
        (publisher,) = client.node.get_publishers_info_by_topic(name)
        assert publisher.topic_type.endswith("/" + types[display["Class"].split("/")[1]])
        assert publisher.qos_profile.reliability.name == topic["Reliability Policy"].upper()
        assert publisher.qos_profile.durability.name == topic["Durability Policy"].upper().replace(" ", "_")


@pytest.mark.parametrize("node", NODES)
def test_every_parameter_is_described_bounded_and_in_the_manual(cell, node):
    def call(service, name, **fields):
        caller = cell.client.node.create_client(service, f"{node}/{name}")
        cell.client.wait_until(caller.service_is_ready, name)
        return cell.client.wait_for(caller.call_async(service.Request(**fields)), name)

    names = set(call(ListParameters, "list_parameters").result.names) - {
        "use_sim_time",
        "start_type_description_service",
    }
    assert "robot" in names
    assert names <= set(re.findall(r"`(\w+)`", (CHECKOUT / "docs" / "ros.md").read_text()))
    for descriptor in call(DescribeParameters, "describe_parameters", names=list(names)).descriptors:
        assert descriptor.description
        assert descriptor.floating_point_range or descriptor.type != ParameterType.PARAMETER_DOUBLE
