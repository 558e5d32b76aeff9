"""Refusals of a start that is too fast to stop in time."""

import numpy as np

from kinodyn.errors import PlanningError, Refusal
from kinodyn.goal import Task
from kinodyn.verification import LIMIT_SLACK, POSITION_TOLERANCE


def check_braking(task: Task) -> None:
    """Raise a `PlanningError` if a joint cannot stop under its limits on acceleration and jerk alone."""
    if task.target_velocity is None or task.target_velocity.any():
        return
    limits, robot = task.limits, task.robot
    sign = np.where(task.start_velocity < 0, -1.0, 1.0)
    speed, available = (
        sign * task.start_velocity,
        np.where(sign > 0, task.recovery.upper - task.start, task.start - task.recovery.lower),
    )
    braking, jerk = (np.minimum(limit * (1 + LIMIT_SLACK), 1e12) for limit in (limits.acceleration, limits.jerk))
    rate = -braking if task.start_acceleration is None else sign * task.start_acceleration
    ramp = np.minimum((rate + braking) / jerk, (rate + np.sqrt(rate**2 + 2 * jerk * speed)) / jerk)
    left = np.maximum(speed + ramp * (rate - jerk * ramp / 2), 0.0)
    distance = ramp * (speed + ramp * (rate / 2 - jerk * ramp / 6)) + left**2 / (2 * braking)
    if (distance - available).max() > POSITION_TOLERANCE:
        joint = int((distance - available).argmax())
        raise cannot_brake(task, joint, float(distance[joint]), float(available[joint]), certain=True)
    top = speed + np.maximum(rate, 0) ** 2 / (2 * jerk)
    shares = top / task.recovery.speed
    if shares.max() > 1 + LIMIT_SLACK:
        joint = int(shares.argmax())
        name, unit = robot.joint_names[joint], robot.unit(joint, "velocity")
        needed, limit = float(top[joint]), float(limits.velocity[joint])
        reason = (
            f"{name} starts with so much acceleration that its jerk limit lets it reach {needed:.4g} {unit}, "
            f"past its limit of {limit:.4g} {unit}."
        )
        raise PlanningError(reason, Refusal.CANNOT_BRAKE, impossible=True, joint=name, needed=needed, limit=limit)


def cannot_brake(task: Task, joint: int, distance: float, available: float, certain: bool) -> PlanningError:
    """For a `joint` that takes `distance` [rad or m] to stop, and has less `available`."""
    name, unit = task.robot.joint_names[joint], task.robot.unit(joint, "position")
    reason = (
        f"{name} cannot brake inside its range: from {abs(task.start_velocity[joint]):.4g} {unit}/s "
        f"{'it needs' if certain else 'the quickest stop that was found takes'} {distance:.4g} {unit}, "
        f"and {max(available, 0):.4g} {unit} is left."
    )
    return PlanningError(reason, Refusal.CANNOT_BRAKE, impossible=certain, joint=name, needed=distance, limit=available)
