"""`verify`: from whatever holds a motion or a planned cycle to its report."""

import os
from collections.abc import Mapping
from typing import Any

from kinodyn.cycles import Cycle, PlannedCycle
from kinodyn.cycles.planned import is_planned_cycle
from kinodyn.errors import InputError
from kinodyn.files import FilePath
from kinodyn.goal import Goal
from kinodyn.goal.keys import changed
from kinodyn.model import Robot
from kinodyn.motion import Motion, Report
from kinodyn.motion.trajectory import read_trajectory
from kinodyn.verification.cycles import verify_cycle
from kinodyn.verification.verifier import verify_points


def verify(
    robot: Robot, motion: Motion | PlannedCycle | FilePath, goal: Goal | Cycle | Mapping[str, Any] | None = None
) -> Report:
    """Check `motion` on `robot`, between its points too. docs/verification.md says what a pass promises.

    `motion` may be a file: a motion, a table or a printed `JointTrajectory`. `goal` defaults to the motion's own and
    brings its payload and limits. Some of a goal's keys, such as `{"payload": {"mass": 8}}`, change the motion's own
    goal and keep the rest of it; a `Goal` replaces it. Without any goal, the motion is checked against the robot's
    limits, with the robot's payload. The motion's stored report and limits count for nothing.

    A `PlannedCycle` or its file gives a `CycleReport`. `goal` is then a `Cycle`, or some of its keys.
    """
    if isinstance(motion, str | os.PathLike) and is_planned_cycle(motion):
        motion = PlannedCycle.load(motion)
    if isinstance(motion, PlannedCycle):
        return verify_cycle(robot, motion, goal)  # type: ignore[arg-type]
    if isinstance(goal, Cycle):
        raise InputError("a Cycle is for a planned cycle, and this is one motion", field="goal")
    if not isinstance(motion, Motion | str | os.PathLike):
        raise InputError(f"expected a Motion or a file's path; got {type(motion).__name__}", field="motion")
    points = motion if isinstance(motion, Motion) else read_trajectory(motion, robot)
    if not isinstance(goal, Mapping):
        return verify_points(robot, points, goal)
    other_load = "payload" in goal and goal.get("start") is None
    if isinstance(points, Motion) and points.goal is not None:
        goal = changed(points.goal.to_dict(), goal, robot)
    return verify_points(robot, points, goal, other_load=other_load)
