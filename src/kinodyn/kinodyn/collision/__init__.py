"""Scenes, and distances between the arm, its payload and obstacles. Coal is imported only where it measures."""

from kinodyn.collision.clearance import Clearance
from kinodyn.collision.scene import Scene, load_obstacles
from kinodyn.model.obstacles import Obstacle

__all__ = ["Clearance", "Obstacle", "Scene", "load_obstacles"]
