"""The actuator model in NumPy: what each drive loses to friction, and what it may do.

`symbolic/actuators.py` says the same in CasADi for the optimiser. The two share only their figures.
"""

from dataclasses import dataclass

import numpy as np

from kinodyn.arrays import Array
from kinodyn.model.limits import Limits
from kinodyn.model.record import Record
from kinodyn.model.speed_envelope import SpeedEnvelope

FRICTION_SPEED = 0.05
"""[rad/s or m/s] Coulomb friction is friction · tanh(v / FRICTION_SPEED)."""


def smooth_sign(velocity: Array) -> Array:
    """The share of its Coulomb friction that a joint has at `velocity` [rad/s or m/s], from −1 to 1. Any shape."""
    return np.tanh(velocity / FRICTION_SPEED)


def smooth_sign_slope(velocity: Array) -> Array:
    """The derivative [s/rad or s/m] of `smooth_sign`."""
    return (1 - smooth_sign(velocity) ** 2) / FRICTION_SPEED


@dataclass(frozen=True, eq=False)
class Actuators(Record):
    """The drives of n joints, on the joints' side of any gear. The methods take and return (..., n).

    Units are those of a turning joint. For a sliding one, read m for rad, N for N·m and kg for kg·m².
    """

    armature: Array
    """(n,) [kg·m²]: the rotor's inertia."""
    damping: Array
    """(n,) [N·m·s/rad]: viscous friction."""
    friction: Array
    """(n,) [N·m]: Coulomb friction."""
    limits: Limits
    speed_envelope: SpeedEnvelope

    @property
    def has_friction(self) -> bool:
        """Whether any joint has viscous or Coulomb friction."""
        return bool(self.damping.any() or self.friction.any())

    def coulomb_torque(self, velocity: Array) -> Array:
        """The part [N·m] of `friction_torque` that switches sharply where `velocity` [rad/s] changes sign."""
        return self.friction * smooth_sign(velocity)

    def friction_torque(self, velocity: Array) -> Array:
        """Viscous and Coulomb friction [N·m] at `velocity` [rad/s]."""
        return self.damping * velocity + self.coulomb_torque(velocity)

    def friction_slope(self, velocity: Array) -> Array:
        """The derivative [N·m·s/rad] of `friction_torque`."""
        return self.damping + self.friction * smooth_sign_slope(velocity)

    def friction_curvature(self, velocity: Array) -> Array:
        """The second derivative [N·m·s²/rad²] of `friction_torque`."""
        return -2 / FRICTION_SPEED * self.coulomb_torque(velocity) * smooth_sign_slope(velocity)

    def speed_limit(self, positions: Array, directions: Array) -> Array:
        """The speed [rad/s] that the description allows at `positions` [rad], in the signs of `directions`."""
        return np.minimum(self.limits.velocity, self.speed_envelope.allowed(positions, directions))
