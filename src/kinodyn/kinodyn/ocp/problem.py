"""An optimal control problem, stated in CasADi expressions."""

from collections.abc import Mapping, Sequence
from typing import Any

import casadi
import numpy as np

from kinodyn.arrays import Array
from kinodyn.errors import InputError
from kinodyn.files import shown, suggestion
from kinodyn.ocp.arguments import bounds, column, positive, stacked, whole_number
from kinodyn.ocp.declarations import Constraint, Variable, comparison, declare, declare_duration, is_comparison
from kinodyn.ocp.mesh import mesh_of
from kinodyn.ocp.model import Model
from kinodyn.ocp.progress import Listener, listener_for
from kinodyn.ocp.results.solution import Solution
from kinodyn.ocp.schemes import find_scheme
from kinodyn.ocp.schemes.scheme import Scheme
from kinodyn.ocp.solving import Solving

_PLACES = ("path", "initial", "final", "integral")
_LONGEST_NAME = 60


class Problem:
    """Minimise final(x(T), p, T) + ∫₀ᵀ integral(x, u, p, t) dt, subject to ẋ = f(x, u, p, t) and constraints.

    `duration` is T, or (lower, upper) to leave it free, starting from `duration_guess`. `problem.time` and
    `problem.duration` are the symbols t and T.

    For every variable, a bound or a value is one number or `size` of them, and None leaves it open. A `guess` is a
    constant, a list of values evenly spaced in time (two are the end points), or a function of time; by default it is
    the straight line from `initial` to `final`, or zero. `scale` is the typical size, which is otherwise estimated.
    """

    def __init__(
        self, duration: float | tuple[float | None, float | None], duration_guess: float | None = None
    ) -> None:
        self._duration = declare_duration(duration, duration_guess)
        self.time, self.duration = casadi.SX.sym("t"), self._duration.symbol
        self._symbols = {self.time.element_hash(): False, self.duration.element_hash(): False}  # is it of time 0?
        self._variables: dict[str, Variable] = {}
        self._dynamics: dict[str, casadi.SX] = {}
        self._costs = (casadi.SX(0), casadi.SX(0))
        self._constraints: dict[str, Constraint] = {}
        self._model: Model | None = None

    def state(
        self,
        name: str,
        *,
        size: int = 1,
        initial: Any = None,
        final: Any = None,
        lower: Any = None,
        upper: Any = None,
        guess: Any = None,
        scale: Any = None,
    ) -> casadi.SX:
        """Declare a state and return its symbol. The bounds hold at the nodes."""
        return self._add(declare("state", self._new(name), size, lower, upper, guess, scale, initial, final))

    def control(
        self,
        name: str,
        *,
        size: int = 1,
        initial: Any = None,
        final: Any = None,
        lower: Any = None,
        upper: Any = None,
        guess: Any = None,
        scale: Any = None,
    ) -> casadi.SX:
        """Declare a control and return its symbol. The bounds hold always."""
        return self._add(declare("control", self._new(name), size, lower, upper, guess, scale, initial, final))

    def parameter(
        self, name: str, *, size: int = 1, lower: Any = None, upper: Any = None, guess: Any = None, scale: Any = None
    ) -> casadi.SX:
        """Declare an unknown that is constant in time, and return its symbol."""
        return self._add(declare("parameter", self._new(name), size, lower, upper, guess, scale))

    def dynamics(self, /, **rates: Any) -> None:
        """Give the time derivative of states by name, in one call or several. A later one replaces an earlier."""
        states = {name: each for name, each in self._variables.items() if each.kind == "state"}
        checked = {}
        for name, rate in rates.items():
            if name not in states:
                raise InputError(f"there is no state named {shown(name)}; {suggestion(name, states)}", field="dynamics")
            checked[name] = self._expression(rate, f"dynamics.{name}")
            if (size := checked[name].numel()) != states[name].size:
                raise InputError(f"has size {size}, but {name} has size {states[name].size}", field=f"dynamics.{name}")
        self._dynamics |= checked
        self._model = None

    def minimize(self, *, integral: Any = 0, final: Any = 0) -> None:
        """Set the cost, in place of any earlier one. In `final`, each symbol stands for its value at the end."""
        costs = self._expression(integral, "minimize.integral"), self._expression(final, "minimize.final", ends=True)
        for field, cost in zip(("integral", "final"), costs, strict=True):
            if cost.numel() != 1:
                cause = f"must be a scalar, but has size {cost.numel()}; casadi.sumsqr gives a sum of squares"
                raise InputError(cause, field=f"minimize.{field}")
        self._costs, self._model = costs, None

    def constrain(
        self,
        expression: Any,
        *,
        lower: Any = None,
        upper: Any = None,
        equal: Any = None,
        at: str = "path",
        name: str | None = None,
    ) -> str:
        """Bound an expression, or require a comparison such as `u <= x`. Returns the constraint's name.

        `at` is "path" (at the nodes), "initial", "final", or "integral" (the integral over the duration is bounded).
        """
        if at not in _PLACES:
            raise InputError(f"{shown(at)} is not a place; {suggestion(at, _PLACES)}", field="constrain.at")
        field = "constrain" if name is None else self._new(name)
        expression = self._expression(expression, field, ends=at in ("initial", "final"))
        name = name or self._name_for(expression, at)
        if equal is not None and (lower is not None or upper is not None):
            raise InputError("give either equal, or lower and upper", field=name)
        bounded = not (lower is upper is equal is None)
        if bounded and any(map(is_comparison, casadi.vertsplit(expression))):
            raise InputError("a comparison takes no bounds: give one or the other", field=name)
        if equal is not None:
            lower = upper = equal
        elif not bounded:
            expression, lower, upper = comparison(expression, name)
        low, high = bounds(lower, upper, expression.numel(), name)
        if at == "path" and not casadi.depends_on(expression, casadi.vertcat(self.time, self._moving("symbol"))):
            at = "final"  # it is the same at every node, and equal rows would make the solver's matrix singular
        expression = self.initial(expression) if at == "initial" else expression
        self._constraints[name], self._model = Constraint(name, at, expression, low, high), None
        return name

    def initial(self, expression: Any) -> casadi.SX:
        """`expression` at time 0, for the final cost or a final constraint: `x - problem.initial(x)` ties the ends."""
        now, then = casadi.vertcat(self.time, self._moving("symbol")), casadi.vertcat(0, self._moving("initial_symbol"))
        return casadi.substitute(self._expression(expression, "initial", ends=True), now, then)

    def solve(
        self,
        scheme: str | Scheme = "lgr",
        intervals: int | Sequence[float] | Array = 20,
        degree: int | Sequence[int] | np.ndarray = 4,
        tolerance: float | None = None,
        *,
        form: str = "differential",
        guess: Solution | Mapping[str, Any] | None = None,
        max_refinements: int = 25,
        progress: bool | Listener | None = False,
        verbose: bool = False,
        options: Mapping[str, Any] | None = None,
    ) -> Solution:
        """Find a local optimum, or raise `SolveError`.

        `intervals` is a count, or the breaks as fractions of the duration. `degree` is that of the states in "lg",
        "lgr" and "lgl": one, or one for each interval. With a `tolerance`, the mesh is refined until
        `solution.error` is within it; if that fails, a warning says so and `solution.converged` is false.
        `form="integral"` is for "lg" and "lgr". `guess` is an earlier solution, or guesses by name.
        `progress` is true, or a function that gets each iteration's `Progress` and may raise to stop the solve.
        `verbose` shows IPOPT's log, and `options` are IPOPT's.
        """
        chosen, mesh = find_scheme(scheme, form), mesh_of(intervals, degree)
        tolerance = None if tolerance is None else positive(tolerance, "tolerance")
        max_refinements = whole_number(max_refinements, "max_refinements", 0, 1000)
        if not isinstance(options, Mapping | None):
            raise InputError(f"must be a dict of IPOPT's options, not {shown(options)}", field="options")
        options = ({"print_level": 5} if verbose else {}) | dict(options or {})
        if self._model is None:
            variables, constraints = [*self._variables.values(), self._duration], list(self._constraints.values())
            self._model = Model(variables, self.time, self._dynamics, self._costs, constraints)
        with listener_for(progress) as listener:
            return Solving(self._model, chosen, tolerance, max_refinements, options, listener).run(mesh, guess)

    def _new(self, name: str) -> str:
        if not isinstance(name, str) or not name:
            raise InputError(f"must be some text, not {shown(name)}", field="name")
        if name in ("duration", *self._variables, *self._constraints):
            raise InputError(f"{shown(name)} is taken already", field="name")
        return name

    def _add(self, variable: Variable) -> casadi.SX:
        self._variables[variable.name], self._model = variable, None
        for symbols, is_initial in ((variable.symbol, False), (variable.initial_symbol, True)):
            self._symbols |= {entry.element_hash(): is_initial for entry in symbols.nonzeros()}
        return casadi.SX(variable.symbol)  # a copy, since assigning to an entry changes an SX in place

    def _moving(self, field: str) -> casadi.SX:
        return stacked([getattr(each, field) for each in self._variables.values() if each.kind != "parameter"])

    def _expression(self, given: Any, field: str, ends: bool = False) -> casadi.SX:
        expression = column(given, field)
        for symbol in casadi.symvar(expression):
            if (is_initial := self._symbols.get(symbol.element_hash())) is None:
                raise InputError(f"the symbol {symbol} does not belong to this problem", field=field)
            if is_initial and not ends:
                raise InputError("problem.initial can only be used in the final cost and at the ends", field=field)
        return expression

    def _name_for(self, expression: casadi.SX, at: str) -> str:
        """The expression's own text where that is short and free, and otherwise its number."""
        text = str(expression) if casadi.n_nodes(expression) < 20 else "@"
        text = text if at == "path" else f"{at} {text}"
        taken = {"duration", *self._variables, *self._constraints}
        names = [text] * (len(text) <= _LONGEST_NAME and "@" not in text)
        names += [f"#{len(self._constraints) + 1 + skip}" for skip in range(len(taken) + 1)]
        return next(name for name in names if name not in taken)
