"""`feed`: the tip's speed is constant on a leg. It holds at every instant, apart from the ramps that are allowed."""

import numpy as np
from numpy.typing import NDArray

from kinodyn.goal.waypoints import Waypoint
from kinodyn.motion.quintic import Curve
from kinodyn.motion.report import Fault, Usage
from kinodyn.verification.checks.tool.tip_speed import TipSpeed
from kinodyn.verification.findings import Findings, Subject
from kinodyn.verification.numerics.peaks import CELLS, GRID, PeakSearch
from kinodyn.verification.numerics.pieces import Pieces, TooWild
from kinodyn.verification.numerics.tip_path import length
from kinodyn.verification.verdicts import FITTED_SLACK, too_wild

MOST_RAMP = 0.25
"""The share of its leg's length that a ramp may take."""


class _Feed(TipSpeed):
    @staticmethod
    def limit_on(leg: Waypoint) -> float | None:
        return None if leg.feed is None else leg.feed.speed * leg.feed.within


def check_feeds(subject: Subject, findings: Findings) -> None:
    """Of every leg that has one. The route has been checked, which tells when each leg is under way."""
    times = findings.leg_times(subject)
    for index, leg in enumerate(subject.task.waypoints if subject.task else ()):
        if leg.feed is not None and times is None:
            findings.not_checked.append(f"feed in {leg.field}: a via point is missed")
        elif leg.feed is not None and times is not None:
            _check_feed(subject, findings, leg, subject.curve.between(*times[index : index + 2]))


def _check_feed(subject: Subject, findings: Findings, leg: Waypoint, curve: Curve) -> None:
    feed = leg.feed
    assert feed is not None and subject.task is not None
    try:
        pieces = Pieces.joined(_Feed(subject.task, leg).fitted(subject.robot, curve))
    except TooWild as wild:
        findings.faults.append(too_wild("tool", "the path", wild))
        return
    band = feed.speed * feed.within
    times = (pieces.starts[:, None] + pieces.steps[:, None] * np.linspace(0, 1, CELLS + 1)).ravel()
    speeds = length(pieces.values @ GRID).ravel()
    # A ramp ends well inside the band, so that its own end does not count as the feed's worst moment.
    held = np.flatnonzero(speeds >= min(feed.speed - band / 4, speeds.max()))
    first, last = held[0] if feed.ramps_up else 0, held[-1] if feed.ramps_down else len(times) - 1
    # A tip that has reached the band must stay in it, once the way that a ramp may take is behind it.
    travel = np.append(0.0, np.cumsum(np.diff(times) * (speeds[1:] + speeds[:-1]) / 2))
    is_within = speeds >= feed.speed - band
    is_inner = np.minimum(travel, travel[-1] - travel) >= MOST_RAMP * travel[-1]
    due = np.flatnonzero(is_inner & _between_any(is_within))
    first, last = due.min(initial=first), due.max(initial=last)

    search = PeakSearch(np.ones(1))
    search.add(pieces, pieces.values[:, None], lambda vectors, _: np.maximum(length(vectors) - feed.speed, 0) / band)
    steady = pieces.between(times[first], times[last])
    search.add(steady, steady.values[:, None], lambda vectors, _: (length(vectors) - feed.speed) / band)
    share, time = float(search.largest[0]), float(search.largest_at[0])
    speed = feed.speed + share * band
    findings.add_tip_usage("feed", Usage(abs(share), time, speed, feed.speed))
    if not abs(share) <= 1 + FITTED_SLACK:
        message = (
            f"on the way to {leg.field} the tip's speed is {speed:.6g} m/s at {time:.4f} s, "
            f"{abs(speed / feed.speed - 1):.2%} off its feed of {feed.speed:g} m/s, and {feed.within:.2%} is allowed"
        )
        findings.faults.append(Fault("feed", message, None, time, speed, feed.speed))
        return

    slow = np.flatnonzero(~is_within)
    risen = slow[slow < first].max(initial=-1) + 1
    falling = slow[slow > last].min(initial=len(times)) - 1
    for word, index, ramp in (
        ("first", risen, travel[risen] * feed.ramps_up),
        ("last", falling, (travel[-1] - travel[falling]) * feed.ramps_down),
    ):
        note = f"the feed ramps on the {word} {1e3 * ramp:.3g} mm of the leg to {leg.field}"
        if ramp > MOST_RAMP * travel[-1]:
            message = f"{note}, which is more than {MOST_RAMP:.0%} of it"
            findings.faults.append(Fault("feed_ramp", message, None, times[index], ramp, MOST_RAMP * travel[-1]))
        elif ramp:
            findings.notes.append(note)


def _between_any(flags: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """True from the first of `flags` that is set to the last."""
    return np.logical_or.accumulate(flags) & np.logical_or.accumulate(flags[::-1])[::-1]
