"""The first point, the last point and the duration, against the goal."""

import numpy as np

from kinodyn.arrays import Array
from kinodyn.motion.checks.findings import Findings, Subject
from kinodyn.motion.checks.limits import POSITION_TOLERANCE
from kinodyn.motion.report import Fault

STATE_TOLERANCE = POSITION_TOLERANCE  # [rad or m, and their rates]


def check_start(subject: Subject, findings: Findings) -> None:
    motion, task = subject.motion, subject.task
    if task is None:
        findings.not_checked.append("start and target: the motion has no goal")
        return
    findings.checked.append("start")
    # The start is where the arm is, so not even a continuous joint may be a whole turn away from it.
    _compare(subject, findings, "start", "position", motion.positions[0], task.start)
    _compare(subject, findings, "start", "velocity", motion.velocities[0], task.start_velocity)
    _compare(subject, findings, "start", "acceleration", motion.accelerations[0], task.start_acceleration)


def check_target(subject: Subject, findings: Findings) -> None:
    motion, task = subject.motion, subject.task
    final_velocity = motion.velocities[-1]
    stops = task is not None and task.target_velocity is not None and not task.target_velocity.any()
    if final_velocity.any() and not stops:
        findings.notes.append("the motion does not end at rest, which a controller may reject")
    if task is None:
        return
    findings.checked.append("target")
    target = task.target
    if target is None or len(task.waypoints) > 1 or task.waypoints[0].line or task.upright or task.goal.tool.speed:
        findings.faults.append(Fault("target", "checking poses, via points and the tool is not available yet"))
        return
    if subject.robot.continuous.any():  # half a turn is as short one way as the other
        half_turn = subject.robot.continuous & (np.abs(target - task.start) >= np.pi - STATE_TOLERANCE)
        other_way = half_turn & ((motion.positions[-1] - task.start) * (target - task.start) < 0)
        target = target - other_way * np.copysign(2 * np.pi, target - task.start)
    _compare(subject, findings, "target", "position", motion.positions[-1], target)
    _compare(subject, findings, "target", "velocity", final_velocity, task.target_velocity, exactly=stops)
    _compare(subject, findings, "target", "acceleration", motion.accelerations[-1], task.target_acceleration)


def check_duration(subject: Subject, findings: Findings) -> None:
    if subject.task is None or (wanted := subject.task.duration) is None:
        return
    findings.checked.append("duration")
    duration = subject.motion.duration
    if abs(duration - wanted) > 1.5e-9:
        message = f"the motion lasts {duration:.9f} s, but the goal asks for {wanted:.9f} s"
        findings.faults.append(Fault("duration", message, time=duration, value=duration, limit=wanted))


def _compare(
    subject: Subject,
    findings: Findings,
    end: str,
    kind: str,
    actual: Array,
    wanted: Array | None,
    exactly: bool = False,
) -> None:
    if wanted is None:
        return
    verb, time = ("starts", 0.0) if end == "start" else ("ends", subject.motion.duration)
    for joint, (value, goal) in enumerate(zip(actual.tolist(), wanted.tolist(), strict=True)):
        if abs(value - goal) > (0.0 if exactly else STATE_TOLERANCE):
            name, unit = subject.robot.joint_names[joint], subject.robot.unit(joint, kind)
            asked = "exactly 0" if exactly else f"{goal:.8g} {unit}"
            message = f"{name} {verb} with the {kind} {value:.8g} {unit}, but the goal asks for {asked}"
            findings.faults.append(Fault(end, message, name, time, value, goal))
