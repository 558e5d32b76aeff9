"""How far the tip is from an arc or a curve, which it must pass whole and in order.

A march along the tip's own track pairs each of many instants with a place on the path, never going back. That pairing
is only a witness: a poor one makes the distances larger. Lengths here are in units of the tolerances.
"""

from typing import NamedTuple

import numpy as np

from kinodyn.arrays import Array, Indices
from kinodyn.goal.paths.tip_path import TipPath
from kinodyn.verification.numerics.pieces import Pieces

_CELLS = 6  # on each piece
_LONGEST_CELL = 8.0
_MOST_SAMPLES = 400_000
_STRIDE = 40.0  # of the tip's track, over which one guess of the place will do
_MOST_STRIDES = 4_000
_MOST_PAIRS = 200_000  # of samples and segments at a time
_TRUST = 0.01  # of the squared way from the guess, against the squared distance: it tells two passes of a place apart
_LOST = 3.0
_LOOKS = 48  # at samples about a corner


class Pairing(NamedTuple):
    """At K rising `times` [s], the tip's scaled `poses` (K, D) and its `places` along the path, which never fall."""

    times: Array
    poses: Array
    places: Array


class PathError:
    """Poses against a `TipPath`."""

    def __init__(self, path: TipPath) -> None:
        self.path = path
        self._corners = path.corners
        spans = np.diff(self._corners, axis=0)
        self._lengths = np.maximum(np.linalg.norm(spans, axis=1), 1e-12)
        self._ways = spans / self._lengths[:, None]
        self._places = np.append(0.0, self._lengths.cumsum())

    def scaled(self, poses: Array) -> Array:
        """(K, D) from the tip's poses (12, K)."""
        axes = poses[3:].T.reshape(-1, 3, 3).swapaxes(1, 2)[:, list(self.path.axes)]
        return self.path.scaled(poses[:3].T, axes)

    def arrival(self, pieces: Pieces) -> float | None:
        """When a tip that is at the path's start as `pieces` begin comes to its end [s]; None if it strays before."""
        times, poses, places = self.paired(pieces, until_lost=True)
        end = int(np.argmax(places >= self._places[-1] - _LOST))
        strays = np.linalg.norm(self._offsets(poses[: end + 1], self._segment(places[: end + 1]))[0], axis=1)
        return float(times[end]) if places[end] >= self._places[-1] - _LOST and strays.max() < 2 * _LOST else None

    def paired(self, leg: Pieces, until_lost: bool = False) -> Pairing:
        """For the tip's poses on a `leg`."""
        times, poses = self._samples(leg)
        track = np.append(0.0, np.linalg.norm(np.diff(poses, axis=0), axis=1).cumsum())
        stride = max(_STRIDE, track[-1] / _MOST_STRIDES)
        places, first = np.zeros(len(times)), 0
        while first < len(times) - 1:
            last = max(int(np.searchsorted(track, track[first] + stride)), first + 2)
            guesses = places[first] + track[first + 1 : last] - track[first]
            ahead = guesses[-1] + (guesses[-1] - places[first]) / 2 + 2 * _LOST
            segments = np.arange(int(self._segment(places[first] - 1)), int(self._segment(ahead)) + 1)
            guesses = guesses[: max(_MOST_PAIRS // len(segments), 1)]
            own = slice(first + 1, first + 1 + len(guesses))
            offsets, along = self._offsets(poses[own, None], segments)
            squares = np.einsum("ksd,ksd->ks", offsets, offsets)
            best = np.arange(len(guesses)), (squares + _TRUST * (along - guesses[:, None]) ** 2).argmin(axis=1)
            places[own] = np.maximum.accumulate(np.maximum(along[best], places[first]))
            first += len(guesses)
            if until_lost and squares[best].max() > (2 * _LOST) ** 2:
                break
        return Pairing(times[: first + 1], poses[: first + 1], places[: first + 1])

    def errors(self, pairing: Pairing, times: Array, poses: Array) -> Array:
        """(2, K): the shares of both tolerances by which `poses` (12, K) at `times` miss their part of the path."""
        cell = np.searchsorted(pairing.times[1:-1], times, side="right")
        reach = pairing.places[cell] - 1, pairing.places[cell + 1] + 1
        scaled = self.scaled(poses)
        guess = np.interp(times, pairing.times, pairing.places)
        segment = self._segment(guess)
        slid = self._places[segment] + np.einsum("kd,kd->k", scaled - self._corners[segment], self._ways[segment])
        best = np.full((2, len(times)), np.inf)
        for place in (guess, np.clip(slid, *reach), reach[0] + 1, reach[1] - 1):
            found = _shares(self._offsets(scaled, self._segment(place))[0])
            best = np.where(found.max(axis=0) < best.max(axis=0), found, best)
        return best

    def corner_errors(self, pairing: Pairing, leg: Pieces) -> tuple[Array, Array]:
        """For each corner of the path, a time [s] on the `leg` and the shares (2, K) by which it is missed then."""
        last = len(pairing.times) - 2
        best, when = np.full((2, len(self._places)), np.inf), np.zeros(len(self._places))
        places = np.append(pairing.places[:-1], self._places[-1])
        # Round a corner, the pairing jumps at about the instant at which the tip is nearest to it.
        passing = np.searchsorted(places, self._places) - 1
        nearest = self._nearest_samples(pairing)
        for cell in np.clip([passing, passing - 1, passing + 1, nearest - 1, nearest], 0, last):
            chords = pairing.poses[cell + 1] - pairing.poses[cell]
            along = np.einsum("kd,kd->k", self._corners - pairing.poses[cell], chords)
            share = np.clip(along / np.maximum(np.einsum("kd,kd->k", chords, chords), 1e-300), 0, 1)
            times = pairing.times[cell] + share * (pairing.times[cell + 1] - pairing.times[cell])
            found = _shares(self.scaled(leg.at(times)) - self._corners)
            is_better = found.max(axis=0) < best.max(axis=0)
            best, when = np.where(is_better, found, best), np.where(is_better, times, when)
        return when, best

    def _nearest_samples(self, pairing: Pairing) -> Indices:
        """To each corner, of those paired with places near it. In a hairpin, the pairing jumps long before or after."""
        first, last = np.searchsorted(pairing.places, [self._places - 2 * _LOST, self._places + 2 * _LOST])
        samples = np.linspace(first - 1, last, _LOOKS, dtype=np.intp).clip(0, len(pairing.times) - 1)
        distances = [np.linalg.norm(pairing.poses[own] - self._corners, axis=1) for own in samples]
        return samples[np.argmin(distances, axis=0), np.arange(len(self._corners))]

    def _samples(self, leg: Pieces) -> tuple[Array, Array]:
        end = leg.starts[-1] + leg.steps[-1]
        times = np.append(leg.starts[:, None] + leg.steps[:, None] * np.arange(_CELLS) / _CELLS, end)
        cells = np.linalg.norm(np.diff(self.scaled(leg.at(times)), axis=0), axis=1)
        parts = np.ceil(cells / max(_LONGEST_CELL, cells.sum() / _MOST_SAMPLES)).clip(min=1).astype(np.intp)
        times = np.interp(np.arange(parts.sum() + 1), np.append(0, parts.cumsum()), times)
        return times, self.scaled(leg.at(times))

    def _segment(self, places: Array | float) -> Indices:
        return np.searchsorted(self._places[1:-1], places, side="right")

    def _offsets(self, poses: Array, segments: Indices) -> tuple[Array, Array]:
        """From the nearest points of `segments` to scaled `poses`, which broadcast; and those points' places."""
        offsets = poses - self._corners[segments]
        along = np.clip((offsets * self._ways[segments]).sum(axis=-1), 0, self._lengths[segments])
        return offsets - along[..., None] * self._ways[segments], self._places[segments] + along


def _shares(offsets: Array) -> Array:
    return np.array([np.linalg.norm(offsets[:, :3], axis=1), np.linalg.norm(offsets[:, 3:], axis=1)])
