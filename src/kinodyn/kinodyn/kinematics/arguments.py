"""Arguments that several kinds of kinematics take: task axes, targets and counts."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from kinodyn.arrays import Array
from kinodyn.errors import InputError
from kinodyn.files import number, numbers, shown, suggestion
from kinodyn.spatial import as_pose
from kinodyn.spatial.checks import finite_array, pose_matrix

AXES = ("x", "y", "z", "rx", "ry", "rz")
Axes: TypeAlias = str | Sequence[str]

_LEAST_WEIGHT = 1e-4  # Below this the least damping would drown an axis.
_GROUPS = {"position": AXES[:3], "orientation": AXES[3:], "all": AXES} | {name: (name,) for name in AXES}


def axis_rows(axes: Axes) -> list[int]:
    """The Jacobian's rows for `axes`, such as "x y rz", ["x", "y"] or "position", in the order given."""
    names = axes.replace(",", " ").split() if isinstance(axes, str) else axes
    if not isinstance(names, Sequence) or not names:
        raise InputError(f"expected some of {' '.join(AXES)}, got {shown(axes)}", field="axes")
    rows = []
    for name in names:
        if str(name).lower() not in _GROUPS:
            raise InputError(f"unknown axis {shown(name)}; {suggestion(name, _GROUPS)}", field="axes")
        rows += [AXES.index(axis) for axis in _GROUPS[name.lower()]]
    if len(set(rows)) < len(rows):
        raise InputError(f"an axis appears twice in {shown(axes)}", field="axes")
    return rows


def axis_weights(axes: Axes | None, weights: ArrayLike | None) -> Array:
    """Six weights of which the largest is 1, and 0 for an axis that `axes` leaves out."""
    values = np.ones(6) if weights is None else numbers(weights, "weights", 6)
    if (values < 0).any():
        raise InputError("a weight cannot be negative", field="weights")
    if axes is not None:
        values = values * np.isin(range(6), axis_rows(axes))
    if not values.any():
        raise InputError("no axis has any weight", field="weights")
    return np.where(values > 0, np.maximum(values / values.max(), _LEAST_WEIGHT), 0.0)


def poses_or_positions(given: Any, field: str, batch: bool) -> Array:
    """A checked pose (4, 4) or position (3,) or, as a `batch`, N of one kind."""
    if batch and isinstance(given, (list, tuple)):
        given = [pose_matrix(item) for item in given]
        if {(3,), (4, 4)} <= {getattr(item, "shape", None) for item in given}:
            raise InputError("either all have an orientation or none has", field=field)
    values = finite_array(pose_matrix(given), field)
    if values.shape[batch:] == (4, 4):
        return as_pose(values, field)
    if values.shape[batch:] != (3,):
        many = "N, " * batch
        cause = f"expected shape ({many}4, 4) for a pose or ({many}3) for a position, got {values.shape}"
        raise InputError(cause, field=field)
    return values


def whole(value: object, field: str, least: int, most: int) -> int:
    """`value` as a whole number from `least` to `most`."""
    count = number(value, field)
    if not (count.is_integer() and least <= count <= most):
        raise InputError(f"expected a whole number from {least} to {most:,}, got {shown(value)}", field=field)
    return int(count)


def positive(value: object, field: str, *, infinite: bool = False) -> float:
    """`value` as a number above zero."""
    size = number(value, field, infinite=infinite)
    if size <= 0:
        raise InputError(f"expected a positive number, got {size:g}", field=field)
    return size
