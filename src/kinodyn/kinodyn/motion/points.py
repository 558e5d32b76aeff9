"""`Points`: joint states as a file lists them, before anything is known of the curve between them."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from kinodyn.arrays import Array
from kinodyn.errors import InputError

MAX_POINTS = 1_000_000
COLUMNS = ("positions", "velocities", "accelerations", "effort")


@dataclass(frozen=True, eq=False)
class Points:
    """N points in SI units: `times` is (N,) [s] and the rest (N, n). What the file lacks is None."""

    joint_names: list[str]
    times: Array | None
    positions: Array
    velocities: Array | None = None
    accelerations: Array | None = None
    effort: Array | None = None
    omissions: tuple[str, ...] = ()
    """What of the file cannot be checked, each as "what: why"."""
    file: object = None

    def columns(self) -> list[Array]:
        """Those of `COLUMNS` that are there, each (N, n)."""
        return [getattr(self, name) for name in COLUMNS if getattr(self, name) is not None]


def checked_names(names: Any) -> list[str]:
    """`names` as a list. Raises `InputError` unless they are one or more different strings."""
    if not isinstance(names, list | tuple | np.ndarray) or not len(names) or not all(isinstance(n, str) for n in names):
        raise InputError("expected a list of one or more names", field="joint_names")
    if len(set(names)) < len(names):
        twice = Counter(names).most_common(1)[0][0]
        raise InputError(f"{twice!r} is given twice", field="joint_names")
    return list(map(str, names))
