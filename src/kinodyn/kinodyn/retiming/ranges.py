"""Points that lie outside a joint's range only because they were measured or rounded."""

import numpy as np

from kinodyn.arrays import Array
from kinodyn.goal import Task
from kinodyn.goal.recovery import BEYOND_RANGE
from kinodyn.goal.refusals import POSITION_TOLERANCE, refuse_out_of_range
from kinodyn.model.limits import ROUNDED_LIMIT


def within_range(task: Task, corners: Array, tolerance: float) -> Array:
    """`corners` (K, n), with those a hair beyond a limit put on it. Raises `PlanningError` for any further out.

    A point may move by half the `tolerance` [rad or m], but the last only as far as a goal's target would. Where the
    first is a measured start outside the range, the points that come back from it stay as they are.
    """
    inside = np.clip(corners, task.limits.lower, task.limits.upper)
    excess = corners - inside
    if np.abs(excess).max() <= POSITION_TOLERANCE:
        return corners
    side = np.sign(excess[0]) * task.recovery.outside
    returning = side * np.minimum.accumulate(np.maximum(side * excess, 0.0))
    returning[-1] = 0.0
    hair = np.where(task.robot.prismatic, BEYOND_RANGE[1], BEYOND_RANGE[0])
    room = np.tile(np.clip(tolerance / 2, ROUNDED_LIMIT, hair), (len(corners), 1))
    room[0] = POSITION_TOLERANCE
    if task.waypoints[-1].note is None:
        room[-1] = ROUNDED_LIMIT
    refuse_out_of_range(task, np.where(np.abs(excess - returning) <= room, inside, corners), "The path")
    return np.vstack([corners[0], (inside + returning)[1:]])
