"""A simulated arm under its controller: it follows one trajectory at a time, and otherwise holds still."""

from collections.abc import Callable

import numpy as np
from kinodyn_msgs.msg import Outcome

from kinodyn.arrays import Array
from kinodyn.errors import InputError
from kinodyn.model import Payload
from kinodyn.motion import State
from kinodyn.simulation import Diverged, SimulatedArm
from kinodyn_ros.simulator.following import Following

STEP = 1e-3  # [s]
_STILL = 1e-9  # [rad/s or m/s]


class SimulatedController:
    """`ended` gets every run once it has an outcome.

    `wanted` is the reference as the trajectory has it. The arm follows it slowed by `scaling`, the speed slider.
    """

    def __init__(self, arm: SimulatedArm, ended: Callable[[Following], None]) -> None:
        self.arm, self._robot, self._ended = arm, arm.robot, ended
        self.following: Following | None = None
        self.scaling = 1.0
        self.reset(arm.positions)

    def reset(self, positions: Array) -> None:
        limits = self._robot.limits
        for i in np.flatnonzero((positions < limits.lower) | (positions > limits.upper))[:1]:
            span = f"{limits.lower[i]:g} to {limits.upper[i]:g} {self._robot.unit(i, 'position')}"
            raise InputError(f"{self._robot.joint_names[i]} at {positions[i]:g} is outside its range of {span}")
        self.interrupt(Outcome.PREEMPTED, "The simulator was reset.")
        self._rest_at(positions)

    def carry(self, payload: Payload | None, *, known: bool) -> None:
        self.arm.set_payload(payload, known=known)
        self._settled = False

    def follow(self, following: Following) -> None:
        self.interrupt(Outcome.PREEMPTED, "A newer trajectory took the place of this one.")
        self.following = following
        self.arm.take_audit()  # so that the next is of this run alone

    def interrupt(self, code: str, message: str) -> None:
        """End the run, if there is one. The arm is then held where it is, as joint_trajectory_controller holds it."""
        if self.following:
            self.following.end(code, message)
            self._finish(self.following)

    def advance(self, steps: int) -> None:
        """Simulate `steps` steps. Raises `Diverged` once it has stopped an arm that came to spin too fast for that."""
        try:
            self._advance(steps)
        except Diverged as error:
            self.interrupt(Outcome.CONTROLLER_ABORTED, str(error))
            self._rest_at(self.arm.positions)
            raise

    def _rest_at(self, positions: Array) -> None:
        self.arm.reset(positions)
        self._hold(positions)

    def _advance(self, steps: int) -> None:
        if steps and (run := self.following):
            scaling = self.scaling
            times = run.time + scaling * STEP * np.arange(1, steps + 1)
            for q, v, a in zip(*run.reference.sample(times), strict=True):
                self.wanted = State(q, v, a)
                slowed = State(q, scaling * v, scaling**2 * a)
                self.arm.step(slowed, STEP, run.reference.effort(run.time + scaling * STEP / 2))
                run.watch(self.arm, slowed, STEP, scaling)
                steps -= 1
                if run.outcome:
                    self._finish(run)
                    break
        # An arm at rest stays at rest, so it need not be stepped.
        if steps and (self.arm.disturbed or not self._settled):
            pushed = self.arm.disturbed
            for _ in range(steps):
                self.arm.step(self.wanted, STEP)
            self._settled = not pushed and np.abs(self.arm.velocities).max() < _STILL

    def _finish(self, run: Following) -> None:
        arrived = run.outcome and run.outcome.code == Outcome.SUCCESS
        self.following = None
        self._hold(self.wanted.positions if arrived else self.arm.positions)
        self._ended(run)

    def _hold(self, positions: Array) -> None:
        self.wanted = State(np.array(positions), np.zeros(self._robot.dof), np.zeros(self._robot.dof))
        self._settled = False
