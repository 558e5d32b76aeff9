"""Rotations and poses in NumPy.

Angles are in radians, quaternions are `x y z w`, and a pose is a 4×4 matrix. Every function takes one value or a
batch with any leading axes, and takes SciPy's `Rotation` wherever it takes a rotation or a quaternion.
"""

from kinodyn.spatial.checks import as_pose, as_quaternion, as_rotation
from kinodyn.spatial.poses import interpolate_poses, inverse_pose, make_pose, pose_error, se3_exp, se3_log
from kinodyn.spatial.rotations import (
    axis_angle_from_rotation,
    quaternion_from_rotation,
    rotation_from_axis_angle,
    rotation_from_quaternion,
    rotation_from_rpy,
    rpy_from_rotation,
    skew,
    slerp,
    so3_exp,
    so3_log,
)

__all__ = [
    "as_pose",
    "as_quaternion",
    "as_rotation",
    "axis_angle_from_rotation",
    "interpolate_poses",
    "inverse_pose",
    "make_pose",
    "pose_error",
    "quaternion_from_rotation",
    "rotation_from_axis_angle",
    "rotation_from_quaternion",
    "rotation_from_rpy",
    "rpy_from_rotation",
    "se3_exp",
    "se3_log",
    "skew",
    "slerp",
    "so3_exp",
    "so3_log",
]
