"""From a log's uneven stamps to segments of evenly spaced times."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from kinodyn.arrays import Array, Indices
from kinodyn.errors import InputError

_LEAST_RATE = 10.0  # [Hz]
_LEAST_SAMPLES = 50
_GAP_STEPS, _GAP_SECONDS = 5.5, 0.025  # a pause longer than both is a gap; a shorter one is bridged


class Grid:
    """Even times over the segments between a log's gaps, from the samples that are `usable`."""

    step: float
    times: Array
    """[s] from the log's first sample."""
    segments: list[slice]
    rows: Indices
    """The samples that are used, in the order of time."""

    def __init__(self, stamps: Array, usable: NDArray[np.bool_]) -> None:
        rows = np.flatnonzero(usable)
        _require_enough(len(rows), "with a time and every joint's position and effort")
        if np.median(np.diff(stamps[rows])) < 0:
            rows = rows[::-1]
        stamps = stamps[rows] - stamps[rows[0]]
        self.step = _usual_step(np.diff(stamps))
        gap = max(_GAP_STEPS * self.step, _GAP_SECONDS)
        steps = np.diff(stamps)
        stamps[1:] += np.cumsum(np.where(steps < -gap, 2 * gap - steps, 0))  # a clock that starts again makes a gap
        # Samples that come late, twice or in a burst are left out.
        kept = np.r_[True, stamps[1:] - np.maximum.accumulate(stamps)[:-1] > self.step / 4]
        self.rows, stamps = rows[kept], stamps[kept]
        edges = np.r_[0, np.flatnonzero(np.diff(stamps) > gap) + 1, len(stamps)]
        spans = [(first, end) for first, end in pairwise(edges.tolist()) if end - first >= 12]
        _require_enough(sum(end - first for first, end in spans), "between its gaps")
        counts = [int((stamps[end - 1] - stamps[first]) / self.step + 1.01) for first, end in spans]
        pieces = [stamps[first] + self.step * np.arange(count) for (first, _), count in zip(spans, counts, strict=True)]
        self.times, self.gaps = np.concatenate(pieces), len(edges) - 2
        self.segments = [slice(*ends) for ends in pairwise(np.r_[0, np.cumsum(counts)].tolist())]
        first, end = np.repeat(np.array(spans).T, counts, axis=1)
        self._left = np.clip(np.searchsorted(stamps, self.times) - 2, first, end - 4)
        self._weights = _cubic_weights([stamps[self._left + k] - self.times for k in range(4)])

    def resampled(self, values: Array) -> Array:
        """The values on the grid, from those of `rows`: by the cubic through the four nearest."""
        total = self._weights[0] * values[self._left]
        for k in range(1, 4):
            total += self._weights[k] * values[k:][self._left]
        return total


def _require_enough(count: int, which: str) -> None:
    if count < _LEAST_SAMPLES:
        raise InputError(f"it has {count} samples {which}, and at least {_LEAST_SAMPLES} are needed")


def _usual_step(steps: Array) -> float:
    mean = np.clip(steps, 0, np.percentile(steps, 99)).mean()
    step = float(np.median(steps[steps > mean / 4])) if mean > 0 else 0.0  # repeats and bursts are no steps
    if not step > 1e-6:
        raise InputError(
            "it hardly advances from sample to sample; write it in seconds, with all its digits", field="time"
        )
    if step > 1.05 / _LEAST_RATE:
        cause = f"samples are {step:g} s apart, and at least {_LEAST_RATE:g} a second are needed"
        raise InputError(f"{cause}; if the unit is not seconds, name it, as in `time [ms]`", field="time")
    return step


def _cubic_weights(offsets: list[Array]) -> list[Array]:
    """Lagrange's weights at 0, for four nodes at `offsets`."""
    weights = [np.ones_like(offset) for offset in offsets]
    for k, other in np.argwhere(~np.eye(4, dtype=bool)):
        weights[k] *= offsets[other] / (offsets[other] - offsets[k])
    return weights
