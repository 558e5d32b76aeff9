"""Poses, as 4×4 homogeneous matrices."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kinodyn.arrays import Array
from kinodyn.spatial.checks import as_pose, as_quaternion, as_rotation, batch_shape, finite_array
from kinodyn.spatial.rotations import quaternion_from_rotation, rotation_from_quaternion, skew, slerp, so3_exp, so3_log


def make_pose(position: ArrayLike = (0, 0, 0), orientation: Any = (0, 0, 0, 1)) -> Array:
    """The pose (..., 4, 4) from a position (..., 3) [m] and a quaternion (..., 4) or a rotation (..., 3, 3)."""
    place = finite_array(position, "position", (3,))
    if hasattr(orientation, "as_matrix"):
        orientation = orientation.as_matrix()
    given = finite_array(orientation, "orientation", (4,), (3, 3))
    if given.shape[-1] == 4:
        return _assemble(rotation_from_quaternion(as_quaternion(given, "orientation")), place)
    return _assemble(as_rotation(given, "orientation"), place)


def inverse_pose(pose: Any) -> Array:
    """The pose (..., 4, 4) that undoes `pose`."""
    matrix = as_pose(pose)
    back = matrix[..., :3, :3].swapaxes(-1, -2)
    return _assemble(back, -(back @ matrix[..., :3, 3:])[..., 0])


def se3_exp(twist: ArrayLike) -> Array:
    """The pose (..., 4, 4) after following `twist` (..., 6), linear part first, for a unit of time."""
    values = finite_array(twist, "twist", (6,))
    spin = values[..., 3:]
    return _assemble(so3_exp(spin), (left_jacobian(spin) @ values[..., :3, None])[..., 0])


def se3_log(pose: Any) -> Array:
    """The twist (..., 6), linear part first, whose exponential is `pose`."""
    matrix = as_pose(pose)
    spin = so3_log(matrix[..., :3, :3])
    return np.concatenate([np.linalg.solve(left_jacobian(spin), matrix[..., :3, 3:])[..., 0], spin], axis=-1)


def interpolate_poses(start: Any, end: Any, fraction: ArrayLike) -> Array:
    """The pose (..., 4, 4) at `fraction` (...) of the way: on a straight line, turning by SLERP."""
    first, last = as_pose(start, "start"), as_pose(end, "end")
    turned = slerp(quaternion_from_rotation(first[..., :3, :3]), quaternion_from_rotation(last[..., :3, :3]), fraction)
    t = np.asarray(fraction, dtype=float)[..., None]
    return _assemble(rotation_from_quaternion(turned), (1 - t) * first[..., :3, 3] + t * last[..., :3, 3])


def pose_error(pose: Any, target: Any) -> Array:
    """The move [m] and then the rotation vector [rad], (..., 6), from `pose` to `target`, on the fixed axes."""
    here, there = as_pose(pose), as_pose(target, "target")
    batch_shape(pose=here.shape[:-2], target=there.shape[:-2])
    turn = so3_log(there[..., :3, :3] @ here[..., :3, :3].swapaxes(-1, -2))
    return np.concatenate([there[..., :3, 3] - here[..., :3, 3], turn], axis=-1)


def _assemble(rotation: Array, position: Array) -> Array:
    pose = np.zeros((*batch_shape(position=position.shape[:-1], orientation=rotation.shape[:-2]), 4, 4))
    pose[..., :3, :3], pose[..., :3, 3], pose[..., 3, 3] = rotation, position, 1
    return pose


def left_jacobian(spin: Array) -> Array:
    """From the rate of a rotation vector ω to the angular velocity: I + (1 − cos θ)/θ² [ω]× + (θ − sin θ)/θ³ [ω]×²."""
    angle = np.linalg.norm(spin, axis=-1)[..., None, None]
    cross = skew(spin)
    # The last factor loses digits at small θ, but no more than [ω]×² then takes away.
    squared = np.maximum(angle**2, 1e-100)
    return (
        np.eye(3)
        + np.sinc(angle / (2 * np.pi)) ** 2 / 2 * cross
        + (1 - np.sinc(angle / np.pi)) / squared * (cross @ cross)
    )
