"""What kinodyn_bringup imports from `kinodyn_ros.runtime.node`."""

from kinodyn_ros.runtime.node import LATCHED

__all__ = ["LATCHED"]
