"""The list of points that a motion file shares with a `JointTrajectory`."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from kinodyn.arrays import Array
from kinodyn.files import number
from kinodyn.goal import schema
from kinodyn.motion.points import COLUMNS

POINT_KEYS = ("time_from_start", *COLUMNS)


def column(points: Sequence[Mapping[str, Any]], name: str, joints: int) -> Array:
    """(N, joints): the finite values under `name` at every point."""
    rows: list[Any] = [point.get(name) for point in points]
    plain = all(type(row) is list and len(row) == joints for row in rows) and {*map(type, chain(*rows))} == {float}
    if plain and np.isfinite(values := np.array(rows)).all():
        return values  # a file as a program wrote it, read many times faster
    read = schema.list_of(number, joints)
    return np.array([read(row, f"points[{index}].{name}") for index, row in enumerate(rows)])
