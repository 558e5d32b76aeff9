"""MoveIt's questions about one posture: inverse kinematics, and what collides."""

import threading
from collections.abc import Collection

import numpy as np

from kinodyn.arrays import Array
from kinodyn.collision.clearance import Clearance
from kinodyn.collision.pairs import collisions
from kinodyn.execution.failures import ExecutionError
from kinodyn.execution.moveit.codes import MoveItCode
from kinodyn.execution.moveit.conditions import Conditions
from kinodyn.goal import Task
from kinodyn.kinematics import IKSolver
from kinodyn.model import Robot

_SOLVERS_KEPT = 8
_solvers: dict[bytes, IKSolver] = {}
_lock = threading.Lock()


def solver_for(robot: Robot) -> IKSolver:
    """One for each geometry. It knows nothing of the robot's payload or its shapes."""
    key = robot.fk(np.outer([0.3, 1.1], np.arange(1, robot.dof + 1))).tobytes() + robot.limits.lower.tobytes()
    with _lock:
        if key not in _solvers:
            if len(_solvers) >= _SOLVERS_KEPT:
                _solvers.clear()
            _solvers[key] = IKSolver(robot)
        return _solvers[key]


def solve_ik(conditions: Conditions, task: Task, tip_pose: Array, *, avoid_collisions: bool) -> Array:
    """A posture (n,) near the task's start that has the tip at `tip_pose` (4, 4), within the `path` constraints."""
    lower, upper = conditions.ranges(task.start)
    solver = solver_for(task.robot)

    def fault(posture: Array) -> str:
        breach = conditions.breach_at(posture)
        if breach:
            return f"it breaks {breach[1]}"
        return str((avoid_collisions and task.checker.deepest(posture)) or "")

    first = solver.solve(tip_pose, task.start, limits=(lower, upper))
    if not first:
        raise ExecutionError(MoveItCode.NO_IK_SOLUTION, f"No posture was found: {first.reason}", joint=first.joint)
    if not fault(first.positions):
        return first.positions
    others = solver.solve_all(tip_pose, task.start, count=1, accept=lambda each: not fault(each), limits=(lower, upper))
    if not others:
        message = f"No posture that was found will do. In the first, {fault(first.positions)}."
        raise ExecutionError(MoveItCode.NO_IK_SOLUTION, message)
    return others[0].positions


def contacts(task: Task, involving: Collection[str] | None = None, posture: Array | None = None) -> list[Clearance]:
    """Every pair that collides in `posture`, by default the task's start; or those `involving` one of these bodies."""
    posture = task.start if posture is None else posture
    found = [contact for pairs in task.checker.pairs.groups for contact in collisions(pairs, posture)]
    return [each for each in found if involving is None or each.first in involving or each.second in involving]
