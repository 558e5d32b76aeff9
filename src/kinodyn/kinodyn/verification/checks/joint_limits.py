"""Limits on position and its rates. Each holds on the whole curve, not only at the points."""

import math

import numpy as np

from kinodyn.goal.refusals import POSITION_TOLERANCE
from kinodyn.motion.report import Fault, Usage
from kinodyn.verification.findings import Findings, Subject
from kinodyn.verification.numerics.extrema import Extrema, extrema
from kinodyn.verification.verdicts import LIMIT_SLACK, judge_joint_limit, record_usage


def check_joint_limits(subject: Subject, findings: Findings) -> None:
    """Each joint's range, velocity, acceleration and jerk, from the extremes of its polynomials."""
    found = extrema(subject.curve)
    _check_range(subject, findings, found)
    upward = found.highest >= -found.lowest
    values, times = np.where(upward, found.highest, found.lowest), np.where(upward, found.highest_at, found.lowest_at)
    for order, kind in enumerate(("velocity", "acceleration", "jerk"), 1):
        judge_joint_limit(subject, findings, kind, values[order], times[order], LIMIT_SLACK)
    tree, driven = subject.robot.tree, subject.robot.joint_names
    for joint in tree.joints.values():
        if joint.mimic and tree.leader_of(joint.name).joint in driven:
            findings.not_checked.append(
                f"limits of {joint.name}: it mimics {joint.mimic.joint}, and is not driven itself"
            )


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
    record_usage(findings, "position", usage, unlimited)
