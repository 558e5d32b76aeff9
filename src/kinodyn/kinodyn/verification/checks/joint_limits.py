"""Limits on position and its rates. Each holds on the whole curve, not only at the points."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kinodyn.arrays import Array
from kinodyn.goal.recovery import Recovery
from kinodyn.goal.refusals import POSITION_TOLERANCE
from kinodyn.motion.report import Fault, Usage
from kinodyn.verification.findings import Findings, Subject
from kinodyn.verification.numerics.extrema import Extrema, extrema
from kinodyn.verification.verdicts import LIMIT_SLACK, judge_joint_limit, record_usage

_SHORTEST = 1e-5  # [s] a shorter piece of a curve would be mostly round-off


def check_joint_limits(subject: Subject, findings: Findings) -> None:
    """Each joint's range, velocity, acceleration and jerk, from the extremes of its polynomials."""
    found = extrema(subject.curve)
    recovery = subject.task.recovery if subject.task and subject.is_start_given else None
    _check_range(subject, findings, found, recovery)
    values, times = _largest(found)
    if recovery is not None and recovery.until:
        values[1], times[1] = _speeds_after_recovery(subject, findings, recovery, values[1], times[1])
    for order, kind in enumerate(("velocity", "acceleration", "jerk"), 1):
        judge_joint_limit(subject, findings, kind, values[order], times[order], LIMIT_SLACK)
    findings.not_checked += _unchecked_of_followers(subject)


def _unchecked_of_followers(subject: Subject) -> Iterator[str]:
    """For each joint that mimics a driven one: those of its limits that its leader's do not keep."""
    robot, limits = subject.robot, subject.limits
    for name, joint in robot.tree.joints.items():
        if not joint.mimic or not joint.movable:
            continue
        rule = robot.tree.leader_of(name)
        if rule.joint not in robot.joint_names:
            continue
        if name not in robot.mechanism.followers:
            yield f"limits of {name}: it mimics {rule.joint}, but is held still"
            continue
        leader = robot.joint_names.index(rule.joint)
        ends = rule.multiplier * np.array([limits.lower[leader], limits.upper[leader]]) + rule.offset
        is_kept = {
            "position": joint.lower - POSITION_TOLERANCE <= ends.min()
            and ends.max() <= joint.upper + POSITION_TOLERANCE,
            "velocity": abs(rule.multiplier) * limits.velocity[leader] <= joint.velocity * (1 + LIMIT_SLACK),
            "speed near its ends": not (0 < joint.k_position < math.inf or joint.braking_law),
            "effort": False,
        }
        kinds = ", ".join(kind for kind, kept in is_kept.items() if not kept)
        yield f"limits of {name} in the URDF ({kinds}): it mimics {rule.joint}, whose motor bears its load"


def _largest(found: Extrema) -> tuple[Array, Array]:
    """The values of largest magnitude and their times, each (4, n)."""
    upward = found.highest >= -found.lowest
    return np.where(upward, found.highest, found.lowest), np.where(upward, found.highest_at, found.lowest_at)


def _speeds_after_recovery(
    subject: Subject, findings: Findings, recovery: Recovery, speeds: Array, times: Array
) -> tuple[Array, Array]:
    """Each joint's peak and its time, leaving out what a start above the limit excuses."""
    curve, is_over = subject.curve, recovery.speed > subject.limits.velocity
    is_excused = is_over & (np.abs(speeds) <= recovery.speed * (1 + LIMIT_SLACK))
    until = min(recovery.until, subject.motion.duration - _SHORTEST)
    peaks, at = _largest(extrema(curve.between(until, subject.motion.duration)))
    names = ", ".join(np.array(subject.robot.joint_names)[is_over])
    findings.not_checked.append(
        f"velocity of {names} until {until:.3f} s: the start is above the limit, and is only not exceeded"
    )
    return np.where(is_excused, peaks[1], speeds), np.where(is_excused, at[1], times)


def _check_range(subject: Subject, findings: Findings, found: Extrema, recovery: Recovery | None) -> None:
    robot, limits, usage, unlimited = subject.robot, subject.limits, {}, []
    if recovery is not None and recovery.outside.any():
        _check_return(subject, findings, recovery.outside)
        limits = replace(limits, lower=recovery.lower, upper=recovery.upper)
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
    record_usage(findings, "position", usage, unlimited)


def _check_return(subject: Subject, findings: Findings, outside: np.ndarray) -> None:
    """The joints that start `outside` their range end within it."""
    limits, motion = subject.limits, subject.motion
    for joint in np.flatnonzero(outside).tolist():
        name, unit = subject.robot.joint_names[joint], subject.robot.unit(joint, "position")
        ends = motion.positions[[0, -1], joint]
        inside = np.clip(ends, limits.lower[joint], limits.upper[joint])
        first, last = np.abs(ends - inside).tolist()
        findings.notes.append(f"{name} starts {first:.2g} {unit} outside its range, and never goes further out")
        if last > POSITION_TOLERANCE:
            message = f"{name} ends {last:.3g} {unit} beyond its limit of {inside[1]:.6g} {unit}"
            findings.faults.append(Fault("position", message, name, motion.duration, float(ends[1]), float(inside[1])))
