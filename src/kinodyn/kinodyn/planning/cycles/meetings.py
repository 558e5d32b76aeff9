"""A move to a moving target, planned with a view to the steps in which the tip goes on with it."""

from collections.abc import Callable
from dataclasses import replace
from itertools import takewhile
from typing import TypeAlias

import numpy as np

from kinodyn.cycles.belts import LEAST_RIDE
from kinodyn.cycles.cell_state import CellState
from kinodyn.cycles.steps import Move
from kinodyn.errors import PlanningError, Refusal
from kinodyn.goal import Task, Waypoint
from kinodyn.goal.itinerary import Choice
from kinodyn.motion import Motion
from kinodyn.verification import verify_task
from kinodyn.verification.checks.boundaries import pose_misses

Plan: TypeAlias = Callable[[Task], Motion]

_SETTLING = 0.24  # [s] A shorter pause is the beginning of one so long, lest the tip be jerked onto the pose.
_SHORTEST = 1e-4  # [s] between two points; over less, round-off would show as jerk


def meeting(state: CellState, task: Task, plan: Plan) -> Motion:
    """For the move in `state`. The target is met where it can be followed through the pauses after it."""
    steps = takewhile(lambda step: not isinstance(step, Move), state.cycle.steps[state.index + 1 :])
    more = round(sum(max(step.time, LEAST_RIDE) for step in steps if not isinstance(step, Move)), 9)
    choices = tuple(Choice(each.entry, _followed_longer(each.waypoints, more)) for each in task.choices)
    longer = replace(task, waypoints=_followed_longer(task.waypoints, more), choices=choices)
    motion = plan(longer)
    if not more:
        return motion
    head = _until(task, motion, motion.duration - more)
    report = verify_task(task, head).report
    if not report.verified:
        return plan(task)
    own = [note for note in motion.report.notes if "quicker" in note]
    return head.with_report(replace(report, notes=(*report.notes, *own)))


def following(task: Task, plan: Plan) -> Motion:
    """For a grip, release or wait, in which the tip goes on with the target that it has met."""
    task = _met(task)
    time = task.waypoints[-1].track or 0.0
    if time < _SETTLING:
        longer = replace(task, waypoints=_followed_longer(task.waypoints, _SETTLING - time))
        motion = _tried(plan, longer)
        head = None if motion is None else _until(task, motion, time)
        if head is not None and verify_task(replace(task, duration=time), head).report.verified:
            return head
    return plan(task)


def _followed_longer(waypoints: tuple[Waypoint, ...], more: float) -> tuple[Waypoint, ...]:
    return (*waypoints[:-1], replace(waypoints[-1], track=(waypoints[-1].track or 0.0) + more))


def _met(task: Task) -> Task:
    """For that one of its targets on which the tip starts."""
    return min(
        task.alternatives(), key=lambda each: pose_misses(each, each.waypoints[-1].at_time(0.0), task.start).sum()
    )


def _tried(plan: Plan, task: Task) -> Motion | None:
    try:
        return plan(task)
    except PlanningError as error:
        if error.code == Refusal.CANCELLED:
            raise
        return None


def _until(task: Task, motion: Motion, time: float) -> Motion:
    """Unverified: `motion` up to `time` [s], or a hair longer. That must lie on the task's last leg."""
    kept = int(np.searchsorted(motion.times, time - 2e-9))
    end = round(min(max(time, motion.times[kept - 1] + _SHORTEST), motion.times[kept]), 9)
    times = np.append(motion.times[:kept], end)
    columns = (motion.positions, motion.velocities, motion.accelerations)
    states = [np.vstack([column[:kept], last]) for column, last in zip(columns, motion.sample(end), strict=True)]
    head = Motion.from_task(task, np.rint(1e9 * times), *states)
    if head.effort is None or motion.effort is None:
        return head
    return replace(head, effort=np.vstack([motion.effort[:kept], head.effort[-1]]))
