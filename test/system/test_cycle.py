"""The action run_cycle on the simulated arm, with a scripted gripper on real DDS."""

import itertools
import re
import sys

import numpy as np
import pytest
import yaml
from control_msgs.action import GripperCommand
from kinodyn_msgs.msg import ReplayReport, Scene
from kinodyn_msgs.srv import DetachObject
from rclpy.action import ActionServer
from sensor_msgs.msg import JointState

import kinodyn
from kinodyn_ros import send_goal
from kinodyn_ros.client import cycle_of
from kinodyn_ros.runtime.waiting import Waiter
from support.cell import CHECKOUT, HOME, PATIENT, ROBOT, SIMULATOR, at_home, latched, refused, running

PARAMETERS = PATIENT | {"gripper": "hand/gripper_cmd", "gripper_positions": [0.0, 0.08], "gripper_effort": 20}
PICK = np.add(HOME, [0.1, 0, 0, 0, 0, 0])
PLACE = np.add(HOME, [0.5, 0.1, -0.2, 0, 0, 0])
REPORTS = f"{SIMULATOR}/replay_report"


def below(posture):
    return (ROBOT.fk(posture) @ [0, 0, 0.04, 1])[:3].tolist()


def cycle(**limits):
    return {
        "self_collision": False,
        "objects": {"part": {"mass": 3, "shape": {"sphere": 0.03}, "position": below(PICK)}},
        "steps": [
            {"move": {"target": {"joints": PICK.tolist()}}},
            {"grip": {"object": "part", "time": 0.1}},
            {"move": {"target": {"joints": PLACE.tolist()}, "limits": limits}},
            {"release": "part"},
        ],
    }


class Gripper:
    def __init__(self, client):
        self.commands = []
        self.works = True
        self.waiter = Waiter(client.node)
        self.server = ActionServer(client.node, GripperCommand, "hand/gripper_cmd", self.execute)

    async def execute(self, handle):
        turns = itertools.count()
        await self.waiter.until(lambda: next(turns) > 10)  # in which the client reads all feedback that has queued up
        self.commands.append((handle.request.command.position, handle.request.command.max_effort))
        (handle.succeed if self.works else handle.abort)()
        return GripperCommand.Result(reached_goal=self.works)


@pytest.fixture(scope="module")
def cell(tmp_path_factory):
    with running(["trajectory_optimizer", SIMULATOR], tmp_path_factory.mktemp("log"), PARAMETERS) as cell:
        cell.gripper = Gripper(cell.client)
        yield cell


@pytest.fixture
def client(cell):
    cell.gripper.works = True
    cell.gripper.commands.clear()
    with at_home(cell.client) as client:
        yield client


def holds(client, mass):
    """Wait until the motors hold the resting arm with this `mass` at the part's place."""
    states = client.listen(JointState, "joint_states")
    loaded = ROBOT.with_payload(kinodyn.Payload(mass, [0, 0, 0.04]))

    def balanced():
        return states and np.allclose(states[-1].effort, loaded.gravity_torque(states[-1].position), atol=0.01)

    client.wait_until(balanced, f"the motors to hold {mass} kg")
    return states[-1].position


def test_the_manuals_example_moves_the_arm_the_gripper_and_the_part(cell, client, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cycle.yaml").write_text(yaml.safe_dump(cycle() | {"start": HOME.tolist()}))
    example = re.search(r"## Cycles.*?```python\n(.*?)```", (CHECKOUT / "docs" / "ros.md").read_text(), re.S)[1]
    names = {"client": client}
    exec(example, names)
    result = names["result"]
    printed = list(dict.fromkeys(capsys.readouterr().out.splitlines()))
    assert printed[-4:] == ["0 executing", "1 gripping", "2 executing", "3 releasing"]
    assert (result.steps_done, list(result.step), result.attached, result.sent) == (4, [], [], True)
    assert cell.gripper.commands == [(0.0, 20.0), (0.08, 20.0)]
    planned = cycle_of(result)
    assert kinodyn.verify(ROBOT, planned).verified and result.report.duration == planned.duration < result.elapsed
    np.testing.assert_allclose(holds(client, 0), PLACE, atol=1e-3)
    assert max(latched(client, ReplayReport, REPORTS).tracking_error) < 1e-3
    place = latched(client, Scene, "scene").obstacles[0].pose.position
    np.testing.assert_allclose([place.x, place.y, place.z], below(PLACE), atol=1e-9)


def test_a_cancel_brakes_and_the_arm_carries_the_part_until_it_is_detached(client):
    heard = []
    sent = client.send_cycle(cycle(velocity=0.02) | {"start": HOME}, execute=True, feedback=heard.append)
    client.wait_until(lambda: any(each.step == 2 and each.progress > 0.01 for each in heard), "the loaded move")
    sent.cancel()
    result = refused(sent.result)
    assert (result.outcome.code, list(result.step), result.attached) == ("cancelled", [2], ["part"])
    assert result.outcome.message.startswith("steps[2].move: Cancelled. The arm was braked by a verified motion")
    holds(client, 3)
    assert "did you mean 'part'" in refused(client.call, DetachObject, "detach_object", name="prat").outcome.message
    client.call(DetachObject, "detach_object", name="part")
    holds(client, 0)


def test_a_gripper_that_fails_is_named_with_its_step(cell, client):
    cell.gripper.works = False
    result = refused(client.plan_cycle, cycle() | {"start": HOME}, execute=True)
    assert (result.outcome.code, result.outcome.field, result.steps_done) == ("gripper_failed", "steps[1].grip", 1)
    assert "/hand/gripper_cmd gave up" in result.outcome.message and result.attached == []


def test_the_command_sends_a_cycle_file_with_the_files_beside_it(client, tmp_path, monkeypatch, capsys):
    (tmp_path / "cell.yaml").write_text("obstacles: [{name: post, sphere: 0.1, position: [3, 0, 0]}]")
    (tmp_path / "cycle.yaml").write_text("start: [0, 0, 0, 0, 0, 0]\nobstacles: cell.yaml\nsteps: [{wait: 0.1}]")
    arguments = [tmp_path / "cycle.yaml", "--from-arm", "--execute", "--timeout", 60, "-o", tmp_path / "planned.json"]
    monkeypatch.setattr(sys, "argv", ["send_goal", *map(str, arguments)])
    assert send_goal.main() == 0
    assert "Ran a verified cycle of 0.100 s" in capsys.readouterr().out
    assert kinodyn.PlannedCycle.load(tmp_path / "planned.json").cycle.keys["obstacles"][-1].name == "post"
