"""The tracking law: τ = τ_ff + M(q_ref)·(ω²e + 2ωė), clipped at the effort limits.

With the whole mass matrix in the gain, every arm's error dies away alike, critically damped.
"""

from typing import NamedTuple

import numpy as np

from kinodyn.arrays import Array

BANDWIDTH = 50.0  # ω [rad/s]
SATURATION = 1.001  # the share of a limit above which a motor counts as saturated; a fastest motion rides at 1


class Setpoint(NamedTuple):
    """What the controller aims for at one instant."""

    positions: Array
    velocities: Array
    feedforward: Array
    mass_matrix: Array
    limit: Array

    def demand(self, q: Array, v: Array) -> Array:
        """The torque that the law asks for."""
        correction = BANDWIDTH**2 * (self.positions - q) + 2 * BANDWIDTH * (self.velocities - v)
        return self.feedforward + self.mass_matrix.dot(correction)

    def torque(self, q: Array, v: Array) -> Array:
        """The torque that the motors give."""
        return self.clipped(self.demand(q, v))

    def clipped(self, demand: Array) -> Array:
        return np.minimum(np.maximum(demand, -self.limit), self.limit)

    def planned(self, q: Array, v: Array) -> Array:
        """The feedforward alone, whatever the state."""
        return self.feedforward
