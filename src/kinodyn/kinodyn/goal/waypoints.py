"""A goal's `via`, `target` and `tool`, applied to one robot. Poses are the tip's, in the root link's frame."""

import warnings
from dataclasses import dataclass, replace

import numpy as np

from kinodyn.arrays import Array, frozen
from kinodyn.errors import InputError, KinodynWarning
from kinodyn.goal.degrees import degrees_hint
from kinodyn.goal.fields import GoalFields
from kinodyn.goal.places import LINE_ANGLE, LINE_TOLERANCE, Cone, Place, Straight, Stroke
from kinodyn.goal.schema import JointValues
from kinodyn.model import Limits, Robot
from kinodyn.spatial import as_quaternion, rotation_from_quaternion


@dataclass(frozen=True, eq=False)
class Line:
    """A straight leg.

    At every instant there is one fraction s in [0, 1] with the tip within `tolerance` [m] of the segment's point s
    and, if both rotations are known, within `angle` [rad] of their SLERP at s. That s is the projection in the metric
    that weighs position by 1/tolerance and rotation by 1/angle.
    """

    start_position: Array
    end_position: Array
    start_rotation: Array | None
    end_rotation: Array | None
    tolerance: float
    angle: float


@dataclass(frozen=True, eq=False)
class Waypoint:
    """Either `joints`, or `position` with an optional `rotation` (3×3). `field` is its key in the goal.

    A `tolerance` of 0 means exactly. It bounds every joint or, for a pose, the distance [m] and the angle [rad].
    """

    field: str
    joints: Array | None
    position: Array | None
    rotation: Array | None
    tolerance: float
    line: Line | None
    """For the leg that ends here."""


@dataclass(frozen=True, eq=False)
class Upright:
    """The unit vector `axis` in the tip's frame stays within `angle` [rad] of the unit vector `direction`."""

    axis: Array
    direction: Array
    angle: float


def posture_of(robot: Robot, value: JointValues | str, name: str) -> Array:
    return robot.named_state(value, name) if isinstance(value, str) else robot.joint_vector(value, name)


def waypoints_of(goal: GoalFields, robot: Robot, start: Array, limits: Limits) -> tuple[Waypoint, ...]:
    """The via points and then the target, with a retreat and an approach as further via points."""
    endless = robot.continuous & np.isinf(limits.lower)  # a goal may give a continuous joint a range
    places: list[tuple[str, Place, float]] = [(f"via[{i}]", via, via.tolerance) for i, via in enumerate(goal.via)]
    legs: list[tuple[Waypoint, Straight | None]] = []
    last_posture = start
    for name, place, tolerance in [*places, ("target", goal.target, 0.0)]:
        if place.pose is not None:
            turn = place.pose.orientation
            rotation = None if turn is None else frozen(rotation_from_quaternion(as_quaternion(turn)))
            legs.append((Waypoint(name, None, frozen(place.pose.position), rotation, tolerance, None), place.line))
        elif place.joints is not None:
            joints = posture_of(robot, place.joints, f"{name}.joints")
            if endless.any():
                # Where a joint has a range, the refusal gives this hint.
                if hint := degrees_hint(robot, np.where(endless, joints, np.radians(joints))):
                    warnings.warn(f"{name}: a continuous joint is many turns from zero{hint}", KinodynWarning, 4)
                unwrapped = last_posture + robot.short_way(joints - last_posture)
                joints = frozen(np.where(endless, unwrapped, joints))
            last_posture = joints
            legs.append((Waypoint(name, joints, None, None, tolerance, None), place.line))

    before = Waypoint("start", start, None, None, 0.0, None)
    if (approach := goal.tool.approach) is not None:
        target, line = legs.pop()
        legs += [(_stroke_end(robot, target, approach, "tool.approach", -1.0), line), (target, approach)]
    if (retreat := goal.tool.retreat) is not None:
        legs.insert(0, (_stroke_end(robot, before, retreat, "tool.retreat", 1.0), retreat))

    waypoints = []
    for waypoint, straight in legs:
        line_to = None if straight is None else _line(robot, before, waypoint, straight)
        waypoints.append(waypoint if line_to is None else replace(waypoint, line=line_to))
        before = waypoint
    return tuple(waypoints)


def upright_of(cone: Cone | None, robot: Robot, start: Array) -> Upright | None:
    """By default, whatever points up at the start keeps pointing up."""
    if cone is None:
        return None
    direction = _unit(cone.direction or (-robot.gravity if robot.gravity.any() else (0.0, 0.0, 1.0)))
    return Upright(_unit(cone.axis or robot.fk(start)[:3, :3].T @ direction), direction, cone.angle)


def _unit(vector: Array | tuple[float, ...]) -> Array:
    return frozen(np.divide(vector, np.linalg.norm(vector)) + 0.0)


def _pose(robot: Robot, waypoint: Waypoint) -> tuple[Array, Array | None]:
    if waypoint.position is not None:
        return waypoint.position, waypoint.rotation
    assert waypoint.joints is not None
    pose = robot.fk(waypoint.joints)
    return frozen(pose[:3, 3]), frozen(pose[:3, :3])


def _stroke_end(robot: Robot, anchor: Waypoint, stroke: Stroke, name: str, side: float) -> Waypoint:
    """The far end of a stroke: ahead of `anchor` (`side` 1) or behind it (-1). By default the tip's z points at it."""
    position, rotation = _pose(robot, anchor)
    if stroke.direction is not None:
        travel = _unit(stroke.direction)
    elif rotation is None:
        raise InputError("is required, since the target has no orientation", field=f"{name}.direction")
    else:
        travel = rotation @ _unit(stroke.axis or (0.0, 0.0, -side))
    return Waypoint(name, None, frozen(position + side * stroke.distance * travel), rotation, 0.0, None)


def _line(robot: Robot, start: Waypoint, end: Waypoint, straight: Straight) -> Line:
    (start_position, start_rotation), (end_position, end_rotation) = _pose(robot, start), _pose(robot, end)
    tolerance, angle = straight.tolerance or LINE_TOLERANCE, straight.angle or LINE_ANGLE
    return Line(start_position, end_position, start_rotation, end_rotation, tolerance, angle)
