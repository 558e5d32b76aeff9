"""`tool.speed`: the speed of the tip's origin."""

import casadi

from kinodyn.model import Robot
from kinodyn.planning.constraints.tool.constraint import ToolConstraint
from kinodyn.symbolic.kinematics import link_kinematics
from kinodyn.verification.checks.tool.tip_speed import TipSpeed


class TipSpeedConstraint(ToolConstraint):
    """‖J(q)·v‖ ≤ limit [m/s], with the linear rows of the tip's Jacobian."""

    promise = TipSpeed

    @staticmethod
    def vector(robot: Robot, q: casadi.SX, v: casadi.SX, a: casadi.SX, parameters: casadi.SX) -> casadi.SX:
        return link_kinematics(robot, q)[2][:3, :] @ v
