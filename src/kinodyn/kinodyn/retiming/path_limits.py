"""A task's limits along a path, as functions of the squared speed b and its derivatives. They hold at points only."""

from collections.abc import Callable

import numpy as np

from kinodyn.arrays import Array
from kinodyn.goal import Task
from kinodyn.retiming.banded import Model, minimise
from kinodyn.retiming.timing import Grid, Timing
from kinodyn.verification.checks.speed_envelope import allowed_speed
from kinodyn.verification.checks.tool import tool_limits

KINDS = ("acceleration", "jerk", "effort", "effort_rate")

_FRACTIONS, _SIMPSON = np.array([0.0, 0.5, 1.0]), np.array([1.0, 4.0, 1.0]) / 6
_SHORTEST = 2e-5  # [s] an interval, where nothing else limits the speed
_DIFFERENCE = 1e-6  # in s, for the rate of torque
_MARGIN = 0.9995


class PathLimits:
    """The least-time program on one grid. Each row is a share of a limit.

    The first row is the squared share of whichever speed limit is nearest. Then come those of each joint that has a
    limit, for each of `KINDS`. With M, C and g read along the path, the torque is m·b′ + c·b + g + friction(q′·√b).
    Last comes the length of c·b + m·b′ for each limit on the tool that is of the second order in time.
    """

    def __init__(self, task: Task, grid: Grid) -> None:
        self.grid, robot, limits = grid, task.robot, task.limits
        places, self._basis = grid.points(_FRACTIONS)
        self._times = grid.quadrature(_SIMPSON).ravel()
        spans = np.repeat(grid.spans, len(_FRACTIONS))
        q, first, second, third = grid.path.at(spans, places)
        self._first, self._second = first.T.copy(), second.T.copy()
        self._actuators = robot.actuators
        self._has_losses = robot.actuators.has_friction

        speeds = np.minimum(limits.velocity, allowed_speed(robot, q, first))
        slowness = np.maximum((np.abs(first) / speeds).max(axis=1), _SHORTEST / np.repeat(grid.steps, 3))
        tools, rest = tool_limits(task), np.zeros_like(q)
        for tool in tools:
            if tool.order == 1:
                slowness = np.maximum(slowness, tool.share(q, first, rest))
        self._slowness = slowness**2

        def torque_terms(shift: float) -> Array:
            """(3, n, K): c, m and g."""
            q, first, second, _ = grid.path.at(spans, places + shift)
            rest = np.zeros_like(q)
            v, a = np.vstack([first, rest, rest]), np.vstack([second, first / 2, rest])
            terms = (robot.inverse_dynamics(np.tile(q, (3, 1)), v, a) - robot.friction_torque(v)).reshape(3, *q.shape)
            terms[:2] -= terms[2]
            return terms.transpose(0, 2, 1)

        # For each kind, the factors of b, b′, b″ and 1. Those of the two rates are still to be multiplied by √b.
        zero, (c, m, g) = np.zeros_like(self._first), torque_terms(0.0)
        factors = {
            "acceleration": [second.T, first.T / 2, zero, zero],
            "jerk": [third.T, 1.5 * second.T, first.T / 2, zero],
            "effort": [c, m, zero, g],
        }
        if np.isfinite(limits.effort_rate).any():
            dc, dm, dg = (torque_terms(_DIFFERENCE) - torque_terms(-_DIFFERENCE)) / (2 * _DIFFERENCE)
            factors["effort_rate"] = [dc, dm + c, m, dg]
        self._kinds, self.row_of = [], np.full((len(KINDS), robot.dof), -1)
        """(kinds, n): each limit's row, or -1."""
        count = 1
        for index, kind in enumerate(KINDS):
            if len(joints := np.flatnonzero(np.isfinite(limit := getattr(limits, kind)))):
                scale = 1 / limit[joints, None]
                self._kinds.append((kind, joints, scale, np.array(factors[kind])[:, joints] * scale))
                self.row_of[index, joints] = count + np.arange(len(joints))
                count += len(joints)
        self.tool_rows = {tool.kind: 0 for tool in tools if tool.order == 1}
        """The row of each limit on the tool that depends on the timing."""
        self._tool_factors = []
        for tool in tools:
            if tool.order == 2:
                vectors = [tool.vector(q, first, second).T, tool.vector(q, rest, first / 2).T]
                self._tool_factors.append(np.array(vectors) / tool.limit)
                self.tool_rows[tool.kind] = count
                count += 1
        self.row_count = count
        self._margins = np.full((count, len(grid.steps)), _MARGIN)

    def fastest(self, guess: Timing, gap: float, check: Callable[[], None]) -> tuple[Timing, bool]:
        """The timing of least duration to within the share `gap`, or else a slow one; and whether it converged."""
        x = guess.coefficients
        resting = np.abs(self._model(self._basis(x * 1e-30)).rows)
        # A slow start is within the limits wherever the arm can hold itself.
        for _ in range(40):
            if (np.abs(self._model(self._basis(x := x / 2)).rows) <= 0.9 + 0.1 * resting)[resting < 0.99].all():
                break
        margins = np.repeat(self._margins, len(_FRACTIONS), axis=1)
        longest = np.pad(self.grid.steps, 1, mode="edge")
        bounds = np.array([np.zeros_like(x), np.maximum(100 * (longest / _SHORTEST) ** 2, 2 * x)])
        best, converged = minimise(self._model, self._basis, x, bounds, np.array([-margins, margins]), gap, check)
        usable = converged or np.abs(self._model(self._basis(best)).rows).max() < 1.02
        return Timing(self.grid, best if usable else x), converged

    def rough_timing(self) -> Timing:
        """A guess of the right shape, from the limits on speed and acceleration."""
        square, change = np.zeros((2, len(self._slowness)))
        for kind, _, _, factors in self._kinds:
            if kind in ("acceleration", "effort"):
                square, change = np.maximum([square, change], np.abs(factors[:2]).max(axis=1))
        for factors in self._tool_factors:
            square, change = np.maximum([square, change], np.linalg.norm(factors, axis=1))
        grid, middles = self.grid, (self.grid.places[:-1] + self.grid.places[1:]) / 2
        top = 1 / np.maximum(self._slowness, square).reshape(-1, 3).max(axis=1)
        slope = 1 / max(float(np.median(change)), 1e-4)
        top = np.where(grid.sides == 0, top, np.minimum(top, slope * grid.steps / 10))
        top = slope * middles + np.minimum.accumulate(top - slope * middles)
        top = np.minimum.accumulate((top + slope * middles)[::-1])[::-1] - slope * middles
        return Timing(grid, np.pad(np.maximum(top, 1e-14), 1, mode="edge"))

    def tighten(self, timing: Timing, shares: Array) -> None:
        """Lower the bounds where the true `shares` (rows, N) of `timing` went beyond 1 between the points."""
        held = np.abs(self._model(self._basis(timing.coefficients)).rows).reshape(*shares.shape, -1).max(axis=2)
        lowered = np.maximum(held / np.maximum(shares, 1.0) * _MARGIN, self._margins / 2)
        np.minimum(self._margins, lowered, out=self._margins, where=shares > 1)

    def _model(self, readings: Array) -> Model:
        b = readings[0]
        speed = np.sqrt(b)
        rows, jacobian = np.empty((len(self._margins), len(b))), np.zeros((3, len(self._margins), len(b)))
        rows[0], jacobian[0, 0] = self._slowness * b, self._slowness
        if self._has_losses:
            velocity = (self._first * speed).T
            drag = self._actuators.friction_slope(velocity).T
            by_b = self._first / (2 * speed)
        first = 1
        for kind, joints, scale, factors in self._kinds:
            own = slice(first, first := first + len(joints))
            row, slopes = rows[own], jacobian[:, own]
            row[:], slopes[:] = np.einsum("djk,dk->jk", factors[:3], readings) + factors[3], factors[:3]
            if kind in ("jerk", "effort_rate"):
                slopes *= speed
                slopes[0] += row / (2 * speed)
                row *= speed
            if self._has_losses and kind == "effort":
                row += scale * self._actuators.friction_torque(velocity).T[joints]
                slopes[0] += scale * (drag * by_b)[joints]
            if self._has_losses and kind == "effort_rate":
                acceleration = self._second * b + self._first / 2 * readings[1]
                row += scale * (drag * acceleration)[joints]
                drag_by_b = self._actuators.friction_curvature(velocity).T * by_b
                slopes[0] += scale * (drag * self._second + drag_by_b * acceleration)[joints]
                slopes[1] += scale * (drag * self._first / 2)[joints]
        for index, factors in enumerate(self._tool_factors, first):
            vector = np.einsum("dik,dk->ik", factors, readings[:2])
            rows[index] = np.linalg.norm(vector, axis=0)
            jacobian[:2, index] = np.einsum("dik,ik->dk", factors, vector) / np.maximum(rows[index], 1e-300)
        times, derivatives = self._times / speed, np.zeros((2, *readings.shape))
        derivatives[:, 0] = -0.5 * times / b, 0.75 * times / b**2
        return Model(float(times.sum()), derivatives[0], derivatives[1], rows, jacobian)
