"""What kinodyn_bringup imports from `kinodyn_ros.conversions.geometry`."""

from kinodyn_ros.conversions.geometry import xyz

__all__ = ["xyz"]
