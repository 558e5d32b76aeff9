"""What kinodyn_bringup imports from `kinodyn_ros.runtime.frames`."""

from kinodyn_ros.runtime.frames import Frames

__all__ = ["Frames"]
