"""A start so slow that it is a sensor's noise. Its direction means nothing, so the arm may first come to rest."""

from dataclasses import replace

import numpy as np

from kinodyn.goal import Task
from kinodyn.goal.sections import TICK
from kinodyn.motion import Motion, Report
from kinodyn.verification import verify_task

_CREEPING = 0.02  # [rad/s or m/s]
_SETTLING_TIMES = TICK * 2.0 ** np.arange(8)  # [s]


def is_creeping(task: Task) -> bool:
    """Whether the start moves, but hardly."""
    return bool(0 < np.abs(task.start_velocity).max() <= _CREEPING)


def from_rest(task: Task) -> Task:
    """`task` for an arm that stands still at its start."""
    rest = np.zeros(task.robot.dof)
    return replace(task, start_velocity=rest, start_acceleration=rest)


def after_settling(task: Task, motion: Motion, tolerance: float) -> tuple[Motion, Report, float] | None:
    """`motion`, which is for `from_rest(task)`, after one quintic from the start state to rest in the same posture.

    Also returns its report, and how far [rad or m] that quintic strays. None if none verifies within `tolerance`.
    """
    v = task.start_velocity
    a = np.zeros_like(v) if task.start_acceleration is None else task.start_acceleration
    columns = zip((task.start, v, a), (motion.positions, motion.velocities, motion.accelerations), strict=True)
    states = [np.vstack(column) for column in columns]
    for time in _SETTLING_TIMES:
        # A quintic lies within its Bernstein coefficients, and only these two are not at the start.
        strayed = float(np.abs([v * time / 5, 2 * v * time / 5 + a * time**2 / 20]).max())
        if strayed > tolerance:
            break
        whole = Motion.from_task(task, np.rint(1e9 * np.append(0.0, time + motion.times)), *states)
        report = verify_task(task, whole).report
        if report.verified:
            return whole, report, strayed
    return None
