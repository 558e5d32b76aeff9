"""When a new trajectory can take over from the running one, and how it is stamped.

Controllers read a stamp in two ways. One drops its trajectory at once, and puts the new points at the stamp plus their
times, whatever the speed scaling. The other (`allow_trajectory_replacement`) goes on until the stamp, and takes a past
one as "now". Both lead in to the first point by one quintic. So a splice holds only points that lie ahead, the first of
them on the running curve, and is stamped no earlier than it will arrive. At full speed both then follow the same curve.
Under a speed scaling s the first kind is early or late by (1 − s)·(stamp − arrival), which the lead-in must make up.
"""

from collections import deque
from statistics import median
from typing import NamedTuple

import numpy as np

from kinodyn.execution.control.timeline import MILLISECOND, Timeline
from kinodyn.motion.quintic import Curve

_MARGIN = 30 * MILLISECOND  # by which a trajectory may take longer than the measured delay
_MISTIMING = 1 * MILLISECOND  # that the stamp's margin may cause under a speed scaling
# Making up an error e within a time T takes an acceleration of 5.8·e/T², so a longer lead-in is gentler.
_LEAD_IN = 40 * MILLISECOND  # beyond the margin, where the curve allows it
_SLOWED_LEAD_IN = 200 * MILLISECOND  # more, times √(1 − s)
_JITTER = MILLISECOND // 50  # an error that is always reckoned with, so that the longer of two exact lead-ins wins
SPARSE = 25 * MILLISECOND  # states further apart cannot show what happens at a seam
_LEAD_IN_SAMPLES = 12


class Delay:
    """From sending a trajectory to hearing that it has begun: the way there and back, so no two clocks need agree."""

    def __init__(self) -> None:
        self._samples: deque[int] = deque(maxlen=5)

    def take(self, delay: int) -> None:
        """One that differs from the earlier ones by more than the margin means that the link has changed."""
        if self._samples and abs(delay - self.usual) > _MARGIN:
            self._samples.clear()
        self._samples.append(max(delay, 0))

    @property
    def usual(self) -> int:
        """A stall only ever adds to a delay, so a short one is believed at once."""
        return min(self._samples[-1], round(median(self._samples)))

    @property
    def longest(self) -> int:
        return max(self._samples, default=0)


class Arrival(NamedTuple):
    """When a trajectory that is sent now takes effect: at `stamp` on the controller's clock, `time` on the timeline.

    It may be `spread` later. `rate` is the speed scaling, and `period` the time between the controller's states.
    """

    stamp: int
    time: int
    spread: int
    rate: float
    period: int

    def after(self, duration: float) -> int:
        """The time on the timeline, `duration` later on the controller's clock."""
        return self.time + round(self.rate * duration)

    @property
    def earliest_point(self) -> int:
        """The first point of a splice must be no earlier than this, or the controller might have passed it."""
        return self.after(self.spread + _MARGIN + abs(1 - self.rate) ** 0.5 * _SLOWED_LEAD_IN)

    @property
    def earliest_seam(self) -> int:
        """With sparse states, one of them must still fit in before the seam, to show that the splice has arrived."""
        return self.earliest_point + round(self.rate * self.period * (self.period > SPARSE))

    def seam_after(self, work: int) -> int:
        """A seam that leaves the time `work` for finding the motion, and a gentle lead-in."""
        return self.earliest_seam + round(self.rate * (work + _LEAD_IN))


class Splice(NamedTuple):
    """The trajectory has a point at `first` and those after it. Their times count from `origin`, which is `stamp`."""

    stamp: int
    origin: int
    first: int
    roughness: float
    """How far the lead-in's acceleration is from the verified curve's, as a share of the motion's largest."""


def splice_at(timeline: Timeline, seam: int, arrival: Arrival) -> Splice | None:
    """How to send `timeline`, which leaves the running one at `seam`. None if it is too late for that."""
    if arrival.earliest_seam > seam:
        return None
    # One quintic is the running curve only up to that one's next knot, but a longer one makes up an error more gently.
    knot = int(timeline.knots[np.searchsorted(timeline.knots, arrival.earliest_point)])
    longest = min(arrival.earliest_point + round(2 * arrival.rate * _LEAD_IN), seam)
    firsts = {_clear_of_knots(timeline, each) for each in (arrival.earliest_point, min(knot, longest), longest)}
    speed = np.abs(timeline.state(arrival.time).velocities).max()

    def cost(splice: Splice) -> float:
        error = abs(1 - arrival.rate) * (splice.stamp - arrival.stamp) + _JITTER
        duration = (splice.first - arrival.time) / arrival.rate
        return splice.roughness + 5.8e9 * speed * error / duration**2 / timeline.largest_acceleration

    return min((_splice_from(first, timeline, arrival) for first in firsts), key=cost)


def _splice_from(first: int, timeline: Timeline, arrival: Arrival) -> Splice:
    """The stamp is as late as it can be, which leaves the most room for a late arrival."""
    margin = (first - arrival.time) / arrival.rate - MILLISECOND
    if arrival.rate != 1:
        margin = min(margin, _MISTIMING / abs(1 - arrival.rate), arrival.spread + _MARGIN)
    return Splice(arrival.stamp + round(margin), arrival.after(margin), first, _roughness(timeline, arrival, first))


def _clear_of_knots(timeline: Timeline, time: int) -> int:
    knot = int(timeline.knots[np.searchsorted(timeline.knots, time)])
    return knot if knot - time < MILLISECOND else time


def _roughness(timeline: Timeline, arrival: Arrival, first: int) -> float:
    times = np.linspace(arrival.time, first, _LEAD_IN_SAMPLES).astype(np.int64)
    q, v, a = timeline.states(times)
    seconds = (times - times[0]) / 1e9
    lead_in = Curve(seconds[[0, -1]], q[[0, -1]], v[[0, -1]], a[[0, -1]])
    return float(arrival.rate**2 * np.abs(lead_in(seconds)[2] - a).max() / timeline.largest_acceleration)
