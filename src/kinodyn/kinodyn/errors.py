"""The exceptions and the warning that kinodyn raises."""

import shlex
import sys
import sysconfig
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import Any

# As in pyproject.toml. A hint names these packages, since pip knows no extras of a kinodyn that colcon installed.
_EXTRAS = {
    "bags": ("rosbags>=0.11",),
    "batch": ("distributed>=2024.1",),
    "symbolic": ("sympy>=1.12",),
    "viewer": ("viser>=1.1,<2", "websockets>=13.1"),
}


class KinodynError(Exception):
    """The root of every error that kinodyn raises on purpose."""


class KinodynWarning(UserWarning):
    """Something works, but the user should know how."""


class InputError(KinodynError, ValueError):
    """A file or an argument is wrong. The message names the file, the field and the cause."""

    def __init__(self, cause: str, *, field: str | None = None, file: object = None) -> None:
        self.cause = cause
        self.field = field
        self.file = None if file is None else str(file)
        super().__init__(cause)

    def __str__(self) -> str:
        return ": ".join(part for part in (self.file, self.field, self.cause) if part)

    def in_file(self, file: object) -> "InputError":
        """The same error, naming `file` unless it names one already."""
        return InputError(self.cause, field=self.field, file=self.file or file)


def missing_extra(extra: str, need: str, *, file: object = None) -> InputError:
    """The error that says `need`, and ends with the command that installs `extra` for the Python that runs."""
    command = shlex.join([*_installer(), *_EXTRAS[extra]])
    return InputError(f"{need}, as in the extra kinodyn[{extra}]. Install it with: {command}", file=file)


def _installer() -> list[str]:
    in_venv = sys.prefix != sys.base_prefix
    if in_venv and find_spec("pip") is None:  # as uv makes them
        return ["uv", "pip", "install", "--python", sys.executable]
    command = [sys.executable, "-m", "pip", "install"]
    # Ubuntu's Python, on which ROS runs, refuses to install without these.
    if not in_venv and Path(sysconfig.get_path("stdlib"), "EXTERNALLY-MANAGED").exists():
        command += ["--user", "--break-system-packages"]
    return command


class Refusal(StrEnum):
    """Why there is no motion."""

    OUT_OF_RANGE = "out_of_range"
    """A state in the goal lies outside a joint's limits."""
    TOO_HEAVY = "too_heavy"
    """A state in the goal takes more torque than a motor has."""
    TOO_SHORT = "too_short"
    """The limits do not allow the move in the given duration."""
    TOO_FAST = "too_fast"
    """The arm cannot hold a feed, or meet a moving pose in time."""
    CANNOT_BRAKE = "cannot_brake"
    """A moving start cannot stop inside a joint's range."""
    UNREACHABLE = "unreachable"
    """No posture was found for a pose."""
    IN_COLLISION = "in_collision"
    """A state in the goal collides."""
    NOT_FOUND = "not_found"
    """The search ended without a motion, though one may exist."""
    TIME_LIMIT = "time_limit"
    CANCELLED = "cancelled"


class PlanningError(KinodynError):
    """No verified motion was found.

    `impossible` is true only where no motion can exist. `needed` and `limit` are in the SI unit of the
    quantity that the message names. `shortest_duration` [s], `heaviest_payload` [kg] and `fastest_feed` [m/s] say what
    would work, and `latest_meeting` [s] until when a moving pose could have been met. `step` is the index of the step
    of a cycle that has no motion.
    """

    def __init__(
        self,
        reason: str,
        code: Refusal = Refusal.NOT_FOUND,
        *,
        impossible: bool = False,
        joint: str | None = None,
        link: str | None = None,
        needed: float | None = None,
        limit: float | None = None,
        shortest_duration: float | None = None,
        heaviest_payload: float | None = None,
        step: int | None = None,
        fastest_feed: float | None = None,
        latest_meeting: float | None = None,
    ) -> None:
        super().__init__(reason)
        self.reason = reason
        self.code = code
        self.impossible = impossible
        self.joint = joint
        self.link = link
        self.needed = needed
        self.limit = limit
        self.shortest_duration = shortest_duration
        self.heaviest_payload = heaviest_payload
        self.step = step
        self.fastest_feed = fastest_feed
        self.latest_meeting = latest_meeting

    def _changed(self, **fields: Any) -> "PlanningError":
        return PlanningError(**vars(self) | fields)

    def _meeting_times(self, zero: float) -> dict[str, float]:
        """For a missed meeting, its fields that are times, on a clock that reads `zero` [s] at their time 0."""
        names = () if self.latest_meeting is None else ("latest_meeting", "needed", "limit")
        return {name: getattr(self, name) + zero for name in names if getattr(self, name) is not None}

    def to_dict(self) -> dict[str, Any]:
        """The fields that are set, ready for JSON."""
        return {name: value for name, value in vars(self).items() if value is not None} | {"code": str(self.code)}
