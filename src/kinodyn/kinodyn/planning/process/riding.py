"""Going on with a moving pose that the tip is following already: there is nothing to meet."""

from dataclasses import replace

import numpy as np

from kinodyn.errors import InputError
from kinodyn.goal import Task, Waypoint
from kinodyn.motion import Motion
from kinodyn.planning.context import Context
from kinodyn.planning.process.belt import Interception
from kinodyn.planning.process.course import Course
from kinodyn.planning.process.stretches import Stretch
from kinodyn.retiming.smoothing import Launch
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


class Ride(Interception):
    """For the first `stretch` of a task that `starts_riding`. It is an interception at time 0."""

    def __init__(self, context: Context, stretch: Stretch) -> None:
        task, first = context.task, context.task.waypoints[0]
        self._origin = Waypoint("start", task.start, None, None, 0.0, None)
        entry = replace(first, line=None, track=0.0) if first.line is not None else first
        start = task.start, task.start_velocity, task.start_acceleration
        super().__init__(context, Stretch((entry,), stretch.legs), start, 0.0, _no_lead)
        self._launch = Launch(1.0, 0.0, task.start_velocity, task.start_acceleration)  # The course's s is time.

    def motions(self) -> list[Motion]:
        """From the start until the pose has been followed."""
        return [self._following(0.0)]

    def _course(self, time: float, slowing: float = 1.0) -> Course:
        return replace(super()._course(time, slowing), entry=self._origin)


def _no_lead(*_: object) -> Motion:
    raise AssertionError("a ride begins where the arm is")
