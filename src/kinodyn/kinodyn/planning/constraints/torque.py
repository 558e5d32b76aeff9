"""Limits on torque and its rate, held at checkpoints, and the cost of a least-effort goal."""

from collections.abc import Sequence

import numpy as np

from kinodyn.arrays import Array
from kinodyn.goal import Task
from kinodyn.planning.constraints.collocation_points import Checkpoints
from kinodyn.planning.nlp.block import Block
from kinodyn.planning.nlp.spline import Mesh, Spline
from kinodyn.planning.robot_terms import RobotTerms, effort_term, torque_term
from kinodyn.planning.routing.route import Route
from kinodyn.symbolic.dynamics import payload_parameters
from kinodyn.verification import Verification

_MARGIN = 0.998  # of the torque limit: it costs far less time than the repairs that it saves
_RATE_MARGIN = 0.97  # wider, since only the mean rate over half of each interval is held
_COARSE = 0.06  # a peak this far above the limit calls for more checkpoints


class TorqueLimits:
    """A `Constraint`. The rate is held as the mean from each checkpoint to the next on its interval."""

    def __init__(self, terms: RobotTerms, task: Task, route: Route, mesh: Mesh, cost_unit: float) -> None:
        self._task, self._cost_unit = task, cost_unit
        self._term = terms[torque_term if task.duration is None else effort_term]
        self._load = payload_parameters(terms.chain, task.robot.payload)
        rates_fixed = task.target_velocity is not None and task.target_acceleration is not None
        self._ends_fixed = rates_fixed and route[-1].is_fixed
        closed = mesh.ends if task.duration is not None else () if self._ends_fixed else mesh.ends[-1:]
        intervals, ones = np.arange(len(mesh.steps)), np.ones(task.robot.dof)
        margins = ones * _MARGIN
        self._points = Checkpoints(intervals, np.array(closed, np.intp) - 1, 2, margins, _COARSE)
        self._rates = Checkpoints(intervals, intervals[:0], 1, ones * _RATE_MARGIN, np.inf)

    def blocks(self, spline: Spline) -> list[Block]:
        task, points, n = self._task, self._points, self._task.robot.dof
        limits = np.concatenate([task.limits.effort, task.limits.effort_rate])
        if task.duration is None and not np.isfinite(limits).any():
            return []
        count, width = len(points.intervals), (2 if task.duration is None else 3) * n
        inner, step = len(spline.mesh.steps) * points.density, np.rint(points.fractions * points.density)
        upper = np.full((count, width), np.inf)
        upper[:, : 2 * n] = np.hstack([points.margins, self._rates.margins[points.intervals]])
        upper[:, np.flatnonzero(np.isinf(limits))] = np.inf
        if task.start_acceleration is not None:
            upper[0, :n] = np.inf
        upper[inner : count - (not self._ends_fixed), :n] = np.inf  # the next leg's first point, or the fixed end
        scales = np.tile(1 / limits, (count, 1))
        into = None
        if np.isfinite(limits[n:]).any():
            later = np.flatnonzero(step[:inner] % 2)
            into = np.arange(upper.size).reshape(upper.shape)
            into[later, n : 2 * n] = into[later - 1, n : 2 * n]
            upper[later, n : 2 * n] = upper[inner:, n : 2 * n] = np.inf
            scales[:, n:] *= points.density * np.where(step % 2, 1.0, -1.0)[:, None]
        parameters = [np.tile(self._load, (count, 1)), scales]
        if task.duration is not None:
            parameters.append(np.outer(self._simpson(spline.mesh), task.effort_weights / self._cost_unit))
        return [Block(self._term, points.intervals, points.fractions, np.hstack(parameters), -upper, upper, into)]

    def repair(self, spline: Spline, verification: Verification) -> bool:
        rates = verification.peaks.get("effort_rate")
        # Far above its mean, the rate has a peak that only shorter differences can see.
        if rates is not None and np.abs(rates.share).max(initial=0.0) > 1 + 2 * _COARSE and self._points.double():
            return True
        repaired = self._points.repair(spline.mesh, verification.peaks.get("effort"))
        return self._rates.repair(spline.mesh, rates) or repaired

    def worth(self, multipliers: Sequence[Array]) -> dict[str, Array]:
        if not multipliers:
            return {}
        sums = np.abs(multipliers[0]).sum(axis=0).reshape(-1, self._task.robot.dof)
        return {"effort": sums[0], "effort_rate": sums[1]}

    def _simpson(self, mesh: Mesh) -> Array:
        """Each checkpoint's weight, as a share of its interval. Steps within a leg keep their ratios."""
        density = self._points.density
        weights = np.tile([2.0, 4.0], (len(mesh.steps), density // 2))
        weights[1:, 0] = 1 + mesh.steps[:-1] / mesh.steps[1:]
        weights[[0, *mesh.ends[:-1]], 0] = 1
        return np.append(weights, np.ones(len(mesh.ends))) / (3 * density)
