"""Forward simulation by SciPy: a check of a solution that shares nothing with its scheme but the problem."""

from collections.abc import Mapping
from dataclasses import dataclass

import casadi
import numpy as np

from kinodyn.arrays import Array
from kinodyn.errors import InputError
from kinodyn.files import shown, suggestion
from kinodyn.ocp.model import ends_of, points_of
from kinodyn.ocp.numerics.nlp import Kernel
from kinodyn.ocp.results.estimate import beyond
from kinodyn.ocp.results.trajectory import Trajectory

_METHODS = ("DOP853", "RK45", "RK23", "Radau", "BDF", "LSODA")
_ACCURACY = 1e-11
_MAX_EVALUATIONS = 200_000  # in one interval


@dataclass(frozen=True)
class Validation:
    """What the solution's controls really do.

    `states` are the simulated ones at `times`. `errors` is each state's largest distance from the solution in its own
    units, and `error` the largest of those relative to the state's size. `cost` is that of the simulation, and
    `violations` says how far it breaks each constraint and each state's bounds or final value. If the integrator
    gives up, `failure` says where and why, and `error` is infinite.
    """

    error: float
    errors: Mapping[str, float]
    cost: float
    violations: Mapping[str, float]
    times: Array
    states: Mapping[str, Array]
    failure: str | None = None

    def __repr__(self) -> str:
        if self.failure:
            return f"<Validation: {self.failure}>"
        worst = max(self.violations, key=self.violations.__getitem__)
        broken = f"{worst} violated by {self.violations[worst]:.1e}" if self.violations[worst] else "no violation"
        return f"<Validation: relative error {self.error:.1e}, cost {self.cost:.8g}, {broken}>"


class _GaveUp(Exception):
    pass


def simulate(trajectory: Trajectory, method: str, restart: bool) -> Validation:
    """Integrate under the trajectory's controls by `solve_ivp`'s `method`. See `Solution.validate`."""
    if method not in _METHODS:
        raise InputError(f"{shown(method)} is no integrator; {suggestion(method, _METHODS)}", field="method")
    model, mesh, count = trajectory.model, trajectory.grid.mesh, trajectory.model.states.size
    s = np.linspace(0, 1, 2 * int(mesh.degrees.max()) + 5)
    integrator = _Integrator(trajectory, method)
    runs, failure = [], None
    state = np.append(trajectory.state_nodes[0], np.zeros(1 + model.integral_rows.kernel.size))
    # Interval by interval, since the control may jump between them.
    for interval in range(len(mesh)):
        if restart:
            state[:count] = trajectory.states(np.array([interval]), np.zeros(1))[0]
        try:
            runs.append(integrator.across(interval, state, s))
        except _GaveUp as reason:
            failure = (
                f"the simulation stopped after t = {mesh.breaks[interval] * trajectory.parameters[-1]:g}: {reason}"
            )
            runs += [np.full((len(s), len(state)), np.nan)] * (len(mesh) - interval)
            break
        state = runs[-1][-1].copy()

    intervals, within = np.repeat(np.arange(len(mesh)), len(s)), np.tile(s, len(mesh))
    fractions = mesh.breaks[intervals] + within * np.diff(mesh.breaks)[intervals]
    states, integrals = np.hsplit(np.vstack(runs), [count])
    points = points_of(states, trajectory.controls(intervals, within), trajectory.parameters)
    errors = _largest(np.abs(states - trajectory.states(intervals, within)))
    slices = model.states.slices
    return Validation(
        float((errors / trajectory.state_sizes).max()),
        {name: float(errors[part].max()) for name, part in slices.items()},
        float(integrals[-1, 0] + model.final_cost.values(ends_of(points, model), np.ones(1)).item()),
        _violations(trajectory, points, fractions, integrals[-1:, 1:]),
        fractions * trajectory.parameters[-1],
        {
            name: states[:, part.start] if part.stop - part.start == 1 else states[:, part]
            for name, part in slices.items()
        },
        failure,
    )


class _Integrator:
    """Integrates the states, and after them the cost's and the constraints' integrands."""

    def __init__(self, trajectory: Trajectory, method: str) -> None:
        model, scales = trajectory.model, trajectory.scales
        self.trajectory, self.method = trajectory, method
        outputs = (kernel.outputs for kernel in (model.rates, model.running_cost, model.integral_rows.kernel))
        self.kernel = Kernel(model.point, model.rates.constants, casadi.vertcat(*outputs))
        self.sizes = np.concatenate([trajectory.state_sizes, [scales.cost], scales.rows[model.integral_rows]])

    def across(self, interval: int, state: Array, s: Array) -> Array:
        from scipy.integrate import solve_ivp

        trajectory, evaluations = self.trajectory, iter(range(_MAX_EVALUATIONS))
        start, end = trajectory.grid.mesh.breaks[interval : interval + 2]
        count, which = trajectory.model.states.size, np.array([interval])

        def slope(at: float, y: Array) -> Array:
            if next(evaluations, None) is None:
                raise _GaveUp("it takes too many steps; if the system is stiff, pass method='Radau'")
            point = np.concatenate([y[:count], trajectory.controls(which, np.array([at]))[0], trajectory.parameters])
            return (end - start) * self.kernel.values(point[None], np.array([start + at * (end - start)]))[0]

        with np.errstate(all="ignore"):
            if not np.isfinite(slope(0.0, state)).all():
                raise _GaveUp("the dynamics or an integrand is not finite there")
            try:
                run = solve_ivp(slope, (0, 1), state, self.method, s, rtol=_ACCURACY, atol=_ACCURACY / 100 * self.sizes)
            except ValueError as error:  # the implicit methods' answer to a NaN
                raise _GaveUp(error) from None
        if not run.success:
            raise _GaveUp(run.message)
        return run.y.T


def _violations(trajectory: Trajectory, points: Array, fractions: Array, integrals: Array) -> dict[str, float]:
    model, stack = trajectory.model, trajectory.model.states
    states = points[:, : stack.size]
    missed = np.where(np.isnan(stack.final), 0, np.abs(states[-1] - stack.final))
    outside = _largest(np.vstack([beyond(states, stack.lower, stack.upper), missed]))
    violations = {name: float(outside[part].max()) for name, part in stack.slices.items()}
    for rows, values in (
        (model.state_rows, model.state_rows.kernel.values(points, fractions)),
        (model.mixed_rows, model.mixed_rows.kernel.values(points, fractions)),
        (model.end_rows, model.end_rows.kernel.values(ends_of(points, model), np.ones(1))),
        (model.integral_rows, integrals),
    ):
        for name, excess in zip(rows.names, _largest(beyond(values, rows.lower, rows.upper)), strict=True):
            violations[name] = max(violations.get(name, 0.0), float(excess))
    return violations


def _largest(values: Array) -> Array:
    """Of each column, with NaN counted as infinite."""
    return np.where(np.isnan(values), np.inf, values).max(axis=0)
