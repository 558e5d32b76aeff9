"""The keys `arc` and `curve` of one leg as a `TipPath`."""

from typing import NamedTuple

import numpy as np

from kinodyn.arrays import Array
from kinodyn.errors import InputError
from kinodyn.goal.paths.keys import AXES, LINE_ANGLE, LINE_TOLERANCE, Arc, Curve
from kinodyn.goal.paths.tip_path import TipPath, arc_points, evenly_turned
from kinodyn.spatial import as_quaternion, rotation_from_quaternion


class End(NamedTuple):
    """One end of a leg in the root link's frame: (3,), and (3, 3) unless its orientation is free."""

    position: Array
    rotation: Array | None


def path_of(way: Arc | Curve, start: End, end: End, spin: int | None, to_root: Array, name: str) -> TipPath:
    """From `start` to `end`. `to_root` (4×4) takes the goal's frame to the root's, and `name` is the place's key."""
    kind = "arc" if isinstance(way, Arc) else "curve"
    tolerance, angle = way.tolerance or LINE_TOLERANCE, way.angle or LINE_ANGLE
    rotations = None
    try:
        if isinstance(way, Arc):
            through = to_root[:3, :3] @ way.through + to_root[:3, 3]
            positions = arc_points(start.position, through, end.position, _normal(way, start, to_root), tolerance)
        else:
            rows = np.array(way.poses)
            spin = AXES.index(way.free[0]) - 3 if way.free else spin
            positions = np.vstack([start.position, rows[:, :3] @ to_root[:3, :3].T + to_root[:3, 3], end.position])
            if rows.shape[1] == 7:
                own = to_root[:3, :3] @ rotation_from_quaternion(as_quaternion(rows[:, 3:]))
                first = own[0] if start.rotation is None else start.rotation
                rotations = np.array([first, *own, own[-1] if end.rotation is None else end.rotation])
        if rotations is None and start.rotation is not None and end.rotation is not None:
            rotations = evenly_turned(positions, start.rotation, end.rotation, spin)
        path = TipPath.through(kind, positions, rotations, spin, tolerance, angle)
        if len(path.positions) < 2:
            raise InputError("it goes nowhere: its poses and the leg's ends are all one")
        return path
    except InputError as error:
        raise InputError(error.cause, field=".".join(filter(None, [name, kind, error.field]))) from None


def _normal(arc: Arc, start: End, to_root: Array) -> Array:
    """By default a full circle lies square to the tool, and runs counter-clockwise as the tool sees it."""
    if arc.normal is not None:
        return to_root[:3, :3] @ arc.normal
    return to_root[:3, 2] if start.rotation is None else -start.rotation[:, 2]
