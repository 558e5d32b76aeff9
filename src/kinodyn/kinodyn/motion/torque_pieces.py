"""Joint torque along a curve, as polynomial pieces plus the exact friction term.

Without Coulomb friction, torque is an analytic function of time on each interval. It is evaluated by the robot's
inverse dynamics at Chebyshev points, and a piece is halved until the joints move little on it and the highest
Chebyshev coefficients have died away. Friction, which switches sharply where a velocity changes sign, is never
interpolated: it follows from the velocity polynomial wherever it is wanted.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.polynomial.chebyshev import chebvander
from numpy.typing import NDArray

from kinodyn.arrays import Array
from kinodyn.model import FRICTION_SPEED, Robot
from kinodyn.motion.curve import Curve

CELLS = 32  # a piece is searched for peaks on a grid of this many cells
FIT_TOLERANCE = 1e-5  # the last two Chebyshev coefficients, as a share of the torque limit

_DEGREE = 8
_MAX_TURN = 1.5  # [rad] summed over the joints, on one piece
_FRICTION_BAND = 8 * FRICTION_SPEED  # beyond this speed, friction is constant to 2e-7
_BATCH = 256  # pieces at a time
_MAX_SPLITS = 200_000  # beyond one for each interval; enough for some 10⁵ rad of travel

_NODES = (1 - np.cos(np.linspace(0, np.pi, _DEGREE + 1))) / 2
_TO_CHEBYSHEV = np.linalg.inv(chebvander(2 * _NODES - 1, _DEGREE)).T
_POWERS_AT_NODES = _NODES ** np.arange(6.0)[:, None]


def interpolation(s: Array) -> Array:
    """The matrix that takes a row of values at the nodes to the values at `s` in [0, 1]."""
    return _TO_CHEBYSHEV @ chebvander(2 * s - 1, _DEGREE).T


_HALVES = interpolation(np.concatenate([_NODES / 2, (1 + _NODES) / 2]))


class TooWild(Exception):
    """The torque on a curve cannot be resolved with a bounded amount of work."""

    def __init__(self, time: float) -> None:
        self.time = time


class Pieces(NamedTuple):
    """P consecutive pieces of a curve."""

    starts: Array
    steps: Array
    values: Array
    """(4, n, P, nodes): position, velocity, acceleration, and torque without Coulomb friction."""
    fitted: NDArray[np.bool_]

    def part(self, which: slice) -> "Pieces":
        return Pieces(self.starts[which], self.steps[which], self.values[:, :, which], self.fitted[which])


def torque_pieces(robot: Robot, curve: Curve, limit: Array) -> Iterator[Pieces]:
    """The whole curve in order, a batch at a time, with each joint's torque fitted to a share of `limit` (n,)."""
    splits_left = _MAX_SPLITS + len(curve.steps)
    for first in range(0, len(curve.steps), _BATCH):
        block = slice(first, first + _BATCH)
        steps = curve.steps[block]
        powers = curve.polynomials(block).transpose(0, 2, 3, 1)
        values = (powers.reshape(-1, 6) @ _POWERS_AT_NODES).reshape(4, robot.dof, len(steps), -1)
        stack = [Pieces(curve.times[:-1][block], steps, values, np.zeros(len(steps), bool))]
        while stack:
            pieces = stack.pop()
            if len(pieces.steps) > _BATCH:
                stack += [pieces.part(slice(_BATCH, None)), pieces.part(slice(_BATCH))]
                continue
            coarse = _moves_far(robot, pieces)
            if not coarse.any():
                coarse = _fit(robot, pieces, limit)
            if not coarse.any():
                yield pieces
                continue
            splits_left -= int(np.count_nonzero(coarse))
            if splits_left < 0:
                raise TooWild(float(pieces.starts[coarse][0]))
            stack.append(_halved(pieces, coarse))


def _moves_far(robot: Robot, pieces: Pieces) -> NDArray[np.bool_]:
    """Where the joints turn far, or friction switches too quickly for the search grid."""
    velocity = np.ascontiguousarray(pieces.values[1].transpose(2, 0, 1))  # NumPy reduces a leading axis faster
    high, low = velocity.max(axis=0), velocity.min(axis=0)
    coarse = (~robot.prismatic @ np.maximum(high, -low)) * pieces.steps > _MAX_TURN
    if robot.friction.any():
        # Between these nodes a quartic leaves the range of its values by under a quarter of that range.
        switches = np.maximum(low, -high) - (high - low) / 4 < _FRICTION_BAND
        quickly = np.abs(pieces.values[2]).max(axis=2) * pieces.steps > CELLS * FRICTION_SPEED
        coarse |= (switches & quickly)[robot.friction != 0].any(axis=0)
    return coarse


def _fit(robot: Robot, pieces: Pieces, limit: Array) -> NDArray[np.bool_]:
    """Fill in the torque of the pieces that lack it, and say where a polynomial does not describe it well."""
    new = np.flatnonzero(~pieces.fitted) if pieces.fitted.any() else slice(None)
    q, v, a = pieces.values[:3, :, new].reshape(3, robot.dof, -1)
    torque = robot.inverse_dynamics(q.T, v.T, a.T).T - robot.friction[:, None] * np.tanh(v / FRICTION_SPEED)
    torque = torque.reshape(robot.dof, -1, _DEGREE + 1)
    size = np.abs(torque).max(axis=2)
    if not np.isfinite(largest := size.max()):
        raise TooWild(float(pieces.starts[0]))
    tail = np.abs(torque @ _TO_CHEBYSHEV[:, -2:])
    # The fit must serve the verdict (the limit) and the cost (the torques that occur), and stay above round-off.
    scale = np.maximum(size, np.minimum(limit, largest)[:, None]) + 1e-6 * (1 + largest)
    pieces.values[3][:, new] = torque
    pieces.fitted[new] = (tail[..., 0] + tail[..., 1] <= FIT_TOLERANCE * scale).all(axis=0)
    return ~pieces.fitted


def _halved(pieces: Pieces, coarse: NDArray[np.bool_]) -> Pieces:
    source = np.repeat(np.arange(len(coarse)), 1 + coarse)
    halves = np.flatnonzero(coarse[source])
    starts, steps, values = pieces.starts[source], pieces.steps[source], pieces.values.take(source, axis=2)
    steps[halves] /= 2
    starts[halves[1::2]] += steps[halves[1::2]]
    values[:, :, halves] = (pieces.values[:, :, coarse] @ _HALVES).reshape(*values.shape[:2], len(halves), -1)
    return Pieces(starts, steps, values, (pieces.fitted & ~coarse)[source])
