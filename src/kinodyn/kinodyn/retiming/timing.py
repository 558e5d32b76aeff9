"""How fast a path is followed: the squared speed b(s) = ṡ², as a C¹ quadratic spline on a grid of places.

Then s̈ = b′/2 is continuous, and so is every joint's acceleration. Beside a stop, where no polynomial in s can start
without a step in acceleration, s is a cubic in time instead: b grows as the distance to the power 4/3.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.polynomial.legendre import leggauss
from scipy.interpolate import CubicHermiteSpline

from kinodyn.arrays import Array, Indices
from kinodyn.goal import Task
from kinodyn.goal.sections import TICK
from kinodyn.motion import Motion
from kinodyn.retiming.banded import Basis
from kinodyn.retiming.smoothing import Path

_GROWTH = 0.3  # an interval lasts at most this share of the time to the nearest stop
_GROWTH_ON_A_RAMP = 0.08  # where jerk binds, which a quadratic b can only follow in small steps
_GAUSS_NODES, _GAUSS_WEIGHTS = leggauss(16)
_LEAST_INTERVALS = 150


@dataclass(frozen=True, eq=False)
class Grid:
    """N intervals between `places`, which include the path's knots. Stops lie three or more intervals apart.

    A timing has one coefficient for each interval: the middle one of b's three Bernstein coefficients there.
    """

    path: Path
    places: Array

    @classmethod
    def by_distance(cls, path: Path) -> "Grid":
        """A first grid: coarse, and ever finer towards each stop."""
        stops, parts = path.knots[path.stops], [path.knots]
        for first, last in zip(path.stops[:-1], path.stops[1:], strict=True):
            knots = path.knots[first : last + 1]
            spans = np.diff(knots)
            counts = np.ceil(spans / (knots[-1] - knots[0]) * (24 if len(stops) == 2 else 6) - 1e-6).astype(np.intp)
            shrinking = 3.0 ** -np.arange(1, 7)
            parts += [knots[0] + spans[0] / counts[0] * shrinking, knots[-1] - spans[-1] / counts[-1] * shrinking]
            parts.append(_divided(knots, np.maximum(counts, 1)))
        return cls(path, np.unique(np.concatenate(parts)))

    @cached_property
    def steps(self) -> Array:
        return np.diff(self.places)

    @cached_property
    def spans(self) -> Indices:
        """(N,): the path's span that each interval lies on."""
        return np.searchsorted(self.path.knots, self.places[:-1], side="right") - 1

    @cached_property
    def stops(self) -> Indices:
        return np.searchsorted(self.places, self.path.knots[self.path.stops])

    @cached_property
    def sides(self) -> Array:
        """(N,): 1 for an interval that leaves a stop, -1 for one that arrives at one, else 0."""
        sides = np.zeros(len(self.steps))
        sides[self.stops[:-1]], sides[self.stops[1:] - 1] = 1, -1
        sides[0] = self.path.launch is None
        return sides

    def points(self, fractions: Array) -> tuple[Array, Basis]:
        """The places (N × F) at F `fractions` of each interval, and the readings b, b′ and b″ there.

        Beside a stop the fractions are of time.
        """
        count, free, sides = len(self.steps), np.pad(self.sides == 0, 1), self.sides[:, None]
        reach = np.pad(self.steps * np.where(self.sides == 0, 1.0, 1.5), 1, constant_values=1.0)
        later = reach[:-1] / (reach[:-1] + reach[1:])  # the later coefficient's weight at each place
        if self.path.launch is not None:  # Then the padding is b at the start.
            free[0], later[0] = True, 0.0
        zero, h = np.zeros(count), self.steps[:, None]
        bernstein = np.array(
            [[1 - later[:-1], later[:-1], zero], [zero, zero + 1, zero], [zero, 1 - later[1:], later[1:]]]
        )
        bernstein *= [free[:-2], free[1:-1], free[2:]]

        u, ones = np.broadcast_to(fractions, (count, len(fractions))), np.ones((count, len(fractions)))
        shapes = np.array(
            [[(1 - u) ** 2, 2 * u * (1 - u), u**2], [2 * u - 2, 2 - 4 * u, 2 * u], [2 * ones, -4 * ones, 2 * ones]]
        )
        time = np.maximum(np.where(sides > 0, u, 1 - u), 1e-2)  # b″ is infinite at the stop itself
        ramp = np.array([time**4, sides * 4 / 3 * time, 4 / 9 / time**2])
        shapes *= sides == 0
        shapes[:, 0] += ramp * (sides < 0)
        shapes[:, 2] += ramp * (sides > 0)
        shapes /= h ** np.arange(3.0).reshape(3, 1, 1, 1)
        places = self.places[:-1, None] + h * np.where(sides == 0, u, (sides < 0) + sides * time**3)

        # The coefficients are padded by one at each end, so that every point has three.
        columns = np.repeat(np.arange(count) + np.arange(3)[:, None], len(fractions), axis=1)
        return places.ravel(), Basis(columns, np.einsum("dbnf,bwn->dwnf", shapes, bernstein).reshape(3, 3, -1))

    def quadrature(self, weights: Array) -> Array:
        """(N, F): an interval lasts Σ these / √b, given a rule's `weights` whose fractions include 0 and 1."""
        rule = np.outer(self.sides == 0, weights)
        rule[self.sides > 0, -1] = rule[self.sides < 0, 0] = 3.0
        return rule * self.steps[:, None]


@dataclass(frozen=True, eq=False)
class Timing:
    grid: Grid
    coefficients: Array
    """(N + 2,), padded at each end."""

    @cached_property
    def states(self) -> tuple[Array, Array, Array]:
        """The time [s], ṡ and s̈ at each of the grid's places."""
        grid = self.grid
        readings = grid.points(np.r_[0, (1 + _GAUSS_NODES) / 2, 1])[1](self.coefficients).reshape(
            3, len(grid.steps), -1
        )
        durations = (grid.quadrature(np.r_[0, _GAUSS_WEIGHTS / 2, 0]) / np.sqrt(readings[0])).sum(axis=1)
        square, slope = np.pad(readings[:2, :, 0], ((0, 0), (0, 1)))
        stops = grid.stops if grid.path.launch is None else grid.stops[1:]
        square[stops] = slope[stops] = 0.0
        return np.concatenate([[0.0], np.cumsum(durations)]), np.sqrt(square), slope / 2

    @property
    def duration(self) -> float:
        return float(self.states[0][-1])

    def slowed(self, factor: float) -> "Timing":
        return Timing(self.grid, self.coefficients / factor**2)

    def even_grid(self) -> Grid:
        """A finer grid whose intervals last about equally long at this timing, and less beside the stops."""
        path, (times, speeds, _) = self.grid.path, self.states
        knot_times, stop_times = times[np.searchsorted(self.grid.places, path.knots)], times[self.grid.stops]
        longest = self.duration / max(_LEAST_INTERVALS, 3 * len(path.knots) + 30 * len(path.stops))
        fine = _divided(times, np.full(len(times) - 1, 16))
        middles = (fine[:-1] + fine[1:]) / 2
        after = np.searchsorted(stop_times, middles).clip(1, len(stop_times) - 1)
        since, until = middles - stop_times[after - 1], stop_times[after] - middles
        near, ramp = np.minimum(since, until), self._ramps()[after - 1, (until < since).astype(np.intp)]
        growth = np.where(ramp > 0, _GROWTH_ON_A_RAMP, _GROWTH)
        if path.launch is not None:  # No cubic leaves a moving start, so there b takes the small steps itself.
            is_launch = (after == 1) & (since < until)
            growth, ramp = np.where(is_launch, _GROWTH_ON_A_RAMP, growth), np.where(is_launch, 0.0, ramp)
        wanted = np.maximum(np.minimum(growth * near, longest), max(TICK, longest / 50))
        wanted = np.where(near < ramp, np.maximum(ramp, wanted), wanted)  # the cubic beside a stop is just such a ramp
        wanted = np.minimum(wanted, (since + until) / 8)
        count = np.concatenate([[0.0], np.cumsum(np.diff(fine) / wanted)])
        at_knots = np.interp(knot_times, fine, count)
        least = np.clip(np.diff(knot_times) // TICK, 1, 2)
        parts = np.maximum(np.rint(np.diff(at_knots)), least).astype(np.intp)
        new_times = np.interp(_divided(at_knots, parts), count, fine)
        places = CubicHermiteSpline(times, self.grid.places, speeds)(new_times)
        places[np.concatenate([[0], np.cumsum(parts)])] = path.knots
        return Grid(path, np.unique(places))

    def _ramps(self) -> Array:
        """(sections, 2): how long the acceleration takes [s] to half its peak, from each stop and back from the next.

        It is 0 where that happens at once.
        """
        times, _, accelerations = self.states
        ramps = np.zeros((len(self.grid.stops) - 1, 2))
        for section, (first, last) in enumerate(pairwise(self.grid.stops)):
            for side, way in enumerate((1, -1)):
                rising, elapsed = way * accelerations[first : last + 1][::way], times[first : last + 1][::way]
                rising = rising[: np.argmax(np.diff(rising) <= 0) + 1]
                if len(rising) > 2 and rising[1] < rising[-1] / 2:
                    ramps[section, side] = np.interp(
                        rising[-1] / 2, rising, np.abs(elapsed - elapsed[0])[: len(rising)]
                    )
        return ramps

    def on(self, grid: Grid) -> "Timing":
        """About the same timing on another grid."""
        times, speeds, _ = self.states
        curve, fine = CubicHermiteSpline(times, self.grid.places, speeds), _divided(times, np.full(len(times) - 1, 32))
        middles = (grid.places[:-1] + grid.places[1:]) / 2
        return Timing(grid, np.pad(np.interp(middles, curve(fine), curve(fine, nu=1) ** 2), 1, mode="edge"))

    def motions(self, task: Task) -> tuple[Motion, Motion]:
        """The unverified motion of the joints, and that of s."""
        grid, (times, speeds, accelerations) = self.grid, self.states
        nanoseconds = np.rint(times * 1e9)
        # The states must be those of the rounded times, or short intervals would show a jerk that is not there.
        late = nanoseconds / 1e9 - times
        places, speeds = grid.places + speeds * late, speeds + accelerations * late
        q, first, second, _ = grid.path.at(np.append(grid.spans, grid.spans[-1]), places)
        q[-1] = grid.path.end
        v, a = speeds[:, None], accelerations[:, None]
        joints = Motion.from_task(task, nanoseconds, q, first * v + 0.0, first * a + second * v**2 + 0.0)
        return joints, Motion(["s"], joints.times, places[:, None], v, a)


def _divided(ends: Array, parts: Indices) -> Array:
    """`ends` with each interval between them cut evenly into its number of `parts`."""
    firsts = np.concatenate([[0], np.cumsum(parts)])
    return np.interp(np.arange(firsts[-1] + 1), firsts, ends)
