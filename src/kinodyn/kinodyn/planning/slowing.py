"""Stops on the way that a running motion takes: its clock is slowed smoothly to a standstill.

Where a joint is braking at its limit already, the clock cannot be slowed at once. So a stop may first go on as planned.
"""

from collections.abc import Iterator

import numpy as np

from kinodyn.arrays import Array
from kinodyn.goal import Task
from kinodyn.model.wrenches import pushed
from kinodyn.motion import Motion
from kinodyn.planning.seeds.time_estimate import time_to_stop
from kinodyn.verification import LIMIT_SLACK

_LEAST, _STEP = 0.03, 0.004  # [s] of the slowing, and between its points
_SLOWINGS, _SLOWER = 8, 1.35
_LONGEST_DELAY, _DELAYS = 0.3, 10  # [s], and how many are tried
_PATIENCE, _TIMES_THE_SHORTEST = 0.5, 3.0  # [s]. A stop that is longer than both is not worth staying on the path
_SAMPLES = 64


def stops_along(task: Task, rest: Motion) -> Iterator[tuple[Array, Array, Array, Array]]:
    """Unverified stops on the way of `rest`, the earliest first: times [ns] (K,), and q, v and a, each (K, n)."""
    shortest = max(time_to_stop(task, task.start, task.start_velocity, task.start_acceleration), _LEAST)
    longest = max(_PATIENCE, _TIMES_THE_SHORTEST * shortest)
    points = np.unique(np.searchsorted(rest.times[:-2], np.linspace(0, _LONGEST_DELAY, _DELAYS + 1)))
    for point in points.tolist():
        delay = rest.times[point]
        lengths = np.unique(np.minimum(shortest * _SLOWER ** np.arange(_SLOWINGS), 2 * (rest.duration - delay)))
        lengths = lengths[delay + lengths <= longest]
        if not len(lengths):
            break
        for seconds in lengths[_are_likely(task, rest, delay, lengths)][:2].tolist():
            nanoseconds = np.rint(np.linspace(0, 1e9 * seconds, int(np.clip(seconds / _STEP, 8, 1000))))
            q, v, a, _ = _slowed(rest, delay, nanoseconds[-1] / 1e9, nanoseconds / nanoseconds[-1])
            yield (
                np.append(np.rint(1e9 * rest.times[:point]), round(1e9 * delay) + nanoseconds),
                np.vstack([rest.positions[:point], q]),
                np.vstack([rest.velocities[:point], v]),
                np.vstack([rest.accelerations[:point], a]),
            )
    still = np.flatnonzero(~rest.velocities.any(axis=1) & (rest.times > 0) & (rest.times <= longest))
    if len(still):  # It is about to stop anyway.
        own = slice(still[0] + 1)
        yield np.rint(1e9 * rest.times[own]), rest.positions[own], rest.velocities[own], rest.accelerations[own]


def _slowed(rest: Motion, delay: float, seconds: Array | float, shares: Array) -> tuple[Array, Array, Array, Array]:
    """q, v, a and the jerk, each (K, n), at K `shares` of a slowing that takes `seconds` and begins at `delay` [s]."""
    u, seconds = shares[:, None], np.reshape(seconds, (-1, 1))
    q, v, a, jerk = rest._curve(np.minimum(delay + seconds * (u - u**3 + u**4 / 2), rest.duration)[:, 0])
    pace, change, bend = 1 - 3 * u**2 + 2 * u**3, 6 * (u**2 - u) / seconds, 6 * (2 * u - 1) / seconds**2
    return q, pace * v + 0.0, pace**2 * a + change * v + 0.0, pace**3 * jerk + 3 * pace * change * a + bend * v


def _are_likely(task: Task, rest: Motion, delay: float, lengths: Array) -> np.ndarray:
    """Which slowings of `lengths` [s] keep the joints' limits at a few samples. It costs far less than `verify`."""
    shares = np.tile(np.linspace(0, 1, _SAMPLES) ** 1.5, len(lengths))
    q, v, a, jerk = _slowed(rest, delay, lengths.repeat(_SAMPLES), shares)
    used = np.maximum(np.abs(a) / task.limits.acceleration, np.abs(jerk) / task.limits.jerk)
    if task.robot.has_masses:
        torques = pushed(task.robot, task.waypoints[0].rules.wrench).inverse_dynamics(q, v, a)
        used = np.maximum(used, np.abs(torques) / task.limits.effort_at(v))
    return used.reshape(len(lengths), -1).max(axis=1) <= 1 + LIMIT_SLACK
