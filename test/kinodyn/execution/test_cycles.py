"""A cycle on the arm: what the gripper is told, what the scene then holds, and how a failure ends it."""

from dataclasses import replace

import numpy as np
import pytest

import kinodyn
from kinodyn.collision import Scene
from kinodyn.execution.cell.contents import Contents
from kinodyn.execution.cycles.gripping import Gripping
from kinodyn.execution.cycles.ports import GripperEnding
from kinodyn.execution.failures import ExecutionError
from kinodyn.execution.jobs import Job, Rank, Request
from kinodyn.execution.options import ExecutionOptions
from support.workcell import Workcell

ROBOT = kinodyn.load_robot("ur5e")
HOME = np.array([0.0, -1.57, 1.57, -1.57, -1.57, 0.0])
PICK = np.add(HOME, [0.1, 0, 0, 0, 0, 0])
PLACE = np.add(HOME, [1.1, 0, 0, 0, 0, 0])
BASE = np.array([1.0, 2.0, 0.5])


def below(posture):
    """In the root link's frame, where the part hangs."""
    return (ROBOT.fk(posture) @ [0, 0, 0.14, 1])[:3]


CYCLE = {
    "base": {"position": BASE},
    "tcp": {"position": [0, 0, 0.1], "mass": 0.5},
    "self_collision": False,
    "objects": {"part": {"mass": 2, "com": [0, 0, 0.01], "shape": {"sphere": 0.03}, "position": BASE + below(PICK)}},
    "steps": [
        {"move": {"target": {"joints": PICK}}},
        {"grip": {"object": "part", "time": 0.3}},
        {"move": {"target": {"joints": PLACE}, "limits": {"scale": {"velocity": 0.9}}}},
        {"release": "part"},
        {"wait": 0.5},
    ],
}


pytestmark = pytest.mark.usefixtures("planned_once")


@pytest.fixture
def hand(cell, monkeypatch):
    cell.reset(period=0.01)
    cell.server.scene.contents = Contents(ROBOT)
    set_options(cell, monkeypatch, gripper_positions=(0.0, 0.08))
    return Workcell(cell)


def set_options(cell, monkeypatch, **options):
    for name, value in options.items():
        monkeypatch.setitem(vars(cell.server._means.options), name, value)


def done(coroutine):
    with pytest.raises(StopIteration):
        while True:
            coroutine.send(None)


def put(hand, name, position):
    ball = Scene([{"name": name, "sphere": 0.03, "position": position}]).obstacles
    done(hand.change_scene(lambda contents: contents.with_obstacles(ball, (), clear=False)))


def reach(cell, hand, step, seconds=0.0):
    """The cycle's task, so many `seconds` into a step."""
    task = cell.ask(CYCLE, workcell=hand)

    def there():
        told = task.told[-1][1] if task.told else {}
        return told.get("kind") and told["step"] == step

    cell.run(until=lambda: task.result or there())
    cell.run(seconds)
    assert not task.result, task.result.error
    return task


def assert_ended(cell, task, code, step, words=""):
    result = cell.finish(task)
    assert (result.error.code, result.step) == (code, step), result.error
    assert str(result.error).startswith(f"steps[{step}].") and words in str(result.error)
    assert not cell.running
    return result


def attached(cell):
    return [body.name for body in cell.server.scene.contents.attached]


def test_the_gripper_the_scene_and_the_load_follow_the_steps(cell, hand):
    task = reach(cell, hand, 2)
    assert attached(cell) == ["part"]
    result = cell.finish(task)
    assert (result.error, result.steps_done, result.sent) == (None, 5, True)
    assert result.planned.duration < result.elapsed < result.planned.duration + 0.5
    assert [position for position, _ in hand.commands] == [0.0, 0.08]
    np.testing.assert_allclose([posture for _, posture in hand.commands], [PICK, PLACE], atol=1e-9)
    np.testing.assert_allclose(cell.server.scene.contents.obstacles[0].position, below(PLACE), atol=1e-9)
    assert [load.mass for load in hand.loads] == [0.5, 2.5, 0.5]
    centre = (ROBOT.fk(PICK) @ [*hand.loads[1].com, 1])[:3]
    np.testing.assert_allclose(2.5 * centre, 0.5 * ROBOT.fk(PICK)[:3, 3] + 2 * np.add(below(PICK), [0, 0, 0.01]))
    steps = dict.fromkeys((stage, told["step"], told["object"]) for stage, told in task.told if "kind" in told)
    assert list(steps) == [
        ("executing", 0, ""),
        ("gripping", 1, "part"),
        ("executing", 2, ""),
        ("releasing", 3, "part"),
        ("waiting", 4, ""),
    ]


def test_a_move_keeps_its_wrench_when_it_is_verified_again_in_a_changed_scene(cell, hand, monkeypatch):
    set_options(cell, monkeypatch, effort_feedforward="full")
    tip = ROBOT.fk(HOME)
    bead = {"pose": ROBOT.fk(PICK), "arc": {"through": (tip[:3, 3] + ROBOT.fk(PICK)[:3, 3]) / 2 + [0, 0, 0.02]}}
    bead |= {"feed": 0.1, "wrench": [0, 0, 40, 0, 0, 0]}
    task = cell.ask({"steps": [{"wait": 0.2}, {"move": {"target": bead}}]}, workcell=hand)
    cell.run(until=lambda: task.result or any(stage == "waiting" for stage, _ in task.told))
    put(hand, "ball", [2, 2, 2])
    result = cell.finish(task)
    assert result.error is None and [each.name for each in result.motion.goal.obstacles] == ["ball"]
    q, v, a, effort = cell.sent[0].columns()
    lifting = 40 * np.array([ROBOT.jacobian(posture)[2] for posture in q])
    np.testing.assert_allclose(effort, ROBOT.inverse_dynamics(q, v, a) - lifting, atol=1e-6)


def test_a_plan_alone_changes_nothing(cell, hand):
    result = cell.finish(cell.ask(CYCLE, Rank.PLAN, hand))
    assert result.planned.report.verified and not result.sent
    assert (cell.margins, hand.commands, hand.loads, dict(cell.server.scene.contents.bodies)) == ([], [], [], {})


def test_a_cancel_brakes_and_the_part_stays_on_the_arm_until_it_is_detached(cell, hand):
    task = reach(cell, hand, 2, 0.15)
    task.cancelled = True
    assert assert_ended(cell, task, "cancelled", 2, "braked by a verified motion").steps_done == 2
    assert attached(cell) == ["part"] and cell.peak(2) < 10.5
    assert "detach_object" in str(cell.finish(cell.ask(CYCLE, workcell=hand)).error)
    assert cell.finish(cell.ask({"target": {"joints": HOME}}, Rank.PLAN)).motion.goal.payload.mass == 2
    done(cell.server.detach("part", hand))
    np.testing.assert_allclose(cell.server.scene.contents.obstacles[0].position, below(cell.state[0]), atol=1e-9)
    assert hand.loads[-1].mass == 0.5


@pytest.mark.parametrize(
    ("endings", "step", "words"),
    [
        ([GripperEnding(False, False, True)], 1, "allow_stalling"),
        ([GripperEnding(True, False, False)], 1, "did not reach its goal"),
        ([GripperEnding(True, False, True)] * 2, 3, "stalled. Whether it holds part is not known"),
    ],
)
def test_a_gripper_that_fails_ends_the_cycle_with_the_scene_as_before(cell, hand, endings, step, words):
    hand.endings = list(endings)
    assert_ended(cell, cell.ask(CYCLE, workcell=hand), "gripper_failed", step, words)
    assert attached(cell) == ["part"] * (step == 3) and len(cell.margins) == (step + 1) / 2


def test_a_new_goal_waits_until_the_gripper_has_stopped(cell, hand):
    hand.endings = [None]
    task = reach(cell, hand, 1)
    cell.run(0.5)
    new = cell.ask({"target": {"joints": HOME}, "self_collision": False})
    assert_ended(cell, task, "preempted", 1, "The gripper was told to stop")
    assert cell.finish(new).error is None


def test_an_arm_that_is_not_where_a_step_starts_gets_nothing(cell, hand):
    assert not assert_ended(cell, cell.ask(CYCLE | {"start": PICK}, workcell=hand), "not_at_start", 0).sent
    task = reach(cell, hand, 1, 0.15)
    cell.state = cell.state + [[0.02], [0], [0]]  # noqa: RUF005
    assert_ended(cell, task, "not_at_start", 2, "0.02 rad")
    assert len(cell.margins) == 1


@pytest.mark.parametrize(("step", "seconds", "words"), [(1, 0.15, "was not sent"), (2, 0.05, "braked")])
def test_an_obstacle_that_comes_into_the_way_ends_the_cycle(cell, hand, step, seconds, words):
    task = reach(cell, hand, step, seconds)
    put(hand, "ball", below(PLACE))
    assert "ball" in str(assert_ended(cell, task, "scene_changed", 2, words).error)
    assert cell.state[0, 0] < PLACE[0] - 0.3


def test_a_change_that_is_out_of_the_way_does_not(cell, hand):
    task = reach(cell, hand, 0, 0.05)
    put(hand, "ball", [3, 0, 0])
    result = cell.finish(task)
    assert result.error is None and [each.name for each in result.motion.goal.obstacles] == ["ball"]
    assert result.motion.goal.payload.mass == 2


def test_an_object_that_has_been_moved_is_not_gripped(cell, hand):
    task = reach(cell, hand, 0, 0.05)
    put(hand, "part", [3, 0, 0])
    assert_ended(cell, task, "scene_changed", 1, "part has been moved")
    assert hand.commands == []


def test_a_move_may_touch_what_stands_in_the_scene_and_must_avoid_the_rest(cell, hand):
    put(hand, "ball", below(PLACE))
    error = cell.finish(cell.ask(CYCLE, workcell=hand)).error
    assert (error.code, error.step, cell.margins) == ("in_collision", 2, [])
    cycle = CYCLE | {"steps": [{"move": {"target": {"joints": PICK, "touching": ["ball"]}}}]}
    assert cell.finish(cell.ask(cycle, Rank.PLAN, hand)).error is None
    cycle["steps"][0]["move"]["obstacles"] = None
    cycle["steps"][0]["move"]["target"].pop("touching")
    assert "cannot remove" in str(cell.finish(cell.ask(cycle, Rank.PLAN, hand)).error)


def test_the_speed_scale_holds_for_a_move_with_a_scale_of_its_own(cell, hand, monkeypatch):
    monkeypatch.setattr(cell.server, "_speed_scale", lambda: 0.1)
    motions = cell.finish(cell.ask(CYCLE, Rank.PLAN, hand)).planned.motions
    assert [motion.limits.velocity[0] / np.pi for motion in motions] == pytest.approx([0.1, 0.09], rel=1e-3)


def test_what_would_strand_the_arm_is_refused_before_it_moves(cell, hand, monkeypatch):
    def refused(step, words, cycle=CYCLE):
        assert not assert_ended(cell, cell.ask(cycle, workcell=hand), "not_executable", step, words).sent
        assert not cell.server.scene.contents.bodies

    passing = [
        {"move": {"target": {"joints": HOME + 0.1, "velocity": [0.1] * 6}}},
        {"move": {"target": {"joints": HOME}}},
    ]
    refused(0, "zero velocity", {"steps": passing, "self_collision": False})
    set_options(cell, monkeypatch, require_scene=True)
    refused(0, "no scene")
    set_options(cell, monkeypatch, require_scene=False, gripper_positions=())
    refused(1, "gripper_positions")
    hand.gripper = None
    refused(1, "No gripper is named")
    hand.needs_gripper = False
    assert "only waited" in cell.finish(cell.ask(CYCLE, workcell=hand)).message


def test_a_bad_cycle_leaves_a_moving_arm_alone_and_a_good_one_brakes_it(cell, hand):
    first = cell.ask({"target": {"joints": np.add(HOME, [5, 0, 0, 0, 0, 0])}})
    cell.run(until=lambda: cell.running and cell.time > 0.3)
    bad = cell.finish(cell.ask(CYCLE | {"steps": [{"wait": 1}, {"release": "part"}]}, workcell=hand))
    assert (bad.error.field, bad.step, first.result) == ("steps[1].release.object", 1, None)
    good = cell.finish(cell.ask({"steps": [{"wait": 0.1}]}, workcell=hand))
    assert "braked by a verified motion" in good.message and first.result.error.code == "preempted"


def test_fingers_that_close_on_nothing_are_a_failure(cell, hand):
    closed = {"fr3_finger_joint1": 0.025}
    objects = {"part": {"mass": 1, "shape": {"sphere": 0.025}}}
    (step,) = kinodyn.Cycle(
        start=[0], objects=objects, steps=[{"grip": {"object": "part", "other_joints": closed}}]
    ).steps
    options = replace(ExecutionOptions(), input_timeout=-1)
    gripping = Gripping(kinodyn.load_robot("fr3"), cell, hand, options)
    job = Job(Request(dict, Rank.EXECUTE))
    hand.fingers = {"fr3_finger_joint1": 0.026}
    done(gripping.command(job, step))
    assert hand.commands[0][0] == 0.025
    hand.fingers = {"fr3_finger_joint1": 0.001}
    with pytest.raises(ExecutionError, match=r"is at 0.001, where the cycle has it at 0.025"):
        done(gripping.command(job, step))
    with pytest.raises(ExecutionError, match="nothing was sent"):
        gripping.require_fingers(closed)
