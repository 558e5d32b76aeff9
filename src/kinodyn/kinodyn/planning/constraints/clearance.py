"""Signed distances as constraints, by sequential linearisation."""

from dataclasses import replace
from itertools import groupby
from typing import Self

import casadi
import numpy as np

from kinodyn.arrays import Array, Indices
from kinodyn.collision.checker import CollisionChecker
from kinodyn.goal.sections import TICK
from kinodyn.model import Robot
from kinodyn.planning.constraints.constraint import Constraint, Review, Setup
from kinodyn.planning.nlp.block import Block
from kinodyn.planning.nlp.spline import Spline
from kinodyn.planning.nlp.stage import Stage
from kinodyn.planning.nlp.terms import Term
from kinodyn.planning.nlp.transcription import Solution
from kinodyn.planning.options import AVOIDANCE
from kinodyn.planning.route import ends_of
from kinodyn.verification import Verification

_UNIT = 0.1  # [m] of a row
_LABELS = 2**40  # more than a checker has


def distance_term(robot: Robot) -> Term:
    """Row: a signed distance, linear in q. Parameters: its offset, and its Jacobian (n)."""
    stage = Stage(robot.dof)
    (q,), inner = stage.point(1)
    linear = casadi.SX.sym("linear", 1 + robot.dof)
    return Term(stage, [linear], casadi.dot(linear, casadi.vertcat(1, q)), inner=inner)


def proximal_term(robot: Robot) -> Term:
    """Cost: the weighted squares of q − anchor. Parameters: the anchor (n) and the weights (n)."""
    stage = Stage(robot.dof)
    (q,), inner = stage.point(1)
    anchor = casadi.SX.sym("anchor", robot.dof)
    weights = casadi.SX.sym("weights", robot.dof)
    return Term(stage, [anchor, weights], cost=casadi.dot(weights, (q - anchor) ** 2), inner=inner)


class Clearance(Constraint):
    """Holds at collocation points only, and is linear around an anchor: the guess, and then each solution.

    A proximal cost takes the place of a trust region. Its weight rises after a solution that collides, and falls
    after one that is clear. The rows are soft, so that a solve has an answer even where they contradict each other.
    """

    factories = (distance_term, proximal_term)
    is_narrow = True

    def __init__(self, setup: Setup, legs: range, checker: CollisionChecker) -> None:
        super().__init__(setup, legs)
        self._checker = checker
        self._bounds = np.maximum(checker.motion_bounds(ends_of(setup.route)), 0.02)
        self._proximal = 1.0
        self._looks = AVOIDANCE.looks
        self._pad = AVOIDANCE.pad
        self._clear_cost = np.inf
        self._anchor = self._linearised(setup.guess)

    @classmethod
    def needed(cls, setup: Setup) -> list[Self]:
        """One for each run of legs under the same rules."""
        found, first = [], 0
        for checker, legs in groupby(setup.route if setup.avoiding else (), lambda leg: leg.checker(setup.task)):
            last = first + len(list(legs))
            if checker.pairs.groups:
                found.append(cls(setup, range(first, last), checker))
            first = last
        return found

    def blocks(self, spline: Spline) -> list[Block]:
        cache, anchor = self.setup.cache, self._anchor
        middles = anchor.spline.at(self.intervals, np.full(len(self.intervals), 0.5))[0]
        blocks = [Block(cache.term(proximal_term), self.intervals, 0.5, np.hstack([middles, self._weights()]))]
        point, label, distance, jacobian, offset = anchor.rows(self._pad)
        if len(point):
            linear = np.column_stack([offset, jacobian]) / _UNIT
            intervals, places = np.divmod(point, AVOIDANCE.points)
            blocks.append(
                Block(
                    cache.term(distance_term),
                    self.intervals[intervals],
                    places / AVOIDANCE.points,
                    linear,
                    distance / _UNIT,
                    penalty=AVOIDANCE.penalty * self._cost_share(),
                    labels=point * _LABELS + label,
                )
            )
        return blocks

    def review(self, solution: Solution) -> Review:
        before = self._anchor
        found = self._linearised(solution.spline)
        if found.depth > 0:
            self._proximal *= AVOIDANCE.stiffer
            # So deep in something, the nearest way out may be on its wrong side.
            for _ in range(3):
                if found.depth <= max(AVOIDANCE.backtrack, before.depth):
                    self._anchor = found
                    break
                found = self._linearised(_between(before.spline, found.spline))
            return Review.BROKEN
        moves = solution.spline.positions[self.intervals] - before.spline.positions[self.intervals]
        held_back = float((self._weights() * moves**2).sum()) * self.setup.scaling.cost
        cost = solution.cost - held_back
        gains = cost < (1 - AVOIDANCE.worth_a_round) * self._clear_cost and held_back > AVOIDANCE.held_back * cost
        self._anchor = found
        self._clear_cost = min(self._clear_cost, cost)
        if not gains:
            return Review.SETTLED
        self._proximal = min(self._proximal, 1.0) * AVOIDANCE.softer
        return Review.IMPROVABLE

    def tighten(self, spline: Spline, verification: Verification) -> bool:
        begin, end = self.span(spline) + np.array([-TICK, TICK])
        if not any(
            each.kind == "collision" and begin <= (each.time or 0.0) <= end for each in verification.report.faults
        ):
            return False
        self._pad += AVOIDANCE.more_pad
        self._looks = min(2 * self._looks, AVOIDANCE.most_looks)
        self._proximal *= AVOIDANCE.stiffer
        self._anchor = self._linearised(spline)
        return True

    def _cost_share(self) -> float:
        """The weights here are shares of the motion's own cost, which may have fallen far below the guess's."""
        setup = self.setup
        if self._anchor.spline is setup.guess:
            return 1.0
        return min(setup.cost_unit(self._anchor.spline) / setup.scaling.cost, 1.0)

    def _weights(self) -> Array:
        """(intervals, n) of the proximal cost."""
        mesh = self._anchor.spline.mesh
        shares = mesh.steps[self.intervals] * (len(mesh.ends) / mesh.duration)
        return AVOIDANCE.proximal * self._proximal * self._cost_share() * shares[:, None] * self._bounds

    def _linearised(self, spline: Spline) -> "Linearisation":
        with self.setup.run.stage("measuring"):
            self.setup.run.check()
            return Linearisation(self._checker, spline, self.intervals, self._looks)


class Linearisation:
    """The near pairs on some `intervals` of `spline`, measured at `looks` postures from each point to the next.

    `depth` [m] is how far the nearest is within its required distance; negative if all are clear.
    """

    def __init__(self, checker: CollisionChecker, spline: Spline, intervals: Indices, looks: int) -> None:
        self.spline = spline
        self._looks = looks
        each = AVOIDANCE.points * looks
        places = np.arange(len(intervals) * each + 1)
        own = np.minimum(places // each, len(intervals) - 1)
        self._postures = spline.at(intervals[own], places / each - own)[0]
        self._ends = each * (np.array([0, *spline.mesh.ends]) - intervals[0])
        self._contacts = checker.contacts(self._postures, AVOIDANCE.within)
        self.depth = -float(self._contacts.distance.min(initial=AVOIDANCE.within))

    def rows(self, pad: float) -> tuple[Indices, Indices, Array, Array, Array]:
        """For each row, in rising order: its point, its label, its least value, its Jacobian (n,) and its offset."""
        sample, label, distance, jacobian = self._contacts
        looks, last = self._looks, len(self._postures) - 1
        # A pair that is near where a leg ends cannot be asked for more than it has there.
        at_end = (sample[:, None] == self._ends).any(axis=1)
        spare = np.full(label.max(initial=0) + 1, np.inf)
        np.minimum.at(spare, label[at_end], np.maximum(distance[at_end], 0))

        # What is seen between two points binds both, since a corner may pass between them.
        between = np.flatnonzero(sample % looks)
        row = np.concatenate([np.arange(len(sample)), between])
        point = np.concatenate([sample // looks, sample[between] // looks + 1])
        movable = (point > 0) & (point * looks < last) & (np.abs(jacobian).max(axis=1, initial=0) > 1e-3)[row]
        row, point = row[movable], point[movable]
        keys = point * len(spare) + label[row]
        order = np.lexsort((distance[row], keys))
        worst = order[np.diff(keys[order], prepend=-1) > 0]
        row, point = row[worst], point[worst]
        offset = distance[row] - np.einsum("rj,rj->r", jacobian[row], self._postures[point * looks])
        return point, label[row], np.minimum(pad, spare[label[row]] / 2), jacobian[row], offset


def _between(a: Spline, b: Spline) -> Spline:
    """Half way from one curve to another with as many intervals."""
    mesh = replace(a.mesh, steps=(a.mesh.steps + b.mesh.steps) / 2)
    a, b = a.slowed(mesh.duration / a.mesh.duration), b.slowed(mesh.duration / b.mesh.duration)
    states = ((getattr(a, name) + getattr(b, name)) / 2 for name in ("positions", "velocities", "accelerations"))
    return Spline(mesh, *states)
