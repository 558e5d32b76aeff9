"""What a replay is to follow, and the steps that it takes."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kinodyn.arrays import Array
from kinodyn.errors import InputError
from kinodyn.model import Robot
from kinodyn.model.wrenches import wrench_torques
from kinodyn.motion import Motion
from kinodyn.verification.numerics.passes import VIA_TOLERANCE
from kinodyn.verification.wrenches import Wrenches

MAX_STEPS = 2_000_000
STEP = 1_000_000  # [ns]

_MAX_BEND = 1e-4  # [rad or m] jerk × step³, beyond which a step is split
TOO_LONG = f"a replay takes at most {MAX_STEPS:,} steps of up to 1 ms, and this one needs more"


class Plan(NamedTuple):
    """The reference of a replay."""

    nanoseconds: NDArray[np.int64]
    """The ends of the steps, from 0."""
    sample: Callable[[Array], Array]
    """From K times [s] to (4, K, n) positions, velocities, accelerations and torques."""
    wrenches: Wrenches | None = None
    """What the world exerts on the tip. They change only at the ends of steps."""


def motion_plan(robot: Robot, motion: Motion, wrenches: Wrenches | None = None) -> Plan:
    """The planned torque is the motion's own effort at its points, and follows the inverse dynamics between them.

    So an effort column that does not belong to this robot, load and `wrenches` shows as an error.
    """
    if wrenches is not None:
        wrenches = wrenches._replace(times=tuple(np.round(wrenches.times, 9))) if any(wrenches.wrenches) else None
    surplus = np.zeros_like(motion.positions)
    if motion.effort is not None:
        surplus = motion.effort - robot.inverse_dynamics(motion.positions, motion.velocities, motion.accelerations)
        surplus = surplus if wrenches is None else _without_wrenches(robot, motion, wrenches, surplus)
    surplus_at = _straight_lines(motion.times, surplus)

    def sample(times: Array) -> Array:
        q, v, a = motion.sample(times)
        torque = robot.inverse_dynamics(q, v, a) + surplus_at(times)
        if wrenches is not None:  # The end of a step still has that step's.
            torque += wrench_torques(robot, q, wrenches.at(np.maximum(times - 1e-10, 0.0)))
        return np.array([q, v, a, torque])

    # Steps in which the acceleration changes sharply are split.
    ends = _step_ends(motion.times if wrenches is None else np.union1d(motion.times, wrenches.times))
    steps = np.diff(ends)
    jerk = np.max([np.abs(motion._curve((ends[:-1] + s * steps) / 1e9)[3]).max(axis=1) for s in (0.15, 0.85)], axis=0)
    parts = np.clip(np.ceil(steps / 1e9 * np.cbrt(jerk / _MAX_BEND)), 1, 32).astype(int)
    if parts.sum() > MAX_STEPS:
        raise InputError(TOO_LONG)
    step = np.repeat(np.arange(len(parts)), parts)
    part = np.arange(len(step)) - (np.cumsum(parts) - parts)[step]
    return Plan(np.union1d(ends[step] + part * steps[step] // parts[step], ends[-1:]), sample, wrenches)


def _without_wrenches(robot: Robot, motion: Motion, wrenches: Wrenches, torques: Array) -> Array:
    """`torques` (N, n) at the motion's points, less the wrenches'. On a via point, either leg's may be listed."""
    rest = torques - wrench_torques(robot, motion.positions, wrenches.at(motion.times))
    for time in wrenches.times[1:-1]:
        there = np.flatnonzero(np.abs(motion.positions - motion.sample(time).positions).max(axis=1) <= VIA_TOLERANCE)
        for side in wrenches.at([time - 1e-10, time]):
            other = torques[there] - wrench_torques(robot, motion.positions[there], np.tile(side, (len(there), 1)))
            fits = np.abs(other).max(axis=1) < np.abs(rest[there]).max(axis=1)
            rest[there[fits]] = other[fits]
    return rest


def torque_plan(times: Array, torques: Array, q: Array, v: Array) -> Plan:
    """Torques on straight lines between `times`, which start at 0. The states are only those to start from."""
    torque_at = _straight_lines(times, torques)
    return Plan(_step_ends(times), lambda at: np.array(np.broadcast_arrays(q, v, 0 * v, torque_at(at))))


def _step_ends(corners: Array) -> NDArray[np.int64]:
    """Every millisecond, and every time at which the torque has a corner."""
    if corners[-1] > MAX_STEPS * STEP / 1e9 or len(corners) > MAX_STEPS:
        raise InputError(TOO_LONG)
    points = np.rint(corners * 1e9).astype(np.int64)
    return np.union1d(points, np.arange(0, points[-1], STEP))


def _straight_lines(times: Array, values: Array) -> Callable[[Array], Array]:
    # np.interp copies an array that is read-only or has strides, at every call.
    times, columns = np.array(times), np.array(values.T, order="C")
    return lambda at: np.column_stack([np.interp(at, times, column) for column in columns])
