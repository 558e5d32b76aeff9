"""The time on a timeline at which it passes given joint positions."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from kinodyn.arrays import Array
from kinodyn.execution.control.timeline import Timeline
from kinodyn.model import Robot

_EXACT = 1e-7  # [rad or m]
_STILL = 1e-18  # of the squared speed
_NEWTON_STEPS = 5
_GRID_POINTS = 64


class Location(NamedTuple):
    """`distance` [rad or m] is that of the joint that is furthest from the timeline at `time`."""

    time: int
    distance: float


def locate(robot: Robot, timeline: Timeline, positions: Array, guesses: Iterable[int], low: int, high: int) -> Location:
    """Where between `low` and `high` the timeline is nearest to `positions` (n,).

    A path may pass one place twice, or rest there, so the first of `guesses` that leads to it wins.
    """
    high = min(high, timeline.end)
    low = min(low, high)
    found = []
    for guess in guesses:
        found.append(_projected(robot, timeline, positions, guess, low, high))
        if found[-1].distance < _EXACT:
            return found[-1]
    grid = np.linspace(low, high, _GRID_POINTS).astype(np.int64)
    distances = np.linalg.norm(robot.short_way(positions - timeline.states(grid).positions), axis=1)
    searched = _projected(robot, timeline, positions, int(grid[distances.argmin()]), low, high)
    return next((location for location in found if location.distance < 2 * searched.distance), searched)


def _projected(robot: Robot, timeline: Timeline, positions: Array, time: int, low: int, high: int) -> Location:
    """By Gauss-Newton steps from `time`."""
    best = Location(time, np.inf)
    least = np.inf
    time = min(max(time, low), high)
    for _ in range(_NEWTON_STEPS):
        q, v, _ = timeline.state(time)
        error = robot.short_way(positions - q)
        if error @ error > 0.99 * least:
            break
        least = float(error @ error)
        best = Location(time, float(np.abs(error).max()))
        if best.distance < _EXACT or v @ v < _STILL:
            break
        time = round(min(max(time + 1e9 * float(error @ v) / float(v @ v), low), high))
    return best
