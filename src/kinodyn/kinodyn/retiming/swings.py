"""Whether the curve through some points swings off them because their velocities or accelerations are wrong.

A curve may leave the straight line between two points for two good reasons: the points themselves bend there, or the
derivatives at both ends tell of the same arc. A wild value, a wrong sign or a wrong time scale gives neither.
"""

from typing import NamedTuple

import numpy as np

from kinodyn.arrays import Array
from kinodyn.motion.quintic import Curve

_POWERS = np.linspace(0, 1, 25)[:, None] ** np.arange(6.0)
_BLOCK = 4096  # intervals at a time, to bound the memory
_BEND = 0.25  # a circle through the points leaves its chord by chord × turning angle / 8; twice that is allowed
_MISMATCH = 1.5  # a lone wrong derivative misses the points by 2.5 times the swing that it causes, or more
_FASTEST = 2.5  # the speed at a point, over the mean speed beside it; a quintic from rest to rest peaks at 1.875


class Swing(NamedTuple):
    """Between the points `interval` and `interval + 1`, `joint` leaves the straight line by `size` [rad or m]."""

    interval: int
    joint: int
    size: float


def unfounded_swing(curve: Curve, negligible: float, *, is_cubic: bool) -> Swing | None:
    """The largest swing of `curve` above `negligible` [rad or m] that has no good reason, if there is one.

    `is_cubic` says that the curve's accelerations were derived from the velocities, so they vouch for nothing.
    """
    blocks = [_swings(curve, slice(first, first + _BLOCK)) for first in range(0, len(curve.steps), _BLOCK)]
    swings = np.nan_to_num(np.concatenate(blocks), nan=np.inf, posinf=np.inf)
    sizes = swings.max(axis=1)
    mismatch = _cubic_mismatch(curve) if is_cubic else _quintic_mismatch(curve)
    is_founded = (sizes <= negligible + _bend_of_points(curve)) | (mismatch.max(axis=1) < _MISMATCH * sizes)
    is_founded &= np.isfinite(sizes)
    if is_founded.all():
        return None
    interval = int(np.where(is_founded, 0.0, sizes).argmax())
    return Swing(interval, int(swings[interval].argmax()), float(sizes[interval]))


def _swings(curve: Curve, intervals: slice) -> Array:
    """(intervals, n): how far each joint gets from a point that moves along the chord and never turns back."""
    powers = curve.polynomials(intervals)[0]
    moves = np.einsum("sp,pjk->skj", _POWERS[:, 1:], powers[1:])
    chords = curve.positions[1:][intervals] - curve.positions[:-1][intervals]
    shares = (moves * chords).sum(axis=2) / np.maximum((chords**2).sum(axis=1), 1e-30)
    shares = np.maximum.accumulate(shares.clip(0, 1), axis=0)
    return np.asarray(np.abs(moves - shares[:, :, None] * chords).max(axis=0))


def _bend_of_points(curve: Curve) -> Array:
    """(N − 1,) [rad or m]: the swing that the corners at each interval's ends account for."""
    means = np.diff(curve.positions, axis=0) / curve.steps[:, None]
    speeds = np.linalg.norm(means, axis=1)
    directions = means / np.maximum(speeds, 1e-30)[:, None]
    corners = np.linalg.norm(np.diff(directions, axis=0), axis=1) * np.maximum(speeds[:-1], speeds[1:])
    corners = np.pad(corners, 1)

    # A corner does not excuse a velocity that is too fast for the points beside it, or runs against them.
    beside = np.pad(means, ((1, 1), (0, 0)), mode="edge")
    fastest = np.linalg.norm(beside, axis=1)
    is_too_fast = np.linalg.norm(curve.velocities, axis=1) > _FASTEST * np.maximum(fastest[:-1], fastest[1:])
    is_against = ((curve.velocities * beside[:-1]).sum(axis=1) < 0) & ((curve.velocities * beside[1:]).sum(axis=1) < 0)
    is_odd = is_too_fast | is_against
    return np.where(is_odd[:-1] | is_odd[1:], 0.0, _BEND * curve.steps * np.maximum(corners[:-1], corners[1:]))


def _quintic_mismatch(curve: Curve) -> Array:
    """(N − 1, n) [rad or m]: how far the integrals of the derivatives miss the next point; 0 for constant jerk."""
    q, v, a, h = curve.positions, curve.velocities, curve.accelerations, curve.steps[:, None]
    position = np.diff(q, axis=0) - h * (v[:-1] + v[1:]) / 2 + h**2 * np.diff(a, axis=0) / 12
    velocity = np.diff(v, axis=0) - h * (a[:-1] + a[1:]) / 2
    return np.asarray(np.maximum(np.abs(position), h * np.abs(velocity) / 6))


def _cubic_mismatch(curve: Curve) -> Array:
    """The same from velocities alone; 0 for a parabola, and for a spline whose acceleration does not step."""
    q, v, h = curve.positions, curve.velocities, curve.steps[:, None]
    position = np.abs(np.diff(q, axis=0) - h * (v[:-1] + v[1:]) / 2).max(axis=1, keepdims=True)
    if len(h) == 1:
        return np.asarray(position)
    steps = np.pad(np.abs(curve.accelerations[1:-1] - curve.arriving[1][:-1]), ((1, 1), (0, 0)))
    return np.asarray(np.minimum(position, h**2 * np.maximum(steps[:-1], steps[1:]) / 4))
