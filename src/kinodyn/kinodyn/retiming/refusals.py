"""Why a path cannot be followed, in the user's terms."""

import numpy as np

from kinodyn.arrays import Array
from kinodyn.errors import PlanningError, Refusal
from kinodyn.goal import Task
from kinodyn.goal.refusals import heaviest_payload, refuse_beyond_stops, refuse_out_of_range
from kinodyn.motion import Motion, Report
from kinodyn.retiming.polyline import Polyline
from kinodyn.verification import LIMIT_SLACK


def refuse_impossible(task: Task, polyline: Polyline) -> None:
    """Raise `PlanningError` for a path that leaves a joint's range, or at whose ends the arm cannot stand."""
    robot, limits, corners = task.robot, task.limits, polyline.corners
    recovery = task.recovery
    is_excused = (recovery.lower <= corners) & (corners <= recovery.upper)
    refuse_out_of_range(task, np.where(is_excused, np.clip(corners, limits.lower, limits.upper), corners), "The path")
    refuse_beyond_stops(task, corners, ["The path"] * len(corners), np.zeros(len(corners) - 1))
    shares = np.abs(task.start_velocity) / recovery.speed
    if shares.max() > 1 + LIMIT_SLACK:
        joint = int(shares.argmax())
        name, unit = robot.joint_names[joint], robot.unit(joint, "velocity")
        needed, limit = abs(float(task.start_velocity[joint])), float(limits.velocity[joint])
        reason = f"start_velocity asks {needed:.6g} {unit} of {name}, whose limit is {limit:.6g} {unit}."
        raise PlanningError(reason, Refusal.OUT_OF_RANGE, impossible=True, joint=name, needed=needed, limit=limit)
    if not robot.has_masses:
        return
    for end, where in ((0, "at the start of the path"), (-1, "at the end of the path")):
        is_still = end or not task.start_velocity.any()
        if is_still and (np.abs(robot.gravity_torque(corners[end])) > _at_rest(task)).any():
            whole = polyline.at(np.linspace(0, polyline.length, 1001)) if polyline.length else corners
            raise _too_heavy(task, corners[end], where, whole, impossible=True)


def refusal(task: Task, motion: Motion, report: Report) -> PlanningError:
    """For the best attempt, which did not verify."""
    kinds = {fault.kind for fault in report.faults}
    weight = np.zeros(1)
    if kinds & {"effort", "effort_at_speed"}:
        weight = np.abs(task.robot.gravity_torque(motion.positions)) / _at_rest(task)
    if weight.max() > 0.99:
        point = int(weight.max(axis=1).argmax())
        travel = np.linalg.norm(np.diff(motion.positions, axis=0), axis=1)
        where = f"{travel[:point].sum() / travel.sum():.0%} of the way along the path"
        return _too_heavy(task, motion.positions[point], where, motion.positions, impossible=False)
    fault = next((fault for fault in report.faults if fault.kind == "collision"), report.faults[0])
    code = Refusal.IN_COLLISION if fault.kind == "collision" else Refusal.NOT_FOUND
    reason = f"No timing of the path was found that verifies: {fault}."
    if kinds == {"rms_effort"}:
        code = Refusal.TOO_HEAVY
        postures = motion.sample(np.linspace(0, motion.duration, 65)).positions
        shares = np.sqrt(np.mean(task.robot.gravity_torque(postures) ** 2, axis=0)) / task.limits.rms_effort
        other = task.robot.joint_names[int(shares.argmax())]
        if shares.max() > 1 and other != fault.joint:
            reason += f" Any slower, and gravity overheats {other}: it takes {shares.max():.0%} of that RMS limit."
    elif task.start_velocity.any() and "collision" not in kinds:
        reason = (
            "No timing was found that keeps to the path from start_velocity: the arm may be too fast to stop or turn "
            "in time, or be heading another way. Allow a larger tolerance, or use plan, which may leave the path."
        )
        return PlanningError(reason, Refusal.CANNOT_BRAKE, joint=fault.joint)
    return PlanningError(reason, code, joint=fault.joint, needed=fault.value, limit=fault.limit)


def _at_rest(task: Task) -> Array:
    """(n,): the most torque of motors that stand still."""
    return task.limits.effort_at(np.zeros(task.robot.dof))


def _too_heavy(task: Task, posture: Array, where: str, postures: Array, *, impossible: bool) -> PlanningError:
    robot, weight = task.robot, np.abs(task.robot.gravity_torque(posture))
    joint = int((weight / _at_rest(task)).argmax())
    name, unit = robot.joint_names[joint], robot.unit(joint, "effort")
    needed, limit = float(weight[joint]), float(_at_rest(task)[joint])
    reason = f"To hold the arm {where}, {name} needs {needed:.4g} {unit}, and its limit is {limit:.4g} {unit}."
    if not impossible:
        reason += " No timing was found that swings through."
    still = np.zeros_like(postures)
    heaviest = heaviest_payload(task, postures, still, still)
    if heaviest is not None:
        reason += f" Up to {heaviest:.4g} kg can be held all along the path."
    return PlanningError(
        reason,
        Refusal.TOO_HEAVY,
        impossible=impossible,
        joint=name,
        needed=needed,
        limit=limit,
        heaviest_payload=heaviest,
    )
