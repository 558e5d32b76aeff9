"""What kinodyn_bringup imports from `kinodyn_ros.conversions.outcomes`."""

from kinodyn_ros.conversions.outcomes import Failure, NotYet

__all__ = ["Failure", "NotYet"]
