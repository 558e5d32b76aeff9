"""What a scheme is: the rule for one interval, with time running from 0 to 1 across it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from kinodyn.arrays import Array, Indices
from kinodyn.ocp.polynomials import Lagrange, gauss

if TYPE_CHECKING:
    from kinodyn.ocp.grid import Grid
    from kinodyn.ocp.mesh import Mesh
    from kinodyn.ocp.model import Model
    from kinodyn.ocp.nlp import Kernel

Interpolant = Callable[[Indices, Array], Array]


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


class Scheme(ABC):
    """A way to turn differential equations into algebraic ones. Pass an instance to `Problem.solve`."""

    name: str
    order: int | None = None
    """The order of convergence, or None if `degree` sets it. Only then does refinement change the degree."""

    @abstractmethod
    def rule(self, degree: int) -> Rule:
        """The rule of an interval. A scheme of fixed order ignores `degree`."""

    # The rest is for the peculiarities of zoh and lgl.

    _exact = False
    _costate_warning = ""
    _failure_hint = ""

    def _on(self, mesh: Mesh) -> Scheme:
        """The variant to use on `mesh`."""
        return self

    def _slopes(self, model: Model, steps: Array) -> tuple[Kernel, Array]:
        """The kernel of duration·f, and its constants beside the time at points that advance by `steps` (N,)."""
        return model.rates, np.empty((len(steps), 0))

    def _interpolant(self, model: Model, grid: Grid, nodes: Array, slopes: Array, points: Array) -> Interpolant:
        """The states between their `nodes`, given the `slopes` and the kernel's inputs at the grid's `points`."""
        return grid.pieces(
            lambda group: (
                group.rule._state_series
                @ np.concatenate([nodes[group.states], group.widths[:, None, None] * slopes[group.points]], axis=1)
            )
        )
