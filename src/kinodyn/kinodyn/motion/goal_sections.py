"""The nested sections of a goal: `target`, `payload`, `limits` and `method`."""
# ruff: noqa: RUF009 (`key` returns a dataclass field)

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self, TypeAlias

from kinodyn.errors import InputError
from kinodyn.files import number
from kinodyn.model import Payload
from kinodyn.motion import schema
from kinodyn.motion.schema import JointValues, Section, key

MAX_INTERVALS = 2000

PerJoint: TypeAlias = float | JointValues
Range: TypeAlias = float | tuple[float, float]


def posture(value: Any, name: str) -> JointValues | str:
    """Joint values, or the name of an SRDF group_state."""
    if isinstance(value, str) and any(letter.isalpha() for letter in value) and "," not in value:
        return value.strip()
    return schema.joint_values(value, name)


@dataclass(frozen=True, init=False, repr=False)
class Target(Section):
    """Where the motion ends. Velocity and acceleration default to zero."""

    _unavailable = ("pose",)

    joints: JointValues | str = key(posture, required=True)
    velocity: JointValues | Literal["free"] | None = key(schema.joint_values_or_free)
    acceleration: JointValues | Literal["free"] | None = key(schema.joint_values_or_free)

    @classmethod
    def _read(cls, value: Any, name: str) -> Self:
        return super()._read({"joints": value} if isinstance(value, str) else value, name)


def payload(value: Any, name: str) -> Payload:
    if isinstance(value, Payload):
        return value
    schema.refuse_unknown(schema.a_map(value, name), ("mass", "com", "inertia"), f"{name}.")
    if value.get("mass") is None:
        raise InputError("is required", field=f"{name}.mass")
    return Payload(**value)


def _share(value: Any, name: str) -> float:
    if not 0 < (share := number(value, name)) <= 1:
        raise InputError(f"must be above 0 and at most 1, not {share:g}: a goal can only tighten limits", field=name)
    return share


def _range(value: Any, name: str) -> Range:
    if not schema.is_list(value):
        if (reach := number(value, name)) <= 0:
            raise InputError(f"expected [lower, upper] for each joint, or x for ±x; got {reach:g}", field=name)
        return reach
    lower, upper = schema.list_of(number, 2)(value, name)
    if lower > upper:
        raise InputError(f"the lower limit {lower:g} is above the upper limit {upper:g}", field=name)
    return lower, upper


_shares = schema.per_joint(_share, one_for_all=True)
_bounds = schema.per_joint(schema.positive, one_for_all=True)


@dataclass(frozen=True, init=False, repr=False)
class Scale(Section):
    """The share of each limit that the motion may use, applied after the goal's own limits."""

    _unavailable = ("effort_rate",)

    velocity: PerJoint | None = key(_shares)
    acceleration: PerJoint | None = key(_shares)
    jerk: PerJoint | None = key(_shares)
    effort: PerJoint | None = key(_shares)


@dataclass(frozen=True, init=False, repr=False)
class GoalLimits(Section):
    """Limits tighter than the robot's: one for all joints, a list, or a map that names some of them."""

    _unavailable = ("effort_rate",)

    position: float | tuple[Range, ...] | Mapping[str, Range] | None = key(schema.per_joint(_range, one_for_all=True))
    velocity: PerJoint | None = key(_bounds)
    acceleration: PerJoint | None = key(_bounds)
    jerk: PerJoint | None = key(_bounds)
    effort: PerJoint | None = key(_bounds)
    scale: Scale = key(Scale._read, default=Scale())


def _starts(value: Any, name: str) -> int:
    if schema.whole(1, 1000)(value, name) != 1:
        raise schema.not_available(name, "more than one start")
    return 1


_LATER_SCHEMES = ("euler", "trapezoidal", "hermite_simpson", "rk4", "zoh", "lg", "lgr", "lgl")


@dataclass(frozen=True, init=False, repr=False)
class Method(Section):
    """How to solve. `intervals` of None is the planner's choice; `time_limit` [s] of None is no limit."""

    scheme: str = key(schema.choice("spline", later=_LATER_SCHEMES), default="spline")
    intervals: int | None = key(schema.whole(3, MAX_INTERVALS))
    refine: bool = key(schema.flag, default=True)
    starts: int = key(_starts, default=1)
    time_limit: float | None = key(schema.positive)
