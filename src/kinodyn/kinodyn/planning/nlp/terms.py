"""The pieces that a program is put together from: small functions with their exact derivatives."""

from collections.abc import Sequence

import casadi
import numpy as np

from kinodyn.arrays import Indices
from kinodyn.kernels.batch import BatchKernel
from kinodyn.planning.nlp.stage import Inner, Stage


class Term:
    """Constraint `rows` and a cost, as functions of a `stage` and of `parameters`, in one compiled kernel.

    The cost is `cost` + eᵀWe for `squares` = (e, W), with a symmetric W. The kernel takes z and the multipliers of the
    rows and of the cost; then the stage's and these parameters. It gives the nonzeros of a table: for each row and the
    cost, the gradient and the value; then the lower triangle of the Lagrangian's Hessian. `lines` and `columns` say
    where each lies.
    """

    def __init__(
        self,
        stage: Stage,
        parameters: Sequence[casadi.SX],
        rows: casadi.SX | None = None,
        *,
        cost: casadi.SX | float = 0.0,
        squares: tuple[casadi.SX, casadi.SX] | None = None,
        inner: Inner | None = None,
    ) -> None:
        z = stage.z
        inner = inner or Inner(z, z, z.numel())
        values = casadi.cse(casadi.vertcat(casadi.SX(0, 1) if rows is None else rows, cost))
        multipliers = casadi.SX.sym("multipliers", values.numel())
        values, jacobian, curvature = _derivatives(values, multipliers, squares, inner)
        chain = casadi.jacobian(inner.values, z)
        held = casadi.SX.sym("held", inner.symbols.numel())
        bend = casadi.hessian(casadi.dot(held, inner.values), z)[0]
        hessian = casadi.tril(
            chain.T @ (curvature @ chain) + casadi.substitute(bend, held, casadi.densify(jacobian.T @ multipliers))
        )
        table = casadi.sparsify(casadi.blockcat([[jacobian @ chain, values], [hessian, casadi.SX(z.numel(), 1)]]))
        entries = casadi.substitute(casadi.vec(table.nz[:]), inner.symbols, inner.values)

        inputs = [casadi.vertcat(z, multipliers), casadi.vertcat(stage.place, *map(casadi.vec, parameters))]
        self.kernel = BatchKernel(casadi.Function("term", inputs, [casadi.cse(entries)]))
        self.row_count: int = values.numel() - 1
        self.parameter_count: int = inputs[1].numel()
        lines, columns = table.sparsity().get_triplet()
        self.lines: Indices = np.array(lines, dtype=np.intp)
        self.columns: Indices = np.array(columns, dtype=np.intp)


def _derivatives(
    values: casadi.SX, multipliers: casadi.SX, squares: tuple[casadi.SX, casadi.SX] | None, inner: Inner
) -> tuple[casadi.SX, casadi.SX, casadi.SX]:
    """The values with `squares` added to the cost, their Jacobian, and the Lagrangian's Hessian, by `inner`."""
    y = inner.symbols
    errors, weights = squares or (casadi.SX(0, 1), casadi.SX(0, 0))
    errors = casadi.cse(errors)
    pull = casadi.SX.sym("pull", errors.numel())
    slope = casadi.gradient(casadi.dot(multipliers, values) + casadi.dot(pull, errors), y)
    jacobian = casadi.jacobian(values, y)
    curvature = _symmetric_jacobian(slope, y, inner.leading)
    if squares is not None:
        weighted = weights @ errors
        of_errors = casadi.jacobian(errors, y)
        curvature = casadi.substitute(curvature, pull, 2 * multipliers[-1] * weighted)
        curvature += casadi.tril2symm(casadi.tril(of_errors.T @ (2 * multipliers[-1] * weights @ of_errors)))
        jacobian[-1, :] += 2 * weighted.T @ of_errors
        values[-1] += casadi.dot(errors, weighted)
    return values, jacobian, curvature


def _symmetric_jacobian(slope: casadi.SX, y: casadi.SX, leading: int) -> casadi.SX:
    """∂slope/∂y for a gradient, taking each mixed block from the sweeps along the `leading` symbols."""
    columns = casadi.jacobian(slope, y[:leading])
    if leading < y.numel():
        rest = casadi.jacobian(slope[leading:], y[leading:])
        columns = casadi.horzcat(columns, casadi.vertcat(casadi.SX(leading, rest.shape[1]), rest))
    return casadi.tril2symm(casadi.tril(columns))
