"""Obstacles between messages and the library."""

import array
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from kinodyn_msgs import msg
from std_msgs.msg import Header

from kinodyn.arrays import Array
from kinodyn.collision import Obstacle
from kinodyn.collision.scene import MAX_OBSTACLES
from kinodyn.errors import InputError
from kinodyn.model.meshes.limits import check_mesh_size
from kinodyn_ros.conversions.geometry import matrix_of, pose_keys, pose_message
from kinodyn_ros.conversions.motions import doubles

InRoot = Callable[[Header], Array]
"""Gives the pose (4×4) of a header's frame in the robot's root link."""


def obstacles_keys(obstacles: Sequence[msg.Obstacle], in_root: InRoot | None, field: str) -> list[dict[str, Any]]:
    """As a goal file has them: in the root link's frame, or without `in_root` in the frame that they are in."""
    if len(obstacles) > MAX_OBSTACLES:
        raise InputError(f"has {len(obstacles):,} entries, and the limit is {MAX_OBSTACLES:,}", field=field)
    return [_keys(obstacle, in_root, f"{field}[{i}]") for i, obstacle in enumerate(obstacles)]


def obstacle_message(obstacle: Obstacle, frame: str) -> msg.Obstacle:
    message = msg.Obstacle(header=Header(frame_id=frame), name=obstacle.name, pose=pose_message(obstacle.pose))
    setattr(message, "mesh_scale" if obstacle.kind == "mesh" else obstacle.kind, list(map(float, obstacle.size)))
    if isinstance(obstacle.mesh, str):
        message.mesh = obstacle.mesh
    elif obstacle.mesh:
        message.vertices = doubles(obstacle.mesh.vertices)
        message.triangles = array.array("I", obstacle.mesh.triangles.astype(np.uint32).tobytes())
    return message


def _keys(obstacle: msg.Obstacle, in_root: InRoot | None, field: str) -> dict[str, Any]:
    pose = matrix_of(obstacle.pose.position, obstacle.pose.orientation, f"{field}.pose")
    if len(obstacle.cylinder) == 1:
        raise InputError("expected a radius and a length", field=f"{field}.cylinder")
    given = {
        "name": obstacle.name,
        "box": list(obstacle.box),
        "cylinder": dict(zip(("radius", "length"), obstacle.cylinder, strict=False)),
        "mesh": _inline_mesh(obstacle, field) if obstacle.vertices or obstacle.triangles else obstacle.mesh,
        "scale": list(obstacle.mesh_scale),
    }
    keys: dict[str, Any] = {key: value for key, value in given.items() if value}
    if obstacle.sphere:
        keys["sphere"] = obstacle.sphere[0]
    return keys | pose_keys(in_root(obstacle.header) @ pose if in_root else pose)


def _inline_mesh(obstacle: msg.Obstacle, field: str) -> dict[str, Any]:
    if obstacle.mesh:
        raise InputError("give mesh, or vertices and triangles, not both", field=field)
    check_mesh_size(max(len(obstacle.triangles) // 3, len(obstacle.vertices) // 9), field=field)
    mesh = {}
    for name in ("vertices", "triangles"):
        if (count := len(getattr(obstacle, name))) % 3:
            raise InputError(f"expected a multiple of three values, got {count}", field=f"{field}.{name}")
        mesh[name] = np.reshape(getattr(obstacle, name), (-1, 3))
    return mesh
