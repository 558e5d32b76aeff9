"""Rotations and poses against SciPy, to round-off, at the angles where formulas break."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import expm
from scipy.spatial.transform import Rotation, Slerp

from kinodyn import InputError, spatial

ANGLES = [0, 1e-12, 1e-6, 0.03, 1, np.pi / 2, 3, np.pi - 1e-9, np.pi]
rng = np.random.default_rng(0)
AXES = np.vstack([np.eye(3), -np.eye(3), [1, 1, 0], [1, -1, 1], rng.normal(size=(30, 3))])
AXES /= np.linalg.norm(AXES, axis=1, keepdims=True)
RANDOM = Rotation.from_quat(rng.normal(size=(50, 4)))


def close(actual, expected, tolerance=3e-15):
    assert_allclose(actual, expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize("angle", ANGLES)
def test_exponential_and_logarithm(angle):
    vectors = AXES * angle
    matrices = Rotation.from_rotvec(vectors).as_matrix()
    close(spatial.so3_exp(vectors), matrices)
    close(spatial.rotation_from_axis_angle(7 * AXES, angle), matrices)
    found = spatial.so3_log(matrices)
    if angle == np.pi:  # Either sign of the axis is right.
        found *= np.sign(np.sum(found * AXES, axis=1))[:, None]
    close(found, vectors, 1e-15 * angle)
    axes, angles = spatial.axis_angle_from_rotation(matrices)
    close(angles, angle)
    close(np.linalg.norm(axes, axis=1), 1)


@pytest.mark.parametrize("angle", ANGLES)
def test_quaternions(angle):
    rotations = Rotation.from_rotvec(AXES * angle)
    found, expected = spatial.quaternion_from_rotation(rotations.as_matrix()), rotations.as_quat()
    assert (found[:, 3] >= 0).all()
    close(found * np.sign(np.sum(found * expected, axis=1))[:, None], expected)
    close(spatial.rotation_from_quaternion(expected), rotations.as_matrix())


def test_a_trace_just_past_three_is_no_rotation_at_all():
    close(spatial.so3_log(np.eye(3) * (1 + 2e-12 / 3)), 0, 0)


@pytest.mark.parametrize("pitch", [0, 0.7, np.pi / 2 - 1e-9, np.pi / 2, -np.pi / 2])
def test_roll_pitch_yaw_gives_the_rotation_back_even_in_gimbal_lock(pitch):
    angles = np.random.default_rng(1).uniform(-3, 3, (50, 3))
    angles[:, 1] = pitch
    matrices = Rotation.from_euler("xyz", angles).as_matrix()
    close(spatial.rotation_from_rpy(angles), matrices)
    close(spatial.rotation_from_rpy(spatial.rpy_from_rotation(matrices)), matrices)
    if abs(pitch) < 1:
        close(spatial.rpy_from_rotation(matrices), angles)


@pytest.mark.parametrize("angle", ANGLES[:-1])
@pytest.mark.parametrize("sign", [1, -1])
def test_slerp_takes_the_shorter_arc_at_constant_speed(angle, sign):
    start, end, t = RANDOM[0], RANDOM[0] * Rotation.from_rotvec(AXES[-1] * angle), np.linspace(0, 1, 7)
    found = spatial.slerp(start, sign * end.as_quat(), t)
    close(np.linalg.norm(found, axis=1), 1)
    close(spatial.rotation_from_quaternion(found), Slerp([0, 1], Rotation.concatenate([start, end]))(t).as_matrix())


@pytest.mark.parametrize("angle", ANGLES)
def test_the_pose_exponential_is_the_matrix_exponential(angle):
    twists = np.hstack([AXES[::-1], AXES * angle])
    generators = np.zeros((len(twists), 4, 4))
    generators[:, :3, :3], generators[:, :3, 3] = np.cross(np.eye(3), twists[:, None, 3:]), twists[:, :3]
    poses = spatial.se3_exp(twists)
    close(poses, expm(generators), 1e-14)
    close(spatial.se3_exp(spatial.se3_log(poses)), poses)
    if angle < np.pi:
        close(spatial.se3_log(poses), twists)


def test_poses_invert_interpolate_and_differ():
    start = spatial.make_pose([1, 0, 0])
    end = spatial.make_pose([1, 2, 0], Rotation.from_rotvec([0, 0, 2]))
    close(spatial.inverse_pose(end), np.linalg.inv(end))
    close(spatial.pose_error(start, spatial.interpolate_poses(start, end, [0.25])), [[0, 0.5, 0, 0, 0, 0.5]])


def test_batches_of_any_shape_match_single_values():
    vectors = RANDOM.as_rotvec()[:6].reshape(2, 3, 3)
    assert spatial.so3_exp(vectors).shape == (2, 3, 3, 3)
    close(spatial.so3_log(spatial.so3_exp(vectors))[1, 2], spatial.so3_log(RANDOM[5]))
    assert spatial.se3_log(np.empty((0, 4, 4))).shape == (0, 6)


def test_a_quaternion_of_length_two_is_normalised_and_zeros_are_refused():
    close(spatial.make_pose([0, 0, 0], [2, 0, 0, 0]), np.diag([1, -1, -1, 1]))
    with pytest.raises(InputError, match="orientation: all zeros"):
        spatial.make_pose([0, 0, 0], [0, 0, 0, 0])


def test_a_matrix_typed_with_three_decimals_becomes_the_nearest_rotation():
    typed = RANDOM.as_matrix().round(3)
    left, _, right = np.linalg.svd(typed)
    close(spatial.as_rotation(typed), left @ right, 1e-14)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: spatial.so3_log(np.diag([1, 1, -1])), "reflection"),
        (lambda: spatial.so3_log(np.eye(3) * 1.01), "not a rotation"),
        (lambda: spatial.so3_log([np.eye(3), np.zeros((3, 3))]), r"rotation\[1\]: not a rotation"),
        (lambda: spatial.so3_log(np.eye(4)), "3×3"),
        (lambda: spatial.so3_exp([0, np.nan, 0]), "NaN"),
        (lambda: spatial.so3_exp("up"), "numbers"),
        (lambda: spatial.rotation_from_axis_angle([0, 0, 0], 1), "axis"),
        (lambda: spatial.se3_log(spatial.make_pose([1, 2, 3]).T), "transposed"),
        (lambda: spatial.make_pose(np.zeros((2, 3)), np.ones((3, 4))), "do not match"),
    ],
)
def test_what_is_no_rotation_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
