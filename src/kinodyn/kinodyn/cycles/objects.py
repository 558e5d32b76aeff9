"""The objects of a cycle: obstacles that can be carried."""
# ruff: noqa: RUF009 (`key` returns a dataclass field)

import math
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from kinodyn.arrays import Array
from kinodyn.errors import InputError
from kinodyn.goal import schema
from kinodyn.goal.cell import Placement
from kinodyn.goal.places import position
from kinodyn.goal.schema import key
from kinodyn.model import Payload
from kinodyn.model.meshes.mesh import Mesh
from kinodyn.model.meshes.reading import read_mesh
from kinodyn.model.obstacles import Obstacle, moved, read_payload_shapes
from kinodyn.model.payload import Grip, combined, read_grip

_UNNAMED = "object"


def object_shapes(value: Any, name: str, folder: Path | None = None) -> tuple[Obstacle, ...]:
    """The key `shape` of an object. Its shapes take the object's name."""
    shapes = read_payload_shapes(value, folder, name, _UNNAMED)
    if not shapes or any(shape.name != _UNNAMED for shape in shapes):
        raise InputError("expected a shape or a list of them, without names of their own", field=name)
    return shapes


@dataclass(frozen=True, init=False, repr=False)
class Object(Placement):
    """A rigid body at a pose in the cell. `shape`, `com` [m] and `inertia` [kg·m²] are in its own frame.

    Without the last two it is solid and of even density. A mesh then counts as the box round it. One that is `moving`
    [m/s] has its pose at the cycle's start, and keeps that velocity until it is gripped.
    """

    mass: float = key(schema.not_negative, required=True)
    shape: tuple[Obstacle, ...] = key(object_shapes, required=True)
    com: tuple[float, ...] | None = key(position)
    inertia: tuple[float, ...] | None = key(schema.list_of(schema.moderate, 3, 6))
    grip: Grip | None = key(read_grip)
    moving: tuple[float, ...] | None = key(position)

    def _check(self, prefix: str) -> None:
        super()._check(prefix)
        try:
            _ = self.body
        except InputError as error:
            field = prefix + (error.field or "shape").removeprefix("payload.")
            raise InputError(error.cause, field=field, file=error.file) from None

    @cached_property
    def body(self) -> Payload:
        """In its own frame, with shapes that have no names yet."""
        volumes = [_volume(kind, size) for kind, size, _ in self._solids]
        even = combined(
            [
                Payload(mass, None, mass * _gyration(kind, size)).moved(pose)
                for (kind, size, pose), mass in zip(
                    self._solids, self.mass * np.array(volumes) / sum(volumes), strict=True
                )
            ]
        )
        inertia = even.inertia if self.inertia is None else self.inertia
        return Payload(self.mass, self.com or even.com, inertia, self.shape, self.grip)

    def named(self, name: str) -> Payload:
        """`body`, with its shapes called `name`."""
        body = self.body
        return Payload(
            body.mass, body.com, body.inertia, [replace(shape, name=name) for shape in self.shape], self.grip
        )

    def standing(self, name: str, pose: Array) -> tuple[Obstacle, ...]:
        """Its shapes as obstacles called `name`, with its frame at `pose` (4×4)."""
        return moved([replace(shape, name=name) for shape in self.shape], pose)

    def distance(self, point: Array) -> float:
        """[m] From a `point` (3,) in its own frame to its shapes, or to the box round a mesh; 0 inside."""
        distances = []
        for kind, size, pose in self._solids:
            x, y, z = np.abs((point - pose[:3, 3]) @ pose[:3, :3]).tolist()
            if kind == "box":
                beyond = [x - size[0] / 2, y - size[1] / 2, z - size[2] / 2]
            elif kind == "cylinder":
                beyond = [math.hypot(x, y) - size[0], z - size[1] / 2]
            else:
                beyond = [math.hypot(x, y, z) - size[0]]
            distances.append(math.hypot(*(max(each, 0.0) for each in beyond)))
        return min(distances)

    @cached_property
    def _solids(self) -> list[tuple[str, tuple[float, ...], Array]]:
        """The kind, size and pose of each shape, with a box for a mesh."""
        return [_box_round(each) if each.kind == "mesh" else (each.kind, each.size, each.pose) for each in self.shape]

    def to_dict(self) -> dict[str, Any]:
        """The keys that differ from their defaults."""
        shapes = [{key: value for key, value in shape.to_dict().items() if key != "name"} for shape in self.shape]
        grip = {"grip": self.grip.to_dict()} if self.grip else {}
        return super().to_dict() | {"shape": shapes[0] if len(shapes) == 1 else shapes} | grip


def _box_round(shape: Obstacle) -> tuple[str, tuple[float, ...], Array]:
    if isinstance(shape.mesh, Mesh):
        vertices = shape.mesh.scaled(shape.size).vertices
    elif "://" in str(shape.mesh):
        raise InputError("an object's mesh is named by its path, since a cycle knows no robot's packages")
    else:
        vertices = read_mesh(Path(str(shape.mesh)), shape.size).vertices
    pose = shape.pose.copy()
    pose[:3, 3] += pose[:3, :3] @ (vertices.min(axis=0) + vertices.max(axis=0)) / 2
    return "box", tuple(np.maximum(np.ptp(vertices, axis=0), 1e-6).tolist()), pose


def _volume(kind: str, size: tuple[float, ...]) -> float:
    if kind == "box":
        return math.prod(size)
    return math.pi * size[0] ** 2 * (size[1] if kind == "cylinder" else 4 / 3 * size[0])


def _gyration(kind: str, size: tuple[float, ...]) -> Array:
    """(3,) [m²]: a solid's moments of inertia for each kilogram."""
    if kind == "box":
        squares = np.square(size)
        return (squares.sum() - squares) / 12
    if kind == "cylinder":
        across = size[0] ** 2 / 4 + size[1] ** 2 / 12
        return np.array([across, across, size[0] ** 2 / 2])
    return np.full(3, 0.4 * size[0] ** 2)
