"""`arc` and `curve`: the tip is near the path at every instant, and comes near each of its corners in turn."""

import numpy as np

from kinodyn.arrays import Array
from kinodyn.goal.paths.tip_path import CHORD_ERROR
from kinodyn.goal.waypoints import Waypoint
from kinodyn.motion.report import Fault, Usage
from kinodyn.verification.checks.legs.shape import preferring
from kinodyn.verification.findings import Findings
from kinodyn.verification.numerics.following import PathError
from kinodyn.verification.numerics.passes import Passes
from kinodyn.verification.numerics.peaks import PeakSearch
from kinodyn.verification.numerics.pieces import Pieces
from kinodyn.verification.numerics.tip_path import length
from kinodyn.verification.verdicts import FITTED_SLACK

_MOST = 1 + FITTED_SLACK - CHORD_ERROR  # what the polyline may be off the true path comes out of the tolerance
_MOST_BEGINS = 32
_BATCH = 1024  # pieces at a time, to bound the memory
_AWAY = 4.0  # tolerances from a via point, beyond which the tip has left it


class PathLeg:
    """A `LegShape`. A closed contour begins and ends at one place, so its leg is found by following it."""

    def __init__(self, point: Waypoint) -> None:
        assert point.path is not None
        self.kind = point.path.kind
        self._point = point
        self._error = PathError(point.path)
        self._traversals: list[tuple[float, float]] = []
        """When the tip sets out along the whole path, and when it arrives [s]."""

    def ends(self, pieces: Pieces, begins: Passes, ends: Passes) -> Passes:
        starts, finishes = self._visits(pieces, begins), self._visits(pieces, ends)
        if len(starts) == len(finishes) == 1:
            return ends
        for begin in starts[:_MOST_BEGINS].tolist():
            arrival = self._error.arrival(pieces.between(begin, ends.times[-1])) if begin < ends.times[-1] else None
            if arrival is not None:
                later = finishes[np.searchsorted(finishes[:-1], arrival)]
                self._traversals.append((begin, float(later)))
        return preferring(ends, np.isin(ends.times, [end for _, end in self._traversals]))

    def begins(self, begins: Passes, end: float) -> Passes:
        if not self._traversals:
            return begins
        begin, _ = min(self._traversals, key=lambda times: abs(times[1] - end))
        return preferring(begins, begins.times == begin)

    def check(self, findings: Findings, pieces: Pieces, begin: float, end: float) -> None:
        leg, error = pieces.between(begin, end), self._error
        pairing = error.paired(leg)

        def formula(values: Array, _: object) -> Array:
            flat = values.reshape(13, -1)
            return error.errors(pairing, flat[12], flat[:12]).max(axis=0).reshape(values.shape[1:])

        search = PeakSearch(np.ones(1))
        for first in range(0, len(leg.steps), _BATCH):
            part = leg.part(slice(first, first + _BATCH))
            search.add(part, np.concatenate([part.values, part.times()[None]])[:, None], formula)
        shares = error.errors(pairing, search.largest_at, leg.at(search.largest_at))[:, 0]
        share, time, what = float(search.largest[0]), float(search.largest_at[0]), f"its {self.kind}"
        times, corners = error.corner_errors(pairing, leg)
        worst = int(corners.max(axis=0).argmax())
        if share <= _MOST and corners[:, worst].max() > share:
            shares, share, time = corners[:, worst], float(corners[:, worst].max()), float(times[worst])
            what = f"the point {_share_of_way(error.path.positions, worst):.0%} along {what}"
        turned = shares[1] > shares[0]
        limit, unit = (error.path.angle, "rad") if turned else (error.path.tolerance, "m")
        findings.add_tip_usage(self.kind, Usage(share, time, share * limit, limit))
        if not share <= _MOST:
            message = (
                f"on the way to {self._point.field} the tip {'turns' if turned else 'stays'} {share * limit:.6g} "
                f"{unit} from {what} at {time:.4f} s, {share:.2%} of the {limit:.6g} {unit} allowed"
            )
            findings.faults.append(Fault(self.kind, message, None, time, share * limit, limit))

    def _visits(self, pieces: Pieces, passes: Passes) -> Array:
        """The nearest of `passes` in each run of them between which the tip does not go away."""
        between = np.linspace(passes.times[:-1], passes.times[1:], 9)
        poses = self._error.scaled(pieces.at(between.ravel())).reshape(
            *between.shape, self._error.path.corners.shape[1]
        )
        leaves = length((poses - poses[0]).transpose(2, 0, 1)).max(axis=0) > _AWAY
        runs = np.split(np.arange(len(passes.times)), np.flatnonzero(leaves) + 1)
        return np.array([passes.times[run[passes.shares[run].argmin()]] for run in runs])


def _share_of_way(positions: Array, index: int) -> float:
    """How much of the polyline through `positions` (K, 3) lies before one of them."""
    lengths = np.linalg.norm(np.diff(positions, axis=0), axis=1)
    return float(lengths[:index].sum() / (lengths.sum() or 1.0))
