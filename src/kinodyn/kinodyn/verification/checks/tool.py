"""What a goal asks of the way from start to target. Each holds on the whole curve, not only at the points."""

import math

import numpy as np

from kinodyn.arrays import Array, Indices
from kinodyn.motion.report import Fault, Usage
from kinodyn.verification.checks.joint_limits import FITTED_SLACK, too_wild
from kinodyn.verification.checks.route import check_route
from kinodyn.verification.findings import Findings, Subject
from kinodyn.verification.numerics.peaks import PeakSearch
from kinodyn.verification.numerics.pieces import Pieces, TooWild, fit
from kinodyn.verification.numerics.tip_path import TipPose, angle_of_chord, length


def check_tool(subject: Subject, findings: Findings) -> None:
    """The tip's speed, the upright axis, via points and lines, which all share one fit of the tip's pose."""
    if (task := subject.task) is None:
        return
    via, upright = task.waypoints[:-1], task.upright
    has_speed, has_lines = math.isfinite(task.tip_speed), any(point.line for point in task.waypoints)
    needs_tip = has_speed or has_lines or upright is not None or any(point.joints is None for point in via)
    if not (needs_tip or via):
        return
    speed, tilt = PeakSearch(np.array([task.tip_speed])), PeakSearch(np.array([upright.angle if upright else np.inf]))
    batches = []
    try:
        for pieces in fit(subject.robot, subject.curve, TipPose(task) if needs_tip else None):
            if has_speed:
                speed.add(pieces, pieces.slopes()[:3, None], lambda velocity, _: length(velocity))
            if upright is not None:
                axis = np.einsum("ijkp,j->ikp", pieces.values[3:].reshape(3, 3, *pieces.values.shape[1:]), upright.axis)
                tilt.add(pieces, (axis - upright.direction[:, None, None])[:, None], _tilt)
            if via or has_lines:
                batches.append(pieces)
    except TooWild as wild:
        findings.faults.append(too_wild("tool", "the path", wild))
        return
    if has_speed:
        _judge(findings, "tip_speed", speed, task.tip_speed, "the tip's speed", "m/s")
    if upright is not None:
        _judge(findings, "upright", tilt, upright.angle, "the tool's tilt", "rad")
    if batches:
        check_route(subject, findings, Pieces.joined(batches), task.waypoints)


def _tilt(chord: Array, _: Indices) -> Array:
    return angle_of_chord(length(chord))


def _judge(findings: Findings, kind: str, search: PeakSearch, limit: float, what: str, unit: str) -> None:
    value, time = float(search.largest[0]), float(search.largest_at[0])
    share = value / limit
    findings.checked.append(kind)
    findings.usage[kind] = {"": Usage(share, time, value, limit)}
    findings.add_peaks(kind, search.peaks)
    if not share <= 1 + FITTED_SLACK:
        message = f"{what} reaches {value:.6g} {unit} at {time:.4f} s, {share:.2%} of its limit of {limit:.6g} {unit}"
        findings.faults.append(Fault(kind, message, None, time, value, limit))
