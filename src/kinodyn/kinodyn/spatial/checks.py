"""Users' values as checked vectors, rotations and poses."""

import reprlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kinodyn.arrays import Array
from kinodyn.errors import InputError

# A rotation typed with three decimals is this far from orthonormal.
_ROTATION_TOLERANCE = 2e-3
_ROUND_OFF = 1e-14


def finite_array(values: Any, field: str, *shapes: tuple[int, ...]) -> Array:
    """`values` as finite floats, whose last axes have one of `shapes` if any are given."""
    try:
        given = np.asarray(values)
        if given.dtype.kind in "cb" or values is None:
            raise TypeError
        array = given.astype(float, copy=False)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"expected an array of numbers, got {reprlib.repr(values)}", field=field) from None
    if shapes and not any(array.shape[-len(shape) :] == shape for shape in shapes):
        expected = " or ".join(
            f"{shape[0]} numbers" if len(shape) == 1 else "a {}×{} matrix".format(*shape) for shape in shapes
        )
        raise InputError(f"expected {expected}, got shape {array.shape}", field=field)
    if not np.isfinite(array).all():
        raise InputError("expected finite numbers, got NaN or infinity", field=field)
    return array


def batch_shape(**shapes: tuple[int, ...]) -> tuple[int, ...]:
    """The shape to which the leading axes of the named arguments broadcast."""
    try:
        return np.broadcast_shapes(*shapes.values())
    except ValueError:
        sizes = " and ".join(map(str, shapes.values()))
        raise InputError(f"batches of shapes {sizes} do not match", field=", ".join(shapes)) from None


def unit_vectors(vectors: Array, field: str, what: str) -> Array:
    """`vectors` (..., k) at length 1."""
    largest = np.abs(vectors).max(axis=-1, keepdims=True)
    _refuse(largest[..., 0] < 1e-12, field, f"all zeros is not {what}")
    scaled = vectors / largest
    return scaled / np.linalg.norm(scaled, axis=-1, keepdims=True)


def as_quaternion(quaternion: Any, field: str = "quaternion") -> Array:
    """`quaternion` (..., 4), `x y z w`, at length 1. All zeros is refused. Errors name `field`."""
    values = quaternion.as_quat() if hasattr(quaternion, "as_quat") else quaternion
    return unit_vectors(finite_array(values, field, (4,)), field, "a rotation; the quaternion of none is [0, 0, 0, 1]")


def as_rotation(rotation: Any, field: str = "rotation") -> Array:
    """`rotation` (..., 3, 3), checked. One that was rounded to three or more decimals becomes the nearest exact one."""
    matrix = finite_array(rotation.as_matrix() if hasattr(rotation, "as_matrix") else rotation, field, (3, 3))
    not_orthonormal = "not a rotation matrix: its columns are not orthogonal unit vectors"
    _refuse(np.abs(matrix).max(axis=(-2, -1)) > 2, field, not_orthonormal)
    defect = np.abs(matrix.swapaxes(-1, -2) @ matrix - np.eye(3)).max(axis=(-2, -1))
    _refuse(defect > _ROTATION_TOLERANCE, field, not_orthonormal)
    _refuse(np.linalg.det(matrix) < 0, field, "not a rotation matrix but a reflection: its determinant is -1")
    if (defect > _ROUND_OFF).any():
        for _ in range(3):  # Newton's iteration for the polar factor squares the defect each time.
            matrix = matrix @ (3 * np.eye(3) - matrix.swapaxes(-1, -2) @ matrix) / 2
    return matrix


def as_pose(pose: Any, field: str = "pose") -> Array:
    """`pose` (..., 4, 4), checked as `as_rotation` does. Takes SciPy's `RigidTransform` and Pinocchio's `SE3` too."""
    matrix = np.array(finite_array(pose_matrix(pose), field, (4, 4)), order="C")
    wrong_last_row = np.abs(matrix[..., 3, :] - (0, 0, 0, 1)).max(axis=-1) > 1e-6
    _refuse(wrong_last_row, field, "not a pose: its last row is not 0 0 0 1 (is it transposed?)")
    matrix[..., 3, :] = (0, 0, 0, 1)
    matrix[..., :3, :3] = as_rotation(matrix[..., :3, :3], field)
    return matrix


def pose_matrix(pose: Any) -> Any:
    """The matrix of SciPy's or Pinocchio's pose object. Anything else is left as it is."""
    return pose.as_matrix() if hasattr(pose, "as_matrix") else getattr(pose, "homogeneous", pose)


def _refuse(wrong: NDArray[np.bool_], field: str, cause: str) -> None:
    if wrong.any():
        raise InputError(cause, field=field + "".join(f"[{index}]" for index in np.argwhere(wrong)[0]))
