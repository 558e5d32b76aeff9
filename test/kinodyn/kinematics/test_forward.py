"""Batch forward kinematics against Pinocchio, and Jacobians against differences and closed forms."""

import casadi
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from kinodyn import InputError, load_robot
from kinodyn.kinematics import BatchFK, analytic_jacobian, manipulability, singularity_distance
from kinodyn.symbolic.kinematics import rotation_log
from support.chains import random_chain, random_positions
from support.example_robots import peer_arm


@pytest.mark.parametrize("seed", range(4))
def test_every_link_of_a_random_chain_matches_pinocchio(seed):
    robot = load_robot(random_chain(seed))
    q = random_positions(robot, np.random.default_rng(seed), 5)
    for link in robot.link_names:
        batch = BatchFK(robot, link)
        assert_allclose(batch.poses(q), robot.fk(q, link), atol=1e-13)
        assert_allclose(batch.jacobians(q), robot.jacobian(q, link), atol=1e-13)


def test_the_compiled_form_takes_batches_of_any_size_and_layout(compiling):
    robot = peer_arm("panda")
    batch = BatchFK(robot, "panda_leftfinger")
    assert batch.warm_up()
    q = random_positions(robot, np.random.default_rng(0), 2501)
    q.flags.writeable = False
    for some in (q, q[0], q[:0], q[:32], q[::-3], np.asfortranarray(q)):
        assert_allclose(batch.poses(some), robot.fk(some, "panda_leftfinger"), atol=1e-13)
    assert_allclose(batch.jacobians(q[:6].reshape(2, 3, 7))[1], robot.jacobian(q[3:6], "panda_leftfinger"), atol=1e-13)
    with pytest.raises(InputError, match="expected 7 numbers"):
        batch.poses(q[:, :6])


@pytest.mark.parametrize("angles", ["rpy", "rotation_vector"])
def test_the_analytic_jacobian_is_the_derivative_of_the_coordinates(angles):
    robot = load_robot(random_chain(2, 6))

    def coordinates(q):
        poses = robot.fk(q)
        turns = Rotation.from_matrix(poses[:, :3, :3])
        return np.hstack([poses[:, :3, 3], turns.as_euler("xyz") if angles == "rpy" else turns.as_rotvec()])

    postures, step = random_positions(robot, np.random.default_rng(0), 5), 1e-6 * np.eye(6)
    expected = [(coordinates(q + step) - coordinates(q - step)).T / 2e-6 for q in postures]
    assert_allclose(analytic_jacobian(robot, postures, angles=angles), expected, atol=1e-7)


def test_roll_and_yaw_rates_are_refused_in_gimbal_lock():
    with pytest.raises(InputError, match="pitch of ±90°"):
        analytic_jacobian(load_robot("two_link"), [np.pi / 2, 0])


def test_the_two_link_arm_has_the_textbook_manipulability():
    robot, elbows = load_robot("two_link"), np.array([0, 0.3, np.pi / 2])
    q = np.column_stack([np.ones(3), elbows])
    assert_allclose(manipulability(robot, q, axes="x z"), np.sin(elbows), atol=1e-15)
    assert_allclose(singularity_distance(robot, q[::2], axes="position"), [0, (np.sqrt(5) - 1) / 2], atol=1e-15)


@pytest.mark.parametrize("angle", [0, 1e-5, 1e-3, 1, 3.1])
def test_the_symbolic_logarithm_and_its_derivative(angle):
    matrix = casadi.SX.sym("rotation", 3, 3)
    turn = Rotation.from_rotvec(angle * np.array([2, -1, 2]) / 3)
    vector, derivative = casadi.Function("log", [matrix], list(rotation_log(matrix)))(turn.as_matrix())
    nudges = Rotation.from_rotvec(1e-6 * np.eye(3))
    assert_allclose(vector.full().ravel(), turn.as_rotvec(), atol=1e-13)
    assert_allclose(
        derivative.full(), ((turn * nudges).as_rotvec() - (turn * nudges.inv()).as_rotvec()).T / 2e-6, atol=1e-7
    )
