"""`ToolLimit`: the kind of promise that bounds one quantity of the tool at every instant."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from kinodyn.arrays import Array
from kinodyn.goal import Task, Waypoint
from kinodyn.model import Robot
from kinodyn.motion.quintic import Curve
from kinodyn.motion.report import Fault, Usage
from kinodyn.verification.findings import Findings, Subject
from kinodyn.verification.numerics.peaks import PeakSearch
from kinodyn.verification.numerics.pieces import FIT_TOLERANCE, Pieces, TooWild, fit
from kinodyn.verification.numerics.tip_path import length
from kinodyn.verification.verdicts import FITTED_SLACK, too_wild

_LEAST_SPARE = 1e-4  # of the limit's square


class ToolLimit(ABC):
    """A bound on the length of a vector that is smooth in the joints' state, computed by Pinocchio.

    A subclass gives the bound and the vector. That is all that `verify`, `retime`, time scaling, the time estimate
    and the refusals need to know of it.
    """

    kind: ClassVar[str]
    """Its name in a report."""
    key: ClassVar[str]
    """Its key in a goal."""
    what: ClassVar[str]
    """The quantity, as a message names it."""
    unit: ClassVar[str]
    order: ClassVar[int]
    """On the same path in f times the time, the vector is divided by f to this power."""
    has_weight: ClassVar[bool] = False
    """Whether gravity adds a part that no timing changes."""

    def __init__(self, task: Task, leg: Waypoint | None = None) -> None:
        """It holds on the whole motion, or with the bound of one `leg` on the way to that waypoint."""
        self.task = task
        self.leg = leg
        self.limit = (self.limit_in(task) if leg is None else self.limit_on(leg)) or np.inf

    @staticmethod
    @abstractmethod
    def limit_in(task: Task) -> float | None:
        """The bound [`unit`] that `task` sets, or None."""

    @staticmethod
    def limit_on(leg: Waypoint) -> float | None:
        """The bound [`unit`] for the leg that ends at a waypoint, or None."""
        return None

    @abstractmethod
    def vector(self, q: Array, v: Array, a: Array) -> Array:
        """(K, 3) in the root's axes, for K joint states (K, n)."""

    def magnitude(self, lengths: Array) -> Array:
        """The quantity [`unit`], from lengths of the vector."""
        return lengths

    @property
    def resolution(self) -> float:
        """The length of the vector against which a fit's error is measured."""
        return self.limit

    def share(self, q: Array, v: Array, a: Array) -> Array:
        """(K,): the share of the limit that K joint states (K, n) use."""
        return self.magnitude(length(self.vector(q, v, a).T)) / self.limit

    def weight(self, q: Array) -> Array:
        """(K, 3): the part of the vector that stays in K postures (K, n) at rest, for an `order` above 0."""
        rest = np.zeros_like(q)
        return self.vector(q, rest, rest) if self.has_weight else np.zeros((len(q), 3))

    def moving_share(self, q: Array, v: Array, a: Array) -> Array:
        """(K,): what moving adds to the vector in K states (K, n), as a share of what `weight` leaves for it."""
        if not self.has_weight:
            return self.share(q, v, a)
        weight = self.weight(q) / self.limit
        moving = self.vector(q, v, a) / self.limit - weight
        spare = np.maximum(1 - (weight**2).sum(axis=1), _LEAST_SPARE)
        along = (weight * moving).sum(axis=1)
        return (along + np.sqrt(along**2 + spare * (moving**2).sum(axis=1))) / spare

    def fitted(self, robot: Robot, curve: Curve) -> Iterator[Pieces]:
        """The vector along `curve`. Raises `TooWild` where that would take unbounded work."""
        return fit(robot, curve, _Fitted(self))

    def check(self, subject: Subject, findings: Findings, curve: Curve) -> None:
        """Find the quantity's peak on `curve`, which is where it holds, and judge it."""
        search = PeakSearch(np.array([self.limit]))
        try:
            for pieces in self.fitted(subject.robot, curve):
                search.add(pieces, pieces.values[:, None], lambda vectors, _: self.magnitude(length(vectors)))
        except TooWild as wild:
            findings.faults.append(too_wild("tool", "the path", wild))
            return
        value, time = float(search.largest[0]), float(search.largest_at[0])
        share = value / self.limit
        findings.add_tip_usage(self.kind, Usage(share, time, value, self.limit))
        findings.add_peaks(self.kind, search.peaks)
        if not share <= 1 + FITTED_SLACK:
            message = (
                f"{self.what} reaches {value:.6g} {self.unit} at {time:.4f} s, "
                f"{share:.2%} of its limit of {self.limit:.6g} {self.unit}"
            )
            message += "" if self.leg is None else f" in {self.leg.rules.field}"
            findings.faults.append(Fault(self.kind, message, None, time, value, self.limit))


class _Fitted:
    """A limit's vector as a function for `fit`."""

    size = 3

    def __init__(self, limit: ToolLimit) -> None:
        self._limit = limit

    def __call__(self, states: Array) -> Array:
        return self._limit.vector(*states.transpose(0, 2, 1)).T

    def too_long(self, pieces: Pieces) -> bool:
        return False

    def allowed_error(self, pieces: Pieces) -> Array:
        round_off = 1e-14 * (1 + np.abs(pieces.states).max()) * (1 + np.abs(pieces.values).max())
        # A third for each coordinate leaves the whole for the length.
        return np.asarray(FIT_TOLERANCE / 3 * self._limit.resolution + round_off)
