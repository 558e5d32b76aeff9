"""Torque that falls with speed."""

from collections.abc import Sequence
from typing import Self

import casadi
import numpy as np

from kinodyn.arrays import Array
from kinodyn.model import Robot
from kinodyn.planning.constraints.collocation_points import CollocationPoints
from kinodyn.planning.constraints.constraint import Constraint, Setup
from kinodyn.planning.constraints.motors.loads import equally_pushed, loaded_torque, term_and_loads
from kinodyn.planning.nlp.block import Block
from kinodyn.planning.nlp.spline import Spline
from kinodyn.planning.nlp.stage import Stage
from kinodyn.planning.nlp.terms import Term
from kinodyn.symbolic.actuators import curve_parameters, rounded_curves
from kinodyn.verification import Verification
from kinodyn.verification.numerics.peaks import NO_PEAKS

_MARGIN = 0.997
_DENSITY = 4  # points an interval: torque is nearly straight between two of them, but the curve is not
_COARSE = 0.03  # a peak twice this far above the curve calls for more points


def torque_at_speed_term(robot: Robot, is_pushed: bool = False) -> Term:
    """Rows: τ and −τ, less a share of what the curve allows, each (n,) and scaled.

    Parameters: the load, the curves, the scales (n) and the shares (n).
    """
    stage = Stage(robot.dof)
    (q, v, a), inner = stage.point(3)
    torque, load = loaded_torque(robot, q, v, a, is_pushed)
    curves = casadi.SX.sym("curve", *curve_parameters(robot.limits).shape)
    scales, shares = casadi.SX.sym("scale", robot.dof), casadi.SX.sym("share", robot.dof)
    allowed = shares * rounded_curves(v, curves)
    rows = casadi.vertcat(scales * (torque - allowed), scales * (-torque - allowed))
    return Term(stage, [load, curves, scales, shares], rows, inner=inner)


class TorqueAtSpeed(Constraint):
    """Holds at collocation points only."""

    factories = ()  # few robots have curves, so `Compilation` orders the term for those alone

    def __init__(self, setup: Setup, legs: range | None = None) -> None:
        super().__init__(setup, legs)
        task = setup.task
        ends_fixed = task.target_velocity is not None and task.target_acceleration is not None
        closed = (
            self.intervals[:0]
            if ends_fixed and setup.route[-1].is_fixed and self.legs.stop == len(setup.route)
            else self.intervals[-1:]
        )
        self._points = CollocationPoints(self.intervals, closed, _DENSITY, np.full(task.robot.dof, _MARGIN), _COARSE)
        self._scales = np.zeros(task.robot.dof)
        for joint, points in task.limits.curves().items():
            self._scales[joint] = 1 / points[:, 1].mean()
        self._shared = np.concatenate([curve_parameters(task.limits).ravel(order="F"), self._scales])
        self._sizes = np.zeros_like(self._points.margins)

    @classmethod
    def needed(cls, setup: Setup) -> list[Self]:
        return (
            [cls(setup, legs) for legs in equally_pushed(setup.route)] if setup.task.limits.effort_at_speed.size else []
        )

    def blocks(self, spline: Spline) -> list[Block]:
        points = self._points
        upper = np.tile(np.where(self._scales > 0, 0.0, np.inf), (len(points.intervals), 2))
        if self.setup.task.start_acceleration is not None and self.legs.start == 0:
            upper[0] = np.inf
        allowed = self.setup.task.limits.effort_at(spline.at(points.intervals, points.fractions)[1])
        self._sizes = np.where(self._scales > 0, allowed, 0.0) * self._scales
        term, loads = term_and_loads(self.setup, torque_at_speed_term, points.intervals)
        parameters = np.column_stack([loads, np.tile(self._shared, (len(upper), 1)), points.margins])
        return [Block(term, points.intervals, points.fractions, parameters, None, upper)]

    def tighten(self, spline: Spline, verification: Verification) -> bool:
        return self._points.tighten(spline.mesh, verification.peaks.get("effort_at_speed", NO_PEAKS))

    def sensitivities(self, multipliers: Sequence[Array]) -> dict[str, Array]:
        both_signs = np.abs(multipliers[0]).reshape(len(self._sizes), 2, -1).sum(axis=1)
        return {"effort_at_speed": (both_signs * self._sizes).sum(axis=0)}
