"""The effort that a motion lists, which a controller may apply as feedforward."""

import numpy as np

from kinodyn.arrays import Array
from kinodyn.model.wrenches import wrench_torques
from kinodyn.motion.report import Fault
from kinodyn.verification.findings import Findings, Subject
from kinodyn.verification.numerics.passes import VIA_TOLERANCE

EFFORT_TOLERANCE = 1e-5  # [N·m or N]


def check_effort_column(subject: Subject, findings: Findings) -> None:
    """At the points only, since effort is listed only there."""
    robot, motion = subject.robot, subject.motion
    if motion.effort is None:
        return
    if not robot.has_masses:
        findings.not_checked.append("effort_column: without masses there is no torque to compare it with")
        return
    findings.checked.append("effort_column")
    needed = robot.inverse_dynamics(motion.positions, motion.velocities, motion.accelerations)
    if subject.task is not None and subject.task.has_wrench:
        needed = _with_wrenches(subject, findings, needed)
    error = np.abs(motion.effort - needed)
    if error.max() <= EFFORT_TOLERANCE:
        return
    point, joint = divmod(int(error.argmax()), robot.dof)
    name, time, unit = robot.joint_names[joint], float(motion.times[point]), robot.unit(joint, "effort")
    listed, true = float(motion.effort[point, joint]), float(needed[point, joint])
    message = (
        f"the motion lists an effort of {listed:.8g} {unit} for {name} at {time:.4f} s, but this robot needs "
        f"{true:.8g} {unit} there: it was made for another robot or payload, or changed since"
    )
    findings.faults.append(Fault("effort_column", message, name, time, listed, true))


def _with_wrenches(subject: Subject, findings: Findings, bare: Array) -> Array:
    """A point that lies on a via point, where the wrench changes, may list the torque with either."""
    robot, motion, wrenches = subject.robot, subject.motion, findings.wrenches(subject)
    assert motion.effort is not None
    needed = bare + wrench_torques(robot, motion.positions, wrenches.at(motion.times))
    for time in wrenches.times[1:-1]:
        is_away = np.abs(motion.positions - motion.sample(time).positions).max(axis=1) > VIA_TOLERANCE
        visits = np.append(0, is_away.cumsum())
        there = np.flatnonzero(~is_away & (visits[1:] == visits[np.searchsorted(motion.times, time)]))
        for side in wrenches.at([np.nextafter(time, -np.inf), time]):
            other = bare[there] + wrench_torques(robot, motion.positions[there], np.tile(side, (len(there), 1)))
            fits = np.abs(motion.effort[there] - other).max(axis=1) <= EFFORT_TOLERANCE
            needed[there[fits]] = other[fits]
    return needed
