"""Refusals before any solve: what the motors rule out."""

import numpy as np

from kinodyn.arrays import Array
from kinodyn.errors import PlanningError, Refusal
from kinodyn.goal import Task
from kinodyn.goal.refusals import heaviest_payload
from kinodyn.verification import LIMIT_SLACK


def check_motors(task: Task) -> None:
    """Raise a `PlanningError` if the task's limits rule out an answer, whatever its postures."""


def check_torque(task: Task, target: Array, certain: bool) -> None:
    """At the start and in the posture `target`, unless their rates are free. `certain` if no other posture will do."""
    robot, limits = task.robot, task.limits.effort
    both = {
        "start": (task.start, task.start_velocity, task.start_acceleration),
        "target": (target, task.target_velocity, task.target_acceleration),
    }
    ends = {end: (q, v, a) for end, (q, v, a) in both.items() if v is not None and a is not None}
    if not ends:
        return
    states = np.array(list(ends.values())).transpose(1, 0, 2)
    torques = np.abs(robot.inverse_dynamics(*states))
    for (end, (_, v, a)), torque in zip(ends.items(), torques, strict=True):
        shares = torque / limits
        if shares.max() <= 1 + LIMIT_SLACK:
            continue
        joint, sure = int(shares.argmax()), certain or end == "start"
        name, unit = robot.joint_names[joint], robot.unit(joint, "effort")
        needed, limit = float(torque[joint]), float(limits[joint])
        what = f"The {end} state" if v.any() or a.any() else f"Holding the {end} still"
        reason = f"{what} takes {needed:.4g} {unit} of {name}, whose limit is {limit:.4g} {unit}"
        reason += "." if sure else ", in the best posture that was found for the pose."
        heaviest = heaviest_payload(task, *states)
        if heaviest is not None:
            reason += f" Both ends allow a payload of {heaviest:.4g} kg."
        elif robot.payload is not None and robot.payload.mass:
            reason += " A lighter payload would not help."
        raise PlanningError(
            reason,
            Refusal.TOO_HEAVY,
            impossible=sure,
            joint=name,
            needed=needed,
            limit=limit,
            heaviest_payload=heaviest,
        )
