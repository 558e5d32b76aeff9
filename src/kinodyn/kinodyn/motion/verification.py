"""`verify`: does a motion hold, on the whole curve that a controller follows?

It uses the robot's Pinocchio model and nothing of the optimiser's, so that one mistake cannot confirm itself.
"""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from kinodyn.errors import InputError, KinodynWarning
from kinodyn.model import Limits, Robot
from kinodyn.motion.checks.boundaries import check_duration, check_start, check_target
from kinodyn.motion.checks.collisions import check_collisions
from kinodyn.motion.checks.effort_column import check_effort_column
from kinodyn.motion.checks.findings import Findings, Subject
from kinodyn.motion.checks.limits import check_kinematic_limits, check_torque
from kinodyn.motion.checks.other_model import note_other_model
from kinodyn.motion.checks.tool import check_tool
from kinodyn.motion.goal import Goal
from kinodyn.motion.motion import COLUMNS, Motion
from kinodyn.motion.peaks import NO_PEAKS, Peaks
from kinodyn.motion.report import Fault, Report
from kinodyn.motion.task import Task

CHECKS = (
    check_start,
    check_target,
    check_duration,
    check_kinematic_limits,
    check_torque,
    check_effort_column,
    check_tool,
    check_collisions,
    note_other_model,
)

_LARGEST_VALUE = 1e15  # no arm comes near it, and below it no check overflows


@dataclass(frozen=True)
class Verification:
    """A report, and what the planner needs to repair the motion."""

    report: Report
    peaks: Mapping[str, Peaks] = field(default_factory=dict)
    """The local peaks near or above a limit, for those of effort, effort_rate, tip_speed, upright and line checked."""
    via_times: tuple[float, ...] = ()
    """When each via point is passed [s]; empty if one is missed."""

    @property
    def torque_peaks(self) -> Peaks:
        return self.peaks.get("effort", NO_PEAKS)


def verify(robot: Robot, motion: Motion, goal: Goal | None = None) -> Report:
    """Check `motion` on `robot`, between its points too. docs/verification.md says what a pass promises.

    `goal` defaults to the motion's own and brings its payload and limits. Without any goal, the motion is checked
    against the robot's limits, with the robot's payload. The motion's stored report and limits count for nothing.
    """
    if (fault := _wrong_joints(robot, motion)) is not None:
        return Report(faults=(fault,))
    if (task := task_of(robot, motion, goal)) is None:
        return _run_checks(robot, robot.limits, None, motion).report
    return verify_task(task, motion).report


def verify_task(task: Task, motion: Motion) -> Verification:
    return _run_checks(task.robot, task.limits, task, motion)


def task_of(robot: Robot, motion: Motion, goal: Goal | None = None) -> Task | None:
    """The task that `motion` answers: that of `goal`, else of its own goal, if it has one."""
    if goal is not None and not isinstance(goal, Goal):
        raise InputError(f"expected a Goal; got {type(goal).__name__}. Use Goal.from_dict or Goal.load", field="goal")
    if (goal := goal or motion.goal) is None:
        return None
    task = goal.resolve(robot)
    own, used = robot.payload, task.robot.payload
    if own is not None and used is not None and own != used:
        message = f"the goal's payload of {used.mass:g} kg replaces the {own.mass:g} kg that the robot carries"
        warnings.warn(message, KinodynWarning, stacklevel=3)
    return task


def _run_checks(robot: Robot, limits: Limits, task: Task | None, motion: Motion) -> Verification:
    if (fault := _wrong_joints(robot, motion) or _not_finite(motion)) is not None:
        return Verification(Report(faults=(fault,)))
    motion = motion.in_order(robot.joint_names)
    subject, findings = Subject(robot, limits, motion, motion._curve, task), Findings()
    for check in CHECKS:
        check(subject, findings)
    report = Report(
        verified=not findings.faults,
        faults=tuple(findings.faults),
        checked=tuple(findings.checked),
        not_checked=tuple(findings.not_checked),
        usage=findings.usage,
        clearance=findings.clearance,
        cost=findings.cost,
        notes=tuple(findings.notes),
    )
    return Verification(report, findings.peaks, findings.via_times)


def _wrong_joints(robot: Robot, motion: Motion) -> Fault | None:
    try:
        motion.in_order(robot.joint_names)
    except InputError as error:
        return Fault("joint_names", f"the motion's joints are not those of {robot.name}: {error.cause}")
    return None


def _not_finite(motion: Motion) -> Fault | None:
    for column in COLUMNS:
        values = getattr(motion, column)
        if values is not None and not np.abs(values).max() <= _LARGEST_VALUE:
            point, joint = np.argwhere(~(np.abs(values) <= _LARGEST_VALUE))[0]
            name, time, value = motion.joint_names[joint], float(motion.times[point]), float(values[point, joint])
            return Fault("not_finite", f"the {column} of {name} hold {value:g} at {time:.4f} s", name, time, value)
    return None
