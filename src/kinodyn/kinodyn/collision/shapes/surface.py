"""A triangle mesh as Coal measures it, and what lies inside it."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

from kinodyn.arrays import Array
from kinodyn.collision.shapes.hulls import convex_hull, split_hulls
from kinodyn.collision.shapes.interior import Interior
from kinodyn.collision.shapes.lazy import lazy
from kinodyn.collision.shapes.patches import Patch, patches_of
from kinodyn.collision.shapes.topology import (
    LARGE_MESH,
    Indices,
    components,
    edge_numbers,
    half_edges,
    signed_volumes,
    welded,
)
from kinodyn.model import Mesh
from kinodyn.model.interruption import checkpoint, in_background

SIDES = 6
_MOST_PARTS = 200
_SOLID_SHARE = 0.97  # of its hull's volume, from which on a mesh counts as convex
_NO_VOLUME = 1e-12  # of its hull's
_POINTS_AT_A_TIME = 100

_Result = TypeVar("_Result")


class Surface:
    """A mesh in its own frame. A closed one is solid, whatever its winding; an open one is a shell without thickness.

    The work on a large one can be interrupted, and holds the GIL only briefly.
    """

    def __init__(self, mesh: Mesh) -> None:
        self._is_large = len(mesh.triangles) > LARGE_MESH
        self.vertices, self.triangles = self._prepare(lambda: welded(mesh.vertices, mesh.triangles))
        self.hull = self._prepare(lambda: convex_hull(self.vertices))

    @lazy
    def patches(self) -> list[Patch]:
        """Its triangles, in one patch unless they are many."""
        return self._prepare(lambda: patches_of(self.vertices, self.triangles, split=self._is_large))

    @lazy
    def sides(self) -> list[list[Patch]]:
        """Up to `SIDES` sets of patches, each of the triangles that face along one axis. Facing walls are in two."""
        return self._prepare(self._sides)

    @lazy
    def closed(self) -> bool:
        """Whether an even number of triangles meets at each edge. `encloses` does not depend on it."""
        return self._prepare(self._closed)

    @lazy
    def convex(self) -> bool:
        """Whether it nearly fills its hull."""
        volume = self._prepare(lambda: abs(signed_volumes(self.vertices, self.triangles).sum()))
        return bool(_SOLID_SHARE <= volume / self.hull.computeVolume() <= 1.001) and self.closed

    @lazy
    def hulls(self) -> list[Any]:
        """A few hulls that enclose it together."""
        if self.convex:
            return [self.hull]
        return self._prepare(lambda: split_hulls(self.vertices, self.triangles, self.hull))

    @lazy
    def landmarks(self) -> Array:
        """One vertex of each connected part, (k, 3)."""
        _, first = np.unique(self._labels, return_index=True)
        return self.vertices[first]

    @lazy
    def parts(self) -> list["Surface"]:
        """Its connected parts if they are few and none may be a hollow, else itself. Parts are often convex."""
        if not (0 < self._labels.max() < _MOST_PARTS and self.closed):
            return [self]
        return self._prepare(self._parts)

    def encloses(self, points: Array) -> bool:
        """Whether any of `points` (k, 3) lies inside."""
        low, high = self._box
        within = points[((points >= low) & (points <= high)).all(axis=1)]
        if not len(within) or self._interior.is_empty:
            return False
        for number, point in enumerate(within, start=1):
            if number % _POINTS_AT_A_TIME == 0:
                checkpoint()
            if self._interior.contains(point):
                return True
        return False

    @lazy
    def _box(self) -> tuple[Array, Array]:
        return self.vertices.min(axis=0), self.vertices.max(axis=0)

    @lazy
    def _interior(self) -> Interior:
        return self._prepare(lambda: Interior(self.vertices, self.triangles))

    @lazy
    def _labels(self) -> Indices:
        """For each vertex, the number of its connected part."""
        return self._prepare(lambda: components(len(self.vertices), self.triangles[:, [0, 1, 1, 2]].reshape(-1, 2)))

    def _prepare(self, work: Callable[[], _Result]) -> _Result:
        return in_background(work, if_long=self._is_large)

    def _sides(self) -> list[list[Patch]]:
        a, b, c = self.vertices[self.triangles.T]
        normals = np.cross(b - a, c - a)
        sides = np.hstack([normals, -normals]).argmax(axis=1)
        return [
            patches_of(self.vertices, self.triangles[sides == side], split=self._is_large)
            for side in np.flatnonzero(np.bincount(sides))
        ]

    def _closed(self) -> bool:
        sides = half_edges(self.triangles)
        uses = np.bincount(edge_numbers(sides[sides[:, 0] != sides[:, 1]]))
        return not (uses % 2).any()

    def _parts(self) -> list["Surface"]:
        part = self._labels[self.triangles[:, 0]]
        volumes = np.bincount(part, signed_volumes(self.vertices, self.triangles))
        # A part without volume is listed on both sides, and may enclose something only together with others.
        if volumes.min() * volumes.max() <= 0 or np.abs(volumes).min() < _NO_VOLUME * self.hull.computeVolume():
            return [self]
        parts = []
        for index in range(len(volumes)):
            if self._is_large:
                checkpoint()
            surface = Surface(Mesh(self.vertices, self.triangles[part == index]))
            surface._is_large = self._is_large  # many small parts take as long as one large one
            parts.append(surface)
        return parts


surface_of = lru_cache(maxsize=64)(Surface)
