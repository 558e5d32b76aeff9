"""Via points in order, and the straight legs between them."""

from collections.abc import Sequence

import numpy as np

from kinodyn.arrays import Array
from kinodyn.goal.waypoints import Waypoint
from kinodyn.motion.report import Fault, Usage
from kinodyn.verification.findings import Findings, Subject
from kinodyn.verification.numerics.passes import (
    VIA_TOLERANCE,
    Passes,
    find_passes,
    metres_a_radian,
    nearest_approach,
    pose_misses,
)
from kinodyn.verification.numerics.peaks import CELLS, GRID, PeakSearch
from kinodyn.verification.numerics.pieces import Pieces, TooWild, fit
from kinodyn.verification.numerics.tip_path import LineError, TipPose
from kinodyn.verification.verdicts import FITTED_SLACK, LIMIT_SLACK, too_wild


def check_route(subject: Subject, findings: Findings) -> None:
    """The via points are passed at some rising times, and each line holds at every instant between its two."""
    task = subject.task
    if task is None:
        return
    via = task.waypoints[:-1]
    needs_tip = any(point.line for point in task.waypoints) or any(point.joints is None for point in via)
    if not (needs_tip or via):
        return
    try:
        pieces = Pieces.joined(fit(subject.robot, subject.curve, TipPose(task) if needs_tip else None))
    except TooWild as wild:
        findings.faults.append(too_wild("tool", "the path", wild))
        return
    _check_waypoints(subject, findings, pieces, task.waypoints)


def _check_waypoints(subject: Subject, findings: Findings, pieces: Pieces, waypoints: Sequence[Waypoint]) -> None:
    via, duration = waypoints[:-1], subject.motion.duration
    allowed = np.array([point.tolerance * (1 + FITTED_SLACK) or VIA_TOLERANCE / (1 + LIMIT_SLACK) for point in via])
    passes = find_passes(subject.robot, pieces, via, allowed) if via else []
    lines = [None if point.line is None else LineError(point.line) for point in waypoints]
    if via:
        findings.checked.append("via")

    # Forwards, keep the times at which each point can be reached. Backwards, choose among them.
    reached, strays = [Passes(np.zeros(1), np.zeros(1))], []
    for point, line, near in zip(waypoints, lines, [*passes, Passes(np.array([duration]), np.zeros(1))], strict=True):
        before = reached[-1].times
        near = near.only(near.times >= min(before[0], duration))
        if not len(near.times):
            findings.faults.append(_missed(subject, pieces.between(before[0], duration), point))
            if any(lines):
                findings.not_checked.append("line: a via point is missed")
            return
        stray = np.empty(0)
        if line is not None and via:
            stray = _stray_times(pieces, line, before, near.times)
            left_at = before[np.maximum(np.searchsorted(before, near.times, side="right") - 1, 0)]
            near = _preferring(near, _none_between(stray, left_at, near.times))
        reached.append(near)
        strays.append(stray)
    times = [duration]
    for near, stray in zip(reached[-2::-1], strays[::-1], strict=True):
        near = near.only(near.times <= max(times[-1], near.times[0]))
        near = _preferring(near, _none_between(stray, near.times, times[-1]))
        times.append(float(near.times[near.shares.argmin()]))
    times.reverse()
    findings.via_times = tuple(times[1:-1])

    for point, line, begin, end in zip(waypoints, lines, times, times[1:], strict=False):
        if line is not None:
            _check_line(findings, pieces.between(begin, end), line, point.field)


def _preferring(passes: Passes, good: np.ndarray) -> Passes:
    """Where no time is good the line fails anyway, and its own check says by how much."""
    return passes.only(good) if good.any() else passes


def _none_between(times: Array, begin: Array, end: Array | float) -> np.ndarray:
    return np.searchsorted(times, begin) >= np.searchsorted(times, end, side="right")


def _stray_times(pieces: Pieces, line: LineError, begins: Array, ends: Array) -> Array:
    """The samples at which the tip is off the line, among all at which its leg might be under way."""
    leg, own = pieces.between(begins[0], ends[-1]), np.concatenate([begins, ends])
    times = np.append(leg.starts[:, None] + leg.steps[:, None] * np.linspace(0, 1, CELLS + 1), own)
    poses = np.concatenate([(leg.values @ GRID).reshape(12, -1), pieces.at(own)], axis=1)
    return np.sort(times[line.share(poses) > 1 + FITTED_SLACK])


def _check_line(findings: Findings, leg: Pieces, error: LineError, field: str) -> None:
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
            f"on the way to {field} the tip {'turns' if turned else 'strays'} {share * limit:.6g} {unit} from its line "
            f"at {time:.4f} s, {share:.2%} of the {limit:.6g} {unit} allowed"
        )
        findings.faults.append(Fault("line", message, None, time, share * limit, limit))


def _missed(subject: Subject, rest: Pieces, point: Waypoint) -> Fault:
    robot, joint, begin = subject.robot, None, rest.starts[0]
    time, offset = nearest_approach(robot, rest, point)
    limit = point.tolerance or VIA_TOLERANCE
    if point.joints is not None:
        errors = np.abs(robot.short_way(offset))
        worst = int(errors.argmax())
        joint, miss, unit = robot.joint_names[worst], float(errors[worst]), robot.unit(worst, "position")
    else:
        distance, angle = map(float, pose_misses(point, offset))
        turned = angle * metres_a_radian(point) > distance
        miss, unit, limit = (angle, "rad", point.angle or VIA_TOLERANCE) if turned else (distance, "m", limit)
    order = f" after the via point before it, passed at {begin:.4f} s" if begin else ""
    message = (
        f"the motion does not pass {point.field}{order}: at best {joint or 'the tip'} is {miss:.6g} {unit} away, "
        f"at {time:.4f} s, and {limit:.6g} {unit} is allowed"
    )
    return Fault("via", message, joint, time, miss, limit)
