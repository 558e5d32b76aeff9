"""A path from elsewhere to the fastest verified motion along it."""

from kinodyn.retiming.fastest import time_polyline
from kinodyn.retiming.paths import retime

__all__ = ["retime", "time_polyline"]
