"""The actuator model in NumPy: what each drive loses to friction, and what it may do.

`symbolic/actuators.py` says the same in CasADi for the optimiser. The two share only their figures.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kinodyn.arrays import Array, Indices, frozen
from kinodyn.model.limits import Limits
from kinodyn.model.record import Record
from kinodyn.model.speed_envelope import SpeedEnvelope

FRICTION_SPEED = 0.05
"""[rad/s or m/s] Coulomb friction is friction · tanh(v / FRICTION_SPEED)."""

MOTOR_FIGURES = ("rotor_inertia", "damping", "friction", "root_damping")


def smooth_sign(velocity: Array) -> Array:
    """The share of its Coulomb friction that a joint has at `velocity` [rad/s or m/s], from −1 to 1. Any shape."""
    return np.tanh(velocity / FRICTION_SPEED)


def smooth_sign_slope(velocity: Array) -> Array:
    """The derivative [s/rad or s/m] of `smooth_sign`."""
    return (1 - smooth_sign(velocity) ** 2) / FRICTION_SPEED


def smooth_root(velocity: Array) -> Array:
    """sign(v)·√|v|, with a finite slope at rest: v / (v² + `FRICTION_SPEED`²)^¼. Any shape."""
    return velocity / (velocity**2 + FRICTION_SPEED**2) ** 0.25


@dataclass(frozen=True, eq=False)
class Motors(Record):
    """m motors: one for each of the n joints, then the coupled ones, which turn with several joints.

    Figures are (m,), on the joints' side of any gear. The friction laws take and return the motors' own speeds and
    torques, (..., m). Units are a turning joint's. For a sliding one, read m for rad, N for N·m and kg for kg·m².
    """

    gearing: Array
    """(m, n): from the joints' velocities to the motors'. Its first n rows are the identity."""
    rotor_inertia: Array
    """[kg·m²]"""
    damping: Array
    """[N·m·s/rad]: viscous friction."""
    friction: Array
    """[N·m]: Coulomb friction."""
    root_damping: Array
    """[N·m/√(rad/s)]: friction that grows with the root of speed, as that of a greased gear does."""

    @classmethod
    def of_joints(cls, damping: Array, friction: Array) -> "Motors":
        """One for each joint, with the losses (n,) that a URDF can state."""
        none = frozen(np.zeros(len(damping)))
        return cls(frozen(np.eye(len(damping))), none, frozen(damping), frozen(friction), none)

    def with_coupled(self, gearing: Array, **figures: float) -> "Motors":
        """With one more, whose speed is `gearing` (n,) @ v. Of `MOTOR_FIGURES`, those that are not given are zero."""
        longer = {name: frozen(np.append(getattr(self, name), figures.get(name, 0.0))) for name in MOTOR_FIGURES}
        return replace(self, gearing=frozen(np.vstack([self.gearing, gearing])), **longer)

    @property
    def is_coupled(self) -> bool:
        """Whether any motor turns with several joints."""
        return self.gearing.shape[0] > self.gearing.shape[1]

    @cached_property
    def has_root_damping(self) -> bool:
        """Whether any motor has it."""
        return bool(self.root_damping.any())

    @cached_property
    def coupled_inertia(self) -> Array:
        """(n, n): what the coupled rotors add to the mass matrix. Pinocchio's armature holds only the others."""
        dof = self.gearing.shape[1]
        return frozen(self.gearing[dof:].T * self.rotor_inertia[dof:] @ self.gearing[dof:])

    @cached_property
    def steepest(self) -> Array:
        """The slope of `sharp_torque` at rest, where it is largest."""
        return self.sharp_slope(np.zeros(len(self.friction)))

    def from_joints(self, rates: Array) -> Array:
        """The motors' velocities or accelerations (..., m), from the joints' (..., n)."""
        return rates @ self.gearing.T if self.is_coupled else rates

    def to_joints(self, torques: Array) -> Array:
        """The joints' torques (..., n), from the motors' (..., m)."""
        return torques @ self.gearing if self.is_coupled else torques

    def sharp_torque(self, speed: Array, motor: Indices | int | slice = slice(None)) -> Array:
        """The part of `losses` that changes sharply where a motor reverses. `motor` broadcasts with `speed`."""
        torque = self.friction[motor] * smooth_sign(speed)
        return torque + self.root_damping[motor] * smooth_root(speed) if self.has_root_damping else torque

    def sharp_slope(self, speed: Array, motor: Indices | int | slice = slice(None)) -> Array:
        """The derivative of `sharp_torque`."""
        slope = self.friction[motor] * smooth_sign_slope(speed)
        if self.has_root_damping:
            square = speed**2 + FRICTION_SPEED**2
            slope = slope + self.root_damping[motor] * (square - speed**2 / 2) / square**1.25
        return slope

    def losses(self, speed: Array) -> Array:
        """All friction [N·m] at `speed` [rad/s]."""
        return self.damping * speed + self.sharp_torque(speed)

    def slope(self, speed: Array) -> Array:
        """The derivative of `losses`."""
        return self.damping + self.sharp_slope(speed)

    def curvature(self, speed: Array) -> Array:
        """The second derivative of `losses`."""
        bend = -2 / FRICTION_SPEED * self.friction * smooth_sign(speed) * smooth_sign_slope(speed)
        if self.has_root_damping:
            square = speed**2 + FRICTION_SPEED**2
            bend -= self.root_damping * speed * (speed**2 + 6 * FRICTION_SPEED**2) / (4 * square**2.25)
        return bend


@dataclass(frozen=True, eq=False)
class Actuators(Record):
    """The drives as the n joints feel them. The methods take and return (..., n), in the units of `Motors`."""

    motors: Motors
    limits: Limits
    speed_envelope: SpeedEnvelope

    @cached_property
    def friction(self) -> Array:
        """(n,) [N·m]: Coulomb friction that would be as steep as all of a joint's friction is where it reverses."""
        return FRICTION_SPEED * self.motors.steepest @ self.motors.gearing**2

    @cached_property
    def has_friction(self) -> bool:
        """Whether any motor has friction of any kind."""
        return bool(self.motors.damping.any() or self.motors.friction.any() or self.motors.has_root_damping)

    def sharp_torque(self, velocity: Array) -> Array:
        """The part [N·m] of `friction_torque` that changes sharply where a motor reverses."""
        return self.motors.to_joints(self.motors.sharp_torque(self.motors.from_joints(velocity)))

    def friction_torque(self, velocity: Array) -> Array:
        """All friction [N·m] at `velocity` [rad/s]."""
        return self.motors.to_joints(self.motors.losses(self.motors.from_joints(velocity)))

    def friction_slope(self, velocity: Array, direction: Array) -> Array:
        """The derivative of `friction_torque` as `velocity` changes by `direction`."""
        motors = self.motors
        return motors.to_joints(motors.slope(motors.from_joints(velocity)) * motors.from_joints(direction))

    def friction_curvature(self, velocity: Array, first: Array, second: Array) -> Array:
        """The second derivative of `friction_torque`, in the directions `first` and `second`."""
        motors = self.motors
        both = motors.from_joints(first) * motors.from_joints(second)
        return motors.to_joints(motors.curvature(motors.from_joints(velocity)) * both)

    def speed_limit(self, positions: Array, directions: Array) -> Array:
        """The speed [rad/s] that the description allows at `positions` [rad], in the signs of `directions`."""
        return np.minimum(self.limits.velocity, self.speed_envelope.allowed(positions, directions))
