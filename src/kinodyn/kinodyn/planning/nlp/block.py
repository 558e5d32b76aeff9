"""Constraints as the transcription takes them, and the interface of whatever supplies some."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from kinodyn.arrays import Array, Indices
from kinodyn.planning.nlp.spline import Spline
from kinodyn.planning.nlp.terms import Term
from kinodyn.verification import Verification


@dataclass(frozen=True, eq=False)
class Block:
    """A term of r rows, written on a `Stage`, at M points of the spline.

    Only `term`, `intervals`, `into` and which bounds are finite or equal decide the solver's structure, which takes as
    long to build as several solves. The rest may change freely. Rows should be scaled to bounds of about 1.
    """

    term: Term
    intervals: Indices
    """(M,)"""
    fractions: Array
    """(M,): where on its interval each point lies, from 0 to 1."""
    parameters: Array
    """(M, p) or (p,): the term's parameters after the stage's own."""
    lower: Array
    """(M, r), as is `upper`. A row without a finite bound is left out."""
    upper: Array
    into: Indices | None = None
    """(M, r): the flat index of the row, on the same interval, to which each is added. By default its own."""

    @cached_property
    def present(self) -> NDArray[np.bool_]:
        return np.isfinite(self.lower) | np.isfinite(self.upper)


class Constraint(Protocol):
    """Something that the optimiser can hold at points only, and that learns from `verify` where that was too little."""

    def blocks(self, spline: Spline) -> list[Block]:
        """For a solve that starts from `spline`."""

    def repair(self, spline: Spline, verification: Verification) -> bool:
        """Prepare to hold what `spline` broke. False if there is nothing that this constraint can do."""

    def worth(self, multipliers: Sequence[Array]) -> dict[str, Array]:
        """From the multipliers of `blocks`: by kind of limit, the cost saved for each share by which the limit grows.

        Each is (n,) by joint, or (1,) for the tip.
        """
