"""An arm's forward dynamics, one step at a time.

The step is the two-stage, second-order, L-stable SDIRK rule. Damping and friction are solved for implicitly,
because on a light wrist they are far stiffer than an explicit step of 1 ms can take. The rigid-body terms and the
motors' torque are smooth, and are taken at a predicted state.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kinodyn.arrays import Array
from kinodyn.errors import InputError, KinodynError
from kinodyn.model import FRICTION_SPEED, Robot

FIRST_STAGE = 1 - math.sqrt(0.5)
"""The share of a step at which its first stage lies. The second lies at its end."""

TorqueLaw = Callable[[Array, Array], Array]
"""Joint torque (n,) from position and velocity, at one instant."""

_NEWTON_STEPS = 12
_MAX_STEPS = 200


class Diverged(KinodynError):
    """The simulated arm spins too fast for the step to follow."""


class PlantState(NamedTuple):
    positions: Array
    velocities: Array
    accelerations: Array
    """Only a prediction for the next step: zeros will do."""


class Plant:
    """The rigid arm with its joints' losses. It has no end stops. Not thread-safe."""

    def __init__(self, robot: Robot) -> None:
        import pinocchio as pin
        from scipy.linalg.lapack import dposv

        robot.require_dynamics(forward=True)
        self._pin, self._solve = pin, dposv
        self._model, self._data = robot.pinocchio, robot.pinocchio.createData()
        self._robot = robot
        self._has_losses = bool(robot.damping.any() or robot.friction.any())

    def mass_matrix(self, q: Array) -> Array:
        return np.array(self._pin.crba(self._model, self._data, q), ndmin=2)

    def inverse_dynamics(self, q: Array, v: Array, a: Array) -> Array:
        """As the robot's, for one state and without the cost of checking it."""
        torque = np.array(self._pin.rnea(self._model, self._data, q, v, a))
        if self._has_losses:
            torque += self._robot.damping * v + self._robot.friction * np.tanh(v / FRICTION_SPEED)
        return torque

    def step(self, state: PlantState, dt: float, first: TorqueLaw, second: TorqueLaw) -> PlantState:
        """The state `dt` [s] later, under the torques `first` and `second` at the two stages."""
        q, v, a = state
        h = FIRST_STAGE * dt
        v1, a1 = self._stage(q, v, a, h, first)
        q, v = q + (dt - h) * v1, v + (dt - h) * a1
        v2, a2 = self._stage(q, v, a1, h, second)
        if not v2.dot(v2) * dt * dt < 1.0:
            raise Diverged(f"the simulated arm turns by more than a radian in a step of {dt:g} s")
        return PlantState(q + h * v2, v2, a2)

    def _stage(self, q: Array, v: Array, guess: Array, h: float, law: TorqueLaw) -> tuple[Array, Array]:
        """Velocity and acceleration after a backward Euler step of `h` from (q, v)."""
        predicted = v + h * guess
        q = q + h * predicted
        torque = law(q, predicted)
        if not self._has_losses:
            a = np.array(self._pin.aba(self._model, self._data, q, predicted, torque))
            return v + h * a, a
        inertia = self.mass_matrix(q) / h
        drive = torque - self._pin.nonLinearEffects(self._model, self._data, q, predicted) + inertia.dot(v)
        velocity = self._balance(inertia, drive, predicted)
        return velocity, (velocity - v) / h

    def _balance(self, inertia: Array, drive: Array, v: Array) -> Array:
        """Solve inertia·v + damping·v + friction·tanh(v / FRICTION_SPEED) = drive, starting from `v`."""
        robot = self._robot
        steepest, grip = robot.friction / FRICTION_SPEED, np.tanh(v / FRICTION_SPEED)
        for iteration in range(_MAX_STEPS):
            if iteration < _NEWTON_STEPS:
                slope = steepest * (1 - grip * grip)
            else:  # the secant through zero converges from anywhere, though slowly
                slope = np.divide(robot.friction * grip, v, out=steepest.copy(), where=v != 0)
            offset = robot.friction * grip - slope * v
            matrix = inertia.copy()
            matrix.flat[:: robot.dof + 1] += robot.damping + slope
            _, solved, singular = self._solve(matrix, drive - offset)
            if singular:
                raise InputError(f"{robot.joint_names[singular - 1]} moves no mass, so it cannot be simulated")
            grip = np.tanh(solved / FRICTION_SPEED)
            miss = robot.friction * grip - offset - slope * solved
            if not miss.dot(miss) > 1e-14:
                return solved
            if iteration < _NEWTON_STEPS and (crossed := (solved * v < 0) & (robot.friction > 0)).any():
                # Newton's method jumps to and fro across the steep part, and closes in steadily from zero.
                solved[crossed] = grip[crossed] = 0.0
            v = solved
        return v
