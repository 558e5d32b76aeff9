"""RViz's markers for a target, obstacles and a sentence."""

import textwrap
from collections.abc import Sequence
from typing import Any

from geometry_msgs.msg import Point, Pose, Vector3
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker

from kinodyn.arrays import Array
from kinodyn.collision import Obstacle
from kinodyn.model import Robot
from kinodyn.spatial import make_pose
from kinodyn_ros.conversions.geometry import pose_message

_MAX_TRIANGLES = 10_000  # a larger mesh is shown as its bounding box


def target(pose: Array) -> Marker:
    size, green = Vector3(x=0.04, y=0.04, z=0.04), ColorRGBA(r=0.1, g=0.8, b=0.3, a=0.9)
    return Marker(ns="target", type=Marker.SPHERE, pose=pose_message(pose), scale=size, color=green)


def obstacles(robot: Robot, solids: Sequence[Obstacle], namespace: str) -> list[Marker]:
    grey = ColorRGBA(r=0.6, g=0.65, b=0.7, a=0.7)
    return [Marker(ns=namespace, id=i, color=grey, **_shape(robot, solid)) for i, solid in enumerate(solids)]


def _shape(robot: Robot, obstacle: Obstacle) -> dict[str, Any]:
    pose, points = obstacle.pose, []
    if obstacle.kind == "box":
        kind, size = Marker.CUBE, obstacle.size
    elif obstacle.kind == "sphere":
        kind, size = Marker.SPHERE, (2 * obstacle.size[0],) * 3
    elif obstacle.kind == "cylinder":
        kind, size = Marker.CYLINDER, (2 * obstacle.size[0], 2 * obstacle.size[0], obstacle.size[1])
    elif len((mesh := robot.geometry.obstacle_mesh(obstacle)).triangles) <= _MAX_TRIANGLES:
        kind, size = Marker.TRIANGLE_LIST, (1.0, 1.0, 1.0)
        corners = [Point(x=x, y=y, z=z) for x, y, z in mesh.vertices.tolist()]
        points = [corners[index] for index in mesh.triangles.ravel()]
    else:
        low, high = mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)
        kind, size, pose = Marker.CUBE, tuple(high - low), pose @ make_pose((low + high) / 2)
    x, y, z = map(float, size)
    return {"type": kind, "pose": pose_message(pose), "scale": Vector3(x=x, y=y, z=z), "points": points}


def caption(sentence: str) -> Marker:
    above, red = Pose(position=Point(z=1.2)), ColorRGBA(r=1.0, g=0.4, b=0.3, a=1.0)
    text = textwrap.fill(sentence, 60)
    return Marker(ns="refusal", type=Marker.TEXT_VIEW_FACING, pose=above, scale=Vector3(z=0.05), color=red, text=text)
