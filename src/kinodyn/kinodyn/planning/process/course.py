"""`Course`: consecutive legs that have a shape, as one polyline of the tip's features over a parameter s."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from kinodyn.arrays import Array, Indices
from kinodyn.errors import InputError
from kinodyn.goal import Waypoint
from kinodyn.goal.paths.tip_path import TipPath
from kinodyn.planning.options import PROCESS
from kinodyn.planning.process.tip import feature_weights
from kinodyn.retiming.polyline import Polyline

MAX_KNOTS = 20_000

_METRES_A_RADIAN = 0.07  # in s, for each of the three axes
_SIMPLIFIED = 0.02  # of the tolerance
_SHORTEST = 1e-7  # in s: a leg that goes nowhere
_CORNER = 1.2  # the span at a corner, in tolerances over the angle of the corner
_GRADING = 0.3  # by how much a span may be longer than its neighbour


@dataclass(frozen=True, eq=False)
class CourseLeg:
    """The way to `waypoint`: the `targets` (K, 12) at rising `places` (K,) from 0, with their `weights` (12,)."""

    waypoint: Waypoint
    places: Array
    targets: Array
    weights: Array
    pace: float
    """ds/dt, for which it is smoothed."""
    is_paced: bool
    """Whether it must really be run at that pace."""

    @classmethod
    def along(cls, waypoint: Waypoint) -> "CourseLeg":
        """For a line, an arc or a curve. Its s [m] is the tip's way, and a little for its turning."""
        path = shape_of(waypoint)
        targets, weights = features_along(path), feature_weights(path.axes, path.tolerance, path.angle)
        steps = way_of(np.diff(targets, axis=0))
        places = np.append(0.0, np.linalg.norm(steps, axis=1).clip(min=_SHORTEST).cumsum())
        fewer = Polyline(places, targets * weights).simplified(_SIMPLIFIED).places
        kept = np.searchsorted(places, fewer)
        pace = waypoint.feed.speed if waypoint.feed else min(waypoint.rules.speed or np.inf, PROCESS.pace)
        return cls(waypoint, places[kept], targets[kept], weights, pace, waypoint.feed is not None)


@dataclass(frozen=True, eq=False)
class Course:
    """`legs` from the waypoint `entry` on. No span of a spline along it is longer in s than `coarsest`."""

    entry: Waypoint
    legs: Sequence[CourseLeg]
    coarsest: float = 0.02
    stiffness: float = PROCESS.stiffness
    """See `Process.stiffness`."""

    @cached_property
    def junctions(self) -> Array:
        """(legs + 1,): the s of each waypoint."""
        return np.append(0.0, np.cumsum([leg.places[-1] for leg in self.legs]))

    @property
    def waypoints(self) -> list[Waypoint]:
        """At `junctions`."""
        return [self.entry, *(leg.waypoint for leg in self.legs)]

    @cached_property
    def corners(self) -> Array:
        """The s of every corner of the polyline."""
        inner = [start + leg.places[1:-1] for start, leg in zip(self.junctions, self.legs, strict=False)]
        return np.union1d(np.concatenate(inner), self.junctions)

    def leg_at(self, places: Array) -> Indices:
        """The index of the leg at each of `places`. At a junction it is the later one."""
        return np.searchsorted(self.junctions[1:-1], places, side="right")

    def at(self, places: Array) -> tuple[Array, Array]:
        """The targets and their weights, each (K, 12), at K `places`."""
        targets, weights, legs = np.empty((len(places), 12)), np.empty((len(places), 12)), self.leg_at(places)
        for index in np.unique(legs).tolist():
            leg, own = self.legs[index], legs == index
            targets[own] = Polyline(leg.places, leg.targets).at(places[own] - self.junctions[index])
            weights[own] = leg.weights
        return targets, weights

    def paces(self, places: Array) -> Array:
        """ds/dt at K `places`."""
        return np.array([leg.pace for leg in self.legs])[self.leg_at(places)]

    def tip_rates(self, places: Array) -> Array:
        """The tip's way for each unit of s, at K `places`."""
        ways = [np.linalg.norm(np.diff(leg.targets[:, :3], axis=0), axis=1) / np.diff(leg.places) for leg in self.legs]
        return np.concatenate(ways)[np.searchsorted(self.corners[1:-1], places, side="right")]

    def where(self, place: float) -> str:
        """`place` in the user's terms, as in `120 mm along the arc to target`."""
        index = int(self.leg_at(np.array(place)))
        leg, waypoint = self.legs[index], self.legs[index].waypoint
        if waypoint.moving is not None:
            return f"{place:.2f} s into following {waypoint.field}"
        way = np.append(0.0, np.linalg.norm(np.diff(leg.targets[:, :3], axis=0), axis=1).cumsum())
        along = np.interp(place - self.junctions[index], leg.places, way)
        kind = "line" if waypoint.path is None else waypoint.path.kind
        return f"{1e3 * along:.0f} mm along the {kind} to {waypoint.field}, of {1e3 * way[-1]:.0f} mm"

    def knots(self, places: Array, postures: Array) -> Array:
        """For a spline: close together at sharp corners, and where the `postures` (K, n) at `places` change fast."""
        spans = np.minimum(self.coarsest, self.junctions[-1] / 6)
        rates = np.abs(np.diff(postures, axis=0)).max(axis=1) / np.diff(places)
        at = np.concatenate([self.corners[1:-1], (places[:-1] + places[1:]) / 2, self.junctions[[0, -1]]])
        wanted = np.concatenate([_CORNER / np.maximum(self._kinks(), 1e-9), 0.1 / np.maximum(rates, 1e-9), [spans] * 2])
        order = np.argsort(at)
        at, wanted = at[order], np.clip(wanted[order], 1e-6, spans)
        # Between two such places the span first grows and then shrinks, so it is sampled towards each of them.
        reach = np.geomspace(1, 1e4, 16) * wanted[:, None]
        is_near = reach < np.maximum(np.diff(at, prepend=at[0]), np.diff(at, append=at[-1]))[:, None]
        fine = np.concatenate([at, (at[:, None] - reach)[is_near], (at[:, None] + reach)[is_near]])
        fine = np.unique(fine.clip(0, self.junctions[-1]))
        sizes = np.full(len(fine), spans)
        np.minimum.at(sizes, np.searchsorted(fine, at), wanted)
        sizes = np.minimum.accumulate(sizes - _GRADING * fine) + _GRADING * fine
        sizes = np.minimum.accumulate((sizes + _GRADING * fine)[::-1])[::-1] - _GRADING * fine
        counts = np.append(0.0, np.cumsum(2 * np.diff(fine) / (sizes[:-1] + sizes[1:])))
        if counts[-1] > MAX_KNOTS:
            cause = (
                f"following it so closely takes more than the limit of {MAX_KNOTS:,} pieces; allow more, or split it"
            )
            raise InputError(cause, field=self.legs[-1].waypoint.field)
        return np.interp(np.linspace(0, counts[-1], int(np.ceil(counts[-1])) + 1), counts, fine)

    def _kinks(self) -> Array:
        """At each inner corner, by how many tolerances the course turns off for each unit of s."""
        slopes = [np.diff(leg.targets, axis=0) / np.diff(leg.places)[:, None] for leg in self.legs]
        kinks = [
            np.linalg.norm(np.diff(own, axis=0) * leg.weights, axis=1)
            for own, leg in zip(slopes, self.legs, strict=True)
        ]
        joined = kinks[:1]
        for index, (before, after) in enumerate(pairwise(self.legs)):
            turn = (slopes[index + 1][0] - slopes[index][-1]) * np.minimum(before.weights, after.weights)
            joined += [np.linalg.norm(turn[None], axis=1), kinks[index + 1]]
        return np.concatenate(joined)


def way_of(changes: Array) -> Array:
    """`changes` (..., 12) of the features, scaled so that their length is that in s."""
    return changes * np.repeat([1.0, _METRES_A_RADIAN], [3, 9])


def shape_of(waypoint: Waypoint) -> TipPath:
    """Of the leg that ends there, which has a line, an arc or a curve."""
    if waypoint.path is not None:
        return waypoint.path
    line = waypoint.line
    assert line is not None
    has_turn = line.start_rotation is not None and line.end_rotation is not None
    rotations = np.array([line.start_rotation, line.end_rotation]) if has_turn else None
    positions = np.array([line.start_position, line.end_position])
    return TipPath.through("line", positions, rotations, line.spin, line.tolerance, line.angle)


def features_along(path: TipPath) -> Array:
    """(K, 12), K ≥ 2, at the corners of `path`. An axis that does not count is zero."""
    features = np.zeros((len(path.positions), 4, 3))
    features[:, 0] = path.positions
    features[:, [1 + axis for axis in path.axes]] = path.directions
    return np.repeat(features.reshape(-1, 12), 2 if len(features) == 1 else 1, axis=0)
