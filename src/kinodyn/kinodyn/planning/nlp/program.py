"""The structure of a nonlinear program in stages: which variables and constraints it has, and what ties them."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from kinodyn.arrays import Indices
from kinodyn.planning.nlp.terms import ABSENT, Term, Use


class Program:
    """min Σ costs subject to bounds on the variables x and on the rows g = A·x + Σ terms' rows.

    A stage has states and controls. Each state after the first stage comes with a `gap` row that holds the state
    itself, to which terms of the stage before add minus its value. No other row may span two stages.
    Variables and rows are numbered as they are asked for; `variable_order` and `row_order` sort them by stage.
    """

    def __init__(self) -> None:
        self.uses: list[Use] = []
        self._variable_keys: list[int] = []
        self._row_keys: list[int] = []
        self._gaps: dict[int, int] = {}
        self._linear: list[tuple[int, int, float]] = []

    @property
    def variable_count(self) -> int:
        return len(self._variable_keys)

    @property
    def row_count(self) -> int:
        return len(self._row_keys)

    def states(self, stages: ArrayLike, size: int) -> Indices:
        """`size` new states in each of `stages`: (number of stages, size)."""
        stages = np.atleast_1d(stages)
        variables = _allocate(self._variable_keys, 2 * stages, size)
        later = variables[stages > 0]
        gaps = _allocate(self._row_keys, 2 * (stages[stages > 0] - 1), size)
        self._gaps.update(zip(later.ravel().tolist(), gaps.ravel().tolist(), strict=True))
        self.add_linear(gaps, later, 1.0)
        return variables

    def controls(self, stages: ArrayLike, size: int) -> Indices:
        """`size` new controls in each of `stages`: (number of stages, size)."""
        return _allocate(self._variable_keys, 2 * np.atleast_1d(stages) + 1, size)

    def rows(self, stages: ArrayLike, size: int, where: ArrayLike = True) -> Indices:
        """`size` new constraints in each of `stages`: (number of stages, size), ABSENT outside the mask `where`."""
        keys = np.repeat(2 * np.atleast_1d(stages)[:, None] + 1, size, axis=1)
        present = np.broadcast_to(np.asarray(where, dtype=bool), keys.shape)
        rows = np.full(keys.shape, ABSENT)
        rows[present] = _allocate(self._row_keys, keys[present], 1)[:, 0]
        return rows

    def gap(self, states: Indices) -> Indices:
        """The rows that define `states`."""
        return np.array([self._gaps[state] for state in states.ravel().tolist()], dtype=np.intp).reshape(states.shape)

    def add_linear(self, rows: ArrayLike, variables: ArrayLike, factor: ArrayLike) -> None:
        """Add factor·variable to each row."""
        self._linear += zip(*(array.flat for array in np.broadcast_arrays(rows, variables, factor)), strict=True)

    def use(self, term: Term, variables: Indices, rows: Indices) -> int:
        """Apply `term` at some places. Returns the position of their parameters among the program's."""
        self.uses.append(Use(term, variables, rows))
        return len(self.uses) - 1

    def linear_entries(self) -> tuple[Indices, Indices, np.ndarray]:
        """The rows, columns and values of A."""
        rows, columns, values = zip(*self._linear, strict=True)
        return np.array(rows), np.array(columns), np.array(values, dtype=float)

    def variable_order(self) -> Indices:
        return np.argsort(self._variable_keys, kind="stable")

    def row_order(self) -> Indices:
        return np.argsort(self._row_keys, kind="stable")

    def stage_sizes(self) -> tuple[list[int], list[int], list[int]]:
        """For each stage, the numbers of states, of controls and of rows other than gaps."""
        slots = 2 * (max(self._variable_keys) // 2 + 1)
        variables, rows = (np.bincount(keys, minlength=slots) for keys in (self._variable_keys, self._row_keys))
        return variables[0::2].tolist(), variables[1::2].tolist(), rows[1::2].tolist()


def _allocate(keys: list[int], new_keys: np.ndarray, size: int) -> Indices:
    first = len(keys)
    keys += np.repeat(new_keys, size).tolist()
    return np.arange(first, len(keys)).reshape(len(new_keys), size)
