"""`wrench`: when each leg's process force acts. The checks of torque count it."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from kinodyn.arrays import Array
from kinodyn.goal.waypoints import Waypoint
from kinodyn.model import Robot
from kinodyn.model.wrenches import NO_WRENCH, Wrench, pushed
from kinodyn.motion.quintic import Curve

_SLIVER = 5e-5  # [s] On a shorter piece of a curve, round-off would show as torque and its rate.


class Wrenches(NamedTuple):
    """Of the world on the tip, on the root's axes. `wrenches[i]` acts from `times[i]` to `times[i + 1]` [s]."""

    times: tuple[float, ...]
    wrenches: tuple[Wrench | None, ...]

    @classmethod
    def of(cls, legs: Sequence[Waypoint], leg_times: Sequence[float]) -> "Wrenches":
        """For `legs` that begin at `leg_times`, whose last entry is the motion's end."""
        runs = [list(run) for _, run in groupby(range(len(legs)), lambda index: legs[index].rules.wrench)]
        times = (*(leg_times[run[0]] for run in runs), leg_times[-1])
        return cls(times, tuple(legs[run[0]].rules.wrench for run in runs))

    def at(self, times: ArrayLike) -> Array:
        """(K, 6) at K `times` [s]. At a change, it is the later one."""
        table = np.array([wrench or NO_WRENCH for wrench in self.wrenches])
        return table[np.searchsorted(self.times[1:-1], times, side="right")]

    def stretches(self, robot: Robot, curve: Curve) -> Iterator[tuple[Robot, Curve]]:
        """The parts of `curve`, each with the robot as it is pushed there."""
        for wrench, begin, end in zip(self.wrenches, self.times, self.times[1:], strict=False):
            yield pushed(robot, wrench), curve if len(self.wrenches) == 1 else _without_slivers(curve, begin, end)


def _without_slivers(curve: Curve, begin: float, end: float) -> Curve:
    """The part from about `begin` to about `end` [s]. A leg that takes no time gets a little on either side."""
    margin = 2 * _SLIVER if end - begin < 3 * _SLIVER else 0.0
    ends = np.array([begin - margin, end + margin])
    nearest = curve.times[np.abs(curve.times[:, None] - ends).argmin(axis=0)]
    return curve.between(*np.where(np.abs(nearest - ends) < _SLIVER, nearest, ends).tolist())
