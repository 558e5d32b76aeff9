"""The optimiser's curve: a C² cubic spline, which is also the quintic that a controller draws through its knots."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from kinodyn.arrays import Array, Indices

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
        return np.concatenate([[0.0], np.cumsum(self.steps)])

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
        positions, velocities = _integrated(ends, mesh.steps, accelerations)
        miss = postures - positions[list(mesh.ends)]
        if ends.target_velocity is not None:
            miss = np.vstack([miss, ends.target_velocity - velocities[-1]])
        accelerations += _least_change(mesh, miss)
        positions, velocities = _integrated(ends, mesh.steps, accelerations)
        # What is left is round-off. Spread out, it makes no jerk on a short last interval.
        positions += np.outer(mesh.times / mesh.duration, postures[-1] - positions[-1])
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
    steps = np.diff(times)[:, None]
    inner = 2 * np.diff(np.diff(positions, axis=0) / steps, axis=0) / (steps[1:] + steps[:-1])
    return np.concatenate([inner[:1], inner, inner[-1:]])


def _integrated(ends: Ends, steps: Array, accelerations: Array) -> tuple[Array, Array]:
    h, before, after = steps[:, None], accelerations[:-1], accelerations[1:]
    velocities = np.cumsum(np.vstack([ends.start_velocity, h / 2 * (before + after)]), axis=0)
    moves = h * (velocities[:-1] + h / 6 * (2 * before + after))
    return np.cumsum(np.vstack([ends.start, moves]), axis=0), velocities


def _least_change(mesh: Mesh, miss: Array) -> Array:
    """The change in the knots' accelerations that moves each leg's end, and then the final velocity, by `miss`."""
    times, steps, ends = mesh.times, mesh.steps, np.array(mesh.ends)
    areas, centres = (steps[:-1] + steps[1:]) / 2, (times[:-2] + times[1:-1] + times[2:]) / 3
    knots = np.arange(1, len(steps))
    effect = areas * (times[ends, None] - centres) * (knots < ends[:, None])
    effect += (knots == ends[:, None]) * steps[ends - 1, None] ** 2 / 6
    effect = np.vstack([effect, areas])[: len(miss)]
    # The change fades out at both ends, where short intervals may already be at the jerk limit.
    fade = np.minimum(times / times[ends[0]], (times[-1] - times) / (times[-1] - times[(0, *ends)[-2]]))
    weights = np.sqrt(np.minimum(fade[1:-1], 0.1) / areas)
    effect *= weights
    sizes = np.linalg.norm(effect, axis=1, keepdims=True)
    change = np.zeros((len(times), miss.shape[1]))
    change[1:-1] = weights[:, None] * np.linalg.lstsq(effect / sizes, miss / sizes, rcond=None)[0]
    return change
