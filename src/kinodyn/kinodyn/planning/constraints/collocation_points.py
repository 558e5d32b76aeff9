"""Points of a spline at which a limit is held, with margins that grow where `verify` finds a peak between them."""

import numpy as np

from kinodyn.arrays import Array, Indices
from kinodyn.planning.nlp.spline import Mesh
from kinodyn.verification.numerics.peaks import Peaks

_MOST_AN_INTERVAL = 8


class CollocationPoints:
    """`density` evenly spaced points on each of a run of intervals, and one at the very end of those in `closed`."""

    def __init__(self, intervals: Indices, closed: Indices, density: int, margins: Array, coarse: float) -> None:
        """`margins` (columns,) are the shares of each limit to start with. A peak `coarse` too high adds points."""
        self._covered, self._closed, self._first_margins, self._coarse = intervals, closed, margins, coarse
        self._spread(density)

    def _spread(self, density: int) -> None:
        self.density = density
        self.intervals: Indices = np.concatenate([self._covered.repeat(density), self._closed])
        inner = np.arange(density * len(self._covered)) % density / density
        self.fractions: Array = np.concatenate([inner, np.ones(len(self._closed))])
        self.margins: Array = self._first_margins[None].repeat(len(self.intervals), axis=0)
        self._repairs = 0

    def double(self) -> bool:
        """Start afresh with twice the points, unless there are enough."""
        if self.density >= _MOST_AN_INTERVAL:
            return False
        self._spread(2 * self.density)
        return True

    def tighten(self, mesh: Mesh, peaks: Peaks) -> bool:
        """Answer the peaks that `verify` found, whose joints are the columns. False if none is too high."""
        intervals = mesh.interval_at(peaks.time)
        excess = np.where(
            (intervals >= self._covered[0]) & (intervals <= self._covered[-1]), np.abs(peaks.share) - 1, -1
        )
        if not (excess > 0).any():
            return False
        if excess.max() > self._coarse * self.density / 2 and self.double():
            return True
        # Peaks that are nearly too high move a little in the next solve, so they are cut too.
        self._repairs += 1
        cut = np.minimum(2 * excess + 2e-3 * self._repairs, 0.3)
        places = intervals + (peaks.time - mesh.times[intervals]) / mesh.steps[intervals]
        near = np.abs((self.intervals + self.fractions)[:, None] - places) <= 1.001 / self.density
        point, peak = np.nonzero(near & (cut > 0))
        cuts = np.zeros_like(self.margins)
        np.maximum.at(cuts, (point, peaks.joint[peak]), cut[peak])
        self.margins *= 1 - cuts
        return bool(cuts.any())
