"""Rotations: matrices, rotation vectors, quaternions and roll-pitch-yaw."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kinodyn.arrays import Array
from kinodyn.spatial.checks import as_quaternion, as_rotation, batch_shape, finite_array, unit_vectors


def skew(vector: ArrayLike) -> Array:
    """[v]× (..., 3, 3), for which [v]× u = v × u."""
    x, y, z = _parts(finite_array(vector, "vector", (3,)))
    zero = np.zeros_like(x)
    return _matrix([zero, -z, y], [z, zero, -x], [-y, x, zero])


def so3_exp(rotation_vector: ArrayLike) -> Array:
    """The rotation (..., 3, 3) by the vector θ·n (..., 3): I + sin θ [n]× + (1 − cos θ) [n]×²."""
    vector = finite_array(rotation_vector, "rotation_vector", (3,))
    half = np.linalg.norm(vector, axis=-1, keepdims=True) / 2
    return rotation_from_quaternion(np.concatenate([vector * np.sinc(half / np.pi) / 2, np.cos(half)], axis=-1))


def so3_log(rotation: Any) -> Array:
    """The rotation vector θ·n (..., 3) of a rotation, with θ in [0, π]."""
    axis, angle = axis_angle_from_rotation(rotation)
    return axis * angle[..., None]


def rotation_from_axis_angle(axis: ArrayLike, angle: ArrayLike) -> Array:
    """The rotation (..., 3, 3) by `angle` (...) about `axis` (..., 3), which may have any length but zero."""
    direction = unit_vectors(finite_array(axis, "axis", (3,)), "axis", "a direction")
    turn = finite_array(angle, "angle")
    batch_shape(axis=direction.shape[:-1], angle=turn.shape)
    return so3_exp(direction * turn[..., None])


def axis_angle_from_rotation(rotation: Any) -> tuple[Array, Array]:
    """The unit axis (..., 3) and the angle (...) in [0, π]. With no angle, the axis is z."""
    # By way of the quaternion, no digits are lost near 0 or π.
    quaternion = quaternion_from_rotation(rotation)
    sine = np.linalg.norm(quaternion[..., :3], axis=-1, keepdims=True)
    axis = np.where(sine > 0, quaternion[..., :3] / np.where(sine > 0, sine, 1), (0.0, 0.0, 1.0))
    return axis, 2 * np.arctan2(sine[..., 0], quaternion[..., 3])


def rotation_from_quaternion(quaternion: Any) -> Array:
    """The rotation (..., 3, 3) of a quaternion `x y z w` (..., 4), which may have any length but zero."""
    x, y, z, w = _parts(as_quaternion(quaternion))
    return _matrix(
        [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
        [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
        [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
    )


def quaternion_from_rotation(rotation: Any) -> Array:
    """The unit quaternion `x y z w` (..., 4) with w ≥ 0, by Shepperd's rule."""
    matrix = as_rotation(rotation)
    xx, xy, xz, yx, yy, yz, zx, zy, zz = _parts(matrix.reshape(*matrix.shape[:-2], 9))
    # This is 4·q·qᵀ. The row with the largest diagonal entry is the best-conditioned multiple of q.
    products = _matrix(
        [1 + xx - yy - zz, xy + yx, xz + zx, zy - yz],
        [xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx],
        [xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy],
        [zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz],
    )
    best = products.diagonal(axis1=-2, axis2=-1).argmax(axis=-1)
    row = np.take_along_axis(products, best[..., None, None], axis=-2)[..., 0, :]
    return row / np.linalg.norm(row, axis=-1, keepdims=True) * np.where(row[..., 3:] < 0, -1.0, 1.0)


def rotation_from_rpy(rpy: ArrayLike) -> Array:
    """Rz(yaw)·Ry(pitch)·Rx(roll) (..., 3, 3) from roll, pitch and yaw (..., 3) about fixed axes, as in URDF."""
    angles = finite_array(rpy, "rpy", (3,))
    (cr, cp, cy), (sr, sp, sy) = _parts(np.cos(angles)), _parts(np.sin(angles))
    return _matrix(
        [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr],
        [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr],
        [-sp, cp * sr, cp * cr],
    )


def rpy_from_rotation(rotation: Any) -> Array:
    """Roll, pitch and yaw (..., 3), with the pitch within ±π/2. At either end of that range the yaw is 0."""
    matrix = as_rotation(rotation)
    xx, xy, xz, yx, yy, yz, zx, _, _ = _parts(matrix.reshape(*matrix.shape[:-2], 9))
    level = np.hypot(xx, yx)
    yaw = np.where(level > 1e-15, np.arctan2(yx, xx), 0.0)
    # The roll is read after undoing the yaw, so that it makes up for the yaw's error near gimbal lock.
    cos, sin = np.cos(yaw), np.sin(yaw)
    return np.stack([np.arctan2(sin * xz - cos * yz, cos * yy - sin * xy), np.arctan2(-zx, level), yaw], axis=-1)


def slerp(start: Any, end: Any, fraction: ArrayLike) -> Array:
    """The quaternion (..., 4) at `fraction` (...) of the shorter arc between two quaternions, at constant speed."""
    first, last = as_quaternion(start, "start"), as_quaternion(end, "end")
    t = finite_array(fraction, "fraction")[..., None]
    batch_shape(start=first.shape[:-1], end=last.shape[:-1], fraction=t.shape[:-1])
    last = np.where(np.sum(first * last, axis=-1, keepdims=True) < 0, -last, last)
    chord, across = (np.linalg.norm(first + sign * last, axis=-1, keepdims=True) for sign in (-1, 1))
    arc = 2 * np.arctan2(chord, across) / np.pi
    # sin(tΩ) / sin Ω, written with sinc so that it holds at Ω = 0.
    return ((1 - t) * np.sinc((1 - t) * arc) * first + t * np.sinc(t * arc) * last) / np.sinc(arc)


def _parts(array: Array) -> Array:
    return np.moveaxis(array, -1, 0)


def _matrix(*rows: list[Array]) -> Array:
    return np.ascontiguousarray(np.moveaxis(np.array(rows), (0, 1), (-2, -1)))
