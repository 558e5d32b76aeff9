"""What a goal prescribes of the tip's way, and how near the tip keeps to it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kinodyn.arrays import Array
from kinodyn.goal import Task, Waypoint
from kinodyn.motion import Motion
from kinodyn.verification.numerics.following import PathError
from kinodyn.verification.numerics.pieces import Pieces, TooWild, fit
from kinodyn.verification.numerics.tip_path import LineError, TipPose, angle_of_chord, tip_poses

_MOST_CORNERS = 4000  # of a path that is drawn
_LEAST_SAMPLES = 50


class Span(NamedTuple):
    """A line, an arc, a curve or a time of tracking, at K `times` [s]."""

    times: Array
    distances: Array
    """(K,) [m] from where the tip should be."""
    tolerance: float
    angles: Array | None
    """(K,) [rad], unless the orientation is free."""
    angle: float
    way: Array
    """(M, 3): the polyline that was asked for, in the root link's frame."""


def has_shape(leg: Waypoint) -> bool:
    """Whether the way to it, or with it, is prescribed."""
    return leg.line is not None or leg.is_process


def spans_of(
    task: Task, motion: Motion, legs: Sequence[Waypoint], leg_times: Sequence[float], times: Array
) -> Iterator[Span]:
    """For `legs` that begin at `leg_times` [s], sampled at those of `times` that fall on each."""
    for leg, begin, end in zip(legs, leg_times, leg_times[1:], strict=False):
        met = max(end - (leg.track or 0.0), begin)
        if leg.line is not None:
            yield _line(task, motion, leg, _between(times, begin, met))
        if leg.path is not None:
            try:
                yield _path(task, motion, leg, _between(times, begin, end))
            except TooWild:  # The report says so.
                continue
        if leg.track is not None:
            yield _tracking(task, motion, leg, _between(times, met, end))


def standing_way(leg: Waypoint) -> Array | None:
    """(M, 3): its line, arc or curve, unless it has none or that moves."""
    if leg.path is not None:
        corners = leg.path.positions
        return corners[np.unique(np.linspace(0, len(corners) - 1, _MOST_CORNERS).astype(int))]
    if leg.line is None or leg.moving is not None:
        return None
    return np.array([leg.line.start_position, leg.line.end_position])


def _between(times: Array, begin: float, end: float) -> Array:
    return np.union1d(times[(times > begin) & (times < end)], np.linspace(begin, end, _LEAST_SAMPLES))


def _line(task: Task, motion: Motion, leg: Waypoint, times: Array) -> Span:
    line, way = leg.line, standing_way(leg)
    assert line is not None
    drift = np.outer(times, np.zeros(3) if leg.moving is None else leg.moving)
    poses = tip_poses(task.robot, motion.sample(times).positions)
    poses[:3] -= drift.T
    distances, angles = LineError(line)(poses)
    if way is None:  # It is straight as the part sees it, so in the cell it bends with the tip's own pace.
        span = line.end_position - line.start_position
        shares = ((poses[:3].T - line.start_position) @ span / (span @ span or 1.0)).clip(0, 1)
        way = line.start_position + np.outer(shares, span) + drift
    is_turned = line.start_rotation is not None and line.end_rotation is not None
    return Span(times, distances, line.tolerance, angles if is_turned else None, line.angle, way)


def _path(task: Task, motion: Motion, leg: Waypoint, times: Array) -> Span:
    path, way = leg.path, standing_way(leg)
    assert path is not None and way is not None
    pieces = Pieces.joined(fit(task.robot, motion._curve, TipPose(task))).between(times[0], times[-1])
    error = PathError(path)
    shares = error.errors(error.paired(pieces), times, pieces.at(times))
    angles = angle_of_chord(2 * np.sin(path.angle / 2) * shares[1]) if path.axes else None
    return Span(times, shares[0] * path.tolerance, path.tolerance, angles, path.angle, way)


def _tracking(task: Task, motion: Motion, leg: Waypoint, times: Array) -> Span:
    places = [leg.at_time(time) for time in times.tolist()]
    poses = task.robot.fk(motion.sample(times).positions)
    errors = np.array([place.error(pose) for place, pose in zip(places, poses, strict=True)])
    distances, angles = np.linalg.norm(errors.reshape(-1, 2, 3), axis=2).T
    first = places[0]
    way = np.array([first.position, places[-1].position])
    return Span(times, distances, first.tolerance, angles if leg.counted[3:].any() else None, first.angle, way)
