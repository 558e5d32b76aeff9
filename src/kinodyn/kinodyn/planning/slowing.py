"""Mending a motion that is slightly too fast by running it slower, which needs no solve."""

import numpy as np

from kinodyn.goal import Task
from kinodyn.motion import Motion
from kinodyn.planning.routing.legs import is_still
from kinodyn.verification import Verification

_POWERS = {"velocity": 1, "acceleration": 2, "jerk": 3, "tip_speed": 1, "effort_rate": 1.5, "effort": None}


def can_slow(task: Task) -> bool:
    """Whether a slower motion on the same path still meets the task's ends."""
    return task.duration is None and is_still(task)


def slowing_factor(task: Task, motion: Motion, verification: Verification) -> float:
    """By how much to stretch the time of a motion that failed; infinite where that cannot help."""
    factor = 1.0
    for fault in verification.report.faults:
        if fault.kind not in _POWERS or fault.value is None or not fault.limit:
            return np.inf
        if (power := _POWERS[fault.kind]) is not None:
            factor = max(factor, abs(fault.value / fault.limit) ** (1 / power))
    peaks = verification.peaks.get("effort")
    if peaks is not None and (over := np.abs(peaks.share) > 1).any():
        share, joints = peaks.share[over], peaks.joint[over]
        q, v, _ = motion.sample(peaks.time[over])
        steady = task.robot.gravity_torque(q) + task.robot.friction_torque(v)
        steady = np.sign(share) * steady[np.arange(len(joints)), joints] / task.limits.effort[joints]
        if (steady >= 1).any():
            return np.inf
        factor = max(factor, np.sqrt((np.abs(share) - steady) / (1 - steady)).max())
    return float(factor + 0.02 * (factor - 1) + 1e-5)
