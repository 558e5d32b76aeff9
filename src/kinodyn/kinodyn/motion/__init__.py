"""Goals, motions, their files, and `verify`."""

from kinodyn.motion.checks.limits import LIMIT_SLACK, POSITION_TOLERANCE
from kinodyn.motion.goal import Goal
from kinodyn.motion.goal_sections import Method
from kinodyn.motion.motion import Motion, State
from kinodyn.motion.peaks import Peaks
from kinodyn.motion.report import Fault, Report, Usage
from kinodyn.motion.task import Task
from kinodyn.motion.verification import Verification, task_of, verify, verify_task
from kinodyn.motion.waypoints import Line, Upright, Waypoint

__all__ = [
    "LIMIT_SLACK",
    "POSITION_TOLERANCE",
    "Fault",
    "Goal",
    "Line",
    "Method",
    "Motion",
    "Peaks",
    "Report",
    "State",
    "Task",
    "Upright",
    "Usage",
    "Verification",
    "Waypoint",
    "task_of",
    "verify",
    "verify_task",
]
