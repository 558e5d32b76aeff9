"""A robot from its description files, with values from Pinocchio alone."""

from kinodyn.model.description import bundled_folder, bundled_robots
from kinodyn.model.doubts import Doubt
from kinodyn.model.geometry import Geometry, Mesh, Shape
from kinodyn.model.limits import Limits
from kinodyn.model.loading import load_robot
from kinodyn.model.payload import Payload
from kinodyn.model.robot import FRICTION_SPEED, Robot
from kinodyn.model.tree import Joint, Link, Mimic, Tree

__all__ = [
    "FRICTION_SPEED",
    "Doubt",
    "Geometry",
    "Joint",
    "Limits",
    "Link",
    "Mesh",
    "Mimic",
    "Payload",
    "Robot",
    "Shape",
    "Tree",
    "bundled_folder",
    "bundled_robots",
    "load_robot",
]
