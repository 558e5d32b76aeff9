"""Convex hulls that enclose primitives and meshes."""

import contextlib
from typing import Any

import coal
import numpy as np
from numpy.typing import NDArray

from kinodyn.arrays import Array
from kinodyn.collision.shapes.topology import LARGE_MESH, distinct_rows, half_edges
from kinodyn.model.interruption import checkpoint

_SIDES = 16
_FLAT = 1e-6  # [m] the least half thickness of a hull; Qhull refuses flat ones
_WORTH_SPLITTING = 0.9  # of a hull's volume, which its two halves must come under
_CUTS = (0.15, 0.3, 0.5, 0.7, 0.85)
_MANY_VERTICES = 3000  # from which on only the middle cut is tried
_SPLIT_DEPTH = 3
_MOST_NEIGHBOURS = 250  # of a vertex; Coal counts them in a byte
_MOST_VERTICES = 5000  # of a hull; Coal holds the GIL while it builds one
_COARSE_VERTICES = 2500  # of the hull that replaces a larger one
_BLOCK = 500_000  # points times faces at a time

CORNERS = np.array([[x, y, z] for x in (-1.0, 1.0) for y in (-1.0, 1.0) for z in (-1.0, 1.0)])


def points_around(kind: str, size: tuple[float, ...]) -> Array:
    """Points (k, 3) whose hull encloses a box, sphere, cylinder or capsule. They overshoot by 4% of a radius."""
    if kind == "box":
        return CORNERS * size / 2
    angles = np.pi * (2 * np.arange(_SIDES) + 1) / _SIDES
    polygon = np.exp(1j * angles) / np.cos(np.pi / _SIDES)  # its sides touch the unit circle
    radius, half_length = size[0], 0.0 if kind == "sphere" else size[1] / 2
    if kind == "cylinder":
        profile = radius + 1j * half_length * np.array([-1, 1])
    else:
        arc = polygon[polygon.real > 0]
        profile = radius * arc + 1j * half_length * np.sign(arc.imag)
    rings = np.outer(profile.real, polygon).ravel()
    return np.column_stack([rings.real, rings.imag, np.repeat(profile.imag, _SIDES)])


def principal_axes(points: Array) -> Array:
    """Unit rows (3, 3), from the direction of least spread to that of most."""
    centred = points - points.mean(axis=0)
    return np.linalg.eigh(centred.T @ centred)[1].T


def hull_of_primitives(points: Array) -> Any:
    """`convex_hull` of some `points_around`, if possible without the time that importing SciPy takes."""
    extents = np.ptp(points @ principal_axes(points).T, axis=0)
    # Coal's own hull crashes the process on a nearly flat cloud, and some builds lack it.
    if extents.min() > max(1e-2 * extents.max(), 1e-4):
        with contextlib.suppress(AttributeError, RuntimeError, ValueError):
            return coal.Convex.convexHull(_for_coal(points), True, "Qt")
    return convex_hull(points)


def convex_hull(points: Array) -> Any:
    """The `coal.Convex` around `points` (k, 3)."""
    hull = _qhull(points)
    if len(hull.simplices) > 2 * _MOST_VERTICES:
        hull = _simplified(_vertices_of(hull), _COARSE_VERTICES, step=_COARSE_VERTICES // 3)
    if np.bincount(hull.simplices.ravel()).max() > _MOST_NEIGHBOURS:
        hull = _simplified(_vertices_of(hull), _MOST_NEIGHBOURS, step=25)
    a, b, c = hull.points[hull.simplices.T]
    inward = (np.cross(b - a, c - a) * hull.equations[:, :3]).sum(axis=1, keepdims=True) < 0
    used, corners = np.unique(np.where(inward, hull.simplices[:, ::-1], hull.simplices), return_inverse=True)
    triangles = coal.StdVec_Triangle()
    triangles.extend([coal.Triangle(*face) for face in corners.reshape(-1, 3).tolist()])
    convex = coal.Convex(_for_coal(hull.points[used]), triangles)
    convex.computeLocalAABB()
    return convex


def _qhull(points: Array) -> Any:
    from scipy.spatial import ConvexHull, QhullError

    if len(points) > LARGE_MESH:
        checkpoint()
    axes = principal_axes(points)
    extents = np.ptp(points @ axes.T, axis=0)
    least = _FLAT * max(1.0, extents.max() / 10)
    for axis in axes[extents < 2 * least]:
        points = np.concatenate([points + least * axis, points - least * axis])
    try:
        return ConvexHull(points)
    except QhullError:
        return ConvexHull(points, qhull_options="QJ")


def _vertices_of(hull: Any) -> Array:
    return hull.points[np.flatnonzero(np.bincount(hull.simplices.ravel()))]


def _simplified(points: Array, most: int, step: int) -> Any:
    """A hull of at most `most` of `points`, chosen `step` at a time, and enlarged to enclose them all."""
    spread = points @ principal_axes(points).T
    spread /= np.ptp(spread, axis=0)
    chosen = np.unique((spread @ np.random.default_rng(0).normal(size=(3, 50))).argmax(axis=0))
    while True:
        hull = _qhull(points[chosen])
        centre, normals = hull.points[hull.vertices].mean(axis=0), hull.equations[:, :3]
        farthest, shares = _farthest(points - centre, normals / -(normals @ centre + hull.equations[:, 3])[:, None])
        more = np.union1d(chosen, farthest[np.argsort(-shares)[:step]])
        if len(more) == len(chosen) or len(hull.points) + step > most:
            return _qhull(centre + (hull.points - centre) * max(shares.max(), 1.0))
        chosen = more


def _farthest(points: Array, directions: Array) -> tuple[NDArray[np.intp], Array]:
    """For each of `directions` (m, 3), which of `points` (k, 3) has the greatest product with it, and that product."""
    step = max(_BLOCK // len(points), 1)
    columns = np.ascontiguousarray(points.T)
    found = []
    for start in range(0, len(directions), step):
        if len(points) > _MOST_VERTICES:
            checkpoint()
        found.append((directions[start : start + step] @ columns).argmax(axis=1))
    farthest = np.concatenate(found)
    return farthest, (points[farthest] * directions).sum(axis=1)


def _for_coal(points: Array) -> Any:
    cloud = coal.StdVec_Vec3s()
    cloud.extend(list(np.ascontiguousarray(points)))
    return cloud


def split_hulls(vertices: Array, triangles: NDArray[np.int64], hull: Any) -> list[Any]:
    """Up to eight hulls that together enclose a mesh, and more tightly than its own `hull` does."""
    sides = np.sort(half_edges(triangles), axis=1)
    edges = sides[distinct_rows(sides)[0]].T
    heights = vertices @ principal_axes(np.array(hull.points()))[2]
    ends, shares = heights[edges], _CUTS if len(vertices) < _MANY_VERTICES else (0.5,)

    def slab(low: float, high: float) -> Any:
        # A solid's part between two parallel planes lies in the hull of its vertices there and of its cut edges.
        points = [vertices[(heights >= low) & (heights <= high)]]
        for level in (low, high):
            a, b = edges[:, (ends[0] - level) * (ends[1] - level) < 0]
            share = (level - heights[a]) / (heights[b] - heights[a])
            points.append(vertices[a] + share[:, None] * (vertices[b] - vertices[a]))
        cloud = np.concatenate(points)
        return _qhull(cloud) if len(cloud) else None

    def split(whole: Any, low: float, high: float, depth: int) -> list[Any]:
        if whole is None or depth == 0:
            return [] if whole is None else [whole]
        cuts = [(slab(low, level), slab(level, high), level) for level in low + (high - low) * np.array(shares)]
        volumes = [sum(half.volume for half in cut[:2] if half is not None) for cut in cuts]
        if min(volumes) >= _WORTH_SPLITTING * whole.volume:
            return [whole]
        below, above, level = cuts[int(np.argmin(volumes))]
        return split(below, low, level, depth - 1) + split(above, level, high, depth - 1)

    pieces = split(_qhull(np.array(hull.points())), heights.min(), heights.max(), _SPLIT_DEPTH)
    return [hull] if len(pieces) == 1 else [convex_hull(_vertices_of(piece)) for piece in pieces]
