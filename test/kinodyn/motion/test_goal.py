import dataclasses
import pickle
import re
from pathlib import Path

import numpy as np
import pytest

from kinodyn import Cycle, Goal, InputError, KinodynWarning, Payload, load_robot
from kinodyn.files import read_document
from kinodyn.goal.degrees import degrees_hint
from kinodyn.goal.schema import Section
from support.motions import one_joint

SAMPLE = Path(__file__).parent / "samples" / "goal_v1.yaml"
CELL = SAMPLE.with_name("goal_v1_cell.yaml")
BASIC = {"start": [0, 0], "target": {"joints": [1, 0]}}


@pytest.fixture(scope="module")
def robot():
    return load_robot("two_link")


def test_the_version_1_sample_means_what_it_says(robot):
    task = Goal.load(SAMPLE).resolve(robot)
    assert (task.start.tolist(), task.target.tolist()) == ([-1.5, 0], [-1, 0.5])
    assert task.start_acceleration is None and task.target_acceleration is None
    assert (task.objective, task.duration, task.effort_weights.tolist()) == ("effort", 2, [[2, 0.5], [0.5, 1]])
    assert task.robot.payload == Payload(0.25, [0, 0, 0.05], [[0.01, 0.001, 0], [0.001, 0.01, 0], [0, 0, 0.01]])
    limits = task.limits
    assert (limits.lower[1], limits.upper[1], limits.upper[0]) == (-1, 1, robot.limits.upper[0])
    assert (limits.velocity.tolist(), limits.acceleration.tolist()) == ([1, 1], [10, 12])
    assert (limits.jerk.tolist(), limits.effort.tolist()) == ([200, np.inf], [18, 15])
    assert (task.method.intervals, task.method.time_limit) == (20, 10)


def test_the_version_1_sample_of_a_cell_means_what_it_says():
    robot = load_robot("ur5e")
    task = Goal.load(CELL).resolve(robot)
    fields = ["tool.retreat", "via[0]", "via[1]", "tool.approach", "target"]
    assert [point.field for point in task.waypoints] == fields
    assert [point.tolerance for point in task.waypoints] == [0, 0.05, 0, 0, 0]
    lines = [point.line and (point.line.tolerance, point.line.angle) for point in task.waypoints]
    assert lines == [(0.002, 0.02), None, (0.02, 0.1), (0.005, 0.01), (0.001, 0.01)]
    assert task.waypoints[3].position == pytest.approx([0.1, 0.5, 0.4]) and task.waypoints[2].rotation is None
    assert task.waypoints[4].rotation == pytest.approx(np.diag([1, -1, -1]))
    assert (task.tip_speed, task.upright.angle, task.upright.direction.tolist()) == (0.5, np.radians(10), [0, 0, 1])
    assert task.limits.effort_rate.tolist() == [800] * 6 and task.limits.jerk == pytest.approx(robot.limits.jerk / 2)
    assert [obstacle.kind for obstacle in task.scene.obstacles] == ["box", "cylinder", "sphere"]
    assert (task.scene.clearance, task.scene.allowed_collisions) == (0.01, (("payload", "table"),))
    assert (task.method.scheme, task.method.degree, task.method.starts) == ("lgr", 5, 2)


def test_the_version_1_sample_of_a_set_of_targets_means_what_it_says():
    task = Goal.load(SAMPLE.with_name("goal_v1_sets.yaml")).resolve(load_robot("fr3"))
    assert [choice.entry for choice in task.choices] == [0, 0, 1]
    first, turned, other = (choice.waypoints[-1] for choice in task.choices)
    assert first.position == pytest.approx([0.5, -0.1, 0.1]) and other.position == pytest.approx([0.5, 0.1, 0.1])
    assert first.rotation.T @ turned.rotation == pytest.approx(np.diag([-1, -1, 1]))
    assert (other.free, other.tolerance, other.rules.speed, other.rules.touching) == ((5,), 0.01, 0.5, {"table"})
    assert (task.objective, tuple(task.robot.payload.grip)) == ("smooth", (70, 15, 4))


def test_the_version_1_sample_of_a_process_means_what_it_says():
    goal = Goal.load(SAMPLE.with_name("goal_v1_process.yaml"))
    _, circle, curve, part = goal.resolve(load_robot("ur5e")).waypoints
    assert np.linalg.norm(circle.path.positions - [0.5, 0, 0.2], axis=1) == pytest.approx(0.1)
    assert circle.path.positions[1, 1] > 0 and (circle.path.tolerance, circle.path.angle) == (0.0005, 0.02)
    assert (circle.feed.speed, circle.feed.within, circle.rules.wrench) == (0.25, 0.05, (0, 0, 30, 0, 0, 1))
    assert curve.path.positions[:, :2].tolist() == [[0.4, 0], [0.4, 0.1], [0.5, 0.1]] and curve.path.axes == (2,)
    assert (part.moving.tolist(), part.track) == ([0, 0.2, 0], 0.4)
    assert Goal.from_dict(goal.to_dict()) == goal == pickle.loads(pickle.dumps(goal))


def test_the_version_1_sample_of_a_cycle_means_what_it_says():
    cycle = Cycle.load(SAMPLE.with_name("cycle_v1.yaml"))
    assert [step.kind for step in cycle.steps] == ["move", "grip", "move", "release", "wait"]
    assert (cycle.steps[1].reach, cycle.steps[1].time, cycle.steps[4].time) == (0.01, 0.2, 0.5)
    assert cycle.objects["part"].body.inertia == pytest.approx(np.eye(3) * 2 * 0.1**2 / 6)


def test_the_samples_hold_every_key_and_the_manual_names_it():
    def names(value):
        children = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        return {*(value if isinstance(value, dict) else ()), *(name for child in children for name in names(child))}

    def declared(section):
        return {*section._keys(), *(name for child in section.__subclasses__() for name in declared(child))}

    docs = Path(__file__).parents[3] / "docs"
    manual = "".join((docs / f"{page}.md").read_text() for page in ("files", "cycles", "process"))
    assert declared(Section) <= names([read_document(path) for path in SAMPLE.parent.glob("*_v1*.yaml")])
    assert [name for name in declared(Section) if not re.search(rf"[`.]{name}[`.]", manual)] == []


@pytest.mark.parametrize(
    ("positions", "hinted"), [([90, -45], True), ([0, 10], True), ([3.3, 0], False), ([0, 400], False), ([1, 1], False)]
)
def test_only_angles_that_fit_as_degrees_get_that_hint(robot, positions, hinted):
    assert ("look like degrees" in degrees_hint(robot, np.array(positions))) == hinted


def test_a_continuous_joint_has_no_range_to_catch_degrees_and_warns():
    with pytest.warns(KinodynWarning, match="target: .*look like degrees"):
        Goal(start=[0], target={"joints": [90]}).resolve(one_joint("continuous"))


@pytest.mark.parametrize("sample", [SAMPLE, CELL], ids=["joints", "cell"])
@pytest.mark.parametrize("name", ["goal.yaml", "goal.json"])
def test_a_goal_survives_saving_and_pickling(tmp_path, name, sample):
    goal = Goal.load(sample)
    goal.save(tmp_path / name)
    assert Goal.load(tmp_path / name) == goal == pickle.loads(pickle.dumps(goal))
    assert hash(Goal(**goal.to_dict())) == hash(goal)


def test_a_goal_is_frozen_and_can_be_replaced():
    start = np.zeros(2)
    goal = Goal(start=start, target={"joints": ["90 deg", "pi/2"]})
    start[0] = 1
    assert (goal.start, goal.target.joints) == ((0, 0), (np.pi / 2, np.pi / 2))
    with pytest.raises(dataclasses.FrozenInstanceError):
        goal.duration = 1
    assert dataclasses.replace(goal, duration=3).duration == 3


def test_defaults(robot):
    task = Goal(**BASIC).resolve(robot.with_payload(Payload(1)))
    assert (task.objective, task.duration, task.robot.payload.mass) == ("time", None, 1)
    assert not np.any([task.start_velocity, task.start_acceleration, task.target_velocity, task.target_acceleration])
    task = Goal(**BASIC, duration=1, limits={"effort": [10, 5]}).resolve(robot)
    assert task.objective == "effort"
    assert task.effort_weights == pytest.approx(np.diag([0.01, 0.04]))


def test_a_continuous_joint_goes_the_short_way():
    task = Goal(start=[3.1], target={"joints": [-3.1]}).resolve(one_joint("continuous"))
    assert task.target - task.start == pytest.approx(2 * np.pi - 6.2)


def test_a_start_outside_the_limits_is_not_bad_input(robot):
    assert Goal(**BASIC | {"start": [4, 0]}).resolve(robot).start[0] == 4


@pytest.mark.parametrize(
    ("keys", "field", "words"),
    [
        ({"durration": 1}, "durration", "did you mean 'duration'"),
        ({"limits": {"velocty": 1}}, "limits.velocty", "did you mean 'velocity'"),
        ({"payload": {"mas": 1}}, "payload.mas", "did you mean 'mass'"),
        ({"limits": {"jerk": {"jont1": 1}}}, "limits.jerk", "did you mean 'joint1'"),
        ({"objective": "tim"}, "objective", "did you mean 'time'"),
        ({"version": 2, "novelty": 1}, "version", "not 2"),
        ({"start": None}, "start", "required"),
        ({"start": [0, 0, 0]}, "start", "expected 2 values"),
        ({"start": [0, float("nan")]}, "start[1]", "NaN"),
        ({"start": {"joint1": 0}}, "start", "joint2"),
        ({"target": [1, 0]}, "target", "joints"),
        ({"start_velocity": "free"}, "start_velocity", "expected a list"),
        ({"duration": -1}, "duration", "above zero"),
        ({"duration": 1e9}, "duration", "86400"),
        ({"objective": "effort"}, "duration", "required"),
        ({"objective": "time", "duration": 1}, "duration", "remove one"),
        ({"effort_weights": [1, 1]}, "effort_weights", "needs a duration"),
        ({"duration": 1, "effort_weights": [0, 0]}, "effort_weights", "above zero"),
        ({"duration": 1, "effort_weights": [[1, 2], [2, 1]]}, "effort_weights", "negative eigenvalue"),
        ({"duration": 1, "effort_weights": [[1, 1], [0, 1]]}, "effort_weights", "symmetric"),
        ({"payload": {"mass": -1}}, "payload.mass", "negative"),
        ({"limits": {"effort": 21}}, "limits.effort", "21 N·m is looser than the 20 N·m that joint1"),
        ({"limits": {"effort": [1]}}, "limits.effort", "expected 2 values"),
        ({"limits": {"velocity": 0}}, "limits.velocity", "above zero"),
        ({"limits": {"position": 4}}, "limits.position", "looser"),
        ({"limits": {"position": [-1, 1]}}, "limits.position[0]", "for each joint"),
        ({"limits": {"scale": {"effort": 1.5}}}, "limits.scale.effort", "at most 1"),
        ({"method": {"intervals": 10.5}}, "method.intervals", "whole number"),
        ({"method": {"refine": 0}}, "method.refine", "true or false"),
        ({"limits": {"effort": 1e-300}}, "limits.effort", "at least 1e-12"),
        ({"payload": {"mass": 1e300}}, "payload.mass", "within ±1e+12"),
        ({"target": {}}, "target", "needs joints or a pose"),
        ({"target": {"joints": [0, 0], "pose": {"position": [1, 0, 1]}}}, "target", "not both"),
        ({"target": {"pose": {"position": [1, 0]}}}, "target.pose.position", "expected 3 values"),
        ({"via": [{"pose": {"position": [1, 0, 1], "orientation": [0] * 4}}]}, "via[0].pose.orientation", "all zeros"),
        ({"via": [{"pose": {"position": [1, 0, 1], "orientation": [1] * 3}}]}, "via[0].pose.orientation", "quaternion"),
        ({"via": [{"joints": [0, 0]}, {"joints": [0]}]}, "via[1].joints", "expected 2 values"),
        ({"via": [{"joints": [0, 0], "tolerance": -1}]}, "via[0].tolerance", "negative"),
        ({"via": [{"joints": [0, 0], "line": 0}]}, "via[0].line", "above zero"),
        ({"via": [{"joints": [0, 0]}] * 501}, "via", "limit of 500"),
        ({"tool": {"upright": 10}}, "tool.upright", "write 10 deg"),
        ({"tool": {"retreat": {"distance": 1, "axis": [0, 0, 0]}}}, "tool.retreat.axis", "all zeros"),
        ({"target": {"pose": {"position": [1, 0, 1]}}, "tool": {"approach": 1}}, "tool.approach.direction", "required"),
        ({"method": {"scheme": "eulr"}}, "method.scheme", "did you mean 'euler'"),
        ({"method": {"degree": 4}}, "method.degree", "lg, lgr, lgl"),
        ({"method": {"intervals": 2}}, "method.intervals", "at least 3"),
        ({"method": {"starts": 0}}, "method.starts", "from 1"),
    ],
)
def test_bad_input_names_the_field_and_the_cause(robot, keys, field, words):
    with pytest.raises(InputError) as caught:
        Goal.from_dict(BASIC | keys).resolve(robot)
    assert caught.value.field == field
    assert words in caught.value.cause
