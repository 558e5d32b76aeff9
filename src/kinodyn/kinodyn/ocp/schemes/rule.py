"""`Rule`: a scheme's formulas for one interval, with time running from 0 to 1 across it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from kinodyn.arrays import Array, Indices
from kinodyn.ocp.numerics.polynomials import Lagrange, gauss


@dataclass(frozen=True, kw_only=True, eq=False)
class Rule:
    """One interval of length h. In the formulas, `x[i]` is the state at node i and `hf[j]` is h·f at point j.

    Bounds and path constraints hold at the nodes only. The control is the polynomial through its nodes.
    """

    state_times: Sequence[float] | Array
    """The state's nodes. The first is 0 and the last is 1, and neighbouring intervals share them."""
    control_times: Sequence[float] | Array
    """The control's nodes, in rising order."""
    points: Sequence[tuple[int, int]]
    """Where f and the integrand are evaluated: pairs of a state node and a control node."""
    weights: Sequence[float] | Array
    """The quadrature weight of each point. They sum to 1."""
    defects: Callable[[Array, Array], Any]
    """(x, hf) -> the list of expressions that must be zero, linear in both."""
    interpolant: Callable[[Array, Array, Array], Array]
    """(s, x, hf) -> the state at the times in the column s: a polynomial in s, linear in x and hf."""
    degree: int
    """The degree of the interpolant."""
    continuous_control: bool = False
    """Whether neighbouring intervals share the control's nodes at 0 and 1."""
    stages: Sequence[int] = ()
    """State nodes that are only intermediate results, and so are free of bounds and constraints."""

    @cached_property
    def _unknowns(self) -> list[Array]:
        """x and hf as rows of the identity, so that a linear formula returns its own matrix."""
        return np.split(np.eye(len(self.state_times) + len(self.points)), [len(self.state_times)])

    @cached_property
    def _defects(self) -> list[Array]:
        """The defects' matrices for x and for hf."""
        return np.hsplit(np.vstack(self.defects(*self._unknowns)), [len(self.state_times)])

    @cached_property
    def _state_series(self) -> Array:
        """The interpolant's Legendre series from x and hf, stacked."""
        samples = gauss(self.degree + 1)
        return Lagrange(samples).series @ self.interpolant(samples[:, None], *self._unknowns)

    @cached_property
    def _control(self) -> Lagrange:
        return Lagrange(self.control_times)

    @cached_property
    def _bounded(self) -> Indices:
        return np.setdiff1d(np.arange(len(self.state_times)), self.stages)

    @cached_property
    def _gaps(self) -> Array:
        """The distance from each control node (rows) to each bounded state node."""
        return np.abs(np.subtract.outer(self.control_times, np.asarray(self.state_times)[self._bounded]))
