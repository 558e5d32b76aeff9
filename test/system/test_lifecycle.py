"""Nodes that start late, stop, die or run side by side, and a cell that is set up for a real arm."""

import numpy as np
import pytest
from kinodyn_msgs.msg import Obstacle, ReplayReport
from kinodyn_msgs.srv import Reset, SetScene
from sensor_msgs.msg import JointState
from std_msgs.msg import String

import kinodyn
from kinodyn_bringup.nodes import parameter_files
from kinodyn_ros.client import Client, motion_of
from kinodyn_ros.runtime.frames import Frames
from kinodyn_ros.runtime.node import LATCHED
from support.cell import (
    CHECKOUT,
    HOME,
    PATIENT,
    ROBOT,
    SIMULATOR,
    frame_pose,
    latched,
    refused,
    running,
    set_parameters,
)

OPTIMIZER = "trajectory_optimizer"
FILES = parameter_files(CHECKOUT, "ur5e")
LONG = {"target": {"joints": np.add(HOME, [5.0, 0, 0, 0, 0, 0])}, "limits": {"velocity": 0.2}}


def moving(client, feedback=None):
    states = client.listen(JointState, "joint_states")
    sent = client.send(LONG, execute=True, feedback=feedback)
    client.wait_until(lambda: states and states[-1].velocity[0] > 0.15, "the arm to move")
    return sent, states


def kill(nodes, label):
    process = nodes.processes.pop(label)
    process.kill()
    process.wait()


def test_an_optimiser_that_is_stopped_brakes_the_arm_and_its_successor_goes_on(tmp_path):
    with running([OPTIMIZER, SIMULATOR], tmp_path, PATIENT) as cell:
        sent, states = moving(cell.client)
        optimizer = cell.nodes.processes.pop(OPTIMIZER)
        optimizer.terminate()
        report = latched(
            cell.client, ReplayReport, f"{SIMULATOR}/replay_report", lambda r: r.outcome.code != "preempted"
        )
        assert report.outcome.code == "success" and states[-1].position[0] < 4
        assert optimizer.wait() == 0
        with pytest.raises((kinodyn.KinodynError, ConnectionError), match=r"shutting down|has gone"):
            sent.result()
        cell.nodes.start([OPTIMIZER], FILES, PATIENT)
        assert cell.client.plan({"target": {"joints": HOME}}, execute=True).sent


def test_a_client_learns_that_the_optimiser_was_killed_and_the_new_one_leaves_a_moving_arm_alone(tmp_path):
    with running([OPTIMIZER, SIMULATOR], tmp_path, PATIENT) as cell:
        sent, _ = moving(cell.client)
        kill(cell.nodes, OPTIMIZER)
        cell.nodes.start([OPTIMIZER], FILES, PATIENT)
        with pytest.raises(ConnectionError, match="the arm may be moving"):
            sent.result()
        result = refused(cell.client.plan, {"target": {"joints": HOME}}, execute=True)
        assert (result.outcome.code, result.sent) == ("not_at_start", False)


def test_a_controller_that_dies_in_a_long_motion_is_missed_at_once(tmp_path):
    with running([OPTIMIZER, SIMULATOR], tmp_path, PATIENT | {"controller_timeout": 3}) as cell:
        shares = []
        sent, _ = moving(cell.client, lambda feedback: shares.append(feedback.progress))
        kill(cell.nodes, SIMULATOR)
        result = refused(sent.result)
        assert (result.outcome.code, result.sent) == ("controller_lost", True) and shares[-1] < 0.6


def test_a_slowed_controller_without_feedback_is_not_lost_while_the_arm_gets_on(tmp_path):
    parameters = PATIENT | {"controller_timeout": 2, "passthrough": True, "speed_scaling": 0.08}
    with running([OPTIMIZER, SIMULATOR], tmp_path, parameters) as cell:
        cell.client.call(Reset, f"{SIMULATOR}/reset")  # it is up
        shares = []
        goal = {"target": {"joints": HOME + 0.2}}
        result = cell.client.plan(goal, execute=True, feedback=lambda feedback: shares.append(feedback.progress))
        assert result.report.duration / 0.08 > result.report.duration + 3
        assert shares == sorted(shares) and any(0.2 < share < 0.8 for share in shares)


def test_two_arms_in_two_namespaces_keep_apart(tmp_path):
    names = ["fk_broadcaster", OPTIMIZER, SIMULATOR]
    with running(names, tmp_path, PATIENT | {"frame_prefix": "left/"}, "left") as cell:
        cell.nodes.start(names, FILES, PATIENT | {"frame_prefix": "right/"}, "right")
        with Client("right", timeout=120) as right:
            clients, targets = {"left": cell.client, "right": right}, {"left": HOME + 0.2, "right": HOME - 0.3}
            sent = [clients[side].send({"target": {"joints": targets[side]}}, execute=True) for side in clients]
            assert all(each.result().sent for each in sent)
            for side, target in targets.items():
                pose = frame_pose(right, f"{side}/{ROBOT.tip}", Frames(right.node, f"{side}/{ROBOT.root}"))
                np.testing.assert_allclose(pose, ROBOT.fk(target), atol=2e-3)


@pytest.fixture(scope="module")
def hardware(tmp_path_factory):
    """The optimiser as hardware.launch.py starts it. Its robot, from the topic, has no acceleration limit."""
    with running([SIMULATOR], tmp_path_factory.mktemp("log"), PATIENT) as cell:
        files = [CHECKOUT / "config" / name for name in ("nodes.yaml", "hardware.yaml")]
        cell.nodes.start([OPTIMIZER], files, PATIENT | {"controller": SIMULATOR})
        cell.description = cell.client.node.create_publisher(String, "robot_description", LATCHED)
        cell.description.publish(String(data=ROBOT.urdf))
        yield cell


def test_hardware_executes_nothing_without_an_acceleration_limit_and_a_scene(hardware):
    client, goal = hardware.client, {"target": {"joints": HOME + 0.05}}
    outcome = refused(client.plan, goal, execute=True).outcome
    assert outcome.code == "not_executable" and "waive:=acceleration_limit" in outcome.message
    goal["limits"] = {"acceleration": 8}
    outcome = refused(client.plan, goal, execute=True).outcome
    assert outcome.code == "not_executable" and "waive:=scene" in outcome.message
    ball = Obstacle(name="ball", sphere=[0.1])
    ball.pose.position.x = 3.0
    client.call(SetScene, "set_scene", obstacles=[ball])
    assert client.plan(goal, execute=True).sent

    hardware.description.publish(String(data=ROBOT.urdf + " "))
    client.wait_until(lambda: "has changed" in hardware.nodes.log(OPTIMIZER).read_text(), "the optimiser to notice")
    assert refused(client.plan, goal, execute=True).outcome.code == "robot_changed"


def test_hardware_starts_at_a_quarter_of_the_speed_until_told_otherwise(hardware):
    client = hardware.client

    def top_speed():
        goal = {
            "start": HOME,
            "target": LONG["target"],
            "limits": {"acceleration": 20, "scale": {"velocity": [0.8] * 6}},
        }
        motion = motion_of(client.plan(goal))
        return motion.sample(np.linspace(0, motion.duration, 500)).velocities[:, 0].max() / ROBOT.limits.velocity[0]

    def set_speed(share):
        return set_parameters(client, OPTIMIZER, speed_scale=share)

    assert top_speed() == pytest.approx(0.8 * 0.25, rel=1e-3)
    assert set_speed(0.5) and not set_speed(1.5) and not set_speed(float("nan"))
    assert top_speed() == pytest.approx(0.8 * 0.5, rel=1e-3)
