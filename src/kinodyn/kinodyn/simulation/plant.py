"""An arm's forward dynamics over one step: the accelerations at which its equations of motion hold at every stage."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from kinodyn.arrays import Array
from kinodyn.errors import KinodynError
from kinodyn.model import FRICTION_SPEED, Robot
from kinodyn.model.joints.mechanism import Mechanism
from kinodyn.simulation.radau import DISSIPATION, rule

_TOLERANCE = 1e-7  # [rad/s or m/s] of the last correction to a step's change of velocity
_NEWTON_STEPS = 12
_MAX_STEPS = 60
_EACH_STAGE = np.eye(3)[:, None, :, None]


class Diverged(KinodynError):
    """The simulated arm spins too fast for the step to follow."""


class Drive(Protocol):
    """Whatever applies torque to the joints during a step."""

    def __call__(self, states: Array) -> Array:
        """The torques (3, n) on the joints, from the stages' positions and velocities (6, n)."""

    def stiffness(self, step: float) -> Array | None:
        """(3, n, 3, n): how those torques fall as the stages' accelerations rise; None if they hardly do."""


class Stages(NamedTuple):
    """Each array is (3, n), and its last row is the end of the step."""

    positions: Array
    velocities: Array
    accelerations: Array
    surplus: Array
    """The torque that moves nothing, because the joint is held."""
    lost: float
    """[J] that the rule itself damps away, where the acceleration bends too sharply for the step."""


def _with_followers(mechanism: Mechanism) -> tuple[Callable[..., Array], Callable[..., Array]]:
    """Pinocchio's `rnea` and `crba`, in the coordinates of the driven joints."""
    import pinocchio as pin

    return (
        lambda model, data, *state: mechanism.reflected(pin.rnea(model, data, *mechanism.states(*state))),
        lambda model, data, q: mechanism.reflected_matrix(pin.crba(model, data, mechanism.positions(q))),
    )


class Plant:
    """The rigid arm with its joints' losses. Not thread-safe."""

    def __init__(self, robot: Robot) -> None:
        import pinocchio as pin
        from scipy.linalg.lapack import dgesv

        robot.require_masses("a simulation")
        robot.require_dynamics()
        self.robot = robot
        self._rnea, self._crba, self._solve = pin.rnea, pin.crba, dgesv
        self._model, self._data = robot.pinocchio, robot.pinocchio.createData()
        if robot.mechanism.followers:
            self._rnea, self._crba = _with_followers(robot.mechanism)
        self._motors = robot.actuators.motors
        self._coupled_inertia = self._motors.coupled_inertia if self._motors.is_coupled else None
        self._has_losses = robot.actuators.has_friction
        self._each_motor = np.einsum("mi,mj->mij", self._motors.gearing, self._motors.gearing).reshape(-1, robot.dof**2)
        # Far more than the acceleration that a torque causes in any posture. It shows that a guess needs no correction.
        self._most_mobility = 100 * np.linalg.inv(self.mass_matrix(np.zeros(robot.dof)) + 1e-12 * np.eye(robot.dof))

    def mass_matrix(self, q: Array) -> Array:
        """M(q), (n, n), without the cost of checking `q`."""
        return self._crba(self._model, self._data, q).reshape(len(q), -1) + self._motors.coupled_inertia

    def rigid_torques(self, q: Array, v: Array, a: Array) -> Array:
        """Inverse dynamics without friction at three states, and without the cost of checking them."""
        torques, rnea, model, data = np.empty_like(q), self._rnea, self._model, self._data
        torques[0] = rnea(model, data, q[0], v[0], a[0])
        torques[1] = rnea(model, data, q[1], v[1], a[1])
        torques[2] = rnea(model, data, q[2], v[2], a[2])
        return torques if self._coupled_inertia is None else torques + a.dot(self._coupled_inertia)

    def solve(
        self, q: Array, v: Array, step: float, guess: Array, drive: Drive, held: NDArray[np.bool_] | None
    ) -> Stages | None:
        """The stages of a step from (q, v), by Newton's method; None if that fails. `held` joints stay still."""
        n, method = len(q), rule(step)
        unknowns = np.empty((5, n))
        unknowns[0], unknowns[1], unknowns[2:] = q, v, guess if held is None else guess * ~held
        accelerations, states = unknowns[2:], method.states.dot(unknowns)
        around, reach = self._motors.from_joints(states[3:]), (_TOLERANCE / step) ** 2
        for iteration in range(_MAX_STEPS):
            velocities = states[3:]
            surplus = drive(states) - self.rigid_torques(states[:3], velocities, accelerations)
            if self._has_losses:
                losses, slope = self._losses(velocities, around, secant=iteration >= _NEWTON_STEPS)
                surplus -= losses
            right = surplus.ravel()
            if iteration == 0:
                change = surplus.dot(self._most_mobility).ravel()
                if change.dot(change) < reach:
                    return Stages(states[:3], velocities, accelerations, surplus, 0.0)
                mass_matrix = self.mass_matrix(q)
                inertia = _EACH_STAGE * mass_matrix[:, None]
            stiffness = drive.stiffness(step)
            matrix = inertia if stiffness is None else inertia + stiffness
            if self._has_losses:
                matrix = matrix + method.velocity_gain * slope.dot(self._each_motor).reshape(3, n, 1, n)
            square = matrix.reshape(3 * n, 3 * n)
            if held is not None:
                free = np.tile(~held, 3)
                square, right = square * np.outer(free, free) + np.diag(~free), right * free
            _, _, change, singular = self._solve(square, right)
            size = change.dot(change)
            if singular or not size < 1e40:
                return None
            accelerations += change.reshape(3, n)
            states = method.states.dot(unknowns)
            if size < reach:
                bend = step * DISSIPATION.dot(accelerations)
                return Stages(
                    states[:3], states[3:], accelerations, surplus, float(bend.dot(mass_matrix).dot(bend)) / 2
                )
            if self._has_losses:
                # Newton's method jumps to and fro across friction's steep part, and closes in steadily from zero.
                speeds = self._motors.from_joints(states[3:])
                crossed = (around * speeds < 0) & (np.abs(speeds - around) > FRICTION_SPEED / 2)
                around = np.where(crossed, 0.0, speeds) if iteration + 1 < _NEWTON_STEPS else speeds
        return None

    def _losses(self, v: Array, around: Array, *, secant: bool) -> tuple[Array, Array]:
        """The joints' loss at `v`, and each motor's slope, on a line through its friction law at the speed `around`."""
        torque = self._motors.losses(around)
        slope = self._motors.slope(around)
        if secant:  # through zero: it converges from anywhere, though slowly
            np.divide(torque, around, out=slope, where=around != 0)
        return self._motors.to_joints(torque + slope * (self._motors.from_joints(v) - around)), slope
