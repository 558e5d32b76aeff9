"""`Scheme`: a `Rule` for each degree."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from kinodyn.arrays import Array, Indices
from kinodyn.ocp.mesh import Mesh
from kinodyn.ocp.model import Model
from kinodyn.ocp.numerics.nlp import Kernel
from kinodyn.ocp.schemes.grid import Grid
from kinodyn.ocp.schemes.rule import Rule

Interpolant = Callable[[Indices, Array], Array]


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


@lru_cache(maxsize=256)
def rule_of(scheme: Scheme, degree: int) -> Rule:
    """`scheme.rule(degree)`, remembered along with the matrices that it has worked out."""
    return scheme.rule(degree)


def grid_of(scheme: Scheme, mesh: Mesh) -> Grid:
    """The nodes of `scheme` on every interval of `mesh`."""
    return Grid(partial(rule_of, scheme), mesh)
