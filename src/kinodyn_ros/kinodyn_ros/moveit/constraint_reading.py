"""MoveIt's `Constraints` message, with its frames and links resolved."""

import numpy as np
from geometry_msgs.msg import Point
from moveit_msgs import msg

from kinodyn.errors import InputError
from kinodyn.execution.moveit.codes import MoveItCode, refused_as
from kinodyn.execution.moveit.constraints import Constraints, JointConstraint, OrientationConstraint, PositionConstraint
from kinodyn.files import number, numbers
from kinodyn.model.obstacles import moved
from kinodyn.spatial import make_pose
from kinodyn_ros.conversions.geometry import matrix_of, xyz
from kinodyn_ros.conversions.goals import require_at_most
from kinodyn_ros.moveit.shapes import shapes_of
from kinodyn_ros.moveit.situation import Situation

MOST = 100  # goals of a request, constraints of a kind, and shapes of a region


def constraints_of(situation: Situation, message: msg.Constraints) -> Constraints:
    """Weights only rank states that miss a constraint, so they do not count: every constraint must hold."""
    with refused_as(MoveItCode.INVALID_GOAL_CONSTRAINTS):
        require_at_most(MOST, message, "joint_constraints", "position_constraints", "orientation_constraints")
        if message.visibility_constraints:
            raise InputError("kinodyn cannot keep a target in a sensor's view", field="visibility_constraints")
        constraints = Constraints(
            tuple(_joint(situation, each) for each in message.joint_constraints),
            tuple(_position(situation, each) for each in message.position_constraints),
            tuple(_orientation(situation, each) for each in message.orientation_constraints),
        )
        if message.name and not constraints:
            raise InputError(
                f"there is no database in which to look {message.name!r} up; send the constraints", field="name"
            )
        return constraints


def _joint(situation: Situation, message: msg.JointConstraint) -> JointConstraint:
    joint = situation.senses.robot.tree.joint(message.joint_name, "joint_constraints")
    field = f"the constraint on {joint.name}"
    if not joint.movable:
        raise InputError(f"the joint is {joint.type}", field=field)
    position = number(message.position, field)
    below, above = (number(each, field, infinite=True) for each in (message.tolerance_below, message.tolerance_above))
    if min(below, above) < 0:
        raise InputError("a tolerance cannot be negative", field=field)
    return JointConstraint(joint.name, position, position - min(below, 1e6), position + min(above, 1e6))


def _position(situation: Situation, message: msg.PositionConstraint) -> PositionConstraint:
    link, offset = situation.link(message.link_name)
    field = f"the position constraint on {message.link_name}"
    require_at_most(MOST, message.constraint_region, "primitives")
    for primitive in message.constraint_region.primitives:  # a region of no size is the very point
        primitive.dimensions = [size or 1e-9 for size in primitive.dimensions]
    regions = shapes_of(message.constraint_region, "region", field)
    if not regions or any(region.kind == "mesh" for region in regions):
        raise InputError("its region must be one or more boxes, spheres and cylinders", field=field)
    point = make_pose(numbers(xyz(message.target_point_offset), field))
    return PositionConstraint(link, offset @ point, moved(regions, situation.frame(message.header.frame_id)))


def _orientation(situation: Situation, message: msg.OrientationConstraint) -> OrientationConstraint:
    link, offset = situation.link(message.link_name)
    field = f"the orientation constraint on {message.link_name}"
    given = [getattr(message, f"absolute_{axis}_axis_tolerance") for axis in "xyz"]
    tolerances = np.abs([number(each, field, infinite=True) for each in given])
    if message.parameterization not in (message.XYZ_EULER_ANGLES, message.ROTATION_VECTOR):
        raise InputError(f"unknown parameterization {message.parameterization}", field=field)
    frame = situation.frame(message.header.frame_id)[:3, :3]
    wanted = frame @ matrix_of(Point(), message.orientation, field)[:3, :3]
    axes = frame if message.parameterization == message.ROTATION_VECTOR else None
    return OrientationConstraint(link, offset, wanted, tolerances, axes)
