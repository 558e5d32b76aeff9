"""Where any link is, for positions of any joints: on the chain or off it."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from kinodyn.arrays import Array
from kinodyn.model import Robot

Positions = Mapping[str, ArrayLike]
"""By joint name [rad or m]: each a number, or (K,) for K states. A joint that is left out rests."""


def position_of(robot: Robot, joint: str, positions: Positions) -> Array:
    """Of a movable joint. One that mimics another follows that one."""
    rule = robot.tree.leader_of(joint)
    if rule.joint not in positions:
        return np.asarray(robot.resting_positions[joint])
    return rule.multiplier * np.asarray(positions[rule.joint], dtype=float) + rule.offset


def link_pose(robot: Robot, link: str, positions: Positions) -> Array:
    """(4, 4) or (K, 4, 4), in the root link's frame."""
    pose = np.eye(4)
    for joint in robot.tree.path_to(link):
        pose = pose @ joint.origin
        if not joint.movable:
            continue
        position = position_of(robot, joint.name, positions)[..., None, None]
        generator = np.zeros((4, 4))
        if joint.type == "prismatic":
            generator[:3, 3] = joint.axis
            pose = pose @ (np.eye(4) + position * generator)
        else:
            generator[:3, :3] = np.cross(np.eye(3), joint.axis)
            pose = pose @ (np.eye(4) + np.sin(position) * generator + (1 - np.cos(position)) * generator @ generator)
    return pose


def link_in_tip(robot: Robot, link: str, positions: Positions) -> Array:
    """(4, 4): the pose of `link` in the tip's frame."""
    return np.linalg.inv(link_pose(robot, robot.tip, positions)) @ link_pose(robot, link, positions)


def moving_joints(robot: Robot, link: str) -> list[str]:
    """The driven joints that move `link`, themselves or through joints that mimic them."""
    leaders = {robot.tree.leader_of(name).joint for name in _arm_joints_to(robot, link)}
    return [name for name in robot.joint_names if name in leaders]


def last_moving_joint(robot: Robot, link: str) -> str | None:
    """The last on the way to `link` that is driven or mimics a driven one. Links with the same one move as one."""
    return next(reversed(_arm_joints_to(robot, link)), None)


def _arm_joints_to(robot: Robot, link: str) -> list[str]:
    return [joint.name for joint in robot.tree.path_to(link) if joint.name in robot.mechanism.names]
