"""The effort that a motion lists, which a controller may apply as feedforward."""

import numpy as np

from kinodyn.motion.report import Fault
from kinodyn.verification.findings import Findings, Subject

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
