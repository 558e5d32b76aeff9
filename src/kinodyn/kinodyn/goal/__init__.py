"""`Goal`, what the user asks for, and `Task`, that goal applied to one robot."""

from kinodyn.goal.goal import Goal
from kinodyn.goal.sections import Method
from kinodyn.goal.task import Task
from kinodyn.goal.waypoints import Line, Upright, Waypoint

__all__ = ["Goal", "Line", "Method", "Task", "Upright", "Waypoint"]
