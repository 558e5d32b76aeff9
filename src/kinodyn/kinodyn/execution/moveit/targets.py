"""MoveIt's goal constraints as a goal's `target`. The target always lies inside them, and may be smaller."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kinodyn.arrays import Array
from kinodyn.execution.cell.links import link_pose
from kinodyn.execution.failures import ExecutionError
from kinodyn.execution.moveit.codes import MoveItCode
from kinodyn.execution.moveit.conditions import Conditions, pose_keys
from kinodyn.execution.moveit.constraints import (
    FREE,
    Constraints,
    JointConstraint,
    OrientationConstraint,
    inner_radius,
    is_breach,
)
from kinodyn.goal.paths.keys import LEAST_TOLERANCE
from kinodyn.spatial import make_pose

_EXACT = 1e-3  # [rad or m] MoveIt's clients send up to this where they mean the very place
_INSIDE = 0.999  # of a tolerance, since `verify` lets a target pass its own by a little


@dataclass(frozen=True)
class Target:
    """`keys` are a goal's `target`, and `tool` (4, 4) is the TCP that it refers to, in the tip's frame."""

    keys: dict[str, Any]
    tool: Array
    narrowed: bool
    """Part of what the constraints allow is left out."""


@dataclass(frozen=True)
class _Pose:
    """The `frame` (4, 4) in the tip's is to be at `pose` (4, 4). A tolerance of None leaves that part free."""

    frame: Array
    pose: Array
    radius: float | None
    angle: float | None
    spins: bool
    """It may turn about its z."""

    @property
    def rigid(self) -> bool:
        """It fixes every other frame of the tool just as well."""
        return self.radius == 0 and self.angle == 0 and not self.spins

    def keys(self, tool: Array) -> dict[str, Any]:
        pose = pose_keys(self.pose @ np.linalg.inv(self.frame) @ tool)
        free = [*("xyz" if self.radius is None else ""), *(["rz"] if self.spins else [])]
        if self.angle is None:
            del pose["orientation"]
        elif free:
            pose["free"] = free
        tolerance = {"position": self.radius, "angle": self.angle}
        tolerance = {key: value for key, value in tolerance.items() if value}
        return {"pose": pose} | ({"tolerance": tolerance} if tolerance else {})


def target_of(conditions: Conditions, goals: Sequence[Constraints]) -> Target:
    """Any of `goals` will do. Raises `ExecutionError` for constraints that no target can stand for."""
    if not goals or not all(goals):
        raise ExecutionError(
            MoveItCode.INVALID_GOAL_CONSTRAINTS, "The request has no goal, or one without constraints."
        )
    joints = [_joints(conditions, goal) for goal in goals if not goal.positions and not goal.orientations]
    poses = [pose for goal in goals if goal.positions or goal.orientations for pose in _poses(conditions, goal)]
    frames = [pose.frame for pose in poses if not pose.rigid]
    if any(not np.allclose(frame, frames[0]) for frame in frames):
        message = "Goals with tolerances must all be for one point of one link, and have the same free axis."
        raise ExecutionError(MoveItCode.UNRECOGNIZED_GOAL_TYPE, message)
    tool = conditions.tool(frames[0] if frames else None)
    for pose in poses:
        _require_on_path(conditions, pose, alone=len(poses) + len(joints) == 1)
    places = joints + [pose.keys(tool) for pose in poses]
    return Target(places[0] if len(places) == 1 else {"any_of": places}, tool, any(map(_is_narrowed, goals)))


def _joints(conditions: Conditions, goal: Constraints) -> dict[str, Any]:
    """A joint without a constraint is left out, and is to stay where it starts."""
    robot = conditions.robot
    bounds: dict[str, tuple[float, float, float]] = {}
    for constraint in (each.on_leader(robot) for each in goal.joints):
        name = constraint.joint
        if name not in conditions.group.arm:
            _require_met(conditions, constraint)
            continue
        index = robot.joint_names.index(name)
        _, lower, upper = bounds.get(name, (0.0, robot.limits.lower[index], robot.limits.upper[index]))
        if name in bounds and max(lower, constraint.lower) > min(upper, constraint.upper):
            raise ExecutionError(MoveItCode.INVALID_GOAL_CONSTRAINTS, f"The constraints on {name} rule each other out.")
        bounds[name] = constraint.position, max(lower, constraint.lower), min(upper, constraint.upper)
    spare = min([(upper - lower) / 2 for _, lower, upper in bounds.values()], default=0.0)
    tolerance = _tolerance(spare)
    positions = {
        # Where nothing is left of the range, the planner says so of the position that was asked for.
        name: position if lower > upper else float(np.clip(position, lower + tolerance, upper - tolerance))
        for name, (position, lower, upper) in bounds.items()
    }
    return {"joints": positions} | ({"tolerance": tolerance} if tolerance else {})


def _require_met(conditions: Conditions, constraint: JointConstraint) -> None:
    """Of a joint that this motion does not move."""
    if is_breach(constraint.miss(conditions.robot, conditions.positions).excess - _EXACT):
        raise ExecutionError(
            MoveItCode.INVALID_GOAL_CONSTRAINTS,
            f"The goal moves {constraint.joint}, but this motion moves only {', '.join(conditions.group.arm)}. "
            "Move a gripper by a request of its own.",
            joint=constraint.joint,
        )


def _poses(conditions: Conditions, goal: Constraints) -> list[_Pose]:
    if goal.joints or len(goal.positions) > 1 or len(goal.orientations) > 1:
        message = "A goal is either joint constraints, or at most one position and one orientation constraint."
        raise ExecutionError(MoveItCode.UNRECOGNIZED_GOAL_TYPE, message)
    frame = np.eye(4)
    rotation = np.eye(3)
    angle = None
    spins = False
    # An arm of fewer joints than a pose has axes needs what little tolerance there is.
    exact = _EXACT if len(conditions.group.arm) >= 6 else 2 * LEAST_TOLERANCE
    for constraint in goal.orientations:
        frame = conditions.in_tip(constraint.link, constraint.offset)
        if constraint.tolerances.min() < FREE:
            turn, angle, spins = _cone(constraint)
            angle = _tolerance(angle, exact)
            frame = frame @ make_pose((0, 0, 0), turn)
            rotation = constraint.wanted @ turn
    if not goal.positions:
        if angle is None:
            raise ExecutionError(MoveItCode.INVALID_GOAL_CONSTRAINTS, "The goal's tolerances leave every axis free.")
        now = link_pose(conditions.robot, conditions.robot.tip, conditions.positions) @ frame
        return [_Pose(frame, make_pose(now[:3, 3], rotation), None, angle, spins)]
    placed = goal.positions[0]
    frame = make_pose(conditions.in_tip(placed.link, placed.offset)[:3, 3], frame[:3, :3])
    return [
        _Pose(frame, make_pose(region.position, rotation), _tolerance(inner_radius(region), exact), angle, spins)
        for region in placed.regions
    ]


def _cone(constraint: OrientationConstraint) -> tuple[Array, float, bool]:
    """A turn (3, 3) of the constrained frame, an angle [rad] within the tolerances, and whether z is free."""
    tolerances = constraint.tolerances
    least = float(tolerances.min())
    # XYZ Euler angles lock where the middle one is large, so only the outer two can be free.
    is_free = tolerances >= FREE if constraint.vector_axes is not None else (tolerances >= FREE) & [True, False, True]
    if not is_free.any():
        return np.eye(3), min(least, 1.0), False
    axes = np.eye(3) if constraint.vector_axes is None else constraint.wanted.T @ constraint.vector_axes
    turn = np.roll(axes, 2 - int(np.flatnonzero(is_free)[-1]), axis=1)
    # After half a turn about z, a tilt by α has a rotation vector that lies π·sin(α/2) off z.
    return turn, min(least, 1.0) if constraint.vector_axes is None else 2 * np.arcsin(least / np.pi), True


def _tolerance(allowed: float, exact: float = _EXACT) -> float:
    return 0.0 if allowed <= exact * (1 + 1e-9) else _INSIDE * float(allowed)


def _require_on_path(conditions: Conditions, pose: _Pose, *, alone: bool) -> None:
    if not alone or pose.angle != 0 or pose.spins:
        return
    for constraint in conditions.path.orientations:
        link = pose.pose @ np.linalg.inv(pose.frame) @ conditions.in_tip(constraint.link)
        excess = constraint.miss_at(link).excess
        if is_breach(excess):
            message = f"The goal breaks {constraint} of the path, by {excess:.3g} rad."
            raise ExecutionError(MoveItCode.GOAL_VIOLATES_PATH_CONSTRAINTS, message)


def _is_narrowed(goal: Constraints) -> bool:
    spans = [(each.upper - each.lower) / 2 for each in goal.joints]
    spans += [
        side / 2
        for each in goal.positions
        for region in each.regions
        if region.kind != "sphere"
        for side in region.size
    ]
    spans += [angle for each in goal.orientations for angle in each.tolerances if angle < FREE]
    return max(spans, default=0.0) > 10 * _EXACT
