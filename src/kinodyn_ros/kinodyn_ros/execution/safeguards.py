"""What must hold before a motion goes to a controller, and before its run counts as a success."""

from dataclasses import replace
from typing import Any

import numpy as np
from kinodyn_msgs.msg import Outcome

from kinodyn.arrays import Array
from kinodyn.goal import Goal
from kinodyn.motion import Motion
from kinodyn_ros.conversions.outcomes import Failure, NotYet
from kinodyn_ros.runtime.joint_states import JointStates
from kinodyn_ros.runtime.node import RobotNode

_SLOWED = ("velocity", "acceleration", "jerk")


class Safeguards:
    def __init__(self, node: RobotNode, states: JointStates) -> None:
        self._node, self._states = node, states
        self._needs_acceleration_limit = node.settings["require_acceleration_limit"]
        self._needs_scene = node.settings["require_scene"]
        self._start_tolerance = node.settings["start_tolerance"]
        self._speed_tolerance = node.settings["start_velocity_tolerance"]
        self._goal_tolerance = node.settings["goal_tolerance"]

    def slowed(self, goal: Goal) -> Goal:
        """`goal` with its limits scaled by the parameter speed_scale."""
        share = self._node.settings["speed_scale"]
        if share == 1:
            return goal
        limits: Any = goal.limits.to_dict()
        scale = limits.setdefault("scale", {})
        for kind in _SLOWED:
            own = scale.get(kind, 1.0)
            if not isinstance(own, int | float):
                own = self._node.robot.joint_vector(own, f"limits.scale.{kind}", default=1.0)
            scale[kind] = np.multiply(own, share).tolist()
        return replace(goal, limits=limits)

    def require_allowed(self, goal: Goal) -> None:
        """Refuse to execute a goal that the cell's parameters rule out."""
        robot = self._node.robot
        if self._node.robot_changed:
            message = "robot_description has changed since this node read it, so nothing was sent. Restart the node."
            raise Failure(Outcome.ROBOT_CHANGED, message)
        if self._needs_acceleration_limit:
            limits = goal.resolve(robot).limits.acceleration
            if free := [name for name, limit in zip(robot.joint_names, limits, strict=True) if np.isinf(limit)]:
                raise _lacking(
                    f"no acceleration limit for {', '.join(free)}",
                    "Set the parameter limits to a joint_limits.yaml, or give the goal limits.acceleration",
                    "acceleration_limit",
                )
        if self._needs_scene and not goal.obstacles:
            remedy = "Set the parameter scene, call set_scene, or give the goal obstacles"
            raise _lacking("no scene, not even a floor", remedy, "scene")

    def require_sendable(self, motion: Motion) -> None:
        if not motion.report.verified:
            raise Failure(Outcome.NOT_VERIFIED, "The motion is not verified, so nothing was sent.")
        if motion.velocities[-1].any() or motion.accelerations[-1].any():
            message = "The motion does not end with zero velocity and acceleration, so nothing was sent."
            raise Failure(Outcome.NOT_EXECUTABLE, message)

    async def require_at_start(self, motion: Motion) -> None:
        """By a joint state that arrives from now on."""
        positions, velocities = await self._states.next(lambda: (self._states.positions(), self._states.velocities()))
        for kind, error, tolerance in (
            ("position", positions - motion.positions[0], self._start_tolerance),
            ("velocity", velocities - motion.velocities[0], self._speed_tolerance),
        ):
            if miss := self._miss(kind, error, tolerance, "the motion's start"):
                raise Failure(Outcome.NOT_AT_START, f"{miss.pop('text')}, so nothing was sent.", **miss)

    async def require_at_end(self, motion: Motion) -> None:
        """A controller without tolerances reports success wherever the arm is."""

        def arrived() -> None:
            error = self._node.robot.short_way(self._states.positions() - motion.positions[-1])
            if miss := self._miss("position", error, self._goal_tolerance, "the target"):
                message = f"The controller is done, but {miss.pop('text')}."
                raise NotYet(Outcome.GOAL_TOLERANCE_VIOLATED, message, **miss)

        await self._states.next(arrived)

    async def require_at_rest(self) -> None:
        def still() -> None:
            self._states.positions()
            if miss := self._miss("velocity", self._states.velocities(), self._speed_tolerance, "rest"):
                raise NotYet(Outcome.NOT_AT_START, f"After stopping, {miss.pop('text')}, so nothing was sent.", **miss)

        await self._states.next(still)

    def _miss(self, kind: str, error: Array, tolerance: float, place: str) -> dict[str, Any]:
        """The worst joint's details and a `text` about them, or nothing if all are within `tolerance`."""
        worst = int(np.argmax(np.abs(error)))
        size, joint, unit = abs(error[worst]), self._node.robot.joint_names[worst], self._node.robot.unit(worst, kind)
        if size <= tolerance:
            return {}
        text = f"{joint} is {size:.4g} {unit} from {place}, where {tolerance:g} {unit} is allowed"
        return {"text": text, "joint": joint, "needed": size, "limit": tolerance}


def _lacking(what: str, remedy: str, name: str) -> Failure:
    waiver = f"To do without, launch with waive:={name}, or set the parameter require_{name} to false"
    return Failure(Outcome.NOT_EXECUTABLE, f"There is {what}, so nothing was sent. {remedy}. {waiver}.", field=name)
