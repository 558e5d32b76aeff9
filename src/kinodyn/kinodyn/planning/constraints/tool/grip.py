"""`payload.grip`: the force and the moment with which the tip holds its payload."""

from typing import ClassVar

import casadi
import numpy as np

from kinodyn.arrays import Array
from kinodyn.goal import Task
from kinodyn.model import Robot
from kinodyn.planning.constraints.tool.constraint import ToolConstraint
from kinodyn.symbolic.kinematics import link_kinematics
from kinodyn.verification.checks.tool.grip import Moment, Pull, Shear


class GripConstraint(ToolConstraint):
    """Part of the payload's wrench on the tip's axes, by Newton and Euler about its centre of mass.

    Parameters: the mass, the centre (3), the inertia (9), and the weights (6) that pick the part.
    """

    parameter_count = 19
    part: ClassVar[tuple[int, ...]]

    def __init_subclass__(cls) -> None:
        """All parts share one term."""

    @staticmethod
    def vector(robot: Robot, q: casadi.SX, v: casadi.SX, a: casadi.SX, parameters: casadi.SX) -> casadi.SX:
        mass, centre, inertia, weights = casadi.vertsplit(parameters, [0, 1, 4, 13, 19])
        inertia = casadi.reshape(inertia, 3, 3)
        rotation, _, jacobian = link_kinematics(robot, q)
        twist = jacobian @ v
        rate = jacobian @ a + casadi.jtimes(twist, q, v)
        spin, spin_rate = rotation.T @ twist[3:], rotation.T @ rate[3:]
        turning = casadi.cross(spin_rate, centre) + casadi.cross(spin, casadi.cross(spin, centre))
        force = mass * (rotation.T @ (rate[:3] - robot.gravity) + turning)
        moment = inertia @ spin_rate + casadi.cross(spin, inertia @ spin) + casadi.cross(centre, force)
        return weights[:3] * force + weights[3:] * moment

    @classmethod
    def parameters(cls, task: Task) -> Array:
        payload = task.robot.payload
        assert payload is not None
        return np.concatenate([[payload.mass], payload.com, payload.inertia.ravel(), np.isin(range(6), cls.part)])


class PullConstraint(GripConstraint):
    """The force along the tip's z."""

    promise = Pull
    part = (2,)


class ShearConstraint(GripConstraint):
    """The force across the tip's z."""

    promise = Shear
    part = (0, 1)


class MomentConstraint(GripConstraint):
    """The moment about the tip's origin."""

    promise = Moment
    part = (3, 4, 5)
