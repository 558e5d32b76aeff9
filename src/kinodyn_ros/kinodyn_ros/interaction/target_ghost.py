"""The arm as it would stand at a target, coloured by whether it reaches it and what it touches."""

from typing import NamedTuple

import numpy as np
from geometry_msgs.msg import Vector3
from visualization_msgs.msg import Marker

from kinodyn.arrays import Array
from kinodyn.errors import InputError
from kinodyn.execution.moveit.postures import contacts, solver_for
from kinodyn.goal import Task
from kinodyn.model import Robot
from kinodyn.model.fitted import carried_shapes
from kinodyn.model.geometry import Shape
from kinodyn.model.obstacles import moved
from kinodyn_ros.conversions import markers
from kinodyn_ros.conversions.geometry import pose_message
from kinodyn_ros.display.description import mesh_uri

REACHED = (0.2, 0.8, 0.3, 0.5)
OUT_OF_REACH = (0.6, 0.6, 0.6, 0.35)
BLOCKED = (1.0, 0.65, 0.1, 0.5)
COLLIDING = (1.0, 0.1, 0.1, 0.8)
_RESTARTS = 10  # few, so that the ghost keeps up with the mouse
_ABOVE = np.array([0.0, 0.0, 0.25])  # [m] the words' place over the target


class Verdict(NamedTuple):
    """`posture` (n,) is the nearest to the target that was found. `fault` is "" if it reaches it and is free."""

    posture: Array
    fault: str
    markers: list[Marker]


class TargetGhost:
    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self._shapes: list[tuple[Shape, str]] | None = None

    def at(self, task: Task, target: Array, seed: Array) -> Verdict:
        """For the tip at `target` (4, 4), in the task's scene. It stays with the posture `seed` (n,) where it can."""
        robot = task.robot
        answer = solver_for(robot).solve(target, seed, restarts=_RESTARTS)
        touching = contacts(task, posture=answer.positions) if answer else []
        fault = f"{touching[0]}." if touching else "" if answer else f"Out of reach: {answer.reason}"
        color = BLOCKED if touching else REACHED if answer else OUT_OF_REACH
        hit = {name for contact in touching for name in (contact.first, contact.second)}
        drawn = [
            _marker(shape, uri, robot.fk(answer.positions, shape.link), COLLIDING if shape.link in hit else color)
            for shape, uri in self._looks()
        ]
        held = moved(carried_shapes(robot), robot.fk(answer.positions))
        drawn += markers.obstacles(
            robot, held, "", {each.name: COLLIDING if each.name in hit else color for each in held}
        )
        if fault:
            drawn.append(markers.caption(fault, target[:3, 3] + _ABOVE))
        for number, marker in enumerate(drawn):
            marker.ns = "verdict" if marker.text else "ghost"
            marker.id = number
        return Verdict(answer.positions, fault, drawn)

    def _looks(self) -> list[tuple[Shape, str]]:
        """The collision shapes of the links that move, since those are judged. Without any, the visual ones."""
        if self._shapes is None:
            robot = self._robot
            moving = robot.tree.links_from(robot.tree.joints[robot.joint_names[0]].child)
            try:
                shapes = robot.geometry.shapes("collision") or robot.geometry.shapes("visual")
            except InputError:
                shapes = ()
            self._shapes = [
                (shape, mesh_uri(robot, shape) if shape.filename else "") for shape in shapes if shape.link in moving
            ]
        return self._shapes


def _marker(shape: Shape, uri: str, link_pose: Array, color: tuple[float, ...]) -> Marker:
    kind = {"box": Marker.CUBE, "sphere": Marker.SPHERE, "mesh": Marker.MESH_RESOURCE}.get(shape.kind, Marker.CYLINDER)
    size = shape.size
    if kind in (Marker.SPHERE, Marker.CYLINDER):
        diameter = 2 * size[0]
        size = (diameter, diameter, diameter if kind == Marker.SPHERE else size[1])
    x, y, z = map(float, size)
    pose = pose_message(link_pose @ shape.origin)
    return Marker(type=kind, pose=pose, scale=Vector3(x=x, y=y, z=z), color=markers.rgba(color), mesh_resource=uri)
