"""The solver's outer loop: the start, the barrier parameter, a filter line search, and when to end."""

import math
from typing import Any, NamedTuple

import numpy as np

from kinodyn.arrays import Array
from kinodyn.kernels.native import NativeModule
from kinodyn.solver.algebra import newton
from kinodyn.solver.program import Program, Result, Settings, Watcher

NATIVE = NativeModule("kinodyn.solver.algebra.native")

_FAR = 1e5  # stands for a bound that is absent
_FASTEST_FALL = 0.05  # of the mean complementarity, in one iteration
_MOST_WORSENING = 10.0  # times the residual at the start
_SHORTEST_STEP = 1e-3
_SHORT_STEP, _SHORT_STEPS = 1e-2, 3  # so many in a row mean that the iterate is jammed against its bounds
_RESTART_BARRIERS = (1.0, 10.0)


def solve(program: Program, settings: Settings, watch: Watcher) -> Result:
    """A `Backend`: a local optimum near the program's guess, with exact second derivatives."""
    with np.errstate(all="ignore"):  # A trial step may overflow, and is then refused.
        return _Solve(program, settings).run(watch)


class _Measures(NamedTuple):
    """What `newton.measure` returns."""

    cost: float
    penalty: float
    logarithms: float
    residual: float
    largest_residual: float


class _Solve:
    def __init__(self, program: Program, settings: Settings) -> None:
        self.program = program
        self.settings = settings
        self.algebra: Any = NATIVE.module or newton
        self.rows = len(program.stages)
        count, size = program.guess.shape
        width = size + 1
        each = np.arange(count)
        stages = np.concatenate([program.stages, each.repeat(program.states), each])
        self.work = newton.Work(
            bounds=np.minimum(np.concatenate([program.upper, -program.lower]), _FAR),
            penalty=np.concatenate([program.penalty, program.penalty]),
            stages=stages,
            point=np.zeros(count * width + len(stages) + 1),
            sides=np.empty((3, 2 * self.rows)),
            sums=np.empty((len(stages) + 1 + count * width) * width),
            stage_count=count,
            states=program.states,
            width=width,
        )
        self.variables = self.work.point[: count * width].reshape(count, width)[:, :size]
        self.multipliers = self.work.point[count * width :]
        self.variables[:] = program.guess
        self.shift = 0.0
        self.filter: list[tuple[float, float]] = []
        self.barrier = settings.barrier
        self.now = self._centre(program.multipliers)
        self.worst_residual = _MOST_WORSENING * max(self.now.residual, 1.0)

    def run(self, watch: Watcher) -> Result:
        tolerance = self.settings.tolerance
        restarts = list(_RESTART_BARRIERS)
        short_steps = 0
        gain = math.inf
        for _ in range(self.settings.iterations):
            now = self.now
            stationarity, complementarity = self.algebra.optimality(self.work)
            # In a flat valley the gradient is small long before the cost has stopped falling.
            is_flat = stationarity < tolerance / 10 or (stationarity < 10 * tolerance and gain < tolerance / 4)
            if is_flat and complementarity < tolerance / 3 and now.largest_residual < self.settings.feasibility:
                return self._result(converged=True)
            if not math.isfinite(stationarity + now.residual) or (short_steps == _SHORT_STEPS and not restarts):
                break
            watch(now.cost, self.variables)
            if short_steps == _SHORT_STEPS:
                short_steps = 0
                self.barrier = restarts.pop(0)
                self.now = self._centre(np.zeros(self.rows))
                continue
            length = self._step(complementarity)
            gain = abs(self.now.cost - now.cost) / (length * abs(now.cost) + 1e-300)
            short_steps = short_steps + 1 if length < _SHORT_STEP else 0
        return self._result(converged=False)

    def _step(self, complementarity: float) -> float:
        """Take one Newton step, halved until it improves the residual or the merit on every entry of the filter."""
        work, program = self.work, self.program
        # The barrier parameter never rises, since that leads to cycles.
        least = max(min(_FASTEST_FALL * complementarity, self.barrier), self.settings.tolerance / 10)
        most = max(min(complementarity, self.barrier), least)
        d_point, d_sides, primal, dual, barrier, shift = self.algebra.direction(
            work, program.metric, program.radius, least, most, self.shift
        )
        self.shift = shift or self.shift
        if abs(barrier - self.barrier) > 0.01 * barrier:
            self.filter.clear()
        self.barrier = barrier
        self.filter.append((self.now.residual, self._merit()))
        inside = max(0.99, 1 - barrier)
        length = min(inside * primal, 1.0)
        point, sides = work.point.copy(), work.sides.copy()
        while True:
            self.algebra.move(work, d_point, d_sides, length, min(inside * dual, 1.0), program.gather, program.inputs)
            self.now = self._evaluate()
            residual, merit = self.now.residual, self._merit()
            improves = all(residual < 0.99 * old or merit < old_merit - 1e-5 * old for old, old_merit in self.filter)
            if (improves and residual < self.worst_residual) or not length >= _SHORTEST_STEP:
                return length
            length /= 2
            work.point[:] = point
            work.sides[:] = sides

    def _merit(self) -> float:
        return self.now.cost + self.now.penalty - self.barrier * self.now.logarithms

    def _centre(self, multipliers: Array) -> _Measures:
        """Evaluate the variables, and put the sides near the central path, given the rows' `multipliers`."""
        program, work = self.program, self.work
        self.filter.clear()
        self.multipliers[:] = 0.0
        self.multipliers[: self.rows] = multipliers
        self.multipliers[-1 - work.stage_count : -1] = 1.0
        work.point.take(program.gather, out=program.inputs)
        for kernel in program.kernels:
            kernel()
        return _Measures(*self.algebra.centre(work, program.outputs, program.scatter, multipliers, self.barrier))

    def _evaluate(self) -> _Measures:
        for kernel in self.program.kernels:
            kernel()
        return _Measures(*self.algebra.assess(self.work, self.program.outputs, self.program.scatter))

    def _sides(self) -> Array:
        width = self.work.width
        return newton.both_sides(self.work.sums[width - 1 : self.rows * width : width]) - self.work.bounds

    def _result(self, converged: bool) -> Result:
        violations = self._sides().reshape(2, -1).max(axis=0)
        return Result(converged, self.variables, self.now.cost, violations, self.multipliers[: self.rows])
