"""A part of a solution as a function of time."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kinodyn.arrays import Array, frozen
from kinodyn.errors import InputError
from kinodyn.ocp.arguments import as_array


class Curve:
    """Call it with a time or an array of times. A vector adds a last axis; a scalar at one time is a float.

    `times` are its nodes and `values` the numbers there. Where it jumps, it has the value from just after.
    """

    def __init__(self, sample: Callable[[Array], Array], duration: float, nodes: Array, values: Array) -> None:
        self._sample, self._duration = sample, duration
        self.times = frozen(nodes * duration)
        self.values = frozen(values[:, 0] if values.shape[1] == 1 else values)

    def __call__(self, time: ArrayLike) -> Any:
        times = as_array(time, "time")
        fractions = times.ravel() / (self._duration or 1.0)
        # A little slack lets a time that was rounded, or summed from steps, reach the end.
        if not (inside := (fractions >= -1e-6) & (fractions <= 1 + 1e-6)).all():
            cause = f"{times.ravel()[inside.argmin()]:g} lies outside the solution, from 0 to {self._duration:g}"
            raise InputError(cause, field="time")
        values = self._sample(np.clip(fractions, 0, 1)).reshape(times.shape + self.values.shape[1:])
        return values if values.ndim else float(values)
