"""The energy audit: work, summed from torques and velocities, against energy, found from the states alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kinodyn.arrays import Array, frozen
from kinodyn.dynamics import kinetic_energy, potential_energy
from kinodyn.model import Robot
from kinodyn.simulation.radau import WEIGHTS

WORKS = ("motor_work", "disturbance_work", "friction_work", "stop_work")
_BLOCK = 2048  # steps summed at a time


@dataclass(frozen=True, eq=False)
class Audit:
    """Work done on the arm, and the change in its kinetic and potential energy, in J. Arrays are (n,)."""

    motor_work: float
    disturbance_work: float
    """By all that pushes from outside: the disturbances, and the goal's wrench."""
    friction_work: float
    stop_work: float
    """Lost in hitting the joints' stops."""
    energy_change: float
    work_done: float
    """All four works without their signs, joint by joint and instant by instant."""
    peak_torque: Array
    rms_torque: Array
    peak_power: Array
    """[W] of each motor, driving or braking."""
    hit_stop: NDArray[np.bool_]
    has_wrench: bool = False
    """Whether the goal of a replay has one."""

    @property
    def residual(self) -> float:
        """The change in energy that no work accounts for: the simulation's own error."""
        return self.energy_change - sum(getattr(self, work) for work in WORKS)

    def summary(self) -> str:
        """The balance as one line for people."""
        outside = "the wrench and disturbances" if self.has_wrench else "disturbances"
        works = {"motors": self.motor_work, outside: self.disturbance_work, "friction": self.friction_work}
        works |= {"stops": self.stop_work} if self.hit_stop.any() else {}
        listed = ", ".join(f"{name} {round(work, 4) + 0:+.4f} J" for name, work in works.items())
        change = f"energy {round(self.energy_change, 4) + 0:+.4f} J"
        return f"Work by {listed}; {change}. Unaccounted: {abs(self.residual):.0e} J of {self.work_done:.4g} J done."

    def to_dict(self) -> dict[str, Any]:
        """The energies, ready for JSON."""
        return {name: getattr(self, name) for name in (*WORKS, "energy_change", "work_done", "residual")}


class Ledger:
    """Takes in steps. A change of state or load that is no motion goes between `pause` and `resume`."""

    def __init__(self, robot: Robot, q: Array, v: Array, *, history: bool = False) -> None:
        self._lengths: list[tuple[float, float]] = []
        self._stages: list[Array] = []
        self._works, self._gross, self._duration, self._energy = np.zeros(4), 0.0, 0.0, 0.0
        self._peaks, self._squares = np.zeros((2, robot.dof)), np.zeros(robot.dof)
        self._hit = np.zeros(robot.dof, dtype=bool)
        self._history = [np.zeros((1, 5))] if history else None
        self._robot = robot
        self.resume(robot, q, v)

    def step(self, length: float, velocities: Array, torque: Array, external: Array) -> None:
        """Arrays are (3, n), at the stages."""
        self._lengths.append((length, 0.0))
        self._stages += velocities, torque, external
        if len(self._lengths) >= _BLOCK:
            self._sum()

    def hit(self, joint: int, loss: float) -> None:
        """Note that `joint` struck its end stop, which took `loss` [J]."""
        self._hit[joint] = True
        self._lengths.append((0.0, -loss))
        self._stages += list(np.zeros((3, 3, self._robot.dof)))

    def pause(self, q: Array, v: Array) -> None:
        """Close the account of energy at the state (q, v), each (n,), before the robot or its state is changed."""
        self._energy += self._energy_at(q, v)

    def resume(self, robot: Robot, q: Array, v: Array) -> None:
        """Open it again for `robot` at the state (q, v), so that the change counts as no work."""
        self._robot = robot
        self._energy -= self._energy_at(q, v)

    def audit(self, q: Array, v: Array) -> Audit:
        """The balance of all steps so far, which ended in the state (q, v), each (n,)."""
        self._sum()
        return Audit(
            **dict(zip(WORKS, self._works.tolist(), strict=True)),
            energy_change=self._energy + self._energy_at(q, v),
            work_done=self._gross,
            peak_torque=frozen(self._peaks[0]),
            rms_torque=frozen(np.sqrt(self._squares / (self._duration or 1.0))),
            peak_power=frozen(self._peaks[1]),
            hit_stop=self._hit.copy(),
            has_wrench=False,
        )

    def works_until(self, times: Array) -> Array:
        """(K, 4): each of `WORKS` from the start to each of K `times`. Needs `history`."""
        self._sum()
        ends, *works = np.cumsum(np.concatenate(self._history or []), axis=0).T
        return np.column_stack([np.interp(times, ends, work) for work in works])

    def _energy_at(self, q: Array, v: Array) -> float:
        return float(kinetic_energy(self._robot, q, v) + potential_energy(self._robot, q))

    def _sum(self) -> None:
        if not self._lengths:
            return
        n, (lengths, losses) = self._robot.dof, np.array(self._lengths).T
        v, torque, external = np.concatenate(self._stages).reshape(-1, 3, 3, n).swapaxes(0, 1)
        friction = self._robot.friction_torque(v.reshape(-1, n)).reshape(v.shape)
        powers, weights = np.array([torque, external, -friction]) * v, lengths[:, None, None] * WEIGHTS[:, None]
        works = np.column_stack([*(powers * weights).sum(axis=(2, 3)), losses])
        self._works += works.sum(axis=0)
        self._gross += float(np.abs(powers * weights).sum() - losses.sum())
        self._squares += (torque**2 * weights).sum(axis=(0, 1))
        self._duration += lengths.sum()
        self._peaks = np.maximum(self._peaks, np.abs([torque, powers[0]]).max(axis=(1, 2)))
        if self._history is not None:
            self._history.append(np.column_stack([lengths, works]))
        self._lengths, self._stages = [], []
