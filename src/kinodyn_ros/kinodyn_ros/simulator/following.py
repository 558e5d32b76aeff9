"""One trajectory's run on the simulated arm: its tolerances, how it ends, and the figures of its report."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from control_msgs.action import FollowJointTrajectory
from control_msgs.msg import JointTolerance
from kinodyn_msgs.msg import Outcome, ReplayReport

from kinodyn.arrays import Array
from kinodyn.errors import InputError
from kinodyn.files import shown, suggestion
from kinodyn.model import Robot
from kinodyn.motion import State
from kinodyn.simulation import Audit, SimulatedArm
from kinodyn_ros.conversions.motions import doubles, nanoseconds_of
from kinodyn_ros.simulator.reference import Reference

_KINDS = ("position", "velocity")
_ENERGIES = ("motor_work", "disturbance_work", "friction_work", "stop_work", "energy_change")


class Tolerances(NamedTuple):
    """`path` and `goal` are (2, n): of position and of velocity, infinite where there is none. `goal_time` is in s."""

    path: Array
    goal: Array
    goal_time: float

    def overridden_by(self, request: FollowJointTrajectory.Goal, joint_names: list[str]) -> "Tolerances":
        """In a request, 0 keeps the default and -1 removes it."""
        goal_time = nanoseconds_of(request.goal_time_tolerance) / 1e9
        return Tolerances(
            _overridden(self.path, request.path_tolerance, joint_names, "path_tolerance"),
            _overridden(self.goal, request.goal_tolerance, joint_names, "goal_tolerance"),
            np.inf if goal_time < 0 else goal_time or self.goal_time,
        )


def _overridden(defaults: Array, given: Sequence[JointTolerance], joint_names: list[str], field: str) -> Array:
    bounds = defaults.copy()
    for tolerance in given:
        if tolerance.name not in joint_names:
            cause = f"unknown joint {shown(tolerance.name)}; {suggestion(tolerance.name, joint_names)}"
            raise InputError(cause, field=field)
        for row, kind in enumerate(_KINDS):
            value = getattr(tolerance, kind)
            if not (value >= 0 or value == -1):
                raise InputError(f"expected a positive number, 0 or -1, got {value}", field=f"{field}.{kind}")
            if value:
                bounds[row, joint_names.index(tolerance.name)] = np.inf if value == -1 else value
    return bounds


class Following:
    """Watches the arm step by step. `outcome` is None until the run has ended."""

    def __init__(self, robot: Robot, reference: Reference, tolerances: Tolerances) -> None:
        self.reference = reference
        self.time = 0.0  # [s] on the reference
        self._elapsed = 0.0
        self.outcome: Outcome | None = None
        self._robot, self._tolerances = robot, tolerances
        self._error, self._saturated_time = np.zeros((2, robot.dof))

    def watch(self, arm: SimulatedArm, wanted: State, step: float, scaling: float) -> None:
        """Take in a step of `step` seconds at a speed `scaling`, and end the run if that decides it."""
        self.time += step * scaling
        self._elapsed += step
        errors = np.abs([self._robot.short_way(wanted.positions - arm.positions), wanted.velocities - arm.velocities])
        np.maximum(self._error, errors[0], out=self._error)
        self._saturated_time += step * arm.saturated
        if self.time < self.reference.duration:
            if miss := self._miss(errors, self._tolerances.path):
                self.end(Outcome.PATH_TOLERANCE_VIOLATED, f"{miss} at {self.time:.3f} s.")
        elif not (miss := self._miss(errors, self._tolerances.goal)):
            self.end(Outcome.SUCCESS, "The arm reached the end of the trajectory.")
        elif self.time > self.reference.duration + self._tolerances.goal_time:
            self.end(Outcome.GOAL_TOLERANCE_VIOLATED, f"{miss}, {self._tolerances.goal_time:g} s after the end.")

    def end(self, code: str, message: str) -> None:
        self.outcome = self.outcome or Outcome(code=code, message=message)

    def report(self, audit: Audit) -> ReplayReport:
        return ReplayReport(
            outcome=self.outcome,
            joint_names=self._robot.joint_names,
            duration=self._elapsed,
            tracking_error=doubles(self._error),
            peak_effort=doubles(audit.peak_torque),
            rms_effort=doubles(audit.rms_torque),
            peak_power=doubles(audit.peak_power),
            saturated_time=doubles(self._saturated_time),
            hit_stop=audit.hit_stop.tolist(),
            audit_residual=float(audit.residual),
            **{name: float(getattr(audit, name)) for name in _ENERGIES},
        )

    def _miss(self, errors: Array, bounds: Array) -> str:
        within = errors <= bounds
        if within.all():
            return ""
        row, joint = np.argwhere(~within)[0]
        name, unit = self._robot.joint_names[joint], self._robot.unit(joint, _KINDS[row])
        return f"{name} is off by {errors[row, joint]:.4g} {unit} where {bounds[row, joint]:g} {unit} is allowed"
