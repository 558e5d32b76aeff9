"""A path in joint space with bounds on its motion, which is what conservative advancement needs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kinodyn.arrays import Array
from kinodyn.collision.clearance import Clearance


@dataclass(frozen=True)
class Path:
    """`polynomials` (powers, n, intervals) give the postures, each from 0 to 1 on its interval.

    The rising `times` (G,) cut every interval evenly into as many spans. `travel` (G, n) at these bounds how far each
    joint moves: between any two instants no further than its linear interpolation rises. Postures are within
    ±`extent` (n,).
    """

    polynomials: Array
    times: Array
    travel: Array
    extent: Array

    @classmethod
    def through(cls, corners: Array) -> Path:
        """Straight lines between the postures (G, n). Corner i is at time i."""
        steps = np.diff(corners, axis=0, prepend=corners[:1])
        times = np.arange(float(len(corners)))
        return cls(np.array([corners[:-1].T, steps[1:].T]), times, np.abs(steps).cumsum(0), np.abs(corners).max(0))

    def positions(self, at: Array) -> Array:
        """(K, n) at K times."""
        count = self.polynomials.shape[2]
        place = np.interp(at, self.times, np.linspace(0, count, len(self.times)))
        interval = np.minimum(place.astype(np.intp), count - 1)
        powers = (place - interval) ** np.arange(len(self.polynomials))[:, None]
        return np.einsum("pjk,pk->kj", self.polynomials[:, :, interval], powers)


class Finding(NamedTuple):
    """`clear` is proven. A path that is not has a `nearest` within the clearance, or grazes too long to prove."""

    clear: bool
    nearest: Clearance | None


def interpolate(at: Array, times: Array, values: Array) -> Array:
    """The rows of `values` (G, n), joined by straight lines, at K times: (K, n)."""
    place = np.interp(at, times, np.arange(len(times)))
    index = np.minimum(place.astype(np.intp), len(times) - 2)
    return values[index] + (place - index)[:, None] * (values[index + 1] - values[index])
