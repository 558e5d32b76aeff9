"""`line`: a straight leg. It holds at every instant."""

import numpy as np

from kinodyn.goal.waypoints import Waypoint
from kinodyn.motion.report import Fault, Usage
from kinodyn.verification.checks.legs.shape import none_between, preferring
from kinodyn.verification.findings import Findings
from kinodyn.verification.numerics.passes import Passes
from kinodyn.verification.numerics.peaks import CELLS, GRID, PeakSearch
from kinodyn.verification.numerics.pieces import Pieces
from kinodyn.verification.numerics.tip_path import LineError, seen_from
from kinodyn.verification.verdicts import FITTED_SLACK


class StraightLeg:
    """A `LegShape`. Towards a moving pose, it is straight as that pose sees it."""

    kind = "line"

    def __init__(self, point: Waypoint) -> None:
        assert point.line is not None
        self._point = point
        self._error = LineError(point.line)
        self._strays = np.empty(0)
        """The samples at which the tip is off the line, among all at which its leg might be under way."""

    def ends(self, pieces: Pieces, begins: Passes, ends: Passes) -> Passes:
        pieces = seen_from(pieces, self._point.moving)
        leg, own = pieces.between(begins.times[0], ends.times[-1]), np.concatenate([begins.times, ends.times])
        times = np.append(leg.starts[:, None] + leg.steps[:, None] * np.linspace(0, 1, CELLS + 1), own)
        poses = np.concatenate([(leg.values @ GRID).reshape(12, -1), pieces.at(own)], axis=1)
        self._strays = np.sort(times[self._error.share(poses) > 1 + FITTED_SLACK])
        left_at = begins.times[np.maximum(np.searchsorted(begins.times, ends.times, side="right") - 1, 0)]
        return preferring(ends, none_between(self._strays, left_at, ends.times))

    def begins(self, begins: Passes, end: float) -> Passes:
        return preferring(begins, none_between(self._strays, begins.times, end))

    def check(self, findings: Findings, pieces: Pieces, begin: float, end: float) -> None:
        leg, error = seen_from(pieces.between(begin, end), self._point.moving), self._error
        search = PeakSearch(np.ones(1))
        search.add(leg, leg.values[:, None], lambda poses, _: error.share(poses))
        share, time, line = float(search.largest[0]), float(search.largest_at[0]), error.line
        distance, angle = error(leg.at(search.largest_at))
        turned = angle[0] / line.angle > distance[0] / line.tolerance
        limit, unit = (line.angle, "rad") if turned else (line.tolerance, "m")
        findings.add_tip_usage("line", Usage(share, time, share * limit, limit))
        findings.add_peaks("line", search.peaks)
        if not share <= 1 + FITTED_SLACK:
            message = (
                f"on the way to {self._point.field} the tip {'turns' if turned else 'strays'} {share * limit:.6g} "
                f"{unit} from its line at {time:.4f} s, {share:.2%} of the {limit:.6g} {unit} allowed"
            )
            findings.faults.append(Fault("line", message, None, time, share * limit, limit))
