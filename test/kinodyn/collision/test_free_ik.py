import numpy as np
import pytest
from numpy.testing import assert_allclose

from kinodyn import IKSolver, InputError, Refusal, Scene, load_robot
from support.planning import UR5E_START
from support.scenes import BruteForce

pytestmark = pytest.mark.usefixtures("both_ways")

ROBOT = load_robot("ur5e")
POSE = ROBOT.fk(UR5E_START)


@pytest.fixture(scope="module")
def solver():
    return IKSolver(ROBOT)


def test_an_answer_that_collides_gives_way_to_one_that_does_not(solver):
    scene = Scene([{"sphere": 0.05, "position": ROBOT.fk(UR5E_START, "forearm_link")[:3, 3]}], clearance=0.01)
    brute = BruteForce(ROBOT, scene.obstacles)
    assert brute.distance(solver.solve(POSE, UR5E_START).positions) < 0
    answers = [solver.solve(POSE, UR5E_START, scene=scene), *solver.solve_all(POSE, UR5E_START, scene=scene)]
    assert 1 < len(answers) <= len(solver.solve_all(POSE, UR5E_START))
    for answer in answers:
        assert_allclose(ROBOT.fk(answer.positions), POSE, atol=1e-5)
        assert brute.distance(answer.positions) >= 0.01


def test_a_free_answer_is_the_usual_one(solver):
    assert np.array_equal(solver.solve(POSE, scene=Scene(self_collision=False)).positions, solver.solve(POSE).positions)


def test_a_pose_inside_an_obstacle_fails_with_the_two_bodies(solver):
    answer = solver.solve(POSE, UR5E_START, scene=Scene([{"name": "crate", "sphere": 0.02, "position": POSE[:3, 3]}]))
    assert not answer and answer.code == Refusal.IN_COLLISION
    assert "wrist_3_link" in answer.reason and "deep in crate" in answer.reason
    with pytest.raises(InputError, match="expected a Scene"):
        solver.solve(POSE, scene=[{"sphere": 1}])
