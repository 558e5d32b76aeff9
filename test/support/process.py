"""Process goals for tests, and distances to their paths by brute force."""

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from kinodyn import Goal
from support.cell_oracle import DOWN, Oracle
from support.planning import planner_of

A, TOP, B = [0.45, -0.1, 0.25], [0.55, 0, 0.25], [0.45, 0.1, 0.25]
CENTRE, RADIUS = np.array([0.45, 0, 0.25]), 0.1
SQUARE = [[0.4, -0.1, 0.25], [0.5, -0.1, 0.25], [0.5, 0, 0.25], [0.4, 0, 0.25], [0.4, -0.1, 0.25]]


def pose(position, orientation=DOWN, **keys):
    return {"position": list(position), "orientation": list(orientation), **keys}


def turned(*angles):
    """Pointing down, then turned about the fixed z, y and x by as many `angles` as are given."""
    return (
        (Rotation.from_euler("zyx"[: len(angles)].upper(), angles) * Rotation.from_quat(DOWN))
        .as_quat()
        .ravel()
        .tolist()
    )


def between_free_legs(entry, *places, **keys):
    return {"start": "home", "via": [{"pose": entry}, *places], "target": "home"} | keys


def plan(robot, keys, rate=1000):
    planner = planner_of(robot)
    motion = planner.plan(Goal(**keys))
    return motion, Oracle(planner.robot, keys, motion, rate)


def leg_of(oracle, first, last):
    """The samples from the first time that the tip is nearest to one point until the last that it is to another."""
    from_first, from_last = (np.linalg.norm(oracle.places - point, axis=1) for point in (first, last))
    begin, end = np.flatnonzero(from_first < 1e-3)[0], np.flatnonzero(from_last < 1e-3)[-1]
    return slice(begin + from_first[begin : begin + 40].argmin() + 1, end - from_last[end : end - 40 : -1].argmin())


def off_polyline(places, corners):
    """The largest distance from `places` to the polyline, and from its corners to `places`."""
    corners = np.asarray(corners)[:, :3]
    way = np.append(0, np.linalg.norm(np.diff(corners, axis=0), axis=1).cumsum())
    dense = np.column_stack([np.interp(np.arange(0, way[-1], 2e-5), way, axis) for axis in corners.T])
    return cKDTree(dense).query(places)[0].max(), cKDTree(places).query(corners)[0].max()
