"""`Motion`, its report and its files."""

from importlib import import_module

from kinodyn.motion.motion import Motion, State
from kinodyn.motion.report import Fault, Report, Usage

__all__ = ["Fault", "Motion", "Report", "State", "Usage"]


def __getattr__(name: str) -> object:
    # Programs written for release 0.1 take these two packages' names from here.
    if name in ("Goal", "Line", "Method", "Task", "Upright", "Waypoint"):
        return getattr(import_module("kinodyn.goal"), name)
    if name in ("LIMIT_SLACK", "POSITION_TOLERANCE", "Peaks", "Verification", "task_of", "verify", "verify_task"):
        return getattr(import_module("kinodyn.verification"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
