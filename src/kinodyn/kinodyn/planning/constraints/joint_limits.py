"""Limits on position, velocity, acceleration and jerk."""

from collections.abc import Sequence

import casadi
import numpy as np

from kinodyn.arrays import Array
from kinodyn.model import FRICTION_SPEED, Robot
from kinodyn.planning.constraints.constraint import Constraint
from kinodyn.planning.nlp.block import Block
from kinodyn.planning.nlp.spline import Spline
from kinodyn.planning.nlp.stage import Stage
from kinodyn.planning.nlp.terms import Term
from kinodyn.planning.options import MARGINS
from kinodyn.verification import Verification

RATES = ("velocity", "acceleration", "jerk")
_LEAST_RANGE = 2e-7  # [rad or m] an interior-point method needs an interior
_IN_TIME = 0.95  # of the time that a start above a limit has to get within it
_START_SLACK = 1 + 5e-5  # a start may be right at a limit; `verify` allows twice this


def control_point_term(robot: Robot) -> Term:
    """Rows: the B-spline control points of position, velocity, acceleration and jerk, each (n,) and scaled.

    Parameters: the rigid and elastic parts of the step before, and the scales (4n).
    """
    stage = Stage(robot.dof)
    q, v, a, step = stage.q, stage.v, stage.a, stage.step
    before = casadi.SX.sym("before", 2)
    scales = casadi.SX.sym("scale", 4 * robot.dof)
    step_before = before[0] + before[1] * stage.time_scale
    position = q + (step - step_before) / 3 * v - step * step_before / 6 * a
    points = casadi.vertcat(position, v + step / 2 * a, stage.next_a, (stage.next_a - a) / step)
    return Term(stage, [before, scales], scales * points)


class JointLimits(Constraint):
    """Holds always, since a spline lies between its control points."""

    factories = (control_point_term,)

    def blocks(self, spline: Spline) -> list[Block]:
        task, route, scaling = self.setup.task, self.setup.route, self.setup.scaling
        mesh, limits, dof = spline.mesh, task.limits, task.robot.dof
        count, ends = len(mesh.steps), np.array(mesh.ends)
        starts_still = _is_zero(task.start_velocity) and _is_zero(task.start_acceleration)
        ends_still = _is_zero(task.target_velocity) and _is_zero(task.target_acceleration)
        # The last control point of a leg needs a row of its own, unless the motion rests there.
        closing = ends[: len(ends) - ends_still] - 1
        intervals = np.concatenate([np.arange(count), closing])

        given = [task.start, route[-1].end] if route[-1].is_fixed else [task.start]
        lowest = np.min([limits.lower, *given], axis=0)
        highest = np.max([limits.upper, *given], axis=0)
        padding = _LEAST_RANGE * (highest - lowest < _LEAST_RANGE)
        half_range = np.minimum(np.maximum((highest - lowest) / 2, 1e-3), 1e3)
        rates = np.array([getattr(limits, kind) for kind in RATES]) * (1.0 if starts_still else _START_SLACK)
        # Where a joint reverses, friction's rate is its slope times the acceleration: a spike that no point sees.
        steepest = task.robot.actuators.friction / FRICTION_SPEED
        with np.errstate(divide="ignore"):
            rates[1] = np.minimum(rates[1], MARGINS.friction_rate * limits.effort_rate / steepest)

        upper = np.full((len(intervals), 4, dof), np.inf)
        upper[:count, 1:] = np.where(np.isfinite(rates), 1.0, np.inf)
        if task.recovery.until:
            # A control point also raises the speed on the next interval.
            early = np.flatnonzero(mesh.times[2:] < _IN_TIME * task.recovery.until)
            over = np.flatnonzero(task.recovery.speed > limits.velocity)
            upper[early[:, None], 1, over] *= task.recovery.speed[over] / limits.velocity[over]
        lower = -upper
        lower[:, 0] = (lowest - padding - scaling.origin) / half_range
        upper[:, 0] = (highest + padding - scaling.origin) / half_range
        # A row that the ends already fix could only make the problem degenerate.
        settled = np.zeros((len(intervals), 4), dtype=bool)
        settled[:2, 0] = starts_still
        settled[0, 1] = task.start_acceleration is not None and (
            mesh.rigid[0] == mesh.steps[0] or not task.start_acceleration.any()
        )
        settled[count - 1, 0] = ends_still and route[-1].is_fixed
        settled[count - 1, 1] = task.target_velocity is not None and _is_zero(task.target_acceleration)
        settled[count - 1, 2] = task.target_acceleration is not None
        settled[(intervals < self.intervals[0]) | (intervals > self.intervals[-1])] = True
        lower[settled] = -np.inf
        upper[settled] = np.inf

        parameters = np.zeros((len(intervals), 2 + 4 * dof))
        parts = np.array([mesh.rigid, mesh.steps - mesh.rigid]).T / scaling.period
        parameters[1:count, :2] = parts[:-1]
        parameters[ends[:-1], :2] = 0.0
        parameters[count:, :2] = -parts[closing]
        parameters[:, 2:] = (scaling.of_rates[:, None] / np.concatenate([half_range[None], rates])).ravel()
        return [Block(self.setup.cache.term(control_point_term), intervals, 0.0, parameters, lower, upper)]

    def tighten(self, spline: Spline, verification: Verification) -> bool:
        """The knots have moved in time, and `blocks` goes by where they are now."""
        return bool(self.setup.task.recovery.until) and any(
            each.kind == "velocity" for each in verification.report.faults
        )

    def sensitivities(self, multipliers: Sequence[Array]) -> dict[str, Array]:
        return dict(zip(RATES, np.abs(multipliers[0]).sum(axis=0).reshape(4, -1)[1:], strict=True))


def _is_zero(rate: Array | None) -> bool:
    return rate is not None and not rate.any()
