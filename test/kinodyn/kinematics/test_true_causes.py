"""A failure names what is really in the way."""

import re

import numpy as np
import pytest

from kinodyn import IKSolver, kinematics, load_robot, spatial
from kinodyn.errors import Refusal


def test_a_narrow_miss_does_not_blame_the_limit_of_a_far_posture():
    # With a twist that is rounded, only the forbidden elbow reaches this pose exactly.
    rows = [{"a": 0.3, "alpha": 2e-5}, {"a": 0.3, "lower": 0.1, "upper": 3}, {"a": 0.1}]
    robot = load_robot({"convention": "standard", "joints": rows})
    answer = IKSolver(robot).solve(robot.fk([1.0, -1.0, 0.5]))
    assert (answer.code, answer.joint) == (Refusal.UNREACHABLE, None)
    assert "narrowly out of reach" in answer.reason
    assert answer.positions == pytest.approx([0, 1, -0.5], abs=1e-3)


def test_a_limit_that_is_narrowly_in_the_way_is_still_blamed():
    robot = load_robot({"convention": "standard", "joints": [{"a": 0.3}, {"a": 0.3, "lower": 0.1, "upper": 1}]})
    assert IKSolver(robot).solve(robot.fk([0.2, 1.0001])).code == Refusal.OUT_OF_RANGE


@pytest.mark.parametrize("samples", [50, 200])
def test_a_stretched_arm_is_told_that_the_path_is_out_of_reach(samples):
    quarter = np.pi / 2
    rows = [
        {"d": 0.55, "a": 0.15, "alpha": quarter},
        {"a": 0.825, "theta": quarter},
        {"alpha": quarter, "theta": quarter},
    ]
    rows += [{"d": 0.625, "alpha": -quarter}, {"alpha": quarter}, {"d": 0.11}]
    robot = load_robot({"convention": "standard", "joints": rows})
    start = robot.fk(np.zeros(6))
    line = kinematics.line_path(start, spatial.make_pose([0, 0.1, 0], [0, 0, 0, 1]) @ start, samples)
    path = IKSolver(robot).solve_path(line, seed=np.zeros(6))
    assert "out of reach" in path.reason
    assert all(float(jump) > 0.25 for jump in re.findall(r"jump by ([\d.e-]+)", path.reason))
