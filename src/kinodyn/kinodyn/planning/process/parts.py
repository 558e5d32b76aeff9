"""A motion in parts: the task of one part, and their motions end to end."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from kinodyn.arrays import Array, frozen
from kinodyn.goal import Task, Waypoint
from kinodyn.motion import Motion

JointState: TypeAlias = tuple[Array, Array, Array | None]
"""q, v and a, each (n,). An acceleration of None is free."""


def task_of_part(task: Task, start: JointState, waypoints: Sequence[Waypoint], end: JointState | None = None) -> Task:
    """For least time from `start` through `waypoints`. The last is met in the state `end`, or as `task` asks."""
    part = replace(task, duration=None, objective="time", choices=(), waypoints=tuple(waypoints))
    part = replace(part, start=frozen(start[0]), start_velocity=start[1], start_acceleration=start[2])
    if end is None:
        return part
    exact = {
        "position": None,
        "rotation": None,
        "tolerance": 0.0,
        "angle": 0.0,
        "free": (),
        "moving": None,
        "track": None,
    }
    last = replace(waypoints[-1], joints=frozen(end[0]), **exact)  # type: ignore[arg-type]
    return replace(part, waypoints=(*waypoints[:-1], last), target_velocity=end[1], target_acceleration=end[2])


def state_at(motion: Motion, point: int) -> JointState:
    """At one of its points."""
    return motion.positions[point], motion.velocities[point], motion.accelerations[point]


def joined(task: Task, parts: Sequence[Motion]) -> Motion:
    """`parts`, each of which starts in the state in which the one before ends, as one unverified motion for `task`."""
    starts = np.cumsum([0, *(round(1e9 * part.duration) for part in parts)])
    times = [np.rint(1e9 * part.times[:-1]) + start for part, start in zip(parts, starts, strict=False)]

    def column(name: str) -> Array:
        return np.vstack([*(getattr(part, name)[:-1] for part in parts), getattr(parts[-1], name)[-1:]])

    states = map(column, ("positions", "velocities", "accelerations"))
    motion = Motion.from_task(task, np.concatenate([*times, starts[-1:]]), *states)
    return motion if motion.effort is None else replace(motion, effort=column("effort"))
