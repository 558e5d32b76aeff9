"""The example goals, planned, checked and replayed."""

import re
from pathlib import Path

import pytest

import kinodyn
from support.motions import sped_up

GOALS = Path(__file__).parents[3] / "examples" / "goals"
EXAMPLES = [GOALS / f"{name}.yaml" for name in ("two_link_lift", "ur5e_fastest", "fr3_least_effort")]
HOME = [0, -0.785, 0, -2.356, 0, 1.571, 0.785]


def assert_followed(robot, motion):
    assert kinodyn.verify(robot, motion).verified
    for mode in ("tracking", "windowed"):
        result = kinodyn.replay(robot, motion, mode)
        assert result.max_error < 1e-3 and result.passed, result.summary()


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_goal_plans_and_replays(path):
    robot = kinodyn.load_robot(re.search(r"--robot (\w+)", path.read_text())[1])
    assert_followed(robot, kinodyn.Planner(robot).plan(kinodyn.Goal.load(path)))


@pytest.mark.parametrize(
    ("name", "start", "target", "mass", "share"),
    [
        ("two_link", [-1.5, 0], [0.5, 1], 0, 1),
        ("ur5e", [0, -1.57, 1.57, -1.57, -1.57, 0], [1.5, -0.7, 0.7, -1.57, -1.57, 0], 5, 0.65),
        ("fr3", HOME, [1.2, 0.3, 0, -1.8, 0, 2.1, 0], 3, 0.75),
    ],
)
def test_a_torque_bound_motion_replays_but_not_a_fifth_faster(name, start, target, mass, share):
    robot = kinodyn.load_robot(name)
    goal = kinodyn.Goal(
        start=start, target={"joints": target}, payload={"mass": mass}, limits={"scale": {"effort": share}}
    )
    motion = kinodyn.Planner(robot).plan(goal)
    assert max(usage.share for usage in motion.report.usage["effort"].values()) > 0.98
    assert_followed(robot, motion)
    faster = sped_up(motion, 1.2)
    assert "effort" in {fault.kind for fault in kinodyn.verify(robot, faster, goal).faults}
    assert kinodyn.replay(robot, faster, goal=goal).saturated
