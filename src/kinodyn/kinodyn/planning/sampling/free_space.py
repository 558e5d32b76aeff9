"""Joint space as the sampling planner sees it: its bounds, its metric, and which straight moves are free."""

from collections.abc import Callable
from functools import cache

import numpy as np

from kinodyn.arrays import Array
from kinodyn.collision.path import interpolate
from kinodyn.goal import Task

_STEP = 0.08  # [m] the most that a link may move between two tested postures; it really moves about half of that
_PAD = 0.005  # [m] kept beyond the required distance, or half of what the ends have
_TILT_SLACK = 0.1  # [rad] that a guess may lean beyond the goal's angle; the optimiser rights it


def levers_of(task: Task, ends: Array) -> Array:
    """(n,) [m] About how far a unit of each joint can move a link, near the postures `ends` (K, n)."""
    return np.maximum(task.checker.motion_bounds(ends), 0.02)


class FreeSpace:
    """Around the free postures `ends` (K, n). Moves are tested at samples and, if it is `proving`, on their whole."""

    def __init__(self, task: Task, ends: Array) -> None:
        self.proving, self._count = False, 0
        self.levers = levers_of(task, ends)
        self._task, self._groups, self._per_step = task, task.checker.pairs.groups, self.levers / _STEP
        limits, lowest, highest = task.limits, ends.min(axis=0), ends.max(axis=0)
        # More than half a turn beyond the ends only repeats postures.
        beyond = np.where(task.robot.prismatic & np.isfinite(limits.upper - limits.lower), np.inf, np.pi)
        self.lower = np.minimum(np.maximum(limits.lower, lowest - beyond), lowest)
        self.upper = np.maximum(np.minimum(limits.upper, highest + beyond), highest)
        rooms = task.checker.margins(ends, 2 * _PAD)
        self._test = task.checker.validity(np.maximum(-self.lower, self.upper), [room / 2 for room in rooms])
        self.blocked: Callable[[Array], bool] = self._collides
        if task.upright is not None:
            self.blocked = lambda posture: self._tilt(posture)[0] > _TILT_SLACK or self._collides(posture)

    @property
    def tests(self) -> int:
        """How many postures it has tested."""
        return self._count

    def _collides(self, posture: Array) -> bool:
        self._count += 1
        return self._test.collides(posture)

    def steps(self, move: Array) -> int:
        return int(np.abs(move) @ self._per_step) + 1

    def advance(self, start: Array, end: Array) -> float:
        """The share of the move from the free posture `start` to `end` that is free. It keeps off what blocks it."""
        move = end - start
        count, blocked, share = self.steps(move), self.blocked, 1.0
        for index, posture in enumerate(start + _shares(count) * move):
            if blocked(posture):
                share = (index - (index > 1)) / count
                break
        if self.proving and share and not self.is_proven(np.array([start, start + share * move])):
            return 0.0
        return share

    def is_free(self, corners: Array) -> bool:
        """Whether the straight moves between the postures (K, n) are, given that the first and last are."""
        places = np.concatenate([[0.0], np.cumsum(np.abs(np.diff(corners, axis=0)) @ self._per_step + 1e-9)])
        postures = interpolate(_coarse_first(int(places[-1]) + 1) * places[-1], places, corners)
        if any(map(self.blocked, postures)) or any(map(self.blocked, corners[1:-1])):
            return False
        return not self.proving or self.is_proven(corners)

    def is_proven(self, corners: Array) -> bool:
        self._count += 50  # about what a proof costs
        return self._task.checker.is_clear(corners)

    def righted(self, posture: Array) -> Array:
        """A posture near `posture` that keeps the tool as upright as the goal asks."""
        for _ in range(3 if self._task.upright is not None else 0):
            excess, turn = self._tilt(posture)
            if excess <= 0:
                break
            slope = turn @ self._task.robot.jacobian(posture)[3:]
            posture = np.clip(posture + slope * excess / (slope @ slope + 1e-3), self.lower, self.upper)
        return posture

    def _tilt(self, posture: Array) -> tuple[float, Array]:
        """By how much [rad] the tool leans too far, and the unit axis about which it turns back."""
        upright = self._task.upright
        assert upright is not None
        axis = self._task.robot.fk(posture)[:3, :3] @ upright.axis
        turn = axis[[1, 2, 0]] * upright.direction[[2, 0, 1]] - axis[[2, 0, 1]] * upright.direction[[1, 2, 0]]
        sine = float(turn @ turn) ** 0.5
        return float(np.arctan2(sine, axis @ upright.direction)) - upright.angle, turn / (sine + 1e-12)


@cache
def _shares(count: int) -> Array:
    return np.arange(1, count + 1)[:, None] / count


@cache
def _coarse_first(count: int) -> Array:
    """The shares between `count` equal steps, in the order of bisection, which meets an obstacle soonest."""
    steps = np.arange(1, count)
    return steps[np.argsort(-(steps & -steps), kind="stable")] / count
