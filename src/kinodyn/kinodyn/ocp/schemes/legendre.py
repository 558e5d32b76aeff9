"""Collocation at Legendre-Gauss, -Radau and -Lobatto points. `degree` + 1 nodes carry the state's polynomial.

Each differential defect D·X - h·F is multiplied by its quadrature weight, which gives it the state's own size.
"""

from abc import abstractmethod
from dataclasses import replace

import numpy as np

from kinodyn.arrays import Array
from kinodyn.ocp.mesh import Mesh
from kinodyn.ocp.numerics.polynomials import Lagrange, gauss, lobatto, radau
from kinodyn.ocp.schemes.rule import Rule
from kinodyn.ocp.schemes.scheme import Scheme


class Legendre(Scheme):
    """Orthogonal collocation. The `integral` form integrates f, where the other differentiates the state."""

    def __init__(self, integral: bool = False) -> None:
        self.integral = integral

    @abstractmethod
    def nodes(self, degree: int) -> tuple[Array, Array]:
        """The collocation points, and the degree + 1 nodes that carry the state's polynomial."""

    def rule(self, degree: int) -> Rule:
        points, support = self.nodes(degree)
        state, slope = Lagrange(support), Lagrange(points)
        times = np.union1d(support, [1.0])

        def defects(x: Array, hf: Array) -> list[Array]:
            if self.integral:
                return [x[1:] - x[0] - slope.integrals(times[1:]) @ hf]
            collocation = slope.weights[:, None] * (state.derivatives(points) @ x[: degree + 1] - hf)
            return [collocation] if support[-1] == 1 else [collocation, x[-1] - x[0] - slope.weights @ hf]

        return Rule(
            state_times=times,
            control_times=points,
            points=[(int(node), index) for index, node in enumerate(np.searchsorted(times, points))],
            weights=slope.weights,
            defects=defects,
            interpolant=lambda s, x, hf: state.values(s) @ x[: degree + 1],
            degree=degree,
        )


class Gauss(Legendre):
    """At the Legendre-Gauss points, which include neither end of an interval."""

    name = "lg"

    def nodes(self, degree: int) -> tuple[Array, Array]:
        points = gauss(degree)
        return points, np.append(0.0, points)


class Radau(Legendre):
    """At the Legendre-Gauss-Radau points, which include an interval's start."""

    name = "lgr"

    def nodes(self, degree: int) -> tuple[Array, Array]:
        points = radau(degree)
        return points, np.append(points, 1.0)


class Lobatto(Legendre):
    """D·X = h·F at all the points is one condition more than a state has unknowns. One interval can bear that.

    Many cannot: the controls are used up in meeting the conditions. There the state is the integral of the polynomial
    through F (Lobatto IIIA), which is the same without the demand that this polynomial's highest term be zero.
    """

    name = "lgl"
    _costate_warning = (
        "the costate of lgl may oscillate from node to node, and on one interval more nodes do not cure it, because "
        "the differentiation matrix is singular; lg and lgr give better costates"
    )

    def __init__(self, integral: bool = False) -> None:
        super().__init__(integral)
        if not integral:
            self._failure_hint = "lgl on one interval is overdetermined, so it can fail where two intervals succeed"

    def nodes(self, degree: int) -> tuple[Array, Array]:
        points = lobatto(degree + 1)
        return points, points

    def rule(self, degree: int) -> Rule:
        rule = replace(super().rule(degree), continuous_control=True)
        if not self.integral:
            return rule
        slope = Lagrange(rule.control_times)
        return replace(rule, interpolant=lambda s, x, hf: x[0] + slope.integrals(s) @ hf, degree=degree + 1)

    def _on(self, mesh: Mesh) -> Scheme:
        return self if len(mesh) == 1 else _JOINED_LOBATTO


_JOINED_LOBATTO = Lobatto(integral=True)
