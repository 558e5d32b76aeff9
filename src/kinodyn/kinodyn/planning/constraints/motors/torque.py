"""Limits on torque and its rate."""

from collections.abc import Sequence
from typing import Self

import casadi
import numpy as np

from kinodyn.arrays import Array, Indices
from kinodyn.model import Robot
from kinodyn.model.wrenches import pushed
from kinodyn.planning.constraints.collocation_points import CollocationPoints
from kinodyn.planning.constraints.constraint import Constraint, Review, Setup
from kinodyn.planning.constraints.motors.loads import equally_pushed, loaded_torque, term_and_loads
from kinodyn.planning.nlp.block import Block
from kinodyn.planning.nlp.spline import Spline
from kinodyn.planning.nlp.stage import Stage
from kinodyn.planning.nlp.terms import Term
from kinodyn.planning.nlp.transcription import Solution
from kinodyn.planning.options import MARGINS
from kinodyn.verification import Verification
from kinodyn.verification.numerics.peaks import NO_PEAKS


def torque_term(robot: Robot, is_pushed: bool = False) -> Term:
    """Rows: τ, and τ over the step for differences in time, each (n,) and scaled.

    Parameters: the load, and the scales (2n).
    """
    stage = Stage(robot.dof)
    (q, v, a, step), inner = stage.point(3, with_step=True)
    torque, load = loaded_torque(robot, q, v, a, is_pushed)
    scales = casadi.SX.sym("scale", 2 * robot.dof)
    return Term(stage, [load, scales], scales * casadi.vertcat(torque, torque / step), inner=inner)


class TorqueLimits(Constraint):
    """Holds at collocation points only, and the rate as the mean from each to the next on its interval.

    Least effort seldom comes near a limit, so it has no rows until the guess or a solution does.
    """

    factories = (torque_term,)

    def __init__(self, setup: Setup, legs: range | None = None) -> None:
        super().__init__(setup, legs)
        task, guess = setup.task, setup.guess
        rates_fixed = task.target_velocity is not None and task.target_acceleration is not None
        ends_fixed = rates_fixed and setup.route[-1].is_fixed and self.legs.stop == len(setup.route)
        closed = self.intervals[:0] if ends_fixed else self.intervals[-1:]
        ones = np.ones(task.robot.dof)
        self._points = CollocationPoints(self.intervals, closed, 2, MARGINS.torque * ones, MARGINS.coarse_torque)
        self._rates = CollocationPoints(self.intervals, closed[:0], 1, MARGINS.torque_rate * ones, np.inf)
        self._robot = pushed(task.robot, setup.route[self.legs.start].waypoint.rules.wrench)
        self._limits = np.concatenate([task.limits.effort, task.limits.effort_rate])
        self._binds = np.zeros(len(self._limits), dtype=bool)
        if task.objective == "time":
            self._add_rows(np.flatnonzero(np.isfinite(self._limits)))
        self._look_at(guess, MARGINS.torque_in_reach)

    @classmethod
    def needed(cls, setup: Setup) -> list[Self]:
        return [cls(setup, legs) for legs in equally_pushed(setup.route)]

    def blocks(self, spline: Spline) -> list[Block]:
        if not self._binds.any():
            return []
        task, points, dof = self.setup.task, self._points, self.setup.task.robot.dof
        rate_margins = self._rates.margins[points.intervals - self.intervals[0]]
        upper = np.where(self._binds, np.concatenate([points.margins, rate_margins], axis=1), np.inf)
        if task.start_acceleration is not None and self.legs.start == 0:
            upper[0, :dof] = np.inf
        term, loads = term_and_loads(self.setup, torque_term, points.intervals)
        parameters = np.hstack([loads, np.broadcast_to(1 / self._limits, upper.shape)])
        into = None
        if self._binds[dof:].any():
            inner = len(self.intervals) * points.density
            into = np.arange(upper.size).reshape(upper.shape)
            into[1:inner:2, dof:] = into[0:inner:2, dof:]
            upper[1:inner:2, dof:] = upper[inner:, dof:] = np.inf
            parameters[:, -dof:] *= points.density
            parameters[0::2, -dof:] *= -1
        return [Block(term, points.intervals, points.fractions, parameters, -upper, upper, into)]

    def review(self, solution: Solution) -> Review:
        return Review.BROKEN if self._look_at(solution.spline, 1.0) else Review.SETTLED

    def tighten(self, spline: Spline, verification: Verification) -> bool:
        torques, rates = (verification.peaks.get(kind, NO_PEAKS) for kind in ("effort", "effort_rate"))
        if self._add_rows(np.concatenate([torques.joint, rates.joint + self.setup.task.robot.dof])):
            return True
        # Far above its mean, the rate has a peak that only shorter differences can see.
        if np.abs(rates.share).max(initial=0.0) > 1 + 2 * MARGINS.coarse_torque and self._points.double():
            return True
        tightened = self._points.tighten(spline.mesh, torques)
        return self._rates.tighten(spline.mesh, rates) or tightened

    def sensitivities(self, multipliers: Sequence[Array]) -> dict[str, Array]:
        if not multipliers:
            return {}
        sums = np.abs(multipliers[0]).sum(axis=0).reshape(2, -1)
        return {"effort": sums[0], "effort_rate": sums[1]}

    def _look_at(self, spline: Spline, share: float) -> bool:
        """Add the rows for limits of which `spline` uses more than `share` at its knots. False if there are none."""
        if (self._binds | np.isinf(self._limits)).all():
            return False
        knots = slice(self.intervals[0], self.intervals[-1] + 2)
        torque = self._robot.inverse_dynamics(
            spline.positions[knots], spline.velocities[knots], spline.accelerations[knots]
        )
        rate = (torque[1:] - torque[:-1]) / spline.mesh.steps[self.intervals, None]
        used = np.concatenate([np.abs(torque).max(axis=0), np.abs(rate).max(axis=0)]) > share * self._limits
        return self._add_rows(np.flatnonzero(used))

    def _add_rows(self, columns: Indices) -> bool:
        """For each kind of limit, torque or its rate, of which one of `columns` has none. False if all have."""
        kinds = columns[~self._binds[columns]] // self.setup.task.robot.dof
        self._binds.reshape(2, -1)[kinds] = np.isfinite(self._limits).reshape(2, -1)[kinds]
        return len(kinds) > 0
