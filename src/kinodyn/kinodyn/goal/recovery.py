"""A measured start that lies outside the limits, and what the motion may do until it is back within them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kinodyn.arrays import Array
from kinodyn.goal.sections import TICK
from kinodyn.model import Limits, Robot

BEYOND_RANGE = (1e-2, 2e-3)
"""[rad] and [m] by which a start may lie outside a joint's range."""
OVER_SPEED = 1.05
"""Times the robot's own speed limit, up to which a start may move, whatever limit the goal sets."""

_PATIENCE = 1.75  # times about the least time in which the speed can be shed
_ON_THE_WAY = (np.arange(8) + 0.5) / 8  # shares of the speed that is shed, at which a speed-torque curve is read
_ON_THE_LIMIT = 1e-6  # [rad or m]
_AT_THE_LIMIT = 1 + 5e-5  # this much above it is within what `verify` allows


@dataclass(frozen=True, eq=False)
class Recovery:
    """Arrays are (n,) and in SI units. They equal the limits for a joint that starts within them."""

    lower: Array
    """With `upper`, the range that includes the start. No joint goes further out than it began."""
    upper: Array
    outside: NDArray[np.bool_]
    """The joints for which that is wider than their own."""
    speed: Array
    """The speed limit until `until` [s], from which on the goal's own holds."""
    until: float


def recovery_of(robot: Robot, limits: Limits, q: Array, v: Array, a: Array | None) -> Recovery:
    """For the start state q, v, a. One that is further out than `BEYOND_RANGE` and `OVER_SPEED` gets no allowance."""
    hair = np.where(robot.prismatic, BEYOND_RANGE[1], BEYOND_RANGE[0])
    lower = np.where(q >= limits.lower - hair, np.minimum(limits.lower, q), limits.lower)
    upper = np.where(q <= limits.upper + hair, np.maximum(limits.upper, q), limits.upper)
    outside = (lower < limits.lower - _ON_THE_LIMIT) | (upper > limits.upper + _ON_THE_LIMIT)
    speed = np.abs(v)
    is_over = (speed > limits.velocity * _AT_THE_LIMIT) & (speed <= OVER_SPEED * robot.limits.velocity)
    if not is_over.any():
        return Recovery(lower, upper, outside, limits.velocity, 0.0)
    # A joint that is still speeding up cannot stop that at once.
    rising = np.zeros_like(v) if a is None else np.maximum(np.sign(v) * a, 0.0)
    top = speed + rising * np.maximum(rising / limits.jerk, 2 * TICK)
    excess = np.where(is_over, top - limits.velocity, 0.0)
    ramps = (rising + np.minimum(limits.acceleration, np.sqrt(excess * np.minimum(limits.jerk, 1e12)))) / limits.jerk
    times = np.maximum(excess / limits.acceleration, np.sqrt(2 * excess / limits.jerk)) + is_over * ramps
    if np.isfinite(limits.effort).any():
        times = np.maximum(times, _by_torque(robot, limits, q, v, np.sign(v) * excess))
    until = _PATIENCE * float(times.max()) + 10 * TICK
    return Recovery(lower, upper, outside, np.where(is_over, top, limits.velocity), until)


def _by_torque(robot: Robot, limits: Limits, q: Array, v: Array, shed: Array) -> Array:
    """(n,) [s]: about how long each motor takes to turn the velocity `v` into `v` − `shed`."""
    efforts = limits.effort_at(v - np.outer(_ON_THE_WAY, shed))
    # Where gravity takes nearly all of a motor, or its curve ends at zero, the allowance must still end.
    least = np.maximum(0.1 * efforts, 0.02 * limits.effort)
    reserves = np.maximum(efforts - np.abs(robot.gravity_torque(q)), least)
    return np.asarray((np.abs(robot.mass_matrix(q) @ shed) / reserves).mean(axis=0))
