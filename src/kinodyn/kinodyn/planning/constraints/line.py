"""A straight leg of the tip."""

from typing import Self

import numpy as np

from kinodyn.goal import Line
from kinodyn.planning.constraints.collocation_points import CollocationPoints
from kinodyn.planning.constraints.constraint import Constraint, Setup
from kinodyn.planning.constraints.pose import POSE_ROWS, pose_term
from kinodyn.planning.nlp.block import Block
from kinodyn.planning.nlp.spline import Spline
from kinodyn.planning.options import MARGINS
from kinodyn.spatial import so3_exp, so3_log
from kinodyn.verification import Verification
from kinodyn.verification.numerics.peaks import NO_PEAKS


class StraightLine(Constraint):
    """Holds at collocation points only: the tip is in a box round one leg's line.

    A box, unlike a thin tube, is nearly linear in the joints.
    """

    factories = (pose_term,)
    is_narrow = True

    def __init__(self, setup: Setup, leg: int, line: Line) -> None:
        super().__init__(setup, range(leg, leg + 1), setup.task.robot.tip)
        self._points = CollocationPoints(self.intervals, self.intervals[-1:], 2, np.ones(1), coarse=0.3)
        turn, rotation, size = np.zeros(3), np.eye(3), 3
        if line.start_rotation is not None and line.end_rotation is not None:
            turn = so3_log(line.start_rotation.T @ line.end_rotation)
            rotation = line.start_rotation @ so3_exp(turn / 2)
            size = 6
        weights = np.repeat([1 / line.tolerance, 1 / line.angle], 3)[:size]
        way = weights * np.concatenate([line.end_position - line.start_position, turn])[:size]
        mixing = np.zeros((6, 6))
        mixing[:size, :size] = np.linalg.svd(way[None])[2] * weights
        # The box's first axis is along the line, and its corners lie inside the tolerance.
        self._half_sides = np.full(POSE_ROWS, np.inf)
        self._half_sides[:size] = MARGINS.line / np.sqrt(size)
        self._half_length = np.linalg.norm(way) / 2
        middle = (line.start_position + line.end_position) / 2
        self._parameters = np.concatenate([middle, rotation.ravel(), mixing.ravel()])

    @classmethod
    def needed(cls, setup: Setup) -> list[Self]:
        return [cls(setup, index, leg.waypoint.line) for index, leg in enumerate(setup.route) if leg.waypoint.line]

    def blocks(self, spline: Spline) -> list[Block]:
        points = self._points
        upper = self._half_sides * points.margins
        upper[:, 0] += self._half_length
        term = self.setup.cache.term(pose_term)
        return [Block(term, points.intervals, points.fractions, self._parameters, -upper, upper)]

    def tighten(self, spline: Spline, verification: Verification) -> bool:
        return self._points.tighten(spline.mesh, verification.peaks.get("line", NO_PEAKS))
