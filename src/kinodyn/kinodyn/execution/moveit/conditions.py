"""What a request for a motion and one for a Cartesian path share: the start, the speeds and the path constraints."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kinodyn.arrays import Array
from kinodyn.execution.cell.links import link_in_tip
from kinodyn.execution.failures import ExecutionError
from kinodyn.execution.moveit.codes import MoveItCode
from kinodyn.execution.moveit.constraints import Constraints
from kinodyn.execution.moveit.groups import Group, require_rigid
from kinodyn.execution.moveit.states import with_posture
from kinodyn.goal import Task
from kinodyn.model import Robot
from kinodyn.motion import Motion
from kinodyn.spatial import quaternion_from_rotation

_STEP = 1e-3  # [rad or m] of all joints' travel together, between two looks at a path constraint
_MOST_STEPS = 100_000
_RANGE_SLACK = 1e-6  # [rad or m] as in `verify`


@dataclass(frozen=True)
class Conditions:
    """`positions` [rad or m] are the start state's, by joint name. As in MoveIt, a scale or speed of 0 is none."""

    robot: Robot
    group: Group
    positions: Mapping[str, float]
    path: Constraints = field(default_factory=Constraints)
    velocity_scale: float = 0.0
    acceleration_scale: float = 0.0
    speed: float = 0.0
    """[m/s] of the origin of `speed_link`."""
    speed_link: str = ""

    def __post_init__(self) -> None:
        for kind, share in (("velocity", self.velocity_scale), ("acceleration", self.acceleration_scale)):
            if not 0 <= share <= 1:
                message = f"max_{kind}_scaling_factor must be from 0 to 1, not {share:g}."
                raise ExecutionError(MoveItCode.INVALID_MOTION_PLAN, message)
        if not 0 <= self.speed < np.inf:
            message = f"max_cartesian_speed must be 0 or a speed in m/s, not {self.speed:g}."
            raise ExecutionError(MoveItCode.INVALID_MOTION_PLAN, message)

    def in_tip(self, link: str, offset: Array | None = None) -> Array:
        """(4, 4): the frame `offset` in `link`, which must move with the tool, in the tip's frame."""
        require_rigid(self.robot, self.group, link)
        pose = link_in_tip(self.robot, link, self.positions)
        return pose if offset is None else pose @ offset

    def tool(self, wanted: Array | None = None) -> Array:
        """The TCP (4, 4) in the tip's frame. A goal has only one, so any that is `wanted` must suit the speed limit."""
        if not self.speed:
            return np.eye(4) if wanted is None else wanted
        limited = self.in_tip(self.speed_link or self.group.tip)
        if wanted is not None and not np.allclose(wanted[:3, 3], limited[:3, 3]):
            message = f"The speed can only be limited at the point that is placed, and {self.speed_link} is another."
            raise ExecutionError(MoveItCode.INVALID_LINK_NAME, message)
        return limited if wanted is None else wanted

    def keys(self, tool: Array) -> dict[str, Any]:
        """Of a goal with the TCP `tool`, other than its start and its target."""
        keys: dict[str, Any] = {}
        for kind, share in (("velocity", self.velocity_scale), ("acceleration", self.acceleration_scale)):
            if share in (0, 1):
                continue
            limits = dict(zip(self.robot.joint_names, getattr(self.robot.limits, kind), strict=True))
            free = [name for name in self.group.arm if np.isinf(limits[name])]
            if free:
                message = f"There is no {kind} limit to scale for {', '.join(free)}. Give one in joint_limits.yaml."
                raise ExecutionError(MoveItCode.INVALID_MOTION_PLAN, message)
            keys.setdefault("limits", {"scale": {}})["scale"][kind] = share
        if self.speed:
            keys["tool"] = {"speed": self.speed}
        if not np.allclose(tool, np.eye(4), rtol=0, atol=1e-12):
            keys["tcp"] = pose_keys(tool)
        return keys

    def ranges(self, start: Array) -> tuple[Array, Array]:
        """Each (n,): the joints' ranges within the path constraints. A joint outside the group stays at `start`."""
        robot = self.robot
        free = np.isin(robot.joint_names, self.group.arm)
        lower = np.where(free, robot.limits.lower, start)
        upper = np.where(free, robot.limits.upper, start)
        for constraint in (each.on_leader(robot) for each in self.path.joints):
            if constraint.joint in self.group.arm:
                index = robot.joint_names.index(constraint.joint)
                turns = (
                    robot.continuous[index] * 2 * np.pi * np.round((start[index] - constraint.position) / (2 * np.pi))
                )
                lower[index] = max(lower[index], min(constraint.lower + turns, start[index]))
                upper[index] = min(upper[index], max(constraint.upper + turns, start[index]))
        return lower, upper

    def require_valid_start(self, task: Task) -> None:
        """MoveIt has codes of its own for what is wrong with the start."""
        fault = out_of_range(self.robot, task.start)
        if fault:
            raise ExecutionError(MoveItCode.START_STATE_INVALID, f"At the start, {fault}.")
        contact = task.checker.deepest(task.start)
        if contact:
            raise ExecutionError(MoveItCode.START_STATE_IN_COLLISION, f"At the start, {contact}.", link=contact.first)
        breach = self.breach_at(task.start)
        if breach:
            raise ExecutionError(MoveItCode.START_STATE_VIOLATES_PATH_CONSTRAINTS, f"The start breaks {breach[1]}.")

    def breach_at(self, postures: Array) -> tuple[int, str] | None:
        """`Constraints.first_breach` of the path constraints, at `postures`: (n,) or (K, n)."""
        return self.path.first_breach(self.robot, with_posture(self.robot, self.positions, postures))

    def breach_on(self, motion: Motion) -> str:
        """Which path constraint `motion` breaks, if any. Joint constraints are ranges, which `verify` has proven."""
        if not self.path.positions and not self.path.orientations:
            return ""
        rates = np.abs(motion.sample(np.linspace(0, motion.duration, 20 * len(motion.times))).velocities)
        steps = min(int(motion.duration * rates.sum(axis=1).max() / _STEP) + 2, _MOST_STEPS)
        breach = self.breach_at(motion.sample(np.linspace(0, motion.duration, steps)).positions)
        return breach[1] if breach else ""


def out_of_range(robot: Robot, posture: Array) -> str:
    """Which joint of `posture` (n,) is outside its range, if any."""
    for index, name in enumerate(robot.joint_names):
        lower = robot.limits.lower[index]
        upper = robot.limits.upper[index]
        if not lower - _RANGE_SLACK <= posture[index] <= upper + _RANGE_SLACK:
            where = f"{posture[index]:.6g} {robot.unit(index, 'position')}"
            return f"{name} is at {where}, outside its range of {lower:.6g} to {upper:.6g}"
    return ""


def pose_keys(pose: Array) -> dict[str, Any]:
    """A pose (4, 4) as a goal has it."""
    return {"position": pose[:3, 3].tolist(), "orientation": quaternion_from_rotation(pose[:3, :3]).tolist()}
