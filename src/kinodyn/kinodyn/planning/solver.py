"""fatrop and IPOPT on an assembled program, watched once an iteration so that they can be stopped."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import casadi
import numpy as np

from kinodyn.arrays import Array
from kinodyn.planning.assembly import Assembly
from kinodyn.planning.program import Program

Watcher = Callable[[float], None]
"""Called with each iterate's cost. An exception stops the solver and is raised by `solve`."""

_DIVERGED = 1e30  # the sum of the squares of the Lagrangian's derivatives


@dataclass(frozen=True)
class Settings:
    solver: Literal["fatrop", "ipopt"] = "fatrop"
    tolerance: float = 1e-2
    feasibility: float = 1e-4
    barrier: float = 0.1
    """The first barrier parameter. A small one suits a guess that is nearly the answer."""
    push: float = 0.01
    """How far inside its bounds the guess is first moved."""
    iterations: int = 100

    def options(self) -> dict[str, Any]:
        shared = {
            "tol": self.tolerance,
            "constr_viol_tol": self.feasibility,
            "mu_init": self.barrier,
            "bound_push": self.push,
            "bound_frac": self.push,
            "max_iter": self.iterations,
            "print_level": 0,
        }
        if self.solver == "ipopt":
            return shared | {"sb": "yes", "compl_inf_tol": self.tolerance}
        return shared | {"linsol_it_ref": False, "linsol_increased_accuracy": False}


@dataclass
class Numbers:
    """The values that make a program one problem: a guess, bounds, and each use's parameters (places × count)."""

    guess: Array
    lower: Array
    upper: Array
    row_lower: Array
    row_upper: Array
    parameters: Sequence[Array]

    def kinds_of_bounds(self) -> bytes:
        """Which variables and rows are fixed, and which are bounded below and above."""
        lower, upper = np.append(self.lower, self.row_lower), np.append(self.upper, self.row_upper)
        return np.packbits([lower == upper, np.isfinite(lower), np.isfinite(upper)]).tobytes()


@dataclass(frozen=True)
class Outcome:
    """Where a solver ended. Multipliers are positive at an upper bound and negative at a lower one."""

    converged: bool
    iterations: int
    cost: float
    variables: Array
    rows: Array
    variable_multipliers: Array
    row_multipliers: Array


class Solver:
    """One solver for one program. Not for two threads at once.

    CasADi rebuilds fatrop, without its options, when a bound changes its kind, so give a solver only `Numbers`
    with the same `kinds_of_bounds`.
    """

    def __init__(self, program: Program, settings: Settings) -> None:
        self._variable_order, self._row_order = program.variable_order(), program.row_order()
        self._variable_rank, self._row_rank = np.argsort(self._variable_order), np.argsort(self._row_order)
        self._monitor = _Monitor(program.variable_count, settings.iterations)
        self._function = _nlpsol(program, settings, self._monitor)
        # Buffers skip the conversion of every argument, which would cost as much as an iteration.
        self._buffer, self._run = self._function.buffer()
        self._inputs = {name: np.zeros(self._function.nnz_in(name)) for name in self._function.name_in()}
        self._outputs = {name: np.zeros(self._function.nnz_out(name)) for name in self._function.name_out()}
        for index, array in enumerate(self._inputs.values()):
            self._buffer.set_arg(index, array.data)
        for index, array in enumerate(self._outputs.values()):
            self._buffer.set_res(index, array.data)

    @property
    def latest(self) -> Array:
        """The variables where the latest solve ended, even if it was stopped."""
        return self._monitor.iterate[self._variable_rank]

    def solve(self, numbers: Numbers, watcher: Watcher) -> Outcome:
        for name, values in (("x0", numbers.guess), ("lbx", numbers.lower), ("ubx", numbers.upper)):
            self._inputs[name][:] = values[self._variable_order]
        for name, values in (("lbg", numbers.row_lower), ("ubg", numbers.row_upper)):
            self._inputs[name][:] = values[self._row_order]
        np.concatenate([values.ravel() for values in numbers.parameters], out=self._inputs["p"])
        monitor = self._monitor
        monitor.start(watcher, self._inputs["x0"])
        self._run()
        monitor.finish()
        ended = not monitor.stopped and bool(np.isfinite(self._outputs["x"]).all())
        if ended:
            monitor.iterate[:] = self._outputs["x"]
        return Outcome(
            converged=ended and bool(self._buffer.stats()["success"]),
            iterations=monitor.calls,
            cost=float(self._outputs["f"][0]),
            variables=self.latest,
            rows=self._outputs["g"][self._row_rank],
            variable_multipliers=self._outputs["lam_x"][self._variable_rank],
            row_multipliers=self._outputs["lam_g"][self._row_rank],
        )


class _Monitor(casadi.Callback):
    """A function inside the Hessian that turns from 1 to 0 to stop the solver, since fatrop has no callback.

    It is given x, the cost and the size of the derivatives. fatrop would try for ever to factorise a NaN.
    """

    def __init__(self, size: int, most_calls: int) -> None:
        super().__init__()
        self.iterate = np.zeros(size)
        self.calls, self.stopped = 0, False
        self._most_calls = most_calls
        self._watcher: Watcher | None = None
        self._error: BaseException | None = None
        self.construct("monitor", {})

    def start(self, watcher: Watcher, guess: Array) -> None:
        self.iterate[:] = guess
        self.calls, self.stopped, self._watcher, self._error = 0, False, watcher, None

    def finish(self) -> None:
        error, self._watcher, self._error = self._error, None, None
        if error is not None:
            raise error

    def get_sparsity_in(self, _: int) -> casadi.Sparsity:
        return casadi.Sparsity.dense(len(self.iterate) + 2)

    def has_eval_buffer(self) -> bool:
        return True

    def eval_buffer(self, arguments: Sequence[memoryview], results: Sequence[memoryview]) -> int:
        try:
            given = np.frombuffer(arguments[0])
            # A restoration phase counts its iterations apart, so the solver's own limit is not enough.
            self.stopped = self.stopped or not given[-1] < _DIVERGED or self.calls > self._most_calls
            if not self.stopped and self._watcher is not None:
                self.calls += 1
                self.iterate[:] = given[:-2]
                self._watcher(float(given[-2]))
        except BaseException as error:  # Ctrl-C too: it must not unwind through the solver's C++
            self._error, self.stopped = error, True
        np.frombuffer(results[0])[0] = not self.stopped
        return 0


def _nlpsol(program: Program, settings: Settings, monitor: _Monitor) -> casadi.Function:
    parts, name = Assembly(program), settings.solver
    point = [parts.x, parts.p]
    dual = [*point, parts.weight, parts.multipliers]
    slope, hessian = parts.slope_and_hessian
    going_on = monitor(casadi.vertcat(parts.x, parts.cost, casadi.sumsqr(slope) + casadi.sumsqr(hessian)))
    options: dict[str, Any] = {name: settings.options()}
    if name == "fatrop":
        states, controls, rows = program.stage_sizes()
        options |= {"structure_detection": "manual", "N": len(states) - 1, "nx": states, "nu": controls, "ng": rows}
        gradient_outputs = [parts.gradient]
        hessian_outputs = [slope.attachAssert(going_on, "stopped"), casadi.triu2symm(hessian)]
    else:
        gradient_outputs, hessian_outputs = [parts.cost, parts.gradient], [hessian.attachAssert(going_on, "stopped")]
    functions = {
        "nlp_f": (point, [parts.cost]),
        "nlp_g": (point, [parts.rows]),
        "nlp_grad_f": (point, gradient_outputs),
        "nlp_jac_g": (point, list(parts.rows_and_jacobian)),
        "nlp_hess_l": (dual, hessian_outputs),
        # Only the cost and the rows are read from this one.
        "nlp_grad": (dual, [parts.cost, parts.rows, casadi.MX.zeros(parts.x.shape), casadi.MX.zeros(parts.p.shape)]),
    }
    options |= {
        "cache": {role: casadi.Function(role, *signature) for role, signature in functions.items()},
        "print_time": False,
        "show_eval_warnings": False,
        "calc_lam_p": False,
        "error_on_fail": False,
    }
    return casadi.nlpsol(name, name, {"x": parts.x, "p": parts.p, "f": parts.cost, "g": parts.rows}, options)
