"""What a goal puts around an arm."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from kinodyn.arrays import Array
from kinodyn.collision import Obstacle
from kinodyn.goal import Task
from kinodyn.goal.cell import cell_in_root
from kinodyn.model import Mesh, Robot, Shape
from kinodyn.model.fitted import tool_shapes, unfitted
from kinodyn.model.obstacles import moved
from kinodyn.viz.solids import Solid

_STEEL = 7850.0  # [kg/m³], for the size of a payload that has no shape


@dataclass(frozen=True)
class Scenery:
    """A shape that is in two sceneries is the same `Solid` in both, as far as memory allows."""

    obstacles: list[Solid] = field(default_factory=list)
    """On the root link, as are the `objects` of a cycle that stand."""
    objects: list[Solid] = field(default_factory=list)
    carried: list[Solid] = field(default_factory=list)
    """On the tip of the robot as it was loaded, as is the `tool`."""
    tool: list[Solid] = field(default_factory=list)
    waypoints: Array = field(default_factory=lambda: np.empty((0, 3)))
    """(K, 3) in the root link's frame: the tip's place at each via point, and last at the target."""
    base: Array = field(default_factory=lambda: np.eye(4))
    """The root link's pose in the cell, whose z is up."""
    moving: list[tuple[Solid, Array]] = field(default_factory=list)
    """The objects of a cycle that move, on the root link as a step begins, with their velocities (3,) [m/s]."""

    @classmethod
    def of(cls, task: Task | None, objects: Collection[str] = ()) -> "Scenery":
        """`objects` are the names of those obstacles that can be carried."""
        if task is None:
            return cls()
        robot, goal, bare = task.robot, task.goal, unfitted(task.robot)
        load = () if robot.payload is None else robot.payload.shape
        if robot.payload is not None and robot.payload.mass > 0 and not load:
            radius = (3 * robot.payload.mass / (4 * np.pi * _STEEL)) ** (1 / 3)
            load = (Obstacle("payload", "sphere", (radius,), tuple(robot.payload.com.tolist())),)
        tcp = np.eye(4) if goal.tcp is None else goal.tcp.pose
        places = [way.position if way.joints is None else robot.fk(way.joints)[:3, 3] for way in task.waypoints]
        return cls(
            obstacles=[_solid(bare, bare.root, each) for each in task.scene.obstacles if each.name not in objects],
            objects=[_solid(bare, bare.root, each) for each in task.scene.obstacles if each.name in objects],
            carried=[_solid(bare, bare.tip, each) for each in moved(load, tcp)],
            tool=[_solid(bare, bare.tip, each) for each in moved(tool_shapes(robot), tcp)],
            waypoints=np.array(places),
            base=np.eye(4) if goal.base is None else goal.base.pose,
        )


def moving_solids(
    task: Task, objects: Iterable[tuple[Sequence[Obstacle], Sequence[float]]]
) -> list[tuple[Solid, Array]]:
    """For `Scenery.moving`, from each object's shapes and velocity in the cell."""
    bare, to_root = unfitted(task.robot), cell_in_root(task.goal.base)
    to_root = np.eye(4) if to_root is None else to_root
    return [
        (_solid(bare, bare.root, shape), to_root[:3, :3] @ velocity)
        for shapes, velocity in objects
        for shape in moved(shapes, to_root)
    ]


def _solid(robot: Robot, link: str, obstacle: Obstacle) -> Solid:
    if obstacle.kind == "mesh":
        return _mesh(link, obstacle, robot.geometry.obstacle_mesh(obstacle))
    return _primitive(link, obstacle)


@lru_cache(maxsize=4096)
def _primitive(link: str, obstacle: Obstacle) -> Solid:
    return Solid.of(Shape(link, obstacle.kind, obstacle.size, obstacle.pose))


@lru_cache(maxsize=32)
def _mesh(link: str, obstacle: Obstacle, mesh: Mesh) -> Solid:
    return Solid.of(Shape(link, obstacle.kind, obstacle.size, obstacle.pose), mesh)
