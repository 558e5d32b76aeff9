"""Vectors and poses as tuples, which stay in registers. A pose is its three axes and then its origin."""

from typing import Any, TypeAlias

from numba import njit

from kinodyn.arrays import Array

Vector: TypeAlias = tuple[float, float, float]
Pose: TypeAlias = tuple[Vector, Vector, Vector, Vector]

# Without Numba's runtime a function cannot allocate, and counts no references, which would cost more than its work.
_LEAN: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
lean: Any = njit(**_LEAN)
inlined: Any = njit(**_LEAN, forceinline=True)


@inlined
def vector_at(array: Array, row: int, column: int) -> Vector:
    return array[row, column], array[row, column + 1], array[row, column + 2]


@inlined
def store(array: Array, row: int, column: int, vector: Vector) -> None:
    array[row, column], array[row, column + 1], array[row, column + 2] = vector


@inlined
def pose_at(array: Array, row: int) -> Pose:
    return vector_at(array, row, 0), vector_at(array, row, 3), vector_at(array, row, 6), vector_at(array, row, 9)


@inlined
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inlined
def scaled(a: Vector, factor: float) -> Vector:
    return factor * a[0], factor * a[1], factor * a[2]


@inlined
def moved(a: Vector, factor: float, b: Vector) -> Vector:
    """a + factor·b"""
    return a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]


@inlined
def turned(pose: Pose, a: Vector) -> Vector:
    """A direction from the axes of `pose` onto the outer ones."""
    return moved(moved(scaled(pose[0], a[0]), a[1], pose[1]), a[2], pose[2])


@inlined
def turned_back(pose: Pose, a: Vector) -> Vector:
    return dot(pose[0], a), dot(pose[1], a), dot(pose[2], a)


@inlined
def placed(pose: Pose, point: Vector) -> Vector:
    return moved(turned(pose, point), 1.0, pose[3])


@inlined
def composed(outer: Pose, inner: Pose) -> Pose:
    return turned(outer, inner[0]), turned(outer, inner[1]), turned(outer, inner[2]), placed(outer, inner[3])


@inlined
def seen_from(frame: Pose, pose: Pose) -> Pose:
    """frame⁻¹·pose"""
    origin = turned_back(frame, minus(pose[3], frame[3]))
    return turned_back(frame, pose[0]), turned_back(frame, pose[1]), turned_back(frame, pose[2]), origin
