"""Limits on torque and its rate. Both hold on the whole curve, not only at the points."""

import numpy as np

from kinodyn.verification.findings import Findings, Subject
from kinodyn.verification.numerics.pieces import TooWild
from kinodyn.verification.numerics.torque_profile import torque_profile
from kinodyn.verification.verdicts import FITTED_SLACK, judge_joint_limit, too_wild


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
        judge_joint_limit(subject, findings, kind, search.largest, search.largest_at, FITTED_SLACK)
        findings.add_peaks(kind, search.peaks)
    if any(subject.robot.tree.joints[name].k_velocity > 0 for name in subject.robot.joint_names):
        findings.not_checked.append("k_velocity: a <safety_controller> may lower an effort command near full speed")
    findings.cost = subject.motion.duration if weights is None else profile.cost
