"""Nonlinear programs made of small functions that are evaluated at many points and combined linearly.

Only the small functions are differentiated, once. Constant sparse matrices scatter their derivatives into the
program's exact Jacobian and Hessian, so the set-up takes time in proportion to the mesh, and little of it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import casadi
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from kinodyn.arrays import Array
from kinodyn.ocp.polynomials import Indices


@dataclass(frozen=True)
class Derivative:
    """A function that gives the entries at `rows` and `columns` of a sparse matrix."""

    function: casadi.Function
    rows: Indices
    columns: Indices


class Kernel:
    """`outputs` as a function of `inputs`, by which it is differentiated, and of `constants`."""

    def __init__(self, inputs: casadi.SX, constants: casadi.SX, outputs: casadi.SX) -> None:
        self.inputs, self.constants, self.outputs = inputs, constants, casadi.densify(outputs)
        self.size = outputs.numel()

    @cached_property
    def function(self) -> casadi.Function:
        return casadi.Function("values", [self.inputs, self.constants], [self.outputs])

    @cached_property
    def jacobian(self) -> Derivative:
        return self._entries(casadi.jacobian(self.outputs, self.inputs))

    @cached_property
    def hessian(self) -> Derivative:
        """The upper triangle for a weighted sum of the outputs. The weights are the third argument."""
        weights = casadi.SX.sym("weights", self.size)
        return self._entries(casadi.triu(casadi.hessian(casadi.dot(weights, self.outputs), self.inputs)[0]), weights)

    def values(self, inputs: Array, constants: Array) -> Array:
        """(N, size), for a row of each argument at each of N points."""
        return evaluate(self.function, inputs, constants) if self.size else np.empty((len(inputs), 0))

    def _entries(self, matrix: casadi.SX, *more: casadi.SX) -> Derivative:
        entries = casadi.sparsity_cast(matrix, casadi.Sparsity.dense(matrix.nnz(), 1))
        function = casadi.Function("entries", [self.inputs, self.constants, *more], [entries], {"cse": True})
        return Derivative(function, *(np.array(part, dtype=np.intp) for part in matrix.sparsity().get_triplet()))


def evaluate(function: casadi.Function, *arguments: Array) -> Array:
    """`function` of each row of the arguments, without the cost of converting to CasADi's matrices."""
    count = len(arguments[0])
    result = np.empty((count, function.nnz_out(0)))
    if result.size:
        arrays = [np.ascontiguousarray(argument, dtype=float) for argument in arguments]
        buffer, call = (function.map(count) if count > 1 else function).buffer()
        for index, array in enumerate(arrays):
            buffer.set_arg(index, array.data)
        buffer.set_res(0, result.data)
        call()
    return result


@dataclass(frozen=True)
class Term:
    """`matrix` times a kernel's outputs at N points, point after point.

    `unknowns` (N, inputs) says which unknown each input is, and `constants` has a row for each point.
    """

    kernel: Kernel
    unknowns: Indices
    constants: Array
    matrix: sparse.coo_matrix


class Program:
    """Minimise the sum of `costs`; the constraints are `linear`·z plus the sum of `constraints`.

    The solver sees z divided by `scales`. Derivatives by unknowns that are not `free` are left out.
    """

    def __init__(
        self,
        costs: Sequence[Term],
        constraints: Sequence[Term],
        linear: sparse.coo_matrix,
        scales: Array,
        free: NDArray[np.bool_],
    ) -> None:
        self._scales, self._free = scales, free
        rows, size = linear.shape
        z, nothing = casadi.MX.sym("z", size), casadi.MX.sym("p", 0)
        cost_weight, multipliers = casadi.MX.sym("sigma"), casadi.MX.sym("lambda", rows)
        unscaled = z * casadi.DM(scales)
        cost, gradient, cost_curvature = self._sum(costs, sparse.coo_matrix((1, size)), unscaled, cost_weight)
        values, jacobian, curvature = self._sum(constraints, linear, unscaled, multipliers)
        hessian = _scatter((size, size), cost_curvature + curvature)
        self.problem = {"x": z, "f": cost, "g": values}
        self.derivatives = {
            "grad_f": casadi.Function("grad_f", [z, nothing], [cost, casadi.densify(gradient.T)]),
            "jac_g": casadi.Function("jac_g", [z, nothing], [values, jacobian]),
            "hess_lag": casadi.Function("hess_lag", [z, nothing, cost_weight, multipliers], [hessian]),
        }

    def _sum(
        self, terms: Sequence[Term], linear: sparse.coo_matrix, z: casadi.MX, multipliers: casadi.MX
    ) -> tuple[casadi.MX, casadi.MX, list["_Share"]]:
        """The values, their Jacobian, and the shares of the Hessian of their sum weighted by `multipliers`."""
        values = _constant(linear) @ z
        first = [self._share(casadi.MX(1), np.zeros_like(linear.row), linear.row, linear.col, linear.data)]
        second = []
        for term in terms:
            count, matrix = len(term.unknowns), _constant(term.matrix)
            inputs = casadi.reshape(z[term.unknowns.ravel().tolist()], -1, count)
            arguments = inputs, casadi.DM(term.constants.reshape(count, -1).T)
            values += matrix @ casadi.vec(term.kernel.function.map(count)(*arguments))
            if len((jacobian := term.kernel.jacobian).rows):
                first.append(self._first(term, jacobian.function.map(count)(*arguments)))
            if len((hessian := term.kernel.hessian).rows):
                weights = casadi.reshape(casadi.MX(matrix.T) @ multipliers, -1, count)
                second.append(self._second(term, hessian.function.map(count)(*arguments, casadi.densify(weights))))
        return casadi.densify(values), _scatter(linear.shape, first), second

    def _first(self, term: Term, entries: casadi.MX) -> "_Share":
        """Each entry of the term's matrix meets all of the Jacobian's entries for its output."""
        jacobian, matrix = term.kernel.jacobian, term.matrix
        points, outputs = np.divmod(matrix.col, term.kernel.size)
        counts = np.bincount(jacobian.rows, minlength=term.kernel.size)
        which = np.repeat(np.arange(matrix.nnz), counts[outputs])
        shifts = np.cumsum(counts)[outputs] - np.cumsum(counts[outputs])
        entry = np.argsort(jacobian.rows, kind="stable")[np.arange(len(which)) + shifts[which]]
        columns = term.unknowns[points[which], jacobian.columns[entry]]
        sources = points[which] * len(jacobian.rows) + entry
        return self._share(entries, sources, matrix.row[which], columns, matrix.data[which])

    def _second(self, term: Term, entries: casadi.MX) -> "_Share":
        hessian = term.kernel.hessian
        rows, columns = np.sort([term.unknowns[:, part].ravel() for part in (hessian.rows, hessian.columns)], axis=0)
        return self._share(entries, np.arange(len(rows)), rows, columns, (self._scales * self._free)[rows])

    def _share(self, entries: casadi.MX, sources: Indices, rows: Indices, columns: Indices, factors: Array) -> "_Share":
        kept = self._free[columns] & (factors != 0)
        return _Share(entries, sources[kept], rows[kept], columns[kept], (factors * self._scales[columns])[kept])


@dataclass(frozen=True)
class _Share:
    """`factors` times `entries[sources]`, to be added to a matrix at `rows` and `columns`."""

    entries: casadi.MX
    sources: Indices
    rows: Indices
    columns: Indices
    factors: Array


def _scatter(shape: tuple[int, int], shares: list[_Share]) -> casadi.MX:
    if not any(len(share.rows) for share in shares):
        return casadi.MX(*shape)
    places = np.concatenate([share.columns.astype(np.int64) * shape[0] + share.rows for share in shares])
    places, slots = np.unique(places, return_inverse=True)
    columns, rows = np.divmod(places, shape[0])
    pattern = casadi.Sparsity(*shape, np.searchsorted(columns, np.arange(shape[1] + 1)).tolist(), rows.tolist())
    offsets = np.cumsum([0] + [share.entries.numel() for share in shares])
    sources = np.concatenate([share.sources + offset for share, offset in zip(shares, offsets, strict=False)])
    factors = np.concatenate([share.factors for share in shares])
    matrix = _constant(sparse.coo_matrix((factors, (slots, sources)), (len(places), offsets[-1])))
    return casadi.sparsity_cast(matrix @ casadi.veccat(*(share.entries for share in shares)), pattern)


def _constant(matrix: sparse.coo_matrix) -> casadi.DM:
    packed = matrix.tocsc()
    pattern = casadi.Sparsity(*map(int, packed.shape), packed.indptr.tolist(), packed.indices.tolist())
    return casadi.DM(pattern, packed.data.tolist())
