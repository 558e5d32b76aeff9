"""What each joint may do."""

from dataclasses import dataclass, fields

import numpy as np

from kinodyn.arrays import Array, frozen
from kinodyn.errors import InputError
from kinodyn.model.record import Record

RATES = ("velocity", "acceleration", "jerk", "effort", "effort_rate")


@dataclass(frozen=True, eq=False)
class Limits(Record):
    """Read-only arrays (n,) in joint order and SI units; infinite where there is no limit.

    `lower` and `upper` bound the position. The others bound a magnitude.
    """

    lower: Array
    upper: Array
    velocity: Array
    acceleration: Array
    jerk: Array
    effort: Array
    effort_rate: Array

    def __post_init__(self) -> None:
        for field in fields(self):
            values = frozen(getattr(self, field.name))
            if values.ndim != 1 or values.shape != np.shape(self.lower) or np.isnan(values).any():
                raise InputError("expected one number for each joint", field=f"limits.{field.name}")
            object.__setattr__(self, field.name, values)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Limits) and all(
            np.array_equal(values, getattr(other, kind)) for kind, values in vars(self).items()
        )
