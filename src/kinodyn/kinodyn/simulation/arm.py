"""`SimulatedArm`: an arm and its controller, stepped by the caller."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kinodyn.arrays import Array
from kinodyn.errors import InputError
from kinodyn.model import Payload, Robot
from kinodyn.simulation.plant import FIRST_STAGE, Plant, PlantState, TorqueLaw
from kinodyn.simulation.tracking import SATURATION, Setpoint

MAX_STEP = 2e-3  # [s] a longer step is taken in parts


class SimulatedArm:
    """Follows a reference under the tracking law, with torque clipped at the robot's effort limits.

    Arrays are (n,) in joint order, and each step makes new ones. Not thread-safe.
    """

    time: float
    """Seconds simulated since the last reset."""
    demand: Array
    """The torque that the controller asks for."""
    torque: Array
    """The torque that the motors give."""

    def __init__(self, robot: Robot, positions: ArrayLike, velocities: ArrayLike | None = None) -> None:
        self.robot, self._plant = robot, Plant(robot)
        self.reset(positions, velocities)

    def reset(self, positions: ArrayLike, velocities: ArrayLike | None = None) -> None:
        """Put the arm in a state, free of external torque. It keeps its payload."""
        zeros = np.zeros(self.robot.dof)
        q = np.array(self.robot.joint_vector(positions, "positions"))
        v = zeros if velocities is None else np.array(self.robot.joint_vector(velocities, "velocities"))
        self.time, self._state, self._external = 0.0, PlantState(q, v, zeros), zeros
        self._last_acceleration: Array | None = None
        self._drive(self._setpoint(q, v, zeros, None))

    def set_payload(self, payload: Payload | None) -> None:
        """Change the load. The controller knows of it, so its feedforward and gains change too."""
        robot = self.robot.with_payload(payload)
        self.robot, self._plant = robot, Plant(robot)

    @property
    def positions(self) -> Array:
        return self._state.positions

    @property
    def velocities(self) -> Array:
        return self._state.velocities

    @property
    def saturated(self) -> NDArray[np.bool_]:
        """Which motors are asked for more than they have."""
        return np.abs(self.demand) > SATURATION * self.robot.limits.effort

    @property
    def external_torque(self) -> Array:
        """Acts on the joints until it is set again. The controller does not know of it."""
        return self._external

    @external_torque.setter
    def external_torque(self, torque: ArrayLike) -> None:
        self._external = self.robot.joint_vector(torque, "external_torque", default=0.0)

    def step(self, reference: Sequence[ArrayLike], dt: float = 1e-3, feedforward: ArrayLike | None = None) -> None:
        """Advance by `dt` [s] towards `reference`: positions, velocities and accelerations at the end of the step.

        `feedforward` replaces the inverse dynamics of the reference. Raises `Diverged`, and stays where it was, if
        the arm comes to spin too fast to simulate.
        """
        if not 0 < dt <= 1:
            raise InputError(f"must be above 0 and at most 1 s, not {dt}", field="dt")
        q, v, a = self._checked(reference, (3, self.robot.dof), "reference")
        given = None if feedforward is None else self._checked(feedforward, (self.robot.dof,), "feedforward")
        change = 0 * a if self._last_acceleration is None else a - self._last_acceleration

        def earlier(seconds: float) -> Setpoint:
            """The reference within the step, with its acceleration changing evenly since the step before."""
            if not seconds:
                return self._setpoint(q, v, a, given)
            then_a = a - seconds / dt * change
            then_v = v - seconds / 2 * (a + then_a)
            return self._setpoint(q - seconds / 2 * (v + then_v), then_v, then_a, given)

        parts = math.ceil(dt / MAX_STEP)
        state, h = self._state, dt / parts
        for left in reversed(range(parts)):
            first, second = earlier((left + 1 - FIRST_STAGE) * h), earlier(left * h)
            state = self._plant.step(state, h, self._law(first), self._law(second))
        self._state, self._last_acceleration = state, a
        self.time += dt
        self._drive(second)

    def _setpoint(self, q: Array, v: Array, a: Array, feedforward: Array | None) -> Setpoint:
        if feedforward is None:
            feedforward = self._plant.inverse_dynamics(q, v, a)
        return Setpoint(q, v, feedforward, self._plant.mass_matrix(q), self.robot.limits.effort)

    def _law(self, setpoint: Setpoint) -> TorqueLaw:
        return lambda q, v: setpoint.torque(q, v) + self._external

    def _drive(self, setpoint: Setpoint) -> None:
        self.demand = setpoint.demand(self.positions, self.velocities)
        self.torque = setpoint.clipped(self.demand)

    @staticmethod
    def _checked(values: object, shape: tuple[int, ...], name: str) -> Array:
        try:
            array = np.array(values, dtype=float)
        except (TypeError, ValueError):
            array = np.empty(0)
        if array.shape != shape or not math.isfinite(array.sum()):
            raise InputError(f"expected finite numbers in the shape {shape}", field=name)
        return array
