"""Distances as constraints: a fixed number of slots at each checkpoint, filled with whatever is nearest."""

from collections.abc import Sequence

import numpy as np

from kinodyn.arrays import Array, Indices
from kinodyn.goal import Task
from kinodyn.planning.avoidance.term import SLOTS
from kinodyn.planning.nlp.block import Block
from kinodyn.planning.nlp.spline import Spline
from kinodyn.planning.nlp.terms import Term
from kinodyn.verification import Verification

_POINTS = 3  # checkpoints on each interval
_WITHIN = 0.08  # [m] pairs with more room than this are left to the tether
_PAD = 0.002  # [m] held beyond the required distance, for what the linear rows are off by
_COMFORT, _COMFORT_WEIGHT = 0.015, 0.05  # [m] the room that a motion keeps where that costs little, and its worth
_TETHER = 3.0  # for each rad² and metre of lever, in a solve's units of cost
_UNIT = 0.1  # [m] of a row
_NO_BOUND = -10.0  # in that unit; an infinite one would need another solver


class KeepingClear:
    """A `Constraint` that holds at checkpoints only, and is linear around `spline`.

    A tether of some `stiffness` keeps the answer near `spline`, where that is true enough. `depth` [m] is how far
    `spline` itself is within a required distance, at its worst. Without `hard`, the distances are costs only, so
    that a problem whose linear rows contradict each other still has an answer. `weight` scales its costs. It measures
    at `looks` postures from each checkpoint to the next.
    """

    def __init__(self, term: Term, task: Task, spline: Spline, levers: Array, looks: int) -> None:
        self.spline, self.stiffness, self.weight, self.hard = spline, 1.0, 1.0, True
        self._term, self._levers = term, levers
        count, each = len(spline.mesh.steps), _POINTS * looks
        intervals = np.append(np.repeat(np.arange(count), each), count - 1)
        fractions = np.append(np.tile(np.arange(each) / each, count), 1.0)
        postures = spline.at(intervals, fractions)[0]
        sample, pair, room, slope = task.checker.contacts(postures, _WITHIN)
        self.depth = -float(room.min(initial=_WITHIN))
        self._intervals = intervals[:-1:looks]
        self._fractions, self._anchors = fractions[:-1:looks], postures[:-1:looks]

        # A pair that is near where a leg ends cannot be asked for more than it has there.
        ends = each * np.array([0, *spline.mesh.ends])
        at_end = np.isin(sample, ends)
        spare = np.full(pair.max(initial=0) + 1, np.inf)
        np.minimum.at(spare, pair[at_end], np.maximum(room[at_end], 0))
        pad = np.minimum(_PAD, spare[pair] / 2)

        # What is seen between two checkpoints binds both, since a corner may pass between them.
        between = np.flatnonzero(sample % looks)
        row = np.concatenate([np.arange(len(sample)), between])
        point = np.concatenate([sample // looks, sample[between] // looks + 1])
        movable = (point > 0) & (point < count * _POINTS) & (np.abs(slope[row]).max(axis=1, initial=0) > 1e-3)
        row, point = row[movable], point[movable]
        worst = _ranks(point * len(spare) + pair[row], room[row]) == 0
        row, point = row[worst], point[worst]
        slot = _ranks(point, room[row])
        row, point, slot = row[slot < SLOTS], point[slot < SLOTS], slot[slot < SLOTS]

        self._slots = np.zeros((count * _POINTS, SLOTS, 1 + len(levers)))
        self._slots[..., 0] = 1.0
        self._slots[point, slot] = np.column_stack([room[row], slope[row]]) / _UNIT
        self._lower = np.zeros((count * _POINTS, SLOTS))
        self._lower[point, slot] = pad[row] / _UNIT

    def blocks(self, spline: Spline) -> list[Block]:
        mesh, count = self.spline.mesh, len(self._intervals)
        shares = mesh.steps[self._intervals] / mesh.duration * len(mesh.ends) / _POINTS
        weights = _TETHER * self.weight * self.stiffness * np.outer(shares, self._levers)
        worth = _COMFORT_WEIGHT * self.weight * max(self.stiffness, 1.0) * (1 if self.hard else 5)
        comfort = np.tile([_COMFORT / _UNIT, worth], (count, 1))
        parameters = np.hstack([self._anchors, weights, comfort, self._slots.reshape(count, -1)])
        lower, upper = self._lower + (0 if self.hard else _NO_BOUND), np.full_like(self._lower, np.inf)
        return [Block(self._term, self._intervals, self._fractions, parameters, lower, upper)]

    def repair(self, spline: Spline, verification: Verification) -> bool:
        return False

    def worth(self, multipliers: Sequence[Array]) -> dict[str, Array]:
        return {}


def _ranks(groups: Indices, values: Array) -> Indices:
    """Each value's place in its group, from 0 for the least."""
    order = np.lexsort((values, groups))
    ranks = np.empty(len(order), dtype=np.intp)
    ranks[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return ranks
