"""The pieces that a collocation problem is assembled from: small functions with their exact derivatives."""

from __future__ import annotations

from dataclasses import dataclass

import casadi
import numpy as np

from kinodyn.arrays import Indices
from kinodyn.kernels import Kernel

ABSENT = -1


@dataclass(frozen=True)
class Inner:
    """Cheap expressions of a stage's variables, `values`, that a costly term reads through the symbols `symbols`.

    The term is differentiated by the symbols and the chain rule does the rest, which is a quarter of the work of
    differentiating through. The term should be far simpler in all but the first `leading` symbols.
    """

    symbols: casadi.SX
    values: casadi.SX
    leading: int


class Term:
    """Constraint rows and a cost, as functions of one stage's variables z and of parameters p.

    The cost is `cost` + rowsᵀ·`row_weights`·rows, with symmetric weights. The kernels are
    `values(z, p) -> cost, rows`, `gradient(z, p) -> ∇cost`, `jacobian(z, p) -> rows, ∂rows/∂z` and
    `hessian(z, p, σ, λ) -> upper triangle of ∇²L` with L = σ·cost + λᵀrows. Matrices come as their nonzeros.
    """

    def __init__(
        self,
        z: casadi.SX,
        p: casadi.SX,
        rows: casadi.SX,
        *,
        cost: casadi.SX | float = 0.0,
        row_weights: casadi.SX | None = None,
        inner: Inner | None = None,
    ) -> None:
        inner = inner or Inner(z, z, z.numel())
        y, chain = inner.symbols, casadi.jacobian(inner.values, z)
        weight, multipliers = casadi.SX.sym("weight"), casadi.SX.sym("multipliers", rows.numel())
        cost, rows = casadi.cse([casadi.SX(cost), casadi.densify(rows)])
        jacobian = casadi.jacobian(rows, y)
        slope = casadi.gradient(weight * cost + casadi.dot(multipliers, rows), y)
        curvature = _symmetric_jacobian(slope, y, inner.leading)
        if row_weights is not None:
            weighted = row_weights @ rows
            cost += casadi.dot(rows, weighted)
            slope, curvature = casadi.substitute(
                [slope, curvature], [multipliers], [multipliers + 2 * weight * weighted]
            )
            curvature += casadi.triu2symm(casadi.triu(jacobian.T @ (2 * weight * row_weights @ jacobian)))
        held = casadi.SX.sym("held", y.numel())
        bend = casadi.substitute(casadi.hessian(casadi.dot(held, inner.values), z)[0], held, slope)
        jacobian, hessian = jacobian @ chain, casadi.triu(chain.T @ (curvature @ chain) + bend)
        gradient = casadi.densify(chain.T @ casadi.gradient(cost, y))

        def kernel(inputs: list[casadi.SX], outputs: list[casadi.SX]) -> Kernel:
            return Kernel(casadi.Function("term", inputs, casadi.substitute(outputs, [y], [inner.values])))

        self.parameter_count: int = p.numel()
        self.has_cost = not cost.is_zero()
        self.jacobian_entries: Indices = np.array(jacobian.sparsity().get_triplet(), dtype=np.intp)
        self.hessian_entries: Indices = np.array(hessian.sparsity().get_triplet(), dtype=np.intp)
        self.hessian = kernel([z, p, weight, multipliers], [_nonzeros(hessian)])
        self.jacobian = kernel([z, p], [rows, _nonzeros(jacobian)])
        self.values = kernel([z, p], [cost, rows])
        self.gradient = kernel([z, p], [gradient]) if self.has_cost else None

    @property
    def kernels(self) -> list[Kernel]:
        return [kernel for kernel in (self.values, self.gradient, self.jacobian, self.hessian) if kernel]

    @property
    def compiled(self) -> bool:
        return all(kernel.compiled for kernel in self.kernels)


@dataclass(frozen=True)
class Use:
    """A term applied at M places of a problem. Each array has one row for each place."""

    term: Term
    variables: Indices
    """(M, size of z): where in the problem's variables each of the term's lies."""
    rows: Indices
    """(M, number of rows): the constraint that each of the term's rows is added to, or ABSENT."""


def _symmetric_jacobian(slope: casadi.SX, y: casadi.SX, leading: int) -> casadi.SX:
    """∂slope/∂y for a gradient, taking each mixed block from the sweeps along the `leading` symbols."""
    columns = casadi.jacobian(slope, y[:leading])
    if leading < y.numel():
        rest = casadi.jacobian(slope[leading:], y[leading:])
        columns = casadi.horzcat(columns, casadi.vertcat(casadi.SX(leading, rest.shape[1]), rest))
    return casadi.tril2symm(casadi.tril(columns))


def _nonzeros(matrix: casadi.SX) -> casadi.SX:
    return casadi.vec(matrix.nz[:])
