"""Paths of the tip, as arrays of poses (N, 4, 4) or positions (N, 3) for `IKSolver.solve_path`."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kinodyn.arrays import Array
from kinodyn.errors import InputError
from kinodyn.files import number, numbers
from kinodyn.kinematics.arguments import poses_or_positions, whole
from kinodyn.spatial import interpolate_poses, make_pose, rotation_from_axis_angle
from kinodyn.spatial.checks import unit_vectors

MAX_SAMPLES = 1_000_000


def line_path(start: Any, end: Any, samples: int) -> Array:
    """`samples` evenly spaced poses or positions on the straight line, both ends included, turning by SLERP."""
    return waypoint_path([start, end], whole(samples, "samples", 2, MAX_SAMPLES) - 1)


def waypoint_path(waypoints: Any, steps: int) -> Array:
    """Straight lines through K poses or positions, each in `steps` equal steps: (K − 1)·steps + 1 samples."""
    points = poses_or_positions(waypoints, "waypoints", batch=True)
    steps = whole(steps, "steps", 1, MAX_SAMPLES)
    if not 1 <= (len(points) - 1) * steps + 1 <= MAX_SAMPLES or not len(points):
        raise InputError(f"a path has from 1 to {MAX_SAMPLES:,} samples", field="waypoints, steps")
    fraction, before, after = np.arange(steps) / steps, points[:-1, None], points[1:, None]
    if points.ndim == 2:
        between = before + fraction[:, None] * (after - before)
    else:
        between = interpolate_poses(before, after, fraction)
    return np.concatenate([between.reshape(-1, *points.shape[1:]), points[-1:]])


def circle_path(
    start: Any,
    center: ArrayLike,
    axis: ArrayLike,
    samples: int,
    *,
    angle: float = 2 * math.pi,
    end_orientation: Any = None,
) -> Array:
    """`samples` poses or positions from `start`, right-handed by `angle` [rad] round `axis` through `center` [m].

    Both ends are included. A pose keeps its orientation, or turns by SLERP to `end_orientation`.
    """
    first = poses_or_positions(start, "start", batch=False)
    middle, direction = numbers(center, "center", 3), unit_vectors(numbers(axis, "axis", 3), "axis", "a direction")
    fraction = np.linspace(0, 1, whole(samples, "samples", 2, MAX_SAMPLES))
    spoke = (first if first.ndim == 1 else first[:3, 3]) - middle
    positions = middle + rotation_from_axis_angle(direction, number(angle, "angle") * fraction) @ spoke
    if first.ndim == 1:
        if end_orientation is not None:
            raise InputError("the start is a position, with no orientation to turn from", field="end_orientation")
        return positions
    poses = interpolate_poses(
        first, first if end_orientation is None else make_pose(orientation=end_orientation), fraction
    )
    poses[:, :3, 3] = positions
    return poses
