"""A whole program's functions and derivatives, gathered from its terms' kernels without differentiating anything."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property

import casadi
import numpy as np

from kinodyn.arrays import Indices
from kinodyn.kernels import Kernel
from kinodyn.planning.nlp.program import Program
from kinodyn.planning.nlp.terms import ABSENT, Term, Use


class Assembly:
    """CasADi expressions of a program in the symbols `x`, `p`, `weight` and `multipliers`, all sorted by stage.

    `p` holds the uses' parameters one after another, each place by place.
    """

    def __init__(self, program: Program) -> None:
        self._uses = program.uses
        self._variable_rank = np.argsort(program.variable_order())
        # The extra entry makes ABSENT, which is -1, map to itself.
        self._row_rank = np.append(np.argsort(program.row_order()), ABSENT)
        rows, columns, self._linear_values = program.linear_entries()
        self._linear_rows, self._linear_columns = self._row_rank[rows], self._variable_rank[columns]

        self.x = casadi.MX.sym("x", program.variable_count)
        self.weight = casadi.MX.sym("weight")
        self.multipliers = casadi.MX.sym("multipliers", program.row_count)
        sizes = [len(use.variables) * use.term.parameter_count for use in self._uses]
        self.p = casadi.MX.sym("p", sum(sizes))
        self._inputs = [
            (_gathered(self.x, self._variable_rank[use.variables]), casadi.reshape(p, -1, len(use.variables)))
            for use, p in zip(self._uses, casadi.vertsplit(self.p, np.cumsum([0, *sizes]).tolist()), strict=True)
        ]

    @cached_property
    def cost(self) -> casadi.MX:
        return sum((casadi.sum2(cost) for _, (cost, _) in self._call(lambda term: term.values, costed=True)), start=0)

    @cached_property
    def rows(self) -> casadi.MX:
        return self._summed_rows([(use, rows) for use, (_, rows) in self._call(lambda term: term.values)])

    @cached_property
    def gradient(self) -> casadi.MX:
        calls = self._call(lambda term: term.gradient, costed=True)
        return _scattered(self.x.numel(), [(self._variable_rank[use.variables], slope) for use, (slope,) in calls])

    @cached_property
    def rows_and_jacobian(self) -> tuple[casadi.MX, casadi.MX]:
        calls = self._call(lambda term: term.jacobian)
        entries = [(self._linear_rows, self._linear_columns, casadi.MX(casadi.DM(self._linear_values)))]
        for use, (_, values) in calls:
            rows, columns = use.term.jacobian_entries
            entries.append((self._row_rank[use.rows[:, rows]], self._variable_rank[use.variables[:, columns]], values))
        jacobian = _sparse((self.multipliers.numel(), self.x.numel()), entries)
        return self._summed_rows([(use, rows) for use, (rows, _) in calls]), jacobian

    @cached_property
    def hessian(self) -> casadi.MX:
        """The upper triangle of the Lagrangian's Hessian."""
        padded = casadi.vertcat(self.multipliers, 0)
        entries = []
        for use, inputs in zip(self._uses, self._inputs, strict=True):
            multipliers = _gathered(padded, self._row_rank[use.rows] % padded.numel())
            values = _mapped(use.term.hessian, use)(*inputs, self.weight, multipliers)
            variables = self._variable_rank[use.variables]
            first, second = (variables[:, entry] for entry in use.term.hessian_entries)
            entries.append((np.minimum(first, second), np.maximum(first, second), values))
        return _sparse((self.x.numel(), self.x.numel()), entries)

    def _call(self, role: Callable[[Term], Kernel | None], costed: bool = False) -> list[tuple[Use, list[casadi.MX]]]:
        return [
            (use, _mapped(kernel, use).call(list(inputs)))
            for use, inputs in zip(self._uses, self._inputs, strict=True)
            if (use.term.has_cost or not costed) and (kernel := role(use.term))
        ]

    def _summed_rows(self, parts: Sequence[tuple[Use, casadi.MX]]) -> casadi.MX:
        linear = (self._linear_rows, self.x[self._linear_columns.tolist()] * self._linear_values)
        return _scattered(self.multipliers.numel(), [linear, *((self._row_rank[use.rows], v) for use, v in parts)])


def _mapped(kernel: Kernel, use: Use) -> casadi.Function:
    return kernel.function.map(len(use.variables))


def _gathered(vector: casadi.MX, indices: Indices) -> casadi.MX:
    """One column for each row of `indices`."""
    return casadi.reshape(vector[indices.ravel().tolist()], indices.shape[1], indices.shape[0])


def _scattered(size: int, parts: Sequence[tuple[Indices, casadi.MX]]) -> casadi.MX:
    """A dense vector with each part's values added at its indices; ABSENT ones are dropped."""
    values = casadi.vertcat(*(casadi.vec(values) for _, values in parts))
    indices = np.concatenate([indices.ravel() for indices, _ in parts])
    indices = np.where(indices == ABSENT, size, indices)
    # Python cannot ask for CasADi's scatter-add node by name, but it is the adjoint of a gather.
    target = casadi.MX.sym("target", size + 1)
    return casadi.densify(casadi.jtimes(target[indices.tolist()], target, values, True))[:size]


def _sparse(shape: tuple[int, int], entries: Sequence[tuple[Indices, Indices, casadi.MX]]) -> casadi.MX:
    """The sparse sum of (rows, columns, values) entries."""
    keys = [np.where(rows == ABSENT, ABSENT, columns * shape[0] + rows) for rows, columns, _ in entries]
    present = np.unique(np.concatenate([key[key != ABSENT] for key in keys]))
    columns, rows = np.divmod(present, shape[0])
    pattern = casadi.Sparsity(*shape, np.searchsorted(columns, np.arange(shape[1] + 1)).tolist(), rows.tolist())
    parts = [
        (np.where(key == ABSENT, ABSENT, np.searchsorted(present, key)), values)
        for key, (_, _, values) in zip(keys, entries, strict=True)
    ]
    return casadi.sparsity_cast(_scattered(len(present), parts), pattern)
