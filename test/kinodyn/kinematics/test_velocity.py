"""Velocity inverse kinematics against closed forms and the n×n normal equations."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from kinodyn import InputError, load_robot
from kinodyn.kinematics import solve_velocity

S = np.sqrt(0.5)
TWIST = np.array([0.1, -0.05, 0.08, 0.1, 0.2, -0.1])
FR3, FR3_READY = load_robot("fr3"), np.array([0.1, -0.6, 0.2, -2.2, 0.1, 1.7, 0.8])
UR5E, PPP = load_robot("ur5e"), load_robot("ppp")


@pytest.mark.parametrize(
    ("velocity", "preset", "expected"),
    [
        ([1, 1], "least_norm", [0.5, 0.5, S]),
        ([-1, 1], "least_norm", [-1, 1, 0]),
        ([1, 1], "least_kinetic_energy", [0, 0, 2 * S]),
        ([-1, 1], "least_kinetic_energy", [-2 / 3, 4 / 3, -2 * S / 3]),
    ],
)
def test_the_three_slides_give_the_textbook_velocities(velocity, preset, expected):
    for twist, axes in ((velocity, "x y"), (velocity[::-1], ["y", "x"]), ([*velocity, 0, 0, 0, 0], "all")):
        assert_allclose(
            solve_velocity(PPP, [0, 0, 0], twist, axes=axes, preset=preset).velocities, expected, atol=1e-12
        )


@pytest.mark.parametrize("rows", [[0, 1, 2, 3, 4, 5], [0, 2, 5]])
@pytest.mark.parametrize(("robot", "q"), [(FR3, FR3_READY), (UR5E, np.zeros(6)), (PPP, np.zeros(3))])
def test_any_weights_agree_with_the_joint_space_form(robot, q, rows):
    rng = np.random.default_rng(0)
    joint, task = (root @ root.T for root in (rng.normal(size=(size, size)) for size in (robot.dof, len(rows))))
    jacobian, axes = robot.jacobian(q)[rows], np.array(["x", "y", "z", "rx", "ry", "rz"])[rows].tolist()
    expected = np.linalg.solve(joint + jacobian.T @ task @ jacobian, jacobian.T @ task @ TWIST[rows])
    answer = solve_velocity(robot, q, TWIST, axes=axes, joint_weights=joint, task_weights=task, within_limits=False)
    assert_allclose(answer.velocities, expected, atol=1e-9)
    expected = np.linalg.solve(0.01 * np.eye(robot.dof) + jacobian.T @ jacobian, jacobian.T @ TWIST[rows])
    answer = solve_velocity(robot, q, TWIST, axes=axes, preset="damped", damping=0.1, within_limits=False)
    assert_allclose(answer.velocities, expected, atol=1e-12)


def test_relative_weights_free_axes_and_settle_conflicts():
    freed = solve_velocity(FR3, FR3_READY, TWIST, weights=[1, 1, 1, 0, 0, 0])
    assert_allclose(freed.velocities, np.linalg.pinv(FR3.jacobian(FR3_READY)[:3]) @ TWIST[:3], atol=1e-12)
    robot, weights = load_robot("two_link"), np.array([1, 1, 1, 0.1, 0.1, 0.1])
    expected = np.linalg.pinv(weights[:, None] * robot.jacobian([0.3, 1])) @ (weights * TWIST)
    assert_allclose(solve_velocity(robot, [0.3, 1], TWIST, weights=weights).velocities, expected, atol=1e-12)


@pytest.mark.parametrize("preset", ["least_norm", "least_kinetic_energy"])
def test_damping_rises_towards_a_singularity_and_bounds_the_speeds(preset):
    elbows = [1, 0.05, 0.02, 1e-3, 1e-6, 1e-9, 0]
    answers = [
        solve_velocity(UR5E, [0, -1, elbow, -1, 1.5, 0], TWIST, preset=preset, within_limits=False) for elbow in elbows
    ]
    assert_allclose(answers[0].achieved, TWIST, atol=1e-12)
    dampings = [answer.singularity_damping for answer in answers]
    assert dampings[0] == 0 and dampings == sorted(dampings) and dampings[-1] == pytest.approx(0.02)
    assert max(np.linalg.norm(answer.velocities) for answer in answers) <= np.linalg.norm(TWIST) / 0.02
    assert_allclose(answers[-2].velocities, answers[-1].velocities, atol=1e-5)


@pytest.mark.parametrize("preset", ["least_norm", "damped"])
def test_a_null_space_velocity_leaves_the_tip_alone(preset):
    plain, wish = solve_velocity(FR3, FR3_READY, TWIST, preset=preset), np.eye(7)[0]
    answer = solve_velocity(FR3, FR3_READY, TWIST, preset=preset, null_space_velocity={"fr3_joint1": 1})
    jacobian = FR3.jacobian(FR3_READY)
    assert_allclose(answer.achieved, plain.achieved, atol=1e-12)
    assert_allclose(answer.velocities - plain.velocities, wish - np.linalg.pinv(jacobian) @ jacobian @ wish, atol=1e-12)


def test_scaling_into_the_limits_keeps_the_direction():
    answer = solve_velocity(FR3, FR3_READY, 100 * TWIST)
    shares = np.abs(answer.velocities) / FR3.limits.velocity
    assert 1 - 1e-12 < shares.max() <= 1 and answer.limiting_joint == FR3.joint_names[shares.argmax()]
    assert_allclose(answer.achieved, answer.scale * 100 * TWIST)


def test_a_time_step_stops_a_joint_at_the_end_of_its_range():
    answer = solve_velocity(PPP, [0, 0.99, 0], [-1, 1], axes="x y", time_step=0.1)
    assert (answer.scale, answer.limiting_joint) == (pytest.approx(0.1), "joint2")
    assert solve_velocity(PPP, [0, 1, 1], [1, -1], axes="x y", time_step=0.1).scale == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"twist": [1, 2]}, "twist: expected 6"),
        ({"preset": "least_energy"}, "did you mean 'least_kinetic_energy'"),
        ({"damping": 0.1}, "preset 'damped'"),
        ({"joint_weights": [1, 0, 1]}, "above zero"),
        ({"joint_weights": np.tri(3)}, "not symmetric"),
        ({"task_weights": [1, 1]}, "6×6"),
        ({"singular_region": -1}, "singular_region"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        solve_velocity(PPP, [0, 0, 0], **{"twist": TWIST} | arguments)
