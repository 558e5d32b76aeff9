"""Inverse kinematics, velocity inverse kinematics, paths of the tip, and forward kinematics in bulk."""

from kinodyn.kinematics.forward import BatchFK
from kinodyn.kinematics.ik_answers import IKAnswer, IKBatch, IKPath, IKTrace
from kinodyn.kinematics.ik_options import IKOptions
from kinodyn.kinematics.ik_solver import IKSolver
from kinodyn.kinematics.jacobians import analytic_jacobian, manipulability, singularity_distance
from kinodyn.kinematics.paths import circle_path, line_path, waypoint_path
from kinodyn.kinematics.velocity import VelocityAnswer, solve_velocity

__all__ = [
    "BatchFK",
    "IKAnswer",
    "IKBatch",
    "IKOptions",
    "IKPath",
    "IKSolver",
    "IKTrace",
    "VelocityAnswer",
    "analytic_jacobian",
    "circle_path",
    "line_path",
    "manipulability",
    "singularity_distance",
    "solve_velocity",
    "waypoint_path",
]
