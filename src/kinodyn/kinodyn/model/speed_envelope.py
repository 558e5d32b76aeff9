"""Speed limits that shrink towards the ends of a joint's range."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kinodyn.arrays import Array, frozen
from kinodyn.model.record import Record

DIRECTIONS = frozen([[-1.0], [1.0]])
"""(2, 1): of motion towards the lower and towards the upper end, the order of every first axis of 2 here."""

SOFT_LAG = 1e-3
"""[rad or m] How far a `<safety_controller>` may hold a joint back. Without any lag, no motion reaches a soft limit."""


@dataclass(frozen=True, eq=False)
class SpeedEnvelope(Record):
    """Two laws for the speed of a joint that moves towards an end which is d away. Both hold; moving away is free.

    `<safety_controller>` allows `gain`·d, to the `soft_ends`, which lie `SOFT_LAG` beyond its soft limits. Franka's
    `<position_based_velocity_limits>` allows √(2·`deceleration`·d) − `offset`, to the `braking_ends`. Ends are (2, n)
    [rad or m], and infinite where a joint has no such law. `gain` [1/s], `deceleration` [rad/s² or m/s²] and `offset`
    [rad/s or m/s] are (n,) and finite.
    """

    soft_ends: Array
    gain: Array
    braking_ends: Array
    deceleration: Array
    offset: Array

    @cached_property
    def stops(self) -> Array:
        """(2, n) [rad or m]: where the allowed speed falls to zero. A joint can only leave what lies beyond."""
        braked = DIRECTIONS * self.braking_ends - self.offset**2 / (2 * self.deceleration)
        return frozen(DIRECTIONS * np.minimum(DIRECTIONS * self.soft_ends, braked))

    def __bool__(self) -> bool:
        return bool(np.isfinite(self.stops).any())

    def allowed(self, positions: Array, directions: Array, joints: np.ndarray | slice = slice(None)) -> Array:
        """The speed [rad/s or m/s] that `joints` may have at `positions` in the signs of `directions`.

        The three broadcast together; by default the last axis holds every joint. It is infinite without a law.
        """

        def distance(ends: Array) -> Array:
            ahead = np.where(directions > 0, ends[1, joints] - positions, positions - ends[0, joints])
            return np.maximum(ahead, 0.0)

        soft = self.gain[joints] * distance(self.soft_ends)
        braking = np.sqrt(2 * self.deceleration[joints] * distance(self.braking_ends)) - self.offset[joints]
        return np.minimum(soft, np.maximum(braking, 0.0))
