"""The optimiser's curve: a C² cubic spline, which is also the quintic that a controller draws through its knots."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kinodyn.arrays import Array, Indices
from kinodyn.goal import Task
from kinodyn.motion import Motion

SHORTEST_STEP = 1e-4  # [s] the jerk of a quintic on less than this is mostly round-off


@dataclass(frozen=True, eq=False)
class Mesh:
    """N intervals in legs. The optimiser stretches each leg, except for the `rigid` part [s] of each step [s]."""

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
        return float(self.times[-1])

    def interval_at(self, times: Array) -> Indices:
        return np.searchsorted(self.times[1:-1], times, side="right")

    def scaled(self, factor: float) -> "Mesh":
        return Mesh(self.steps * factor, self.rigid * factor, self.ends)


@dataclass(frozen=True, eq=False)
class Spline:
    """Joint states, each (N + 1, n), at the knots of `mesh`. Acceleration is linear between them."""

    mesh: Mesh
    positions: Array
    velocities: Array
    accelerations: Array

    @classmethod
    def through(cls, task: Task, mesh: Mesh, accelerations: Array, postures: Array) -> "Spline":
        """The spline from the task's start state, through `postures` (legs, n), into its final rates.

        Its accelerations are those given, changed as little as that takes.
        """
        accelerations = accelerations.copy()
        for knot, fixed in ((0, task.start_acceleration), (-1, task.target_acceleration)):
            if fixed is not None:
                accelerations[knot] = fixed
        positions, velocities = _integrated(task, mesh.steps, accelerations)
        miss = postures - positions[list(mesh.ends)]
        if task.target_velocity is not None:
            miss = np.vstack([miss, task.target_velocity - velocities[-1]])
        accelerations += _least_change(mesh, miss)
        positions, velocities = _integrated(task, mesh.steps, accelerations)
        # What is left is round-off. Spread out, it makes no jerk on a short last interval.
        positions += np.outer(mesh.times / mesh.duration, postures[-1] - positions[-1])
        positions[-1] = postures[-1]
        if task.target_velocity is not None:
            velocities[-1] = task.target_velocity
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
        mesh, firsts = self.mesh, np.concatenate([[0], np.cumsum(parts)])
        source = np.repeat(np.arange(len(parts)), parts)
        fractions = (np.arange(firsts[-1]) - firsts[source]) / parts[source]
        finer = Mesh((mesh.steps / parts)[source], (mesh.rigid / parts)[source], tuple(firsts[[*mesh.ends]].tolist()))
        return Spline(finer, *self.at(np.append(source, source[-1]), np.append(fractions, 1.0)))

    def motion(self, task: Task, postures: Array) -> Motion:
        """An unverified motion in whole nanoseconds that meets `postures` (legs, n) and the task's ends exactly."""
        times = self.mesh.times * (1.0 if task.duration is None else task.duration / self.mesh.duration)
        nanoseconds = np.rint(times * 1e9)
        exact = Spline.through(task, replace(self.mesh, steps=np.diff(nanoseconds) / 1e9), self.accelerations, postures)
        return Motion.from_task(task, nanoseconds, exact.positions, exact.velocities, exact.accelerations)


def mean_accelerations(times: Array, positions: Array) -> Array:
    """Knot accelerations (N + 1, n) whose spline stays near a curve that has `positions` (N + 1, n) at `times`."""
    steps = np.diff(times)[:, None]
    inner = 2 * np.diff(np.diff(positions, axis=0) / steps, axis=0) / (steps[1:] + steps[:-1])
    return np.concatenate([inner[:1], inner, inner[-1:]])


def _integrated(task: Task, steps: Array, accelerations: Array) -> tuple[Array, Array]:
    h, before, after = steps[:, None], accelerations[:-1], accelerations[1:]
    velocities = np.cumsum(np.vstack([task.start_velocity, h / 2 * (before + after)]), axis=0)
    moves = h * (velocities[:-1] + h / 6 * (2 * before + after))
    return np.cumsum(np.vstack([task.start, moves]), axis=0), velocities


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
