"""The limits on the tool that a goal can set."""

from kinodyn.goal import Task
from kinodyn.verification.checks.tip_acceleration import TipAcceleration
from kinodyn.verification.checks.tip_speed import TipSpeed
from kinodyn.verification.checks.tool_limit import ToolLimit
from kinodyn.verification.checks.upright import Tilt
from kinodyn.verification.findings import Findings, Subject

TOOL_LIMITS: tuple[type[ToolLimit], ...] = (TipSpeed, TipAcceleration, Tilt)


def tool_limits(task: Task) -> list[ToolLimit]:
    """Those that `task` sets."""
    return [kind(task) for kind in TOOL_LIMITS if kind.limit_in(task) is not None]


def check_tool_limits(subject: Subject, findings: Findings) -> None:
    """Each of the goal's limits on the tool."""
    for limit in tool_limits(subject.task) if subject.task else ():
        limit.check(subject, findings)
