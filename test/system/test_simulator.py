"""The simulator as a stand-in for joint_trajectory_controller."""

import numpy as np
import pinocchio as pin
import pytest
from builtin_interfaces.msg import Duration
from control_msgs.action import FollowJointTrajectory
from control_msgs.msg import JointTolerance
from geometry_msgs.msg import (
    Vector3,
    Wrench,
    WrenchStamped,
)
from kinodyn_msgs import srv
from kinodyn_msgs.msg import Payload, ReplayReport
from rclpy.action import ActionClient
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

import kinodyn
from support.cell import (
    ABORTED,
    CANCELED,
    HOME,
    ON_TABLE,
    PATIENT,
    ROBOT,
    SIMULATOR,
    SUCCEEDED,
    latched,
    publish_table,
    refused,
    running,
)


@pytest.fixture(scope="module")
def cell(tmp_path_factory):
    with running([SIMULATOR], tmp_path_factory.mktemp("log"), PATIENT) as cell:
        publish_table(cell.client)
        yield cell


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


def test_a_hidden_payload_makes_the_arm_sag_and_the_audit_closes(client):
    reports = client.listen(ReplayReport, f"{SIMULATOR}/replay_report")
    states = client.listen(JointState, "joint_states")
    client.wait_until(lambda: states, "the simulator to know of both subscriptions")
    publisher = client.node.create_publisher(JointTrajectory, f"{SIMULATOR}/joint_trajectory", 1)
    client.wait_until(publisher.get_subscription_count, "the simulator's topic")
    raised, rest = np.add(HOME, [0, 0, -0.3, 0, 0, 0]), [0.0] * 6
    end = JointTrajectoryPoint(positions=raised.tolist(), velocities=rest, accelerations=rest)
    end.time_from_start = Duration(nanosec=500_000_000)

    def lift(hidden):
        client.call(srv.SetPayload, f"{SIMULATOR}/set_payload", payload=Payload(mass=1.0), hidden=hidden)
        client.call(srv.Reset, f"{SIMULATOR}/reset")
        reports.clear()
        publisher.publish(JointTrajectory(joint_names=ROBOT.joint_names, points=[end]))
        client.wait_until(lambda: reports, "the report")
        return reports[0]

    hidden, known = lift(True), lift(False)
    assert max(known.tracking_error) < 1e-4 < 1e-3 < max(hidden.tracking_error)
    loaded = ROBOT.with_payload(kinodyn.Payload(1.0))
    gain = np.diff(
        [pin.computePotentialEnergy(loaded.pinocchio, loaded.pinocchio.createData(), q) for q in (HOME, raised)]
    )
    assert known.motor_work + known.friction_work == pytest.approx(gain[0], rel=1e-3)
    assert abs(hidden.audit_residual) < 1e-4 and not any(hidden.hit_stop)


@pytest.mark.parametrize(
    ("service", "name", "fields", "words"),
    [
        (srv.Reset, "reset", {"positions": [100.0] * 6}, "outside its range"),
        (srv.SetPayload, "set_payload", {"payload": Payload(mass=-1.0)}, "payload.mass"),
        (srv.ApplyDisturbance, "apply_disturbance", {}, "duration"),
    ],
)
def test_a_bad_request_gets_a_sentence(client, service, name, fields, words):
    outcome = refused(client.call, service, f"{SIMULATOR}/{name}", **fields).outcome
    assert outcome.code == "bad_input" and words in outcome.message
