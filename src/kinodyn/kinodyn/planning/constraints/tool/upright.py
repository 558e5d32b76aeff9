"""`tool.upright`: an axis of the tip stays in a cone."""

import casadi
import numpy as np

from kinodyn.arrays import Array
from kinodyn.goal import Task
from kinodyn.model import Robot
from kinodyn.planning.constraints.tool.constraint import ToolConstraint
from kinodyn.symbolic.kinematics import link_kinematics
from kinodyn.verification.checks.tool.upright import Tilt


class UprightAxis(ToolConstraint):
    """‖R(q)·axis − direction‖ ≤ the chord of the cone's angle."""

    promise = Tilt
    parameter_count = 6
    is_narrow = True

    @staticmethod
    def vector(robot: Robot, q: casadi.SX, v: casadi.SX, a: casadi.SX, parameters: casadi.SX) -> casadi.SX:
        return link_kinematics(robot, q)[0] @ parameters[:3] - parameters[3:]

    @classmethod
    def parameters(cls, task: Task) -> Array:
        assert task.upright is not None
        return np.append(task.upright.axis, task.upright.direction)

    @classmethod
    def length(cls, task: Task) -> float | None:
        if task.upright is None or task.upright.angle >= np.pi:
            return None
        return max(2 * np.sin(task.upright.angle / 2), 1e-6)
