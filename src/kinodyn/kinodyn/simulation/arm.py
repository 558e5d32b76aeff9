"""`SimulatedArm`: an arm and its controller, stepped by the caller."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kinodyn.arrays import Array
from kinodyn.errors import InputError
from kinodyn.files import shown, suggestion
from kinodyn.model import Payload, Robot
from kinodyn.simulation.audit import Audit, Ledger
from kinodyn.simulation.control import FEEDBACK_MODES, SATURATION, Controller
from kinodyn.simulation.disturbances import Disturbance, Schedule
from kinodyn.simulation.plant import Plant
from kinodyn.simulation.radau import NODES
from kinodyn.simulation.simulator import Simulator
from kinodyn.verification.wrenches import Wrenches

MAX_STEP = 2e-3  # [s] a longer step is taken in parts


class SimulatedArm:
    """Follows a reference under feedback, with torque clipped at what each motor has at its speed.

    `mode` is "tracking" or "computed_torque"; it and the other options are as for `replay`. Arrays are (n,) in joint
    order, and each step makes new ones. Not thread-safe.
    """

    robot: Robot
    """The arm as its controller knows it."""

    def __init__(
        self,
        robot: Robot,
        positions: ArrayLike,
        velocities: ArrayLike | None = None,
        *,
        mode: str = "tracking",
        cancel_disturbances: bool = False,
        joint_stops: bool = False,
    ) -> None:
        if mode not in FEEDBACK_MODES:
            raise InputError(f"unknown mode {shown(mode)}; {suggestion(mode, FEEDBACK_MODES)}", field="mode")
        self.robot = self._true_robot = robot
        self._controller = Controller(Plant(robot), mode, robot.limits, cancel_disturbances)
        self._joint_stops = joint_stops
        self.reset(positions, velocities)

    def reset(self, positions: ArrayLike, velocities: ArrayLike | None = None) -> None:
        """Put the arm in a state, at time 0 and free of disturbances. It keeps its payload."""
        robot, zeros = self.robot, np.zeros(self.robot.dof)
        q = np.array(robot.joint_vector(positions, "positions"))
        v = zeros if velocities is None else np.array(robot.joint_vector(velocities, "velocities"))
        self._simulator = Simulator(
            self._true_robot, self._controller, Schedule(robot), q, v, stops=self._joint_stops, history=False
        )
        self._last_acceleration: Array | None = None
        self._simulator.look(np.array([q, v, zeros, robot.inverse_dynamics(q, v, zeros)]))

    def set_payload(self, payload: Payload | None, *, known: bool = True) -> None:
        """Change the load. If it is `known` to the controller, the feedforward and the gains change too."""
        robot = self.robot.with_payload(payload)
        self._simulator.place(self.positions, self.velocities, robot)
        self._true_robot = robot
        if known:
            self.robot, self._controller.model = robot, Plant(robot)

    def disturb(self, disturbance: Disturbance) -> None:
        """Add a disturbance, whose window is on the arm's `time`."""
        self._simulator.schedule.add(disturbance)

    def take_audit(self) -> Audit:
        """The audit of the steps since the last call or reset."""
        audit = self._simulator.ledger.audit(self.positions, self.velocities)
        self._simulator.ledger = Ledger(self._true_robot, self.positions, self.velocities)
        return audit

    @property
    def time(self) -> float:
        """Seconds simulated since the last reset."""
        return self._simulator.time

    @property
    def positions(self) -> Array:
        """(n,) [rad or m], now."""
        return self._simulator.q

    @property
    def velocities(self) -> Array:
        """(n,) [rad/s or m/s], now."""
        return self._simulator.v

    @property
    def demand(self) -> Array:
        """The torque that the controller asks for."""
        return self._controller.demand[2]

    @property
    def torque(self) -> Array:
        """The torque that the motors give."""
        return self._controller.torque[2]

    @property
    def saturated(self) -> NDArray[np.bool_]:
        """Which motors are asked for more than they have."""
        return np.abs(self.demand) > SATURATION * self.robot.limits.effort_at(self.velocities)

    @property
    def disturbed(self) -> bool:
        """Whether a disturbance acts or waits."""
        return bool(self._simulator.schedule)

    def step(
        self,
        reference: Sequence[ArrayLike],
        dt: float = 1e-3,
        feedforward: ArrayLike | None = None,
        *,
        wrench: ArrayLike | None = None,
    ) -> None:
        """Advance by `dt` [s] towards `reference`: positions, velocities and accelerations at the end of the step.

        `feedforward` replaces the inverse dynamics of the reference. `wrench` (6,) is a process force [N] and moment
        [N·m] on the root's axes: it pushes the tip during this step, and the default feedforward holds it.
        Raises `Diverged` if the arm comes to spin too fast to simulate; it then needs a `reset`.
        """
        if not 0 < dt <= 1:
            raise InputError(f"must be above 0 and at most 1 s, not {dt}", field="dt")
        end = self._checked(reference, (3, self.robot.dof), "reference")
        given = None if feedforward is None else self._checked(feedforward, (self.robot.dof,), "feedforward")
        pushing = None if wrench is None else self._checked(wrench, (6,), "wrench")
        self._simulator.schedule.set_wrenches(None if pushing is None else Wrenches((0.0, math.inf), (tuple(pushing),)))
        # Within the step, the reference's acceleration changes evenly from that of the step before.
        jerk = 0 * end[2] if self._last_acceleration is None else (end[2] - self._last_acceleration) / dt
        parts = math.ceil(dt / MAX_STEP)
        for left in range(parts, 0, -1):
            t = (NODES[:, None] - left) * (dt / parts)
            a = end[2] + t * jerk
            v = end[1] + t / 2 * (end[2] + a)
            q = end[0] + t * (end[1] + t / 6 * (2 * end[2] + a))
            if given is None:
                torque = self._controller.model.rigid_torques(q, v, a) + self.robot.friction_torque(v)
                torque = torque if pushing is None else torque - pushing @ self.robot.jacobian(q)
            else:
                torque = np.tile(given, (3, 1))
            self._simulator.advance(dt / parts, np.concatenate([q, v, a, torque]))
        self._last_acceleration = end[2]

    @staticmethod
    def _checked(values: object, shape: tuple[int, ...], name: str) -> Array:
        try:
            array = np.array(values, dtype=float)
        except (TypeError, ValueError):
            array = np.empty(0)
        if array.shape != shape or not math.isfinite(array.sum()):
            raise InputError(f"expected finite numbers in the shape {shape}", field=name)
        return array
