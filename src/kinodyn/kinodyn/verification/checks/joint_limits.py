"""Limits on position, its rates and torque. Each holds on the whole curve, not only at the points."""

import math

import numpy as np

from kinodyn.arrays import Array
from kinodyn.goal.refusals import POSITION_TOLERANCE
from kinodyn.motion.report import Fault, Usage
from kinodyn.verification.checks.speed_envelope import envelope_peaks
from kinodyn.verification.findings import Findings, Subject
from kinodyn.verification.numerics.extrema import Extrema, extrema
from kinodyn.verification.numerics.pieces import FIT_TOLERANCE, TooWild
from kinodyn.verification.numerics.torque_profile import torque_profile

LIMIT_SLACK = 1e-4  # relative, on rates and torque
FITTED_SLACK = LIMIT_SLACK - FIT_TOLERANCE  # the error of a fit comes out of the slack, so that the promise holds


def check_kinematic_limits(subject: Subject, findings: Findings) -> None:
    found = extrema(subject.curve)
    _check_range(subject, findings, found)
    upward = found.highest >= -found.lowest
    values, times = np.where(upward, found.highest, found.lowest), np.where(upward, found.highest_at, found.lowest_at)
    for order, kind in enumerate(("velocity", "acceleration", "jerk"), 1):
        check_symmetric_limit(subject, findings, kind, values[order], times[order], LIMIT_SLACK)
    if subject.robot.speed_envelope:
        _check_speed_envelope(subject, findings)


def _check_speed_envelope(subject: Subject, findings: Findings) -> None:
    """Its usage lists the joints that come nearer to it than to their flat limit."""
    robot, flat = subject.robot, findings.usage.get("velocity", {})
    floor = np.array([min(flat[name].share, 1.0) if name in flat else 1e-9 for name in robot.joint_names])
    peaks = envelope_peaks(robot, subject.curve, floor)
    findings.checked.append("speed_envelope")
    for joint in np.flatnonzero(peaks.share > floor).tolist():
        share, time, position, velocity = (float(column[joint]) for column in peaks)
        name, limit, unit = robot.joint_names[joint], abs(velocity) / share, robot.unit(joint, "velocity")
        findings.usage.setdefault("speed_envelope", {})[name] = Usage(share, time, velocity, limit)
        if share > 1:
            where = f"{position:.4f} {robot.unit(joint, 'position')}"
            message = (
                f"the velocity of {name} reaches {velocity:.6g} {unit} at {time:.4f} s, but at {where} "
                f"its limit towards that end of the range has shrunk to {limit:.6g} {unit}"
            )
            findings.faults.append(Fault("velocity", message, name, time, velocity, limit))


def check_torque(subject: Subject, findings: Findings) -> None:
    """The limits on effort and its rate and, since it needs the same torques, the cost of a least-effort goal."""
    task = subject.task
    weights = task.effort_weights if task is not None and task.objective == "effort" else None
    try:
        profile = torque_profile(subject.robot, subject.curve, subject.limits, weights)
    except TooWild as wild:
        findings.faults.append(too_wild("effort", "the torque", wild))
        return
    searches = {"effort": profile.torque}
    if np.isfinite(subject.limits.effort_rate).any():  # few arms have this limit, so its absence is no omission
        searches["effort_rate"] = profile.rate
    for kind, search in searches.items():
        check_symmetric_limit(subject, findings, kind, search.largest, search.largest_at, FITTED_SLACK)
        findings.add_peaks(kind, search.peaks)
    if any(subject.robot.tree.joints[name].k_velocity > 0 for name in subject.robot.joint_names):
        findings.not_checked.append("k_velocity: a <safety_controller> may lower an effort command near full speed")
    findings.cost = subject.motion.duration if weights is None else profile.cost


def too_wild(kind: str, what: str, wild: TooWild) -> Fault:
    message = f"by {wild.time:.4f} s the joints have moved too far or too fast for {what} to be checked"
    return Fault(kind, message, time=wild.time)


def check_symmetric_limit(
    subject: Subject, findings: Findings, kind: str, values: Array, times: Array, slack: float
) -> None:
    """Judge each joint's largest value (n,), reached at `times` (n,), against `subject.limits.<kind>`."""
    robot, usage = subject.robot, {}
    rows = zip(robot.joint_names, values.tolist(), times.tolist(), getattr(subject.limits, kind).tolist(), strict=True)
    for joint, (name, value, time, limit) in enumerate(rows):
        if limit == math.inf:
            continue
        share = abs(value) / limit if limit else (math.inf if value else 0.0)
        usage[name] = Usage(share, time, value, limit)
        if not share <= 1 + slack:
            unit = robot.unit(joint, kind)
            message = (
                f"the {kind} of {name} reaches {value:.6g} {unit} at {time:.4f} s, "
                f"{share:.2%} of its limit of {limit:.6g} {unit}"
            )
            findings.faults.append(Fault(kind, message, name, time, value, limit))
    _record(findings, kind, usage, [name for name in robot.joint_names if name not in usage])


def _check_range(subject: Subject, findings: Findings, found: Extrema) -> None:
    robot, limits, usage, unlimited = subject.robot, subject.limits, {}, []
    rows = np.array([limits.lower, limits.upper, *(column[0] for column in found)]).T.tolist()
    for joint, (lower, upper, highest, highest_at, lowest, lowest_at) in enumerate(rows):
        name = robot.joint_names[joint]
        if lower == -math.inf and upper == math.inf:
            if not robot.continuous[joint]:
                unlimited.append(name)
            continue
        above, below = highest - upper, lower - lowest
        excess, value, time, limit = max((above, highest, highest_at, upper), (below, lowest, lowest_at, lower))
        half_range = (upper - lower) / 2
        usage[name] = Usage(1 + excess / half_range if half_range else 1.0, time, value, limit)
        if not excess <= POSITION_TOLERANCE:
            unit = robot.unit(joint, "position")
            message = (
                f"the position of {name} reaches {value:.6g} {unit} at {time:.4f} s, "
                f"{excess:.3g} {unit} beyond its limit of {limit:.6g} {unit}"
            )
            findings.faults.append(Fault("position", message, name, time, value, limit))
    _record(findings, "position", usage, unlimited)


def _record(findings: Findings, kind: str, usage: dict[str, Usage], unlimited: list[str]) -> None:
    if usage:
        findings.checked.append(kind)
        findings.usage[kind] = usage
    if unlimited:
        findings.not_checked.append(f"{kind}: no limit is set" + (f" for {', '.join(unlimited)}" if usage else ""))
