"""`TipPath`: an arc or a curve as a polyline of the tip's poses, in the root link's frame."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kinodyn.arrays import Array, frozen
from kinodyn.errors import InputError
from kinodyn.spatial import so3_exp, so3_log

CHORD_ERROR = 1e-3
"""The share of a tolerance by which the polyline may lie off the true arc, or off an even turn between two poses."""
MAX_LENGTH = 100.0  # [m]
MAX_TURNING = 2_000.0  # [rad]

_MOST_CORNERS = 500_000
_SAME = 1e-6  # of the tolerance: such poses are one


@dataclass(frozen=True, eq=False)
class TipPath:
    """K corners, joined by straight lines. The tip keeps within `tolerance` [m] and `angle` [rad] of it, in order."""

    kind: str
    """line, arc or curve."""
    positions: Array
    """(K, 3)"""
    directions: Array
    """(K, len(axes), 3): where those axes of the tip point."""
    axes: tuple[int, ...]
    """All three; the one about which the tip may spin; or none."""
    tolerance: float
    angle: float

    @classmethod
    def through(
        cls, kind: str, positions: Array, rotations: Array | None, spin: int | None, tolerance: float, angle: float
    ) -> "TipPath":
        """From `positions` (K, 3) and `rotations` (K, 3, 3), between which the tip turns evenly and the short way."""
        axes = () if rotations is None else (0, 1, 2) if spin is None else (spin,)
        directions = np.empty((len(positions), 0, 3)) if rotations is None else rotations.swapaxes(1, 2)[:, list(axes)]
        turns = _turns(directions)
        lengths, angles = np.linalg.norm(np.diff(positions, axis=0), axis=1), np.linalg.norm(turns, axis=1)
        if not lengths.sum() <= MAX_LENGTH:
            cause = f"it is {lengths.sum():.4g} m long, above the limit of {MAX_LENGTH:g} m; lengths are in metres"
            raise InputError(cause)
        parts = np.ceil(angles / np.sqrt(8 * CHORD_ERROR * angle)).clip(min=1).astype(np.intp)
        if angles.sum() > MAX_TURNING or parts.sum() > _MOST_CORNERS:
            raise InputError(f"the tip turns by {angles.sum():.4g} rad along it, which is too much for one leg")
        parts[np.maximum(lengths / tolerance, angles / angle) < _SAME] = 0
        leg = np.repeat(np.arange(len(parts)), parts)
        share = ((np.arange(len(leg)) - (parts.cumsum() - parts)[leg]) / parts[leg])[:, None]
        inner = positions[leg] + share * (positions[leg + 1] - positions[leg])
        turned = directions[leg] @ so3_exp(share * turns[leg]).swapaxes(1, 2) if len(leg) else directions[:0]
        corners = np.vstack([inner, positions[-1:]]), np.vstack([turned, directions[-1:]])
        return cls(kind, frozen(corners[0]), frozen(corners[1]), axes, tolerance, angle)

    @property
    def direction_scale(self) -> float:
        """The length of the difference of two `directions` that are `angle` apart."""
        return float(2 * np.sin(self.angle / 2) * (np.sqrt(2) if len(self.axes) == 3 else 1.0))

    def scaled(self, positions: Array, directions: Array) -> Array:
        """(K, 3 + 3·len(axes)): K poses in units of the tolerances. The first three are the position."""
        flat = directions.reshape(len(positions), 3 * len(self.axes))
        return np.hstack([positions / self.tolerance, flat / self.direction_scale])

    @cached_property
    def corners(self) -> Array:
        """Its own poses, `scaled`."""
        return self.scaled(self.positions, self.directions)


def evenly_turned(positions: Array, first: Array, last: Array, spin: int | None) -> Array:
    """(K, 3, 3): from one rotation to another along `positions` (K, 3). With a `spin`, only that axis is carried."""
    axes = [0, 1, 2] if spin is None else [spin]
    turn = _turns(np.array([first, last]).swapaxes(1, 2)[:, axes])
    travel = np.append(0.0, np.linalg.norm(np.diff(positions, axis=0), axis=1).cumsum())
    shares = travel / travel[-1] if travel[-1] else np.linspace(0, 1, len(travel))
    return so3_exp(shares[:, None] * turn) @ first


def arc_points(start: Array, through: Array, end: Array, normal: Array, tolerance: float) -> Array:
    """(K, 3) on the circular arc through three points.

    If it ends where it starts it is a full circle: `through` is then the opposite point, and it runs counter-clockwise
    about the part of `normal` that is square to that diameter.
    """
    first, second = through - start, end - start
    if min(np.linalg.norm(first), np.linalg.norm(through - end)) <= tolerance:
        raise InputError("must be a third point of the arc, not one of its ends", field="through")
    if np.linalg.norm(second) <= tolerance:
        axis = normal - first * (first @ normal) / (first @ first)
        if np.linalg.norm(axis) < 0.1 * np.linalg.norm(normal):
            raise InputError("is required, square to the circle's plane, for a full circle here", field="normal")
        centre, sweep = start + first / 2, 2 * np.pi
        axis = axis / np.linalg.norm(axis)
    else:
        axis = np.cross(first, second)
        if np.linalg.norm(axis) < 1e-9 * (second @ second):
            raise InputError("lies on the line through the arc's ends; use `line` for a straight leg", field="through")
        centre = start + np.cross(first @ first * second - second @ second * first, axis) / (2 * axis @ axis)
        axis = axis / np.linalg.norm(axis)
        sweep = math.atan2(np.cross(start - centre, end - centre) @ axis, (start - centre) @ (end - centre)) % math.tau
    radius = start - centre
    size = float(np.linalg.norm(radius))
    if size * sweep > MAX_LENGTH:
        raise InputError(f"gives an arc of {size * sweep:.4g} m, above the limit of {MAX_LENGTH:g} m", field="through")
    angles = np.linspace(0, sweep, 2 + int(sweep * np.sqrt(size / (8 * CHORD_ERROR * tolerance))))[:, None]
    points = start + (np.cos(angles) - 1) * radius + np.sin(angles) * np.cross(axis, radius)
    return np.vstack([points, end])


def _turns(directions: Array) -> Array:
    """(K − 1, 3): the least rotation vector, on the root's axes, from each of K `directions` to the next."""
    before, after = directions[:-1], directions[1:]
    if directions.shape[1] != 1:
        return so3_log(after.swapaxes(1, 2) @ before) if directions.shape[1] else np.zeros((len(before), 3))
    pivots = np.cross(before[:, 0], after[:, 0])
    sines, cosines = np.linalg.norm(pivots, axis=1), (before * after).sum(axis=(1, 2))
    if ((sines < 1e-9) & (cosines < 0)).any():
        raise InputError("the tool's axis reverses between two poses, so the way round is unknown; add one between")
    return pivots * (np.arctan2(sines, cosines) / np.maximum(sines, 1e-300))[:, None]
