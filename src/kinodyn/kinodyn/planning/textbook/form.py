"""A task as an optimal control problem."""

import casadi
import numpy as np

from kinodyn import ocp
from kinodyn.arrays import Array
from kinodyn.goal import Task
from kinodyn.goal.sections import MAX_DURATION, TICK
from kinodyn.planning.constraints import CONSTRAINTS
from kinodyn.planning.constraints.tool.constraint import ToolConstraint
from kinodyn.symbolic import inverse_dynamics
from kinodyn.symbolic.actuators import curve_parameters, rounded_curves


def textbook_problem(task: Task, target: Array, duration: float, torques: Array) -> ocp.Problem:
    """To the posture `target`, with the states "q" and "v" and the control "torque".

    `duration` [s] and `torques` (M, n) are those of a guess, and say how large things are.
    """
    robot, limits = task.robot, task.limits
    problem = ocp.Problem(
        task.duration or (min(TICK, duration), max(MAX_DURATION, duration)), task.duration or duration
    )
    # A state of the goal may lie a rounding error outside a limit.
    lower, upper = np.min([limits.lower, task.start, target], 0), np.max([limits.upper, task.start, target], 0)
    final_speed = 0.0 if task.target_velocity is None else np.abs(task.target_velocity)
    speed = np.maximum(np.maximum(limits.velocity, np.abs(task.start_velocity)), final_speed)
    # A joint that rests in the guess may well move in the answer, so the guess's own sizes would mislead.
    effort = np.where(np.isfinite(limits.effort), limits.effort, np.abs(torques).max() or 1.0)

    size = robot.dof
    q = problem.state("q", size=size, initial=task.start, final=target, lower=lower, upper=upper, scale=1)
    v = problem.state(
        "v", size=size, initial=task.start_velocity, final=task.target_velocity, lower=-speed, upper=speed, scale=1
    )
    torque = problem.control("torque", size=size, lower=-limits.effort, upper=limits.effort, scale=effort)
    acceleration = _forward_dynamics(task, q, v, torque)
    problem.dynamics(q=v, v=acceleration)
    if task.duration is None:
        problem.minimize(final=problem.duration)
    else:
        problem.minimize(integral=casadi.bilin(casadi.sparsify(casadi.DM(task.effort_weights)), torque, torque))

    for joint in np.flatnonzero(np.isfinite(limits.acceleration)).tolist():
        limit, name = limits.acceleration[joint], f"on the acceleration of {robot.joint_names[joint]}"
        problem.constrain(acceleration[joint], lower=-limit, upper=limit, name=name)
    if limits.curves():
        allowed = rounded_curves(v, casadi.SX(curve_parameters(limits)))
        for joint in limits.curves():
            name = f"on the torque of {robot.joint_names[joint]} at its speed"
            for sign in (1, -1):
                excess = (sign * torque[joint] - allowed[joint]) / effort[joint]
                problem.constrain(excess, upper=0, name=f"{name} ({'forwards' if sign > 0 else 'backwards'})")
    for kind in CONSTRAINTS:
        if issubclass(kind, ToolConstraint) and kind.length(task) is not None:
            vector = kind.vector(robot, q, v, acceleration, casadi.SX(kind.parameters(task)))
            problem.constrain(casadi.sumsqr(vector), upper=(kind.length(task) or 0.0) ** 2, name=kind.promise.key)
    return problem


def _forward_dynamics(task: Task, q: casadi.SX, v: casadi.SX, torque: casadi.SX) -> casadi.SX:
    """M⁻¹(τ - bias), by an LDLᵀ factorisation."""
    inverse, a = inverse_dynamics(task.robot), casadi.SX.sym("a", task.robot.dof)
    mass = casadi.triu2symm(casadi.triu(casadi.jacobian(inverse(q, v, a), a)))
    return casadi.cse(casadi.ldl_solve(torque - inverse(q, v, 0), *casadi.ldl(mass, False)))
