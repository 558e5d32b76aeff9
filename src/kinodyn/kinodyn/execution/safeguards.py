"""What must hold before a motion goes to a controller, and before its run counts as a success."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from kinodyn.arrays import Array
from kinodyn.collision import Obstacle
from kinodyn.execution.failures import Code, ExecutionError
from kinodyn.execution.options import ExecutionOptions
from kinodyn.execution.ports import Arm, Host
from kinodyn.goal import Goal
from kinodyn.goal.sections import GoalLimits
from kinodyn.model import Robot
from kinodyn.motion import Motion

_SLOWED = ("velocity", "acceleration", "jerk")
_REST_TIME = 0.1  # [s] One reading may be late, or catch an arm as it turns round
_SLOWEST_CLOCK = 0.1  # of wall time
_REST_DRIFT = 0.2  # of the start tolerance, so that a goal which starts from the last reading finds the arm there
_LEAST_DRIFT = 1e-4  # [rad or m]


def slowed(goal: Goal, robot: Robot, share: float) -> Goal:
    """`goal` with a `share` of its velocity, acceleration and jerk limits."""
    return goal if share == 1 else replace(goal, limits=slowed_limits(goal.limits, robot, share))


def slowed_limits(given: GoalLimits, robot: Robot, share: float) -> Any:
    """The same for a goal's limits alone, as their keys."""
    limits = given.to_dict()
    scale = limits.setdefault("scale", {})
    for kind in _SLOWED:
        own = scale.get(kind, 1.0)
        if not isinstance(own, int | float):
            own = robot.joint_vector(own, f"limits.scale.{kind}", default=1.0)
        scale[kind] = np.multiply(own, share).tolist()
    return limits


class Safeguards:
    """Each method raises an `ExecutionError` unless what it requires holds."""

    def __init__(self, robot: Robot, host: Host, arm: Arm, options: ExecutionOptions) -> None:
        self._robot = robot
        self._host = host
        self._arm = arm
        self._options = options

    def require_allowed(self, goal: Goal) -> None:
        """The cell's options do not rule out executing `goal`."""
        robot = self._robot
        if self._host.robot_changed:
            message = "robot_description has changed since this node read it, so nothing was sent. Restart the node."
            raise ExecutionError(Code.ROBOT_CHANGED, message)
        if self._options.require_acceleration_limit:
            limits = goal.resolve(robot).limits.acceleration
            free = [name for name, limit in zip(robot.joint_names, limits, strict=True) if np.isinf(limit)]
            if free:
                raise _lacking(
                    f"no acceleration limit for {', '.join(free)}",
                    "Set the parameter limits to a joint_limits.yaml, or give the goal limits.acceleration",
                    "acceleration_limit",
                )
        self.require_scene(goal.obstacles)

    def require_scene(self, obstacles: Sequence[Obstacle]) -> None:
        """There are some, if the cell's options ask for that."""
        if self._options.require_scene and not obstacles:
            remedy = "Set the parameter scene, call set_scene, or give the goal obstacles"
            raise _lacking("no scene, not even a floor", remedy, "scene")

    def require_sendable(self, motion: Motion) -> None:
        """It is verified, and ends at rest."""
        require_verified(motion)
        if ends_under_way(motion):
            message = "The motion does not end with zero velocity and acceleration, so nothing was sent."
            raise ExecutionError(Code.NOT_EXECUTABLE, message)

    async def require_at_start(self, motion: Motion) -> None:
        """By a joint state that arrives from now on."""
        await self.require_at(motion.positions[0], motion.velocities[0])

    async def require_at(self, start: Array, start_velocity: Array) -> None:
        """The same for a start (n,) that has no motion yet."""
        positions, velocities = await self._arm.next(self._read)
        for kind, error, tolerance in (
            ("position", positions - start, self._options.start_tolerance),
            ("velocity", velocities - start_velocity, self._options.start_velocity_tolerance),
        ):
            miss = self._miss(kind, error, tolerance, "the motion's start")
            if miss:
                raise ExecutionError(Code.NOT_AT_START, f"{miss.pop('text')}, so nothing was sent.", **miss)

    async def require_at_end(self, motion: Motion) -> None:
        """The arm rests at the end. A controller without tolerances reports success wherever the arm is."""
        miss = await self._settle(motion.positions[-1], self._options.input_timeout)
        if miss:
            message = f"The controller is done, but {miss.pop('text')}."
            raise ExecutionError(Code.GOAL_TOLERANCE_VIOLATED, message, **miss)

    async def require_at_rest(self) -> None:
        """After a stop. A controller that brakes in its own way answers the cancel before it has done so."""
        miss = await self._settle(None, self._options.input_timeout + self._options.controller_timeout)
        if miss:
            raise ExecutionError(Code.NOT_AT_START, f"After stopping, {miss.pop('text')}.", **miss)

    async def _settle(self, target: Array | None, timeout: float) -> dict[str, Any]:
        """Wait up to `timeout` [s] for the arm to stay in one place, near any `target`. Gives the last miss, if not."""
        options = self._options
        drift = max(_REST_DRIFT * options.start_tolerance, _LEAST_DRIFT)
        stopwatch = _stopwatch(self._host)
        since = 0.0
        anchor = None
        while True:
            positions, velocities = await self._arm.next(self._read)
            now = stopwatch()
            miss = {}
            if target is not None:
                error = self._robot.short_way(positions - target)
                miss = self._miss("position", error, options.goal_tolerance, "the target")
            miss = miss or self._miss("velocity", velocities, options.start_velocity_tolerance, "rest")
            if anchor is not None:
                error = self._robot.short_way(positions - anchor)
                miss = miss or self._miss("position", error, drift, "where it was a moment before")
            if miss and now > _REST_TIME + timeout:
                return miss
            if miss or anchor is None:
                anchor = positions
                since = now
            elif now - since >= _REST_TIME:
                return {}

    def _read(self) -> tuple[Array, Array]:
        return self._arm.positions(), self._arm.velocities()

    def _miss(self, kind: str, error: Array, tolerance: float, place: str) -> dict[str, Any]:
        """The worst joint's details and a `text` about them, or nothing if all are within `tolerance`."""
        worst = int(np.argmax(np.abs(error)))
        size = abs(error[worst])
        if size <= tolerance:
            return {}
        joint = self._robot.joint_names[worst]
        unit = self._robot.unit(worst, kind)
        text = f"{joint} is {size:.4g} {unit} from {place}, where {tolerance:g} {unit} is allowed"
        return {"text": text, "joint": joint, "needed": size, "limit": tolerance}


def ends_under_way(motion: Motion) -> bool:
    """Whether it ends with any speed or acceleration."""
    return bool(motion.velocities[-1].any() or motion.accelerations[-1].any())


def require_verified(motion: Motion) -> None:
    """Raises `ExecutionError` with the report's faults."""
    if not motion.report.verified:
        faults = " ".join(map(str, motion.report.faults))
        raise ExecutionError(Code.NOT_VERIFIED, f"The motion is for study only, and nothing was sent. {faults}")


def _stopwatch(host: Host) -> Callable[[], float]:
    """Seconds from now on the host's clock. A simulated clock may stand still, and a wait must end even so."""
    began = host.nanoseconds()
    wall = time.monotonic()
    return lambda: max((host.nanoseconds() - began) / 1e9, _SLOWEST_CLOCK * (time.monotonic() - wall))


def _lacking(what: str, remedy: str, name: str) -> ExecutionError:
    waiver = f"To do without, launch with waive:={name}, or set the parameter require_{name} to false"
    message = f"There is {what}, so nothing was sent. {remedy}. {waiver}."
    return ExecutionError(Code.NOT_EXECUTABLE, message, field=name)
