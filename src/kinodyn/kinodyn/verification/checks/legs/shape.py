"""`LegShape`: a promise about where the tip is during one leg."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from kinodyn.arrays import Array
from kinodyn.verification.findings import Findings
from kinodyn.verification.numerics.passes import Passes
from kinodyn.verification.numerics.pieces import Pieces


class LegShape(Protocol):
    """A motion may pass a via point many times, so a shape first helps to choose when its leg begins and ends.

    Any choice is sound, since `check` then judges the leg by it. `pieces` hold the tip's pose on the whole motion.
    """

    kind: str

    def ends(self, pieces: Pieces, begins: Passes, ends: Passes) -> Passes:
        """Those of `ends` at which a leg from one of `begins` may end; all if it holds for none."""

    def begins(self, begins: Passes, end: float) -> Passes:
        """After `ends`: those of `begins` from which it may hold until `end` [s]; all if it holds for none."""

    def check(self, findings: Findings, pieces: Pieces, begin: float, end: float) -> None:
        """Judge it on the leg from `begin` to `end` [s]."""


def preferring(passes: Passes, good: NDArray[np.bool_]) -> Passes:
    """Where no time is good the shape fails anyway, and its own check says by how much."""
    return passes.only(good) if good.any() else passes


def none_between(times: Array, begin: Array, end: Array | float) -> NDArray[np.bool_]:
    """For each span, whether none of the rising `times` lies in it."""
    return np.searchsorted(times, begin) >= np.searchsorted(times, end, side="right")
