"""Time scaling: by how much a motion that is too fast must be slowed, on the same path, to keep its limits."""

import numpy as np

from kinodyn.goal import Task
from kinodyn.motion import Motion
from kinodyn.verification.checks.tool import TOOL_LIMITS
from kinodyn.verification.verifier import Verification

ORDERS = {"velocity": 1, "acceleration": 2, "jerk": 3, "effort": 2, "effort_rate": 1.5} | {
    limit.kind: limit.order for limit in TOOL_LIMITS if limit.order
}
"""The kinds of fault that time scaling cures. In f times the time, each falls about as f to this power."""

_FACTORS = 1 + np.append(0.0, np.geomspace(1e-5, 1e3, 96))


def is_only_too_fast(verification: Verification) -> bool:
    """Whether every fault is of a kind that time scaling may cure."""
    return all(fault.kind in ORDERS and fault.value is not None for fault in verification.report.faults)


def time_scale(task: Task, motion: Motion, verification: Verification) -> float:
    """The factor ≥ 1 on the duration that cures the faults among `ORDERS`; infinite if gravity alone is too much."""
    factor = _for_torque(task, motion, verification)
    for fault in verification.report.faults:
        if fault.kind in ORDERS and fault.kind != "effort" and fault.value is not None:
            share = abs(fault.value) / fault.limit if fault.limit else np.inf
            factor = max(factor, share ** (1 / ORDERS[fault.kind]))
    return float(factor)


def _for_torque(task: Task, motion: Motion, verification: Verification) -> float:
    """The least f with inertial / f² + friction(v / f) + gravity within the limit, at each peak that is above it."""
    peaks, robot = verification.peaks.get("effort"), task.robot
    if peaks is None or not (np.abs(peaks.share) > 1).any():
        return 1.0
    over = np.abs(peaks.share) > 1
    joint, share = peaks.joint[over], peaks.share[over]
    q, v, _ = motion.sample(peaks.time[over])
    peak, scale = np.arange(len(joint)), np.sign(share) / task.limits.effort[joint]
    gravity = scale * robot.gravity_torque(q)[peak, joint]
    slower = (v / _FACTORS[:, None, None]).reshape(-1, robot.dof)
    friction = scale * robot.friction_torque(slower).reshape(len(_FACTORS), *v.shape)[:, peak, joint]
    inertial = np.abs(share) - gravity - friction[0]
    worst = (inertial / _FACTORS[:, None] ** 2 + friction + gravity).max(axis=1)
    enough = int((worst <= 1).argmax())
    if not enough:
        return np.inf
    return float(np.interp(1.0, worst[[enough, enough - 1]], _FACTORS[[enough, enough - 1]]))
