"""Links that mimic joints carry, against Coal on Pinocchio's model of the same file with every joint free."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from kinodyn import Goal, load_robot, verify
from kinodyn.collision.world import checker_for
from support.chains import random_positions
from support.linkages import Unconstrained, random_linkage
from support.motions import scipy_curve, stops

pytestmark = pytest.mark.usefixtures("both_ways")


def test_the_least_clearance_of_a_random_linkage_is_that_of_dense_samples():
    outcomes = set()
    for seed in range(25):
        text, rng = random_linkage(seed), np.random.default_rng(seed)
        robot = load_robot(text, tip="link4")
        whole, ends = Unconstrained(text, robot.joint_names), random_positions(robot, rng, 2)
        passed = whole.pose(ends.mean(axis=0), f"link{rng.integers(4, 8)}")[:3, 3]
        ball = {"name": "ball", "sphere": 0.02, "position": passed + rng.uniform(-0.15, 0.15, 3)}
        motion = stops(robot, [0, 60], *ends)
        report = verify(robot, motion, {"obstacles": [ball], "self_collision": False})
        least = min(whole.distance(q, ball) for q in scipy_curve(motion)(np.linspace(0, 60, 200)))
        outcomes.add(report.verified)
        if report.verified:
            assert least > 0, seed
            assert least - 5e-3 <= report.clearance.distance <= 1.25 * least + 2e-3, seed
        else:
            assert least < 5e-3, seed
    assert outcomes == {True, False}


@pytest.mark.parametrize("seed", range(6))
def test_motion_bounds_and_contacts_count_what_the_followers_add(seed):
    text, rng = random_linkage(seed), np.random.default_rng(seed)
    robot = load_robot(text, tip="link4")
    whole, postures = Unconstrained(text, robot.joint_names), random_positions(robot, rng, 20)
    ball = {"name": "ball", "sphere": 0.02, "position": [3, 1, 0]}
    goal = Goal.from_dict(
        {"start": postures[0], "target": {"joints": postures[1]}, "obstacles": [ball], "self_collision": False}
    )
    checker = checker_for(robot, goal.resolve(robot).scene)
    speeds = []
    for q in postures:
        for shape in whole.shapes.geometryObjects:
            name = whole.model.frames[shape.parentFrame].name
            jacobian, lever = whole.jacobian(q, name), whole.pose(q, name)[:3, :3] @ shape.placement.translation
            speeds.append(np.linalg.norm(jacobian[:3].T + np.cross(jacobian[3:].T, lever), axis=1))
    assert (np.max(speeds, axis=0) <= checker.motion_bounds(postures) + 1e-9).all()
    found, q = checker.contacts(postures[:1], 10.0), postures[0]
    slopes = [whole.distance(q + step, ball) - whole.distance(q - step, ball) for step in 1e-5 * np.eye(robot.dof)]
    assert_allclose(found.jacobian[found.distance.argmin()], np.array(slopes) / 2e-5, atol=2e-2)
