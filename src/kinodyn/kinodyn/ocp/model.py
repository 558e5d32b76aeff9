"""A finished problem as kernels, whose derivatives are then shared by every scheme and mesh."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import casadi
import numpy as np

from kinodyn.arrays import Array
from kinodyn.errors import InputError
from kinodyn.ocp.arguments import labels, stacked
from kinodyn.ocp.declarations import Constraint, Stack, Variable
from kinodyn.ocp.numerics.nlp import Kernel


@dataclass(frozen=True, eq=False)
class Rows:
    """Scalar constraints that hold at the same places. Each is one of the `entries` of the constraint in `names`."""

    kernel: Kernel
    lower: Array
    upper: Array
    names: list[str]
    entries: list[int]
    labels: list[str]


class Model:
    """The kernels take a point, (x, u, p), and the time as a fraction of the duration, which is the last of p.

    Those of the ends take (x(0), u(0), x(T), u(T), p). Rates and integrands are multiplied by the duration.
    """

    def __init__(
        self,
        variables: Sequence[Variable],
        time: casadi.SX,
        dynamics: Mapping[str, casadi.SX],
        costs: tuple[casadi.SX, casadi.SX],
        constraints: Sequence[Constraint],
    ) -> None:
        self.states, self.controls, self.parameters = self.stacks = tuple(
            Stack([each for each in variables if each.kind == kind]) for kind in ("state", "control", "parameter")
        )
        if not self.states.size:
            raise InputError("the problem has no state; declare one with problem.state(name)")
        if missing := [name for name in self.states.slices if name not in dynamics]:
            cause = f"no equation for the state {', '.join(missing)}; give problem.dynamics({missing[0]}=...)"
            raise InputError(cause, field="dynamics")
        self.time, self.constraints = time, {each.name: each for each in constraints}
        self.dynamics = casadi.vertcat(*(dynamics[name] for name in self.states.slices))
        self.point = casadi.vertcat(*(stack.symbol for stack in self.stacks))
        self.ends = casadi.vertcat(self.states.initial_symbol, self.controls.initial_symbol, self.point)
        self._fraction, self._duration = casadi.SX.sym("fraction"), self.parameters.symbol[-1]

        self.rates = self._along(self._duration * self.dynamics)
        self.running_cost = self._along(self._duration * costs[0])
        self.final_cost = self._at_ends(costs[1])
        # Constraints on the states alone hold at every state node, and mixed ones at every control node.
        self.state_rows, self.mixed_rows = (self._rows(("path",), self._along, mixed) for mixed in (False, True))
        self.integral_rows = self._rows(("integral",), lambda integrands: self._along(self._duration * integrands))
        self.end_rows = self._rows(("initial", "final"), self._at_ends)

        at_ends = casadi.vertcat(self.final_cost.outputs, self.end_rows.kernel.outputs)
        controls = casadi.vertcat(self.controls.initial_symbol, self.controls.symbol)
        fixed = ~np.isnan([self.controls.initial, self.controls.final])
        self.uses_end_controls = bool(fixed.any() or casadi.depends_on(at_ends, controls))

    def _along(self, expression: casadi.SX) -> Kernel:
        return Kernel(self.point, self._fraction, self._timed(expression, self._fraction))

    def _at_ends(self, expression: casadi.SX) -> Kernel:
        return Kernel(self.ends, self._fraction, self._timed(expression, 1))

    def _timed(self, expression: casadi.SX, fraction: casadi.SX | int) -> casadi.SX:
        """At that fraction of the duration. A fixed duration becomes a number, which shortens the derivatives."""
        if expression.is_constant():
            return expression
        lower, upper = self.parameters.lower[-1], self.parameters.upper[-1]
        duration = casadi.SX(upper) if lower == upper else self._duration
        return casadi.substitute([expression], [self.time, self._duration], [fraction * duration, duration])[0]

    def _rows(self, places: tuple[str, ...], kernel: Callable[[casadi.SX], Kernel], mixed: bool | None = None) -> Rows:
        chosen = [
            (constraint, entry, label)
            for constraint in self.constraints.values()
            if constraint.at in places
            for entry, label in enumerate(labels(constraint.name, len(constraint.lower)))
            if mixed is None or casadi.depends_on(constraint.expression[entry], self.controls.symbol) == mixed
        ]
        return Rows(
            kernel(stacked([each.expression[entry] for each, entry, _ in chosen])),
            np.array([each.lower[entry] for each, entry, _ in chosen]),
            np.array([each.upper[entry] for each, entry, _ in chosen]),
            [each.name for each, _, _ in chosen],
            [entry for _, entry, _ in chosen],
            [label for _, _, label in chosen],
        )


def points_of(states: Array, controls: Array, parameters: Array) -> Array:
    """The kernels' inputs, for rows of `states` and `controls` that share `parameters`."""
    return np.hstack([states, controls, np.broadcast_to(parameters, (len(states), len(parameters)))])


def ends_of(points: Array, model: Model) -> Array:
    """The one row of inputs to the kernels of the ends, from `points` in order of time."""
    return np.concatenate([points[0, : model.states.size + model.controls.size], points[-1]])[None]
