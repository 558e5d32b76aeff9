"""A robot from its description files, with values from Pinocchio alone."""

from kinodyn.model.limits import Limits
from kinodyn.model.loading import bundled_folder, bundled_robots, load_robot
from kinodyn.model.payload import Payload
from kinodyn.model.robot import FRICTION_SPEED, Robot
from kinodyn.model.tree import Joint, Link, Mimic, Shape, Tree

__all__ = [
    "FRICTION_SPEED",
    "Joint",
    "Limits",
    "Link",
    "Mimic",
    "Payload",
    "Robot",
    "Shape",
    "Tree",
    "bundled_folder",
    "bundled_robots",
    "load_robot",
]
