"""What a goal puts around an arm."""

from dataclasses import dataclass, field

import numpy as np

from kinodyn.arrays import Array
from kinodyn.collision import Obstacle
from kinodyn.goal import Task
from kinodyn.model import Robot, Shape
from kinodyn.spatial import make_pose
from kinodyn.viz.solids import Solid

_STEEL = 7850.0  # [kg/m³], for the size of a payload that has no shape


@dataclass(frozen=True)
class Scenery:
    obstacles: list[Solid] = field(default_factory=list)
    """On the root link."""
    carried: list[Solid] = field(default_factory=list)
    """On the tip."""
    waypoints: Array = field(default_factory=lambda: np.empty((0, 3)))
    """(K, 3): the tip's place at each via point, and last at the target."""

    @classmethod
    def of(cls, task: Task | None) -> "Scenery":
        if task is None:
            return cls()
        robot = task.robot
        carried = [] if robot.payload is None else _solids(robot, robot.tip, robot.payload.shape)
        if robot.payload is not None and robot.payload.mass > 0 and not carried:
            radius = (3 * robot.payload.mass / (4 * np.pi * _STEEL)) ** (1 / 3)
            carried.append(Solid.of(Shape(robot.tip, "sphere", (radius,), make_pose(robot.payload.com))))
        places = [way.position if way.joints is None else robot.fk(way.joints)[:3, 3] for way in task.waypoints]
        return cls(_solids(robot, robot.root, task.scene.obstacles), carried, np.array(places))


def _solids(robot: Robot, link: str, obstacles: tuple[Obstacle, ...]) -> list[Solid]:
    return [
        Solid.of(
            Shape(link, obstacle.kind, obstacle.size, obstacle.pose),
            robot.geometry.obstacle_mesh(obstacle) if obstacle.kind == "mesh" else None,
        )
        for obstacle in obstacles
    ]
