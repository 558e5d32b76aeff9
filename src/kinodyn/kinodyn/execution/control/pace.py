"""How fast a controller's time on a trajectory runs against its clock: the speed slider."""

from collections import deque
from typing import NamedTuple

_SPAN = 40 * 10**6  # the least time over which a rate is measured
_AGREEMENT = 0.03  # of two rates, as a share of full speed
_FULL_SPEED = 0.003  # a measured rate this near 1 is 1


class _Sample(NamedTuple):
    stamp: int
    time: int
    least: float
    """With `most`, the time that the stated factors add up to. They differ since a factor changes between samples."""
    most: float


class Pace:
    """`rate` is the stated speed scaling factor while the reference bears that out, and else the measured rate.

    An older controller states no factor, or 0. `known` says that `rate` can be extrapolated.
    """

    def __init__(self) -> None:
        self.rate = 1.0
        self.known = False
        self.stated = False
        self._factor = 0.0
        self._samples: deque[_Sample] = deque()

    def bounds(self, factor: float) -> tuple[float, float]:
        """The least and the most rate since the last sample, if the next one states `factor`."""
        if not self.stated:
            return self.rate, self.rate
        return min(self._factor, factor), max(self._factor, factor)

    def skip(self, factor: float) -> None:
        """Take only the `factor` of a sample whose time says nothing of the rate, as during a lead-in."""
        self._samples.clear()
        self._factor = factor
        if self.stated:
            self.rate = factor

    def take(self, stamp: int, time: int, factor: float) -> None:
        """The controller was at `time` on the timeline when its clock read `stamp`."""
        sample = _Sample(stamp, time, 0.0, 0.0)
        if self._samples:
            last = self._samples[-1]
            least = last.least + min(self._factor, factor) * (stamp - last.stamp)
            most = last.most + max(self._factor, factor) * (stamp - last.stamp)
            sample = _Sample(stamp, time, least, most)
        self._samples.append(sample)
        self._factor = factor
        middle = self._before(sample)
        if middle:
            self._measure(self._before(middle), middle, sample)
        if self.stated:
            self.rate = factor

    def _measure(self, first: _Sample | None, middle: _Sample, last: _Sample) -> None:
        advance = last.time - middle.time
        slack = _AGREEMENT * (last.stamp - middle.stamp)
        fits = last.least - middle.least - slack <= advance <= last.most - middle.most + slack
        self.stated = fits and (self.stated or self._factor > 0)
        self.rate = _rate(middle, last)
        self.known = self.stated or (first is not None and abs(_rate(first, middle) - self.rate) <= _AGREEMENT)
        while first and self._samples[0].stamp < first.stamp:
            self._samples.popleft()

    def _before(self, later: _Sample) -> _Sample | None:
        return next((each for each in reversed(self._samples) if later.stamp - each.stamp >= _SPAN), None)


def _rate(earlier: _Sample, later: _Sample) -> float:
    rate = (later.time - earlier.time) / (later.stamp - earlier.stamp)
    return 1.0 if abs(rate - 1) < _FULL_SPEED else rate
