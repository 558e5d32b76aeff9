"""A task's limits along a path, as functions of the squared speed b and its derivatives. They hold at points only."""

from collections.abc import Callable
from functools import partial
from typing import Protocol

import numpy as np

from kinodyn.arrays import Array
from kinodyn.goal import Task
from kinodyn.model.wrenches import wrench_torques
from kinodyn.retiming.banded import Model, minimise
from kinodyn.retiming.timing import Grid, Timing
from kinodyn.verification.checks.speed_envelope import allowed_speed
from kinodyn.verification.checks.tool import tool_limits

KINDS = ("acceleration", "jerk", "effort", "effort_rate")

_FRACTIONS, _SIMPSON = np.array([0.0, 0.5, 1.0]), np.array([1.0, 4.0, 1.0]) / 6
_SHORTEST = 2e-5  # [s] an interval, where nothing else limits the speed
_DIFFERENCE = 1e-6  # in s, for the rate of torque
_MARGIN = 0.9995
_MOVING_MARGIN = 0.996  # a motion from a moving start cannot be slowed afterwards
_AT_THE_START = 1 + 3e-5  # that start may be right at a limit, and its margin takes `_EASING` to set in
_EASING = 0.15  # [s]
_PINNED = 1e-9  # the room that the interior-point method gets in a coefficient that the start fixes, as a share
_SHEDDING = 0.8  # of the time that a start above the speed limit has, so that the points between are covered too


def _speed_limits(task: Task, places: Array) -> Array:
    """(K, n) at K `places`. A start above the limit may keep its speed as far as it gets while it sheds it in time."""
    recovery = task.recovery
    first = np.linalg.norm(task.start_velocity)
    last = first / max((np.abs(task.start_velocity) / task.limits.velocity).max(), 1.0)
    is_early = places < (first + last) / 2 * _SHEDDING * recovery.until
    return np.where(is_early[:, None], recovery.speed, task.limits.velocity)


class Conditions(Protocol):
    """What a goal asks of some stretches of a path only."""

    def slowness(self, places: Array, q: Array, first: Array) -> Array:
        """(K,) [s for each unit of s]: 1 over the most ṡ at K `places`, where the path has q and q′, each (K, n)."""

    def wrenches(self, places: Array) -> Array:
        """(K, 6): what the world exerts on the tip at K `places`."""


class PathLimits:
    """The least-time program on one grid. Each row is a share of a limit.

    The first row is the squared share of whichever speed limit is nearest. Then come those of each joint that has a
    limit, for each of `KINDS`. With M, C and g read along the path, the torque is m·b′ + c·b + g + friction(q′·√b).
    Next comes the length of c·b + m·b′ + g for each limit on the tool of the second order in time. Last, a
    speed-torque curve has the two rows (τ ± lost) / peak, where `lost` is what the speed takes off the peak torque.
    """

    def __init__(self, task: Task, grid: Grid, conditions: Conditions | None = None) -> None:
        self.grid, robot, limits = grid, task.robot, task.limits
        places, self._basis = grid.points(_FRACTIONS)
        self._times = grid.quadrature(_SIMPSON).ravel()
        spans = np.repeat(grid.spans, len(_FRACTIONS))
        q, first, second, third = grid.path.at(spans, places)
        self._first, self._second = first.T.copy(), second.T.copy()
        self._actuators = robot.actuators
        self._has_losses = robot.actuators.has_friction

        speeds = np.minimum(_speed_limits(task, places), allowed_speed(robot, q, first))
        slowness = np.maximum((np.abs(first) / speeds).max(axis=1), _SHORTEST / np.repeat(grid.steps, 3))
        tools, rest = tool_limits(task), np.zeros_like(q)
        for tool in tools:
            if tool.order == 1:
                slowness = np.maximum(slowness, tool.share(q, first, rest))
        if conditions is not None:
            slowness = np.maximum(slowness, conditions.slowness(places, q, first))
        self._slowness = slowness**2

        def torque_terms(shift: float) -> Array:
            """(3, n, K): c, m and g."""
            if not robot.has_masses:
                return np.zeros((3, *self._first.shape))
            q, first, second, _ = grid.path.at(spans, places + shift)
            rest = np.zeros_like(q)
            v, a = np.vstack([first, rest, rest]), np.vstack([second, first / 2, rest])
            terms = (robot.inverse_dynamics(np.tile(q, (3, 1)), v, a) - robot.friction_torque(v)).reshape(3, *q.shape)
            terms[:2] -= terms[2]
            if conditions is not None:
                terms[2] += wrench_torques(robot, q, conditions.wrenches(places))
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
        if conditions is not None:
            self.tool_rows["tip_speed"] = 0
        self._tool_factors = []
        for tool in tools:
            if tool.order == 2:
                weight = tool.weight(q)
                vectors = [tool.vector(q, first, second) - weight, tool.vector(q, rest, first / 2) - weight, weight]
                self._tool_factors.append(np.transpose(vectors, (0, 2, 1)) / tool.limit)
                self.tool_rows[tool.kind] = count
                count += 1
        self._curves = limits.curves()
        self.curve_rows = {joint: count + 2 * index for index, joint in enumerate(self._curves)}
        """The first of the two rows of each joint that has a curve."""
        self.row_count = count + 2 * len(self._curves)
        self._margins = np.full((self.row_count, len(grid.steps)), _MARGIN)
        if grid.path.launch is not None:
            eased = np.minimum(grid.places[:-1] / (grid.path.launch.speed * _EASING), 1.0) ** 2
            self._margins[:] = _AT_THE_START + eased * (_MOVING_MARGIN - _AT_THE_START)
        self._torque_factors = np.array(factors["effort"])
        self._rms_limits = limits.rms_effort
        self.has_rms_limit = bool(np.isfinite(limits.rms_effort).any())
        self.heat_weights = np.zeros(robot.dof)
        """(n,): the cost is the duration plus, for each joint, its weight times ∫(τ / RMS limit)² dt."""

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
        if self.grid.path.launch is not None:
            x = self._launched(x, bounds)
        best, converged = minimise(self._model, self._basis, x, bounds, np.array([-margins, margins]), gap, check)
        usable = converged or np.abs(self._model(self._basis(best)).rows).max() < 1.02
        if self.grid.path.launch is not None:
            best = np.where(bounds[0] > 0, x, best)  # exactly as the start fixes them
        return Timing(self.grid, best if usable else x), converged

    def _launched(self, slow: Array, bounds: Array) -> Array:
        """A guess that eases from the moving start into `slow`. It narrows the `bounds` to what that start fixes."""
        grid, launch = self.grid, self.grid.path.launch
        assert launch is not None
        square, slope = launch.speed**2, 2 * (launch.acceleration or 0.0)
        places = np.concatenate([[0.0], (grid.places[:-1] + grid.places[1:]) / 2, grid.places[-1:]])
        reach = min(2 * square * self._least_change(), grid.places[grid.stops[1]])
        blend = np.cos(np.pi / 2 * np.minimum(places / reach, 1.0)) ** 2
        x = blend * square + (1 - blend) * slow
        fixed = 1 if launch.acceleration is None else 2
        x[:fixed] = np.maximum(square + slope * places[:fixed], 1e-3 * square)
        bounds[1] = np.maximum(bounds[1], 2 * x)
        bounds[:, :fixed] = np.outer([1 - _PINNED, 1 + _PINNED], x[:fixed])
        return x

    def _least_change(self) -> float:
        """About 1 over the most b′ that the limits allow."""
        return max(float(np.median(self._loads()[1])), 1e-4)

    def _loads(self) -> tuple[Array, Array]:
        """At each point, the largest share of a limit that a b of 1 takes, and that a b′ of 1 takes."""
        square, change = np.zeros((2, len(self._slowness)))
        for kind, _, _, factors in self._kinds:
            if kind in ("acceleration", "effort"):
                square, change = np.maximum([square, change], np.abs(factors[:2]).max(axis=1))
        for factors in self._tool_factors:
            square, change = np.maximum([square, change], np.linalg.norm(factors[:2], axis=1))
        return square, change

    def rms_shares(self, timing: Timing) -> Array:
        """(n,): each joint's RMS torque at `timing`, as a share of its limit."""
        rule = np.outer(np.diff(timing.states[0]), _SIMPSON).ravel() / timing.duration
        return np.sqrt(self._torques(self._basis(timing.coefficients))[0] ** 2 @ rule) / self._rms_limits

    def rough_timing(self) -> Timing:
        """A guess of the right shape, from the limits on speed and acceleration."""
        square = self._loads()[0]
        grid, middles = self.grid, (self.grid.places[:-1] + self.grid.places[1:]) / 2
        top = 1 / np.maximum(self._slowness, square).reshape(-1, 3).max(axis=1)
        slope = 1 / self._least_change()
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
            by_b = (self._first / (2 * speed)).T
            drag = partial(self._actuators.friction_slope, velocity)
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
                slopes[0] += scale * drag(by_b).T[joints]
            if self._has_losses and kind == "effort_rate":
                acceleration = (self._second * b + self._first / 2 * readings[1]).T
                row += scale * drag(acceleration).T[joints]
                drag_by_b = self._actuators.friction_curvature(velocity, by_b, acceleration)
                slopes[0] += scale * (drag(self._second.T) + drag_by_b).T[joints]
                slopes[1] += scale * drag(self._first.T / 2).T[joints]
        for index, factors in enumerate(self._tool_factors, first):
            vector = np.einsum("dik,dk->ik", factors[:2], readings[:2]) + factors[2]
            rows[index] = np.linalg.norm(vector, axis=0)
            jacobian[:2, index] = np.einsum("dik,ik->dk", factors[:2], vector) / np.maximum(rows[index], 1e-300)
        times, derivatives = self._times / speed, np.zeros((2, *readings.shape))
        derivatives[:, 0] = -0.5 * times / b, 0.75 * times / b**2
        if self._curves:
            self._add_curves(readings, rows, jacobian)
        model = Model(float(times.sum()), derivatives[0], derivatives[1], rows, jacobian)
        return self._with_heat(model, readings, times) if self.heat_weights.any() else model

    def _torques(self, readings: Array) -> tuple[Array, Array]:
        """Every joint's torque (n, K), and its slopes (3, n, K) by the readings."""
        slopes = self._torque_factors[:3].copy()
        torque = np.einsum("djk,dk->jk", slopes, readings) + self._torque_factors[3]
        if self._has_losses:
            speed = np.sqrt(readings[0])
            velocity = (self._first * speed).T
            torque += self._actuators.friction_torque(velocity).T
            slopes[0] += self._actuators.friction_slope(velocity, (self._first / (2 * speed)).T).T
        return torque, slopes

    def _add_curves(self, readings: Array, rows: Array, jacobian: Array) -> None:
        (torque, slopes), root = self._torques(readings), np.sqrt(readings[0])
        for joint, points in self._curves.items():
            speeds, torques = points.T
            speed, peak = np.abs(self._first[joint]) * root, torques.max()
            lost = peak - np.interp(speed, speeds, torques)
            fall = -np.pad(np.diff(torques) / np.diff(speeds), 1)[np.searchsorted(speeds, speed)]
            for row, sign in enumerate((1, -1), self.curve_rows[joint]):
                rows[row], jacobian[:, row] = (torque[joint] + sign * lost) / peak, slopes[:, joint] / peak
                jacobian[0, row] += sign * fall * speed / (2 * readings[0] * peak)

    def _with_heat(self, model: Model, readings: Array, times: Array) -> Model:
        """`model` with the weighted ∫τ² dt in its cost. The Hessian is raised where it would not be convex."""
        (torque, slopes), b = self._torques(readings), readings[0]
        weights = (self.heat_weights / self._rms_limits**2)[:, None] * times
        heat = (weights * torque**2).sum(axis=0)
        slope = 2 * np.einsum("djk,jk->dk", slopes, weights * torque)
        slope[0] -= heat / (2 * b)
        slopes[0] -= torque / (2 * b)
        curvature = 2 * np.einsum("djk,ejk->dek", slopes * weights, slopes)
        # Heat that gravity causes anywhere on the path is no reason to hurry: the limit is on its mean.
        unavoidable = (self.heat_weights / self._rms_limits**2 @ self._torque_factors[3] ** 2).min() * times
        slope[0] += unavoidable / (2 * b)
        curvature[0, 0] += (heat - 3 * unavoidable) / (4 * b**2)
        curvature[0, 0] = np.maximum(curvature[0, 0], curvature[0, 1] ** 2 / (curvature[1, 1] + 1e-300))
        cost = model.cost + max(float((heat - unavoidable).sum()), 0.0)
        return model._replace(cost=cost, slope=model.slope + slope, further_curvature=curvature)
