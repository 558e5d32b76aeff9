"""A term at some points of the spline, which is how constraints and costs reach the transcription."""

from dataclasses import dataclass

from kinodyn.arrays import Array, Indices
from kinodyn.planning.nlp.terms import Term


@dataclass(frozen=True, eq=False)
class Block:
    """A `term` of r rows at M points. Rows should be scaled to bounds of about 1."""

    term: Term
    intervals: Indices
    """(M,)"""
    fractions: Array | float
    """(M,): where on its interval each point lies, from 0 to 1."""
    parameters: Array
    """(M, p) or (p,): the term's own."""
    lower: Array | None = None
    """(M, r), as is `upper`. None is no bound, and a row without a finite bound is left out."""
    upper: Array | None = None
    summed_into: Indices | None = None
    """(M, r): the flat index of the row, on the same interval, to which each is added. By default its own."""
    penalty: float | None = None
    """Makes the rows soft: each may be broken, at this cost for each unit."""
    labels: Indices | None = None
    """(M,), rising: names the points, where they change between solves, so that multipliers carry over."""
