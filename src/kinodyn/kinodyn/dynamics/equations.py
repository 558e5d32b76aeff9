"""A small arm's equations of motion as SymPy expressions, by Lagrange's method."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from kinodyn.dynamics.regressor import BODY, Regressor
from kinodyn.errors import InputError, missing_extra
from kinodyn.files import shown, suggestion
from kinodyn.model import Robot

MAX_JOINTS = 4


@dataclass(frozen=True, eq=False, repr=False)
class ClosedForm:
    """M·a + c + g = Y·parameters = τ, for the rigid links and any rotors. Every field but `values` is a SymPy matrix.

    The symbols are `q1`, `qdot1`, `qddot1`, ..., gravity's size `g0`, and the parameters as `Regressor` names them.
    """

    q: Any
    v: Any
    a: Any
    M: Any
    C: Any
    """In Christoffel's form."""
    c: Any
    g: Any
    Y: Any
    parameters: Any
    """Those that show in the torque, in the order of Y's columns."""
    values: Mapping[Any, float]
    """The robot's own number for `g0` and each parameter, ready for `subs`."""

    def latex(self) -> str:
        """M, C, c, g, Y and the parameters, as an align* environment."""
        import sympy

        terms = {"M": self.M, "C": self.C, "c": self.c, "g": self.g, "Y": self.Y, r"\pi": self.parameters}
        names = {symbol: _typeset(symbol.name) for symbol in self.parameters}
        rows = [f"{name} &= {sympy.latex(term, symbol_names=names)}" for name, term in terms.items()]
        return "\\begin{align*}\n" + " \\\\\n".join(rows) + "\n\\end{align*}"

    _repr_latex_ = latex

    def __repr__(self) -> str:
        return "\n".join(f"{name} = {getattr(self, name).tolist()}" for name in ("M", "C", "c", "g"))


def closed_form(robot: Robot, known: Iterable[str] | Mapping[str, Any] = ()) -> ClosedForm:
    """The equations of an arm of up to four joints. Lengths are the robot's numbers; masses stay symbols.

    `known` replaces parameters: a list of names, which take the robot's values, or a map from name to a number or a
    SymPy expression, such as {"mx2": 0, "mz2": -m2 * d2}. Y loses those columns, and with them their torque.
    """
    try:
        import sympy
    except ImportError:
        raise missing_extra("symbolic", "closed forms need SymPy") from None
    robot.require_no_followers("a closed form")
    if robot.dof > MAX_JOINTS:
        raise InputError(f"closed forms are for up to {MAX_JOINTS} joints, not {robot.dof}; lock some, or move the tip")
    regressor = Regressor(robot, rotor_inertia=bool(robot.actuators.motors.rotor_inertia.any()))
    values = dict(zip(regressor.names, regressor.values.tolist(), strict=True))
    replaced = _replacements(known, values)
    algebra = _Algebra(robot, regressor.names)
    mass, coriolis, gravity = algebra.terms()
    centrifugal = coriolis.dot(algebra.v)
    torque = mass.dot(algebra.a) + centrifugal + gravity
    columns = {name: [entry.diff(algebra.symbols[name]) for entry in torque] for name in values}
    left = [name for name in values if any(columns[name]) and name not in replaced]

    def matrix(entries: Any) -> Any:
        return algebra.expressions(entries).xreplace({sympy.Symbol(name): value for name, value in replaced.items()})

    values["g0"] = float(np.linalg.norm(robot.gravity))
    terms = {"q": algebra.q, "v": algebra.v, "a": algebra.a, "M": mass, "C": coriolis, "c": centrifugal, "g": gravity}
    return ClosedForm(
        **{name: matrix(entries) for name, entries in terms.items()},
        Y=matrix(np.array([columns[name] for name in left], dtype=object).reshape(len(left), robot.dof).T),
        parameters=sympy.Matrix([sympy.Symbol(name) for name in left]),
        values={sympy.Symbol(name): value for name, value in values.items()},
    )


def _replacements(known: Iterable[str] | Mapping[str, Any], values: Mapping[str, float]) -> dict[str, Any]:
    import sympy

    replaced = {}
    for name in [known] if isinstance(known, str) else known:
        if name not in values:
            raise InputError(f"unknown parameter {shown(name)}; {suggestion(name, values)}", field="known")
        given = known[name] if isinstance(known, Mapping) else values[name]
        if not isinstance(given, (int, float, sympy.Expr)):
            raise InputError(f"expected a number or a SymPy expression, got {shown(given)}", field=f"known.{name}")
        replaced[name] = _exact(given) if isinstance(given, float) else sympy.S(given)
    return replaced


def _exact(value: float) -> Any:
    import sympy

    return sympy.Rational(f"{value:.10f}")


def _typeset(name: str) -> str:
    kind, joint = name[:-1], name[-1]
    if kind in ("mx", "my", "mz"):
        return f"(m{kind[1]})_{{{joint}}}"
    return {"m": f"m_{{{joint}}}", "rotor": f"J_{{{joint}}}"}.get(kind, f"I_{{{kind[1:]},{joint}}}")


class _Algebra:
    """Polynomials in the sines and cosines of the joint angles.

    With sin² = 1 − cos² applied throughout, each has one form, so nothing ever needs a slow `simplify`.
    """

    def __init__(self, robot: Robot, parameters: list[str]) -> None:
        import sympy

        self._robot, kinds = robot, ("sin", "cos", "q", "qdot", "qddot")
        names = [f"{kind}{joint + 1}" for kind in kinds for joint in range(robot.dof)] + ["g0", *parameters]
        self._ring, *generators = sympy.ring(names, sympy.QQ)
        self.symbols = dict(zip(names, generators, strict=True))
        self._sin, self._cos, self.q, self.v, self.a = self._array(generators[: 5 * robot.dof]).reshape(5, -1)
        self._circles = [s * s + c * c - 1 for s, c in zip(self._sin, self._cos, strict=True)]

    def terms(self) -> tuple[Any, Any, Any]:
        """M, C and g, from each body's Jacobians in its own frame."""
        robot, n = self._robot, self._robot.dof
        mass, gravity = self._constants(np.zeros((n, n))), self._constants(np.zeros(n))
        linear, angular = self._constants(np.zeros((2, 3, n)))
        down = self._constants(robot.gravity / (np.linalg.norm(robot.gravity) or 1)) * self._array([self.symbols["g0"]])
        frames = [(linear, angular, down)]
        for joint, parent in enumerate(robot.joint_tree.parents):
            linear, angular, down = frames[parent]
            rotation, origin = self._placement(joint)
            linear = self._reduced(rotation.T.dot(linear - self._cross(origin).dot(angular)))
            angular, down = self._reduced(rotation.T.dot(angular)), self._reduced(rotation.T.dot(down))
            (linear if robot.prismatic[joint] else angular)[:, joint] = self._constants(robot.axes[joint])
            frames.append((linear, angular, down))
            body = self._array([self.symbols[f"{kind}{joint + 1}"] for kind in BODY])
            moment = self._cross(body[1:4])
            force = linear * body[:1] - moment.dot(angular)
            torque = body[[[4, 5, 7], [5, 6, 8], [7, 8, 9]],].dot(angular) + moment.dot(linear)
            mass = mass + linear.T.dot(force) + angular.T.dot(torque)
            gravity = gravity - force.T.dot(down)
        for motor, gearing in enumerate(robot.actuators.motors.gearing, start=1):
            if f"rotor{motor}" in self.symbols:
                mass = mass + self._constants(np.outer(gearing, gearing)) * self._array([self.symbols[f"rotor{motor}"]])
        mass = self._reduced(mass)
        slopes = self._array([self._slope(entry, k) for entry in mass.flat for k in range(n)]).reshape(n, n, n)
        doubled = (slopes + slopes.transpose(0, 2, 1) - slopes.transpose(2, 0, 1)).dot(self.v)
        return mass, self._reduced(doubled * self._constants([0.5])), self._reduced(gravity)

    def expressions(self, entries: Any) -> Any:
        """A SymPy matrix, with fractions as decimals."""
        import sympy

        n, symbols = self._robot.dof, list(self._ring.symbols)
        symbols[: 2 * n] = [function(q) for function in (sympy.sin, sympy.cos) for q in symbols[2 * n : 3 * n]]

        def term(powers: tuple[int, ...], factor: Any) -> Any:
            size = float(factor)
            whole = math.isclose(size, round(size), abs_tol=1e-9)
            number = sympy.Integer(round(size)) if whole else sympy.Float(size)
            return sympy.Mul(number, *(symbol**power for symbol, power in zip(symbols, powers, strict=True) if power))

        sums = [sympy.Add(*(term(*item) for item in entry.items())) for entry in entries.flat]
        return sympy.Matrix(len(entries), entries.size // len(entries), sums)

    def _placement(self, joint: int) -> tuple[Any, Any]:
        """The rotation and the origin of a joint's body in its parent's."""
        fixed, axis = self._robot.pinocchio.jointPlacements[joint + 1], self._constants(self._robot.axes[joint])
        rotation, origin = self._constants(fixed.rotation), self._constants(fixed.translation)
        if self._robot.prismatic[joint]:
            return rotation, origin + rotation.dot(axis) * self.q[[joint]]
        cross = self._cross(axis)
        turn = cross * self._sin[[joint]] + cross.dot(cross) * (1 - self._cos[[joint]])
        return rotation + rotation.dot(turn), origin

    def _slope(self, entry: Any, joint: int) -> Any:
        sin, cos = self._sin[joint], self._cos[joint]
        return entry.diff(self.q[joint]) + entry.diff(sin) * cos - entry.diff(cos) * sin

    def _cross(self, vector: Any) -> Any:
        (x, y, z), zero = vector, self._ring.zero
        return self._array([zero, -z, y, z, zero, -x, -y, x, zero]).reshape(3, 3)

    def _reduced(self, entries: Any) -> Any:
        return self._array([entry.rem(self._circles) for entry in entries.flat]).reshape(entries.shape)

    def _constants(self, values: Any) -> Any:
        return self._array([self._ring(_exact(value)) for value in np.ravel(values)]).reshape(np.shape(values))

    @staticmethod
    def _array(entries: list[Any]) -> Any:
        return np.fromiter(entries, dtype=object, count=len(entries))
