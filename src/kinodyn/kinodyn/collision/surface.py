"""A triangle mesh as Coal measures it, and what lies inside it."""

from functools import cached_property, lru_cache
from typing import Any

import coal
import numpy as np
from numpy.typing import NDArray

from kinodyn.arrays import Array
from kinodyn.collision.hulls import convex_hull, split_hulls
from kinodyn.model import Mesh

SIDES = 6
_MOST_PARTS = 200
_SOLID_SHARE = 0.97  # of its hull's volume, from which on a mesh counts as convex


class Surface:
    """A mesh in its own frame. A closed one is solid; an open one is a shell without thickness."""

    def __init__(self, mesh: Mesh) -> None:
        used, corners = np.unique(mesh.triangles, return_inverse=True)
        self.vertices, merged = np.unique(mesh.vertices[used], axis=0, return_inverse=True)
        self.triangles = merged.ravel()[corners.ravel()].reshape(-1, 3)
        self.hull = convex_hull(self.vertices)

    @cached_property
    def tree(self) -> Any:
        """Coal's hierarchy of the triangles."""
        return _tree(self.vertices, self.triangles)

    @cached_property
    def sides(self) -> list[Any]:
        """Up to `SIDES` hierarchies, each of the triangles that face along one axis. Facing walls are in two."""
        a, b, c = self.vertices[self.triangles.T]
        normals = np.cross(b - a, c - a)
        sides = np.hstack([normals, -normals]).argmax(axis=1)
        return [_tree(self.vertices, self.triangles[sides == side]) for side in np.unique(sides)]

    @cached_property
    def closed(self) -> bool:
        first, second = np.sort(self.triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1).T
        _, uses = np.unique((first * len(self.vertices) + second)[first != second], return_counts=True)
        return not (uses % 2).any()

    @cached_property
    def convex(self) -> bool:
        """Whether it nearly fills its hull."""
        volume = abs(np.linalg.det(self.vertices[self.triangles] - self.vertices[0]).sum()) / 6
        return self.closed and bool(_SOLID_SHARE <= volume / self.hull.computeVolume() <= 1.001)

    @cached_property
    def hulls(self) -> list[Any]:
        """A few hulls that enclose it together."""
        return [self.hull] if self.convex else split_hulls(self.vertices, self.triangles, self.hull)

    @cached_property
    def landmarks(self) -> Array:
        """One vertex of each connected part, (k, 3)."""
        return self.vertices[np.unique(self._labels)]

    @cached_property
    def parts(self) -> list["Surface"]:
        """Its connected parts if they are few and none is a hollow in another, else itself. Parts are often convex."""
        _, part = np.unique(self._labels[self.triangles[:, 0]], return_inverse=True)
        volumes = np.bincount(part, np.linalg.det(self.vertices[self.triangles] - self.vertices[0]))
        if not (self.closed and 1 < len(volumes) <= _MOST_PARTS) or volumes.min() * volumes.max() <= 0:
            return [self]
        return [Surface(Mesh(self.vertices, self.triangles[part == index])) for index in range(len(volumes))]

    @cached_property
    def _labels(self) -> NDArray[np.intp]:
        """For each vertex, the first vertex of its connected part."""
        labels = np.arange(len(self.vertices))
        while ((corners := labels[self.triangles]) != corners[:, :1]).any():
            np.minimum.at(labels, corners, corners.min(axis=1, keepdims=True))
            while not np.array_equal(shorter := labels[labels], labels):
                labels = shorter
        return labels

    def encloses(self, points: Array) -> bool:
        """Whether any of `points` (k, 3) lies inside, by its winding number."""
        within = (points >= self.vertices.min(axis=0)) & (points <= self.vertices.max(axis=0))
        for point in points[within.all(axis=1)] if self.closed else ():
            rays = self.vertices - point
            a, b, c = (rays / np.maximum(np.linalg.norm(rays, axis=1, keepdims=True), 1e-300))[self.triangles.T]
            angles = 2 * np.arctan2((a * np.cross(b, c)).sum(axis=1), 1 + (a * b + b * c + c * a).sum(axis=1))
            if abs(angles.sum()) > 2 * np.pi:
                return True
        return False


def _tree(vertices: Array, triangles: NDArray[np.intp]) -> Any:
    tree = coal.BVHModelOBBRSS()
    tree.beginModel(0, 0)
    tree.addVertices(vertices)
    tree.addTriangles(triangles)
    tree.endModel()
    tree.computeLocalAABB()
    return tree


surface_of = lru_cache(maxsize=64)(Surface)
