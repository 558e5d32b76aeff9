"""Sparse matrices as lists of entries. SciPy's checks would take longer than a small problem's solve."""

from dataclasses import dataclass

import casadi
import numpy as np

from kinodyn.arrays import Array, Indices


@dataclass(frozen=True)
class Entries:
    """`values` at `rows` and `columns`, all (N,). Entries in one place add up."""

    rows: Indices
    columns: Indices
    values: Array

    @classmethod
    def joined(cls, parts: "list[Entries]") -> "Entries":
        """The sum of `parts`."""
        fields = ([getattr(part, field) for part in parts] for field in ("rows", "columns", "values"))
        return cls(*map(np.concatenate, fields))

    def matrix(self, height: int, width: int) -> casadi.MX:
        """As a sparse CasADi constant. Entries of the same row and column add up."""
        places, slots = pattern(self.rows, self.columns, height, width)
        return casadi.MX(casadi.DM(places, np.bincount(slots, self.values).tolist()))


def pattern(rows: Indices, columns: Indices, height: int, width: int) -> tuple[casadi.Sparsity, Indices]:
    """The sparsity of these places, and which of its nonzeros each of them is."""
    places, slots = np.unique(columns.astype(np.int64) * height + rows, return_inverse=True)
    starts = np.searchsorted(places, np.arange(width + 1) * height)
    return casadi.Sparsity(height, width, starts.tolist(), (places % height).tolist()), slots
