"""A mesh as Coal's hierarchies of triangles.

Coal holds the GIL while it builds one and cannot be stopped, so a large mesh is cut into patches, each of which is
built only when something comes near it.
"""

import time
from typing import Any

import coal
import numpy as np

from kinodyn.arrays import Array
from kinodyn.collision.shapes.hulls import CORNERS, convex_hull, principal_axes
from kinodyn.collision.shapes.lazy import lazy
from kinodyn.collision.shapes.topology import LARGE_MESH, Indices, compacted
from kinodyn.model.interruption import checkpoint

_PATCH_TRIANGLES = 6000
_PAUSE = 0.002  # [s] before each patch is built, in which other threads get the GIL


class Patch:
    """Some triangles of a mesh. One of many has a `cover`, a convex box around it; a whole mesh has None."""

    def __init__(self, vertices: Array, triangles: Indices, *, one_of_many: bool) -> None:
        self._vertices, self._triangles = compacted(vertices, triangles)
        self.cover = _box_around(self._vertices) if one_of_many else None

    @lazy
    def tree(self) -> Any:
        """Coal's hierarchy of the triangles."""
        if self.cover is not None:
            time.sleep(_PAUSE)
            checkpoint()
        tree = coal.BVHModelOBBRSS()
        tree.beginModel(0, 0)
        tree.addVertices(self._vertices)
        tree.addTriangles(self._triangles)
        tree.endModel()
        tree.computeLocalAABB()
        return tree


def patches_of(vertices: Array, triangles: Indices, *, split: bool = False) -> list[Patch]:
    """The `triangles` (T, 3) as one patch, or as compact ones if they are many or are to be `split` anyway."""
    if not split and len(triangles) <= LARGE_MESH:
        return [Patch(vertices, triangles, one_of_many=False)]
    centres = vertices[triangles].mean(axis=1)
    patches = []
    groups = [np.arange(len(triangles))]
    while groups:
        checkpoint()
        group = groups.pop()
        if len(group) <= _PATCH_TRIANGLES:
            patches.append(Patch(vertices, triangles[group], one_of_many=True))
            continue
        longest = np.ptp(centres[group], axis=0).argmax()
        order = np.argpartition(centres[group, longest], len(group) // 2)
        groups += np.split(group[order], [len(group) // 2])
    return patches


def cross(ones: list[Patch], others: list[Patch]) -> bool:
    """Whether two sets of patches in one frame touch."""
    return any(
        _collide(one.cover or one.tree, other.cover or other.tree) and _collide(one.tree, other.tree)
        for one in ones
        for other in others
    )


def _collide(first: Any, second: Any) -> bool:
    origin = coal.Transform3s()
    return bool(coal.collide(first, origin, second, origin, coal.CollisionRequest(), coal.CollisionResult()))


def _box_around(points: Array) -> Any:
    axes = principal_axes(points)
    along = points @ axes.T
    low = along.min(axis=0)
    high = along.max(axis=0)
    return convex_hull(((low + high) / 2 + CORNERS * (high - low) / 2) @ axes)
