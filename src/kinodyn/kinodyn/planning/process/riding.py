"""Going on with a moving pose that the tip is following already: there is nothing to meet."""

from dataclasses import replace

import numpy as np

from kinodyn.errors import InputError
from kinodyn.goal import Task
from kinodyn.motion import Motion
from kinodyn.planning.context import Context
from kinodyn.planning.process.pursuit import Pursuit
from kinodyn.planning.process.stretches import Stretch
from kinodyn.verification.checks.boundaries import pose_misses
from kinodyn.verification.checks.legs.tracking import SLIP


def starts_riding(task: Task) -> bool:
    """Whether the tip starts on the task's first waypoint and moves with it, or sets out on a stroke that moves."""
    first = task.waypoints[0]
    if first.moving is None:
        return False
    slip = float(np.linalg.norm(task.robot.jacobian(task.start)[:3] @ task.start_velocity - first.moving))
    if first.line is not None:
        if slip > SLIP[0]:
            cause = f"the tip must start at this velocity, and is {slip:.3g} m/s off it"
            raise InputError(cause, field=f"{first.field}.moving")
        return True
    still = first.at_time(0.0)
    return slip <= SLIP[0] and bool((pose_misses(task, still, task.start) <= (still.tolerance, still.angle)).all())


def ride(context: Context, stretch: Stretch) -> Motion:
    """For the first `stretch` of a task that `starts_riding`: from the start until the pose has been followed."""
    first = context.task.waypoints[0]
    entry = replace(first, line=None, track=0.0) if first.line is not None else first
    return Pursuit(context, (entry, *stretch.legs), is_under_way=True, may_widen=True).motion(0.0, context.task.start)
