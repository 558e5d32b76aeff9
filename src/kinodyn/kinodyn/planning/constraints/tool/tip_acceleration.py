"""`tool.acceleration`: the acceleration of the tip's origin, without gravity."""

import casadi

from kinodyn.model import Robot
from kinodyn.planning.constraints.tool.constraint import ToolConstraint
from kinodyn.symbolic.kinematics import link_kinematics
from kinodyn.verification.checks.tool.tip_acceleration import TipAcceleration


class TipAccelerationConstraint(ToolConstraint):
    """‖d/dt (J(q)·v)‖ ≤ limit [m/s²], with the linear rows of the tip's Jacobian."""

    promise = TipAcceleration

    @staticmethod
    def vector(robot: Robot, q: casadi.SX, v: casadi.SX, a: casadi.SX, parameters: casadi.SX) -> casadi.SX:
        jacobian = link_kinematics(robot, q)[2][:3, :]
        return jacobian @ a + casadi.jtimes(jacobian @ v, q, v)
