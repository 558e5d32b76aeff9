"""Goal to motion."""

from kinodyn.planning.planner import Planner
from kinodyn.progress import Progress

__all__ = ["Planner", "Progress"]
