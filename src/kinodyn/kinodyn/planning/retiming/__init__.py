"""A path from elsewhere to the fastest verified motion along it."""

from kinodyn.planning.retiming.fastest import time_polyline
from kinodyn.planning.retiming.paths import retime

__all__ = ["retime", "time_polyline"]
