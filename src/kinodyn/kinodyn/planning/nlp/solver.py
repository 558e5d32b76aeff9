"""fatrop and IPOPT on an assembled program, watched once an iteration so that they can be stopped."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import casadi
import numpy as np

from kinodyn.arrays import Array
from kinodyn.planning.nlp.assembly import Assembly
from kinodyn.planning.nlp.monitor import Monitor, Watcher
from kinodyn.planning.nlp.program import Program

# Iterations. A longer restoration phase tends to diverge, and may end in a factorisation that never returns.
_FATROP_RESTORING = 5


@dataclass(frozen=True)
class Settings:
    solver: Literal["fatrop", "ipopt"] = "fatrop"
    tolerance: float = 1e-2
    feasibility: float = 1e-4
    iterations: int = 200

    def options(self) -> dict[str, Any]:
        shared = {
            "tol": self.tolerance,
            "constr_viol_tol": self.feasibility,
            "mu_init": 0.1,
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


@dataclass(frozen=True)
class Outcome:
    """Where a solver ended. Multipliers are positive at an upper bound and negative at a lower one."""

    converged: bool
    cost: float
    row_multipliers: Array


class Solver:
    """One solver for one program. Not for two threads at once.

    CasADi rebuilds fatrop, without its options, when a bound changes its kind, so give a solver only `Numbers`
    whose bounds are equal, finite and infinite in the same places.
    """

    def __init__(self, program: Program, settings: Settings) -> None:
        self._variable_order, self._row_order = program.variable_order(), program.row_order()
        self._variable_rank, self._row_rank = np.argsort(self._variable_order), np.argsort(self._row_order)
        restoring = _FATROP_RESTORING if settings.solver == "fatrop" else settings.iterations
        self._monitor = Monitor(program.variable_count, settings.iterations, restoring)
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
        np.concatenate([values.ravel() for values in numbers.parameters], out=self._inputs["p"][:-2])
        monitor = self._monitor
        with monitor.watching(watcher, self._inputs["x0"], self._inputs["p"][-2:]):
            self._run()
        ended = not monitor.stopped and bool(np.isfinite(self._outputs["x"]).all())
        if ended:
            monitor.iterate[:] = self._outputs["x"]
        return Outcome(
            converged=ended and bool(self._buffer.stats()["success"]),
            cost=float(self._outputs["f"][0]),
            row_multipliers=self._outputs["lam_g"][self._row_rank],
        )


def _nlpsol(program: Program, settings: Settings, monitor: Monitor) -> casadi.Function:
    parts, name, spoilers = Assembly(program), settings.solver, casadi.MX.sym("spoilers", 2)
    x, p = point = [parts.x, casadi.vertcat(parts.p, spoilers)]
    dual = [*point, parts.weight, parts.multipliers]
    (rows, jacobian), hessian = parts.rows_and_jacobian, parts.hessian
    going_on = monitor(casadi.vertcat(x, parts.cost, casadi.sumsqr(hessian), parts.weight))
    options: dict[str, Any] = {name: settings.options()}
    if name == "fatrop":
        states, controls, others = program.stage_sizes()
        options |= {"structure_detection": "manual", "N": len(states) - 1, "nx": states, "nu": controls, "ng": others}
        jacobian = _or_zero(casadi.sumsqr(jacobian) < 1e300, jacobian)
        gradient_outputs = [parts.gradient]
        # fatrop takes a gradient beside the whole Hessian, but works out its own.
        hessian_outputs = [casadi.MX.zeros(x.shape), _mirrored(_or_zero(going_on, hessian))]
    else:  # IPOPT ends at a Hessian that is not finite.
        gradient_outputs, hessian_outputs = [parts.cost, parts.gradient], [hessian * (1 / going_on)]
    functions = {
        "nlp_f": (point, [parts.cost + spoilers[0]]),
        "nlp_g": (point, [parts.rows + spoilers[1]]),
        "nlp_grad_f": (point, gradient_outputs),
        "nlp_jac_g": (point, [rows, jacobian]),
        "nlp_hess_l": (dual, hessian_outputs),
        # Only the cost and the rows are read from this one.
        "nlp_grad": (dual, [parts.cost, parts.rows, casadi.MX.zeros(x.shape), casadi.MX.zeros(p.shape)]),
    }
    options |= {
        "cache": {role: casadi.Function(role, *signature) for role, signature in functions.items()},
        "print_time": False,
        "show_eval_warnings": False,
        "calc_lam_p": False,
        "error_on_fail": False,
    }
    return casadi.nlpsol(name, name, {"x": x, "p": p, "f": parts.cost, "g": parts.rows}, options)


def _or_zero(condition: casadi.MX, matrix: casadi.MX) -> casadi.MX:
    """`matrix`, or zeros in its pattern, even where it is NaN."""
    values = casadi.sparsity_cast(matrix, casadi.Sparsity.dense(matrix.nnz()))
    return casadi.sparsity_cast(casadi.if_else(condition, values, 0), matrix.sparsity())


def _mirrored(upper: casadi.MX) -> casadi.MX:
    """`casadi.triu2symm` as a single gather, which is several times quicker to evaluate."""
    places = casadi.triu2symm(casadi.DM(upper.sparsity(), np.arange(upper.nnz())))
    return casadi.sparsity_cast(upper.nz[np.array(places.nonzeros(), dtype=int).tolist()], places.sparsity())
