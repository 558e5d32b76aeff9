"""Goal to motion."""

from kinodyn.planning.planner import Planner
from kinodyn.planning.run import Progress

__all__ = ["Planner", "Progress"]
