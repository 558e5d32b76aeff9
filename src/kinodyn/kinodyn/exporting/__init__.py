"""A motion or a planned cycle as a table at a fixed rate, for a controller without ROS."""

from kinodyn.exporting.sampling import export
from kinodyn.exporting.table import Event, Export

__all__ = ["Event", "Export", "export"]
