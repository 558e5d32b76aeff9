"""Straight legs in joint space, and how far a motion strays from them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kinodyn.arrays import Array
from kinodyn.motion import Motion

SAME = 1e-9  # [rad or m] postures this close are one


@dataclass(frozen=True, eq=False)
class Polyline:
    """`corners` (K, n) at the rising `places` (K,) of a parameter s, which is about the distance travelled."""

    places: Array
    corners: Array

    @classmethod
    def through(cls, postures: Array) -> "Polyline":
        """Repeated postures count once. The first and the last stay exactly as they are."""
        places = np.concatenate([[0.0], np.cumsum(np.linalg.norm(np.diff(postures, axis=0), axis=1))])
        keep = np.append(True, np.diff(np.floor(places / SAME)) > 0)
        keep[1:] &= places[1:] < places[-1] - SAME
        keep[-1] = True
        return cls(places[keep], postures[keep])

    @property
    def length(self) -> float:
        return float(self.places[-1])

    @cached_property
    def directions(self) -> Array:
        """(K − 1, n): dq/ds on each leg."""
        return np.diff(self.corners, axis=0) / np.diff(self.places)[:, None]

    def at(self, places: Array) -> Array:
        return np.column_stack([np.interp(places, self.places, joint) for joint in self.corners.T])

    def simplified(self, tolerance: float) -> "Polyline":
        """Some of the corners, with every joint within `tolerance` of this polyline at the same s (Douglas-Peucker)."""
        keep = np.zeros(len(self.places), bool)
        keep[[0, -1]] = True
        for depth in range(len(keep)):
            fewer = Polyline(self.places[keep], self.corners[keep])
            error = np.abs(fewer.at(self.places) - self.corners).max(axis=1) * ~keep
            if error.max() <= tolerance:
                break
            kept, leg = np.flatnonzero(keep), np.cumsum(keep) - 1
            worst = np.maximum.reduceat(error, kept)
            keep |= (error == worst[leg]) & (error > tolerance)
            if depth >= 12:  # on a zigzag, the worst corner alone would take a round for each
                keep[((kept[:-1] + kept[1:]) // 2)[worst[:-1] > tolerance]] = True
        return fewer

    def without_straight_corners(self) -> "Polyline":
        """Only the corners at which it really turns."""
        legs = self.simplified(SAME)
        lengths = np.diff(legs.places)
        off_line = np.abs(np.diff(legs.directions, axis=0)).max(axis=1) / (1 / lengths[:-1] + 1 / lengths[1:])
        keep = np.concatenate([[True], off_line > SAME / 10, [True]])
        return Polyline(legs.places[keep], legs.corners[keep])

    def farthest(self, motion: Motion, progress: Motion) -> float:
        """A bound on how far any joint of `motion` is, at any instant, from the polyline, which it passes in order.

        `progress` is s over time, and only a hint at which point of the polyline to compare with: a poor one makes
        the bound larger. Between corners the difference is a quintic, which lies within its Bernstein coefficients.
        """
        grid = np.unique(np.linspace(motion.times[:-1], motion.times[1:], 5))
        fine = np.unique(np.linspace(grid[:-1], grid[1:], 5))
        crossings = np.interp(self.places, progress.sample(fine).positions[:, 0], fine)
        for _ in range(2):
            place, speed, _ = (column[:, 0] for column in progress.sample(crossings))
            crossings = crossings - np.clip((place - self.places) / np.maximum(speed, 1e-9), -1e-4, 1e-4)
        at_points = np.searchsorted(progress.positions[:, 0], self.places - SAME).clip(max=len(motion.times) - 1)
        stops = (np.abs(progress.positions[at_points, 0] - self.places) <= SAME) & (
            progress.velocities[at_points, 0] == 0
        )
        crossings = np.maximum.accumulate(np.where(stops, motion.times[at_points], crossings).clip(0, motion.duration))
        crossings[[0, -1]] = 0.0, motion.duration

        order = np.argsort(np.concatenate([crossings[:-1], grid[1:-1], crossings[-1:]]), kind="stable")
        times = np.concatenate([crossings[:-1], grid[1:-1], crossings[-1:]])[order]
        is_corner = (order < len(crossings) - 1) | (order == len(order) - 1)
        leg = np.cumsum(is_corner)[:-1] - 1
        state, (place, speed, acceleration) = motion.sample(times), progress.sample(times)
        place = place[:, 0].copy()
        place[is_corner] = self.places
        steps = np.diff(times)[:, None]
        along = _bernstein(place[:, None], speed, acceleration, steps)
        along = np.clip(along, self.places[leg, None], self.places[leg + 1, None]) - self.places[leg, None]
        return float(np.abs(_bernstein(*state, steps) - self.corners[leg] - along * self.directions[leg]).max())


def _bernstein(q: Array, v: Array, a: Array, steps: Array) -> Array:
    """(6, K − 1, n): the coefficients of the quintics through K states."""
    leaving, arriving = steps * v[:-1] / 5, steps * v[1:] / 5
    inner = q[:-1] + 2 * leaving + steps**2 * a[:-1] / 20, q[1:] - 2 * arriving + steps**2 * a[1:] / 20
    return np.array([q[:-1], q[:-1] + leaving, *inner, q[1:] - arriving, q[1:]])
