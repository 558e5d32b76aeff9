"""MoveIt's `MotionPlanRequest` for the arm: the keys of a goal, and how its motion is found and held to the request."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from kinodyn.errors import PlanningError, Refusal
from kinodyn.execution.cell.links import link_pose
from kinodyn.execution.failures import ExecutionError
from kinodyn.execution.moveit.codes import MoveItCode, refused_as
from kinodyn.execution.moveit.conditions import Conditions
from kinodyn.execution.moveit.constraints import FREE, Constraints
from kinodyn.execution.moveit.states import with_posture
from kinodyn.execution.moveit.targets import target_of
from kinodyn.goal import Goal, Task
from kinodyn.goal.keys import conditions as conditions_of
from kinodyn.motion import Motion
from kinodyn.retiming import retime

PLANNERS = ("kinodyn", "PTP")
"""`PTP` is Pilz's name for a straight line in joint space. Other ids name a search, and promise nothing of the path."""

_DEFAULT_TIME = 5.0  # [s] as MoveGroupInterface allows
_SHAPED = {"LIN": "a straight line", "CIRC": "an arc", "POLYLINE": "a polyline"}
_STRAIGHT = {"tolerance": 0.02, "angle": 0.005}  # [m, rad]
_NO_CONE = (Refusal.NOT_FOUND, Refusal.OUT_OF_RANGE, Refusal.UNREACHABLE)  # which another cone may mend


class MotionRequest:
    """Any of `goals` is to be reached. Raises `ExecutionError` for what cannot be honoured."""

    def __init__(
        self, conditions: Conditions, goals: Sequence[Constraints], allowed_time: float = 0.0, planner: str = ""
    ) -> None:
        if planner in _SHAPED:
            message = f"The planner {planner} asks for {_SHAPED[planner]} at Pilz's speeds. Use compute_cartesian_path."
            raise ExecutionError(MoveItCode.INVALID_MOTION_PLAN, message)
        if conditions.path.positions or len(conditions.path.orientations) > 1:
            message = "Path constraints may be on joints, and on one orientation. To bound the place, add obstacles."
            raise ExecutionError(MoveItCode.INVALID_GOAL_CONSTRAINTS, message)
        if not 0 <= allowed_time < np.inf:
            message = f"allowed_planning_time must be 0 or a time in s, not {allowed_time:g}."
            raise ExecutionError(MoveItCode.INVALID_MOTION_PLAN, message)
        self._conditions = conditions
        self._goals = goals
        self._time = allowed_time or _DEFAULT_TIME
        self._straight = planner == "PTP"
        self._target = target_of(conditions, goals)

    def keys(self) -> dict[str, Any]:
        """Of the goal, without its start."""
        robot = self._conditions.robot
        target = self._completed([self._conditions.positions[name] for name in robot.joint_names])
        return self._conditions.keys(self._target.tool) | {"target": target, "method": {"time_limit": self._time}}

    def find(self, goal: Goal, plan: Callable[[Goal], Motion], cancel: threading.Event) -> Motion:
        """A `Finder`. Its motion meets the goal and path constraints as MoveIt evaluates them."""
        conditions = self._conditions
        with refused_as(MoveItCode.INVALID_GOAL_CONSTRAINTS):
            task = goal.resolve(conditions.robot)
            conditions.require_valid_start(task)
            if self._straight and task.start_velocity.any():
                raise ExecutionError(MoveItCode.START_STATE_INVALID, "PTP starts at rest, and this state moves.")
            goal = self._from_start(goal, task)
            try:
                motion = self._on_path(goal, task, plan)
            except PlanningError as error:
                if self._target.narrowed and error.code is not Refusal.CANCELLED:
                    reason = f"{error.reason} Only the middle of the goal's tolerances was tried."
                    raise PlanningError(reason, error.code) from None
                raise
            if self._straight:
                motion = self._straightened(motion, cancel)
        self._require_reached(motion)
        return motion

    def _completed(self, start: Sequence[float]) -> dict[str, Any]:
        """The target, in which a joint without a constraint stays at `start`."""
        staying = dict(zip(self._conditions.robot.joint_names, map(float, start), strict=True))

        def complete(place: dict[str, Any]) -> dict[str, Any]:
            if "any_of" in place:
                return {"any_of": [complete(each) for each in place["any_of"]]}
            return place | {"joints": staying | place["joints"]} if "joints" in place else place

        return complete(self._target.keys)

    def _from_start(self, goal: Goal, task: Task) -> Goal:
        """With what depends on the start, which for a moving arm is only now known."""
        robot = self._conditions.robot
        target = self._completed(task.start.tolist())
        if "joints" in target and "tolerance" not in target:
            breach = self._conditions.breach_at(robot.joint_vector(target["joints"]))
            if breach:
                raise ExecutionError(MoveItCode.GOAL_VIOLATES_PATH_CONSTRAINTS, f"The goal breaks {breach[1]}.")
        lower, upper = self._conditions.ranges(task.start)
        narrowed = np.flatnonzero((lower > robot.limits.lower) | (upper < robot.limits.upper))
        ranges = {robot.joint_names[index]: [lower[index], upper[index]] for index in narrowed}
        changes: dict[str, Any] = {"target": target}
        if ranges:
            changes["limits"] = goal.limits.to_dict() | {"position": ranges}
        return replace(goal, **changes)

    def _on_path(self, goal: Goal, task: Task, plan: Callable[[Goal], Motion]) -> Motion:
        """The first of the attempts whose motion keeps to the path constraints."""
        deadline = time.monotonic() + self._time
        failure = ""
        for changes in self._attempts(goal, task):
            if failure:
                changes["method"] = {"time_limit": max(deadline - time.monotonic(), 1e-3)}
            try:
                motion = plan(replace(goal, **changes))
            except PlanningError as error:
                if not changes or error.code not in _NO_CONE:
                    raise
                failure = failure or error.reason
                continue
            breach = self._conditions.breach_on(motion)
            if not breach:
                return motion
            failure = f"The nearest broke {breach}."
        raise PlanningError(f"No motion was found that keeps to the path constraints, though one may exist. {failure}")

    def _attempts(self, goal: Goal, task: Task) -> Iterator[dict[str, Any]]:
        """Changes of the goal that keep an orientation: a cone about its loosest axis, or an even turn."""
        conditions = self._conditions
        constraint = next(iter(conditions.path.orientations), None)
        if constraint is None or constraint.tolerances.min() >= FREE:
            yield {}
            return
        direction = constraint.loosest_axis
        frame = np.linalg.inv(self._target.tool) @ conditions.in_tip(constraint.link, constraint.offset)
        axis = frame[:3, :3] @ constraint.wanted.T @ direction
        start = with_posture(conditions.robot, conditions.positions, task.start)
        tool = link_pose(conditions.robot, conditions.robot.tip, start) @ self._target.tool
        tilt = float(np.arccos(np.clip(tool[:3, :3] @ axis @ direction, -1, 1)))
        least, middle, _ = np.sort(np.minimum(constraint.tolerances, FREE))
        # The first suits a small turn about the axis, and the second any. The third takes in the box's corners.
        for angle in (0.99 * least, 0.6 * least, min(np.hypot(least, middle), FREE)):
            if angle > max(tilt, 1e-4):
                cone = {"angle": angle, "axis": axis.tolist(), "direction": direction.tolist()}
                yield {"tool": goal.tool.to_dict() | {"upright": cone}}
        yield {"target": goal.target.to_dict() | {"line": _STRAIGHT}}

    def _straightened(self, motion: Motion, cancel: threading.Event) -> Motion:
        assert motion.goal
        ends = motion.positions[[0, -1]]
        if np.array_equal(*ends):
            return motion
        try:
            straight = retime(self._conditions.robot, ends, conditions_of(motion.goal), tolerance=0, cancel=cancel)
        except PlanningError as error:
            if error.code is not Refusal.IN_COLLISION:
                raise
            raise PlanningError(f"PTP's straight line in joint space is blocked. {error.reason}") from None
        breach = self._conditions.breach_on(straight)
        if breach:
            raise PlanningError(f"The straight line in joint space breaks {breach}.")
        return straight

    def _require_reached(self, motion: Motion) -> None:
        """A second look, which shares nothing with the way that the target was made."""
        robot = self._conditions.robot
        end = with_posture(robot, self._conditions.positions, motion.positions[-1])
        arm = self._conditions.group.arm
        moved = [
            replace(goal, joints=tuple(each for each in goal.joints if each.on_leader(robot).joint in arm))
            for goal in self._goals
        ]
        breaches = [goal.first_breach(robot, end) for goal in moved]
        if None not in breaches and breaches[0]:
            raise ExecutionError(MoveItCode.GOAL_CONSTRAINTS_VIOLATED, f"The motion's end breaks {breaches[0][1]}.")
