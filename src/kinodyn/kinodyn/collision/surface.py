"""A triangle mesh as Coal measures it, and what lies inside it."""

from functools import cached_property, lru_cache
from typing import Any

import coal
import numpy as np

from kinodyn.arrays import Array
from kinodyn.collision.hulls import convex_hull, split_hulls
from kinodyn.model import Mesh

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
        tree = coal.BVHModelOBBRSS()
        tree.beginModel(0, 0)
        tree.addVertices(self.vertices)
        tree.addTriangles(self.triangles)
        tree.endModel()
        tree.computeLocalAABB()
        return tree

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
        labels = np.arange(len(self.vertices))
        while ((corners := labels[self.triangles]) != corners[:, :1]).any():
            np.minimum.at(labels, corners, corners.min(axis=1, keepdims=True))
            while not np.array_equal(shorter := labels[labels], labels):
                labels = shorter
        return self.vertices[np.unique(labels)]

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


surface_of = lru_cache(maxsize=64)(Surface)
