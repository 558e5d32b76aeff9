"""`moving` and `track`: the tip is with a moving pose at every instant of that time, and ends at its velocity."""

import numpy as np

from kinodyn.arrays import Array
from kinodyn.goal.waypoints import Waypoint
from kinodyn.motion.report import Fault, Usage
from kinodyn.verification.checks.legs.shape import none_between, preferring
from kinodyn.verification.findings import Findings, Subject
from kinodyn.verification.numerics.passes import Passes, pose_shares
from kinodyn.verification.numerics.peaks import CELLS, GRID, PeakSearch
from kinodyn.verification.numerics.pieces import Pieces
from kinodyn.verification.numerics.tip_path import seen_from
from kinodyn.verification.verdicts import FITTED_SLACK

SLIP = (1e-3, 1e-2)
"""[m/s] and [rad/s] by which the tip may move against the pose that it has met."""


class Tracking:
    """A `LegShape`, for the last `track` seconds of its leg."""

    kind = "track"

    def __init__(self, subject: Subject, point: Waypoint, track: float) -> None:
        self._subject = subject
        self._point = point
        self._track = track
        self._still = point.at_time(0.0)

    def ends(self, pieces: Pieces, begins: Passes, ends: Passes) -> Passes:
        pieces, met = seen_from(pieces, self._point.moving), ends.times - self._track
        times = (pieces.starts[:, None] + pieces.steps[:, None] * np.linspace(0, 1, CELLS + 1)).ravel()
        strays = times[pose_shares(self._still, pieces.values @ GRID).ravel() > 1]
        # The best time is the one that has the tip nearest at both ends of the span.
        shares = np.maximum(ends.shares, pose_shares(self._still, pieces.at(met)))
        slips = self._slips(ends.times).max(axis=0)
        holds = none_between(strays, met, ends.times) & (met >= begins.times[0]) & (np.maximum(shares, slips) <= 1)
        return preferring(Passes(ends.times, shares + 1e-2 * slips), holds)

    def begins(self, begins: Passes, end: float) -> Passes:
        return preferring(begins, begins.times <= end - self._track)

    def check(self, findings: Findings, pieces: Pieces, begin: float, end: float) -> None:
        point, met = self._point, end - self._track
        if met < begin - 1e-9:
            message = f"the leg to {point.field} lasts {end - begin:.6g} s, and is to follow it for {self._track:g} s"
            findings.faults.append(Fault("track", message, None, end, end - begin, self._track))
            return
        span = seen_from(pieces.between(max(met, 0.0), end), point.moving)
        search = PeakSearch(np.ones(1))
        search.add(span, span.values[:, None], lambda poses, _: pose_shares(self._still, poses))
        share, time, limit = float(search.largest[0]), float(search.largest_at[0]), self._still.tolerance
        findings.add_tip_usage("track", Usage(share, time, share * limit, limit))
        slips = self._slips(np.array([end]))[:, 0]
        if not share <= 1 + FITTED_SLACK:
            message = (
                f"while it follows {point.field} the tip is off by {share:.2%} of the {limit:g} m and "
                f"{self._still.angle:g} rad allowed, at {time:.4f} s"
            )
            findings.faults.append(Fault("track", message, None, time, share * limit, limit))
        elif not slips.max() <= 1:
            part = int(slips.argmax())
            slip, unit = float(slips[part] * SLIP[part]), ("m/s", "rad/s")[part]
            message = f"at {end:.4f} s the tip moves against {point.field} at {slip:.4g} {unit}"
            findings.faults.append(Fault("track", f"{message}, above {SLIP[part]:g}", None, end, slip, SLIP[part]))
        else:
            findings.notes.append(f"the tip meets {point.field} at {max(met, 0.0):.3f} s")

    def _slips(self, times: Array) -> Array:
        """(2, K): the shares of `SLIP` at K `times`. A turn about a free axis is none."""
        point = self._point
        q, v, _ = self._subject.motion.sample(times)
        twists = np.einsum("kij,kj->ki", self._subject.robot.jacobian(q), v)
        turning = (
            np.zeros((len(q), 3)) if point.rotation is None else twists[:, 3:] @ point.rotation * point.counted[3:]
        )
        return np.linalg.norm([twists[:, :3] - point.moving, turning], axis=2) / np.array(SLIP)[:, None]
