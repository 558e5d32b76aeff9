"""Convex hulls that enclose primitives and meshes."""

from typing import Any

import coal
import numpy as np
from numpy.typing import NDArray

from kinodyn.arrays import Array

_SIDES = 16
_FLAT = 1e-6  # [m] the least half thickness of a hull; Qhull refuses flat ones
_WORTH_SPLITTING = 0.9  # of a hull's volume, which its two halves must come under
_CUTS = (0.15, 0.3, 0.5, 0.7, 0.85)
_SPLIT_DEPTH = 3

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


def convex_hull(points: Array) -> Any:
    """The `coal.Convex` around `points` (k, 3)."""
    axes = principal_axes(points)
    for axis in axes[np.ptp(points @ axes.T, axis=0) < 2 * _FLAT]:
        points = np.concatenate([points + _FLAT * axis, points - _FLAT * axis])
    cloud = coal.StdVec_Vec3s()
    cloud.extend(list(np.ascontiguousarray(points)))
    return coal.Convex.convexHull(cloud, True, "Qt")


def split_hulls(vertices: Array, triangles: NDArray[np.int64], hull: Any) -> list[Any]:
    """Up to eight hulls that together enclose a mesh, and more tightly than its own `hull` does."""
    edges = np.unique(np.sort(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1), axis=0)
    axis = principal_axes(np.array(hull.points()))[2]
    heights = vertices @ axis

    def slab(low: float, high: float) -> Any:
        # A solid's part between two parallel planes lies in the hull of its vertices there and of its cut edges.
        points = [vertices[(heights >= low) & (heights <= high)]]
        for level in (low, high):
            a, b = edges[(heights[edges[:, 0]] - level) * (heights[edges[:, 1]] - level) < 0].T
            share = (level - heights[a]) / (heights[b] - heights[a])
            points.append(vertices[a] + share[:, None] * (vertices[b] - vertices[a]))
        cloud = np.concatenate(points)
        return convex_hull(cloud) if len(cloud) else None

    def split(whole: Any, low: float, high: float, depth: int) -> list[Any]:
        if whole is None or depth == 0:
            return [] if whole is None else [whole]
        cuts = [(slab(low, level), slab(level, high), level) for level in low + (high - low) * np.array(_CUTS)]
        volumes = [sum(half.computeVolume() for half in cut[:2] if half is not None) for cut in cuts]
        if min(volumes) >= _WORTH_SPLITTING * whole.computeVolume():
            return [whole]
        below, above, level = cuts[int(np.argmin(volumes))]
        return split(below, low, level, depth - 1) + split(above, level, high, depth - 1)

    return split(hull, heights.min(), heights.max(), _SPLIT_DEPTH)
