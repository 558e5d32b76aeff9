"""Poses between geometry_msgs and 4×4 matrices."""

import pinocchio as pin
from geometry_msgs.msg import Point, Pose, Quaternion, Vector3
from kinodyn_msgs.msg import PoseTarget

from kinodyn import spatial
from kinodyn.arrays import Array
from kinodyn.files import numbers


def xyz(vector: Point | Vector3) -> list[float]:
    return [vector.x, vector.y, vector.z]


def matrix_of(position: Point | Vector3, orientation: Quaternion, field: str) -> Array:
    """The pose (4×4). The quaternion is normalised, and refused if it is all zeros."""
    quaternion = spatial.as_quaternion([*xyz(orientation), orientation.w], f"{field}.orientation")
    return spatial.make_pose(numbers(xyz(position), f"{field}.position"), quaternion)


def target_in_root(target: PoseTarget, frame_in_root: Array, field: str) -> Array:
    """A pose (4×4), or a position (3,) where `target` leaves the orientation free."""
    orientation = target.orientation[0] if target.orientation else Quaternion(w=1.0)
    pose = frame_in_root @ matrix_of(target.position, orientation, field)
    return pose if target.orientation else pose[:3, 3]


def pose_keys(pose: Array) -> dict[str, list[float]]:
    """A pose (4×4) or a position (3,) as a goal file has it."""
    if pose.ndim == 1:
        return {"position": pose.tolist()}
    values = _position_and_quaternion(pose)
    return {"position": values[:3], "orientation": values[3:]}


def pose_message(pose: Array) -> Pose:
    message = Pose()
    fill(message.position, message.orientation, pose)
    return message


def fill(position: Point | Vector3, orientation: Quaternion, pose: Array) -> None:
    """Write `pose` (4×4) into the parts of a message, which is several times quicker than making new ones."""
    values = _position_and_quaternion(pose)
    position.x, position.y, position.z, orientation.x, orientation.y, orientation.z, orientation.w = values


def _position_and_quaternion(pose: Array) -> list[float]:
    # This runs for every joint of every joint_states, on poses that need none of kinodyn.spatial's checks.
    return pin.SE3ToXYZQUAT(pin.SE3(pose.copy())).tolist()
