"""The first point, the last point and the duration, against the goal."""

import numpy as np

from kinodyn.arrays import Array
from kinodyn.goal.refusals import POSITION_TOLERANCE
from kinodyn.goal.task import Task
from kinodyn.goal.waypoints import Waypoint
from kinodyn.motion.report import Fault
from kinodyn.verification.findings import Findings, Subject
from kinodyn.verification.numerics.tip_path import angle_between, length

STATE_TOLERANCE = POSITION_TOLERANCE  # [rad or m, and their rates]
POSE_TOLERANCE = 1e-5  # [m and rad]


def check_start(subject: Subject, findings: Findings) -> None:
    """The first point is the goal's start state."""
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
    """The last point is the goal's posture or pose, with its final rates."""
    motion, task = subject.motion, subject.task
    final_velocity = motion.velocities[-1]
    stops = task is not None and task.target_velocity is not None and not task.target_velocity.any()
    if final_velocity.any() and not stops:
        findings.notes.append("the motion does not end at rest, which a controller may reject")
    if task is None:
        return
    findings.checked.append("target")
    if task.target is None:
        _compare_pose(subject, findings, task.waypoints[-1])
    else:
        target = _nearest_turn(task, task.target, motion.positions[-1])
        _compare(subject, findings, "target", "position", motion.positions[-1], target)
    _compare(subject, findings, "target", "velocity", final_velocity, task.target_velocity, exactly=stops)
    _compare(subject, findings, "target", "acceleration", motion.accelerations[-1], task.target_acceleration)


def check_duration(subject: Subject, findings: Findings) -> None:
    """The motion lasts as long as the goal asks, to the nanosecond."""
    if subject.task is None or (wanted := subject.task.duration) is None:
        return
    findings.checked.append("duration")
    duration = subject.motion.duration
    if abs(duration - wanted) > 1.5e-9:
        message = f"the motion lasts {duration:.9f} s, but the goal asks for {wanted:.9f} s"
        findings.faults.append(Fault("duration", message, time=duration, value=duration, limit=wanted))


def _nearest_turn(task: Task, target: Array, end: Array) -> Array:
    """`target`, with each continuous joint on the turn nearest to `end` that the goal allows."""
    if not task.robot.continuous.any():
        return target
    nearest = end + task.robot.short_way(target - end)
    if len(task.waypoints) > 1 or task.waypoints[0].line is not None:  # the way there decides the turn
        return nearest
    return np.where(np.abs(nearest - task.start) <= np.pi + STATE_TOLERANCE, nearest, target)


def _compare_pose(subject: Subject, findings: Findings, target: Waypoint) -> None:
    assert target.position is not None
    pose = subject.robot.fk(subject.motion.positions[-1])
    misses = [(float(length(pose[:3, 3] - target.position)), "m", "position")]
    if target.rotation is not None:
        misses.append((float(angle_between((pose[:3, :3] - target.rotation).ravel())), "rad", "orientation"))
    for miss, unit, what in misses:
        if not miss <= POSE_TOLERANCE:
            message = (
                f"the tip ends {miss:.3g} {unit} from the target's {what}, and {POSE_TOLERANCE:g} {unit} is allowed"
            )
            findings.faults.append(Fault("target", message, None, subject.motion.duration, miss, POSE_TOLERANCE))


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
