"""A smooth function of the joint state along a curve, as polynomial pieces.

Such a function is analytic in time on each interval. It is evaluated at Chebyshev points, and a piece is halved until
the joints move little on it and the highest Chebyshev coefficients have died away.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

import numpy as np
from numpy.polynomial.chebyshev import chebder, chebvander
from numpy.typing import NDArray

from kinodyn.arrays import Array
from kinodyn.model import Robot
from kinodyn.motion.quintic import Curve

FIT_TOLERANCE = 1e-5  # the error of a fit, as a share of the limit that it is held against

_DEGREE = 8
_MAX_TURN = 1.5  # [rad] summed over the joints, on one piece
_BATCH = 256  # pieces at a time
_MAX_SPLITS = 200_000  # beyond one for each interval; enough for some 10⁵ rad of travel

_NODES = (1 - np.cos(np.linspace(0, np.pi, _DEGREE + 1))) / 2
_TO_CHEBYSHEV = np.linalg.inv(chebvander(2 * _NODES - 1, _DEGREE)).T
_TO_POWERS = np.linalg.inv(np.vander(2 * _NODES - 1, increasing=True)).T
_POWERS_AT_NODES = _NODES ** np.arange(6.0)[:, None]
_SLOPES = 2 * chebder(_TO_CHEBYSHEV, axis=1) @ chebvander(2 * _NODES - 1, _DEGREE - 1).T

SLOPE_ERROR = 2.0 * _DEGREE**2  # Markov's inequality: a fit's slope errs by this times its own error over its length


def interpolation(s: Array) -> Array:
    """The matrices (..., nodes, K) that take a row of values at the nodes to the values at `s` (..., K) in [0, 1]."""
    powers = np.ones((*s.shape[:-1], _DEGREE + 1, s.shape[-1]))
    powers[..., 1:, :] = 2 * s[..., None, :] - 1
    return _TO_POWERS @ powers.cumprod(axis=-2)


_HALVES = interpolation(np.concatenate([_NODES / 2, (1 + _NODES) / 2]))


class TooWild(Exception):
    """A curve cannot be resolved with a bounded amount of work."""

    def __init__(self, time: float) -> None:
        self.time = time


class Pieces(NamedTuple):
    """P consecutive pieces of a curve, with times in seconds."""

    starts: Array
    steps: Array
    states: Array
    """(3, n, P, nodes): position, velocity and acceleration."""
    values: Array
    """(m, P, nodes): the fitted function."""

    def part(self, which: slice | NDArray[np.intp]) -> "Pieces":
        return Pieces(self.starts[which], self.steps[which], self.states[:, :, which], self.values[:, which])

    def times(self) -> Array:
        """(P, nodes) [s]: time itself as one more polynomial."""
        return self.starts[:, None] + self.steps[:, None] * _NODES

    def slopes(self) -> Array:
        """The derivative of `values` by time."""
        return (self.values - self.values[..., :1]) @ _SLOPES / self.steps[:, None]

    def at(self, times: Array) -> Array:
        """The function, (m, K), at K `times` within the pieces."""
        piece = np.maximum(np.searchsorted(self.starts, times, side="right") - 1, 0)
        weights = interpolation(np.clip((times - self.starts[piece]) / self.steps[piece], 0, 1)[:, None])[..., 0]
        return np.einsum("mkp,kp->mk", self.values[:, piece], weights)

    def between(self, begin: float, end: float) -> "Pieces":
        """The pieces from `begin` to `end`, the outer two cut to fit. No piece comes out without any length."""
        first = max(int(np.searchsorted(self.starts, begin, side="right")) - 1, 0)
        whole = self.part(slice(first, max(int(np.searchsorted(self.starts, end)), first + 1)))
        starts = np.maximum(whole.starts, begin)
        steps = np.maximum(np.minimum(whole.starts + whole.steps, end) - starts, 1e-15)
        cut = interpolation(((starts - whole.starts)[:, None] + steps[:, None] * _NODES) / whole.steps[:, None])
        return Pieces(starts, steps, *(np.einsum("...kp,kpq->...kq", nodes, cut) for nodes in whole[2:]))

    @staticmethod
    def joined(batches: Iterable["Pieces"]) -> "Pieces":
        columns = zip(zip(*batches, strict=True), (0, 0, 2, 1), strict=True)
        return Pieces(*(np.concatenate(arrays, axis) for arrays, axis in columns))


class Fitted(Protocol):
    """A function to fit, with `size` components."""

    size: int

    def __call__(self, states: Array) -> Array:
        """Its values (size, K) at the states (3, n, K)."""

    def too_long(self, pieces: Pieces) -> NDArray[np.bool_] | bool:
        """Which pieces to halve for their states alone."""

    def allowed_error(self, pieces: Pieces) -> Array:
        """For each component and piece."""


def fit(robot: Robot, curve: Curve, function: Fitted | None) -> Iterator[Pieces]:
    """The whole curve in order, a batch at a time; without a `function`, its states alone.

    Raises `TooWild` where that would take unbounded work.
    """
    size = 0 if function is None else function.size
    turning = robot.mechanism.reflected_bounds((~robot.mechanism.prismatic).astype(float))
    splits_left = _MAX_SPLITS + len(curve.steps)
    for first in range(0, len(curve.steps), _BATCH):
        block = slice(first, first + _BATCH)
        steps = curve.steps[block]
        powers = curve.polynomials(block)[:3].transpose(0, 2, 3, 1)
        states = (powers.reshape(-1, 6) @ _POWERS_AT_NODES).reshape(3, robot.dof, len(steps), -1)
        whole = Pieces(curve.times[:-1][block], steps, states, np.empty((size, *states.shape[2:])))
        stack = [(whole, np.zeros(len(steps), bool))]
        while stack:
            pieces, fitted = stack.pop()
            if len(fitted) > _BATCH:
                stack += [(pieces.part(half), fitted[half]) for half in (slice(_BATCH, None), slice(_BATCH))]
                continue
            turn = (turning @ np.abs(pieces.states[1]).max(axis=2)) * pieces.steps
            coarse = (turn > _MAX_TURN) | (function is not None and function.too_long(pieces))
            if not coarse.any():
                if function is None or (fitted := _fill(pieces, fitted, function)).all():
                    yield pieces
                    continue
                coarse = ~fitted
            splits_left -= int(np.count_nonzero(coarse))
            if splits_left < 0:
                raise TooWild(float(pieces.starts[coarse][0]))
            stack.append((_halved(pieces, coarse), np.repeat(fitted & ~coarse, 1 + coarse)))


def _fill(pieces: Pieces, fitted: NDArray[np.bool_], function: Fitted) -> NDArray[np.bool_]:
    """Fill in the values of the pieces that are not yet `fitted`, and say where a polynomial describes them well."""
    new = np.flatnonzero(~fitted) if fitted.any() else slice(None)
    states = pieces.states[:, :, new]
    values = function(states.reshape(*states.shape[:2], -1)).reshape(function.size, *states.shape[2:])
    if not np.isfinite(values).all():
        raise TooWild(float(pieces.starts[0]))
    pieces.values[:, new] = values
    tail = np.abs(pieces.values @ _TO_CHEBYSHEV[:, -2:])
    return fitted | (tail[..., 0] + tail[..., 1] <= function.allowed_error(pieces)).all(axis=0)


def _halved(pieces: Pieces, coarse: NDArray[np.bool_]) -> Pieces:
    source = np.repeat(np.arange(len(coarse)), 1 + coarse)
    halves = np.flatnonzero(coarse[source])
    starts, steps, states = pieces.starts[source], pieces.steps[source], pieces.states.take(source, axis=2)
    steps[halves] /= 2
    starts[halves[1::2]] += steps[halves[1::2]]
    states[:, :, halves] = (pieces.states[:, :, coarse] @ _HALVES).reshape(*states.shape[:2], len(halves), -1)
    return Pieces(starts, steps, states, pieces.values.take(source, axis=1))
