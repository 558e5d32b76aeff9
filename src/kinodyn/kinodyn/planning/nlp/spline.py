"""The optimiser's curve: a C² cubic spline, which is also the quintic that a controller draws through its knots."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from kinodyn.arrays import Array, Indices
from kinodyn.planning.loops import quickest, splines

SHORTEST_STEP = 1e-4  # [s] the jerk of a quintic on less than this is mostly round-off


class Ends(Protocol):
    """The states, each (n,), at the two ends of a motion, as a `Task` has them. A rate of None is free."""

    @property
    def start(self) -> Array: ...
    @property
    def start_velocity(self) -> Array: ...
    @property
    def start_acceleration(self) -> Array | None: ...
    @property
    def target_velocity(self) -> Array | None: ...
    @property
    def target_acceleration(self) -> Array | None: ...


@dataclass(frozen=True, eq=False)
class Mesh:
    """N intervals in legs. The optimiser scales the time of each leg, but not the `rigid` part of its steps [s]."""

    steps: Array
    rigid: Array
    ends: tuple[int, ...]
    """The knot at which each leg ends. The last is N."""

    @cached_property
    def times(self) -> Array:
        """(N + 1,) [s]"""
        return np.concatenate([[0.0], self.steps.cumsum()])

    @cached_property
    def legs(self) -> Indices:
        """(N,): the leg of each interval."""
        return np.searchsorted(self.ends, np.arange(len(self.steps)), side="right")

    @property
    def duration(self) -> float:
        """[s]"""
        return float(self.times[-1])

    def interval_at(self, times: Array) -> Indices:
        """The interval in which each of `times` [s] lies."""
        return np.searchsorted(self.times[1:-1], times, side="right")

    def scaled(self, factor: float) -> "Mesh":
        """The same intervals in `factor` times the time."""
        return Mesh(self.steps * factor, self.rigid * factor, self.ends)

    def split(self, parts: Indices) -> "Mesh":
        """With each interval cut evenly into its number of `parts` (N,)."""
        ends = np.cumsum(parts)[np.subtract(self.ends, 1)]
        return Mesh((self.steps / parts).repeat(parts), (self.rigid / parts).repeat(parts), tuple(ends.tolist()))


@dataclass(frozen=True, eq=False)
class Spline:
    """Joint states, each (N + 1, n), at the knots of `mesh`. Acceleration is linear between them."""

    mesh: Mesh
    positions: Array
    velocities: Array
    accelerations: Array

    @classmethod
    def through(cls, ends: Ends, mesh: Mesh, accelerations: Array, postures: Array) -> "Spline":
        """The spline from the start state of `ends`, through `postures` (legs, n), into its final rates.

        Its accelerations are those given, changed as little as that takes.
        """
        accelerations = accelerations.copy()
        for knot, fixed in ((0, ends.start_acceleration), (-1, ends.target_acceleration)):
            if fixed is not None:
                accelerations[knot] = fixed
        positions, velocities = np.empty((2, *accelerations.shape))
        positions[0] = ends.start
        velocities[0] = ends.start_velocity
        integrate = quickest(splines.integrate)
        integrate(mesh.steps, positions, velocities, accelerations)
        knots = np.array(mesh.ends)
        miss = postures - positions[knots]
        if ends.target_velocity is not None:
            miss = np.concatenate([miss, ends.target_velocity - velocities[-1:]])
        effect, sizes = quickest(splines.steering)(mesh.times, knots, len(miss))
        accelerations[1:-1] += sizes[:, None] * quickest(splines.least_norm)(effect, miss)
        integrate(mesh.steps, positions, velocities, accelerations)
        # What is left is round-off. Spread out, it makes no jerk on a short last interval.
        positions += mesh.times[:, None] * ((postures[-1] - positions[-1]) / mesh.duration)
        positions[-1] = postures[-1]
        if ends.target_velocity is not None:
            velocities[-1] = ends.target_velocity
        return cls(mesh, positions, velocities, accelerations)

    @property
    def postures(self) -> Array:
        """(legs, n): where each leg ends."""
        return self.positions[list(self.mesh.ends)]

    def at(self, intervals: Indices, fractions: Array) -> tuple[Array, Array, Array]:
        """Positions, velocities and accelerations, each (M, n), at a fraction of each of M intervals."""
        q, v, a = self.positions[intervals], self.velocities[intervals], self.accelerations[intervals]
        time = (fractions * self.mesh.steps[intervals])[:, None]
        change = fractions[:, None] * (self.accelerations[intervals + 1] - a)
        return q + time * (v + time * (a / 2 + change / 6)), v + time * (a + change / 2), a + change

    def slowed(self, factor: float) -> "Spline":
        """The same path in `factor` times the time."""
        return Spline(
            self.mesh.scaled(factor), self.positions, self.velocities / factor, self.accelerations / factor**2
        )

    def split(self, parts: Indices) -> "Spline":
        """The same curve with each interval cut evenly into its number of `parts` (N,)."""
        source = np.repeat(np.arange(len(parts)), parts)
        fractions = (np.arange(len(source)) - (np.cumsum(parts) - parts)[source]) / parts[source]
        return Spline(self.mesh.split(parts), *self.at(np.append(source, source[-1]), np.append(fractions, 1.0)))

    def halved(self) -> "Spline":
        """The same curve with every interval halved, except for those whose length is mostly fixed."""
        return self.split(np.where(self.mesh.rigid < 0.6 * self.mesh.steps, 2, 1))


def mean_accelerations(times: Array, positions: Array) -> Array:
    """Knot accelerations (N + 1, n) whose spline stays near a curve that has `positions` (N + 1, n) at `times`."""
    return quickest(splines.mean_accelerations)(times, positions)
