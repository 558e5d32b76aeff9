"""The sections of a goal that say where the arm and its tool go: `target`, `via` and `tool`."""
# ruff: noqa: RUF009 (`key` returns a dataclass field)

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

from kinodyn.errors import InputError
from kinodyn.goal import schema
from kinodyn.goal.schema import JointValues, Section, key

MAX_VIA_POINTS = 500
LINE_TOLERANCE = 1e-3  # [m]
LINE_ANGLE = 1e-2  # [rad]
LEAST_TOLERANCE = 1e-5  # [m or rad] that of a pose target


def posture(value: Any, name: str) -> JointValues | str:
    """Joint values, or the name of an SRDF group_state."""
    if isinstance(value, str) and any(letter.isalpha() for letter in value) and "," not in value:
        return value.strip()
    return schema.joint_values(value, name)


def _tolerance(value: Any, name: str) -> float:
    if (tolerance := schema.positive(value, name)) < LEAST_TOLERANCE:
        raise InputError(f"must be at least {LEAST_TOLERANCE:g}, not {tolerance:g}", field=name)
    return tolerance


def _angle(value: Any, name: str) -> float:
    if (angle := _tolerance(value, name)) >= math.pi:
        raise InputError(f"must be below π rad, not {angle:g}; for degrees, write {angle:g} deg", field=name)
    return angle


def _components(letters: str, *, nonzero: bool = False) -> schema.Reader[tuple[float, ...]]:
    """A list, or a map by letter as ROS prints it."""
    read_list = schema.list_of(schema.moderate, len(letters))

    def read(value: Any, name: str) -> tuple[float, ...]:
        if isinstance(value, Mapping):
            schema.refuse_unknown(value, tuple(letters), f"{name}.")
            values = tuple(schema.moderate(value.get(letter), f"{name}.{letter}") for letter in letters)
        elif len(letters) == 4 and schema.is_list(value) and len(value) == 3:
            raise InputError("expected a quaternion x y z w; got 3 values", field=name)
        else:
            values = read_list(value, name)
        if nonzero and max(map(abs, values)) < 1e-12:
            raise InputError(f"all zeros is not {'a rotation' if len(letters) == 4 else 'a direction'}", field=name)
        return values

    return read


position = _components("xyz")
quaternion = _components("xyzw", nonzero=True)
_direction = _components("xyz", nonzero=True)


@dataclass(frozen=True, init=False, repr=False)
class Pose(Section):
    """The tip in the root link's frame. Without an orientation (x y z w), any will do."""

    position: tuple[float, ...] = key(position, required=True)
    orientation: tuple[float, ...] | None = key(quaternion)

    @classmethod
    def _read(cls, value: Any, name: str) -> Self:
        if getattr(value, "shape", None) == (4, 4):  # as `robot.fk` gives it
            from kinodyn.spatial import as_pose, quaternion_from_rotation

            matrix = as_pose(value, name)
            value = {"position": matrix[:3, 3], "orientation": quaternion_from_rotation(matrix[:3, :3])}
        return super()._read(value, name)


@dataclass(frozen=True, init=False, repr=False)
class Straight(Section):
    """How near the tip keeps to a straight line [m], and to an even turn along it [rad]."""

    tolerance: float | None = key(_tolerance)
    angle: float | None = key(_angle)


def _line(value: Any, name: str) -> Straight | None:
    if isinstance(value, Mapping | Straight):
        return Straight._read(value, name)
    if isinstance(value, bool) or (isinstance(value, str) and value.strip().lower() in ("true", "false")):
        return Straight() if schema.flag(value, name) else None
    return Straight(tolerance=_tolerance(value, name))


@dataclass(frozen=True, init=False, repr=False)
class Place(Section):
    """A posture or a pose. With `line`, the leg that ends here is straight."""

    joints: JointValues | str | None = key(posture)
    pose: Pose | None = key(Pose._read)
    line: Straight | None = key(_line)

    @classmethod
    def _read(cls, value: Any, name: str) -> Self:
        return super()._read({"joints": value} if isinstance(value, str) else value, name)

    def _check(self, prefix: str) -> None:
        if (self.joints is None) == (self.pose is None):
            cause = "needs joints or a pose" if self.joints is None else "give joints or a pose, not both"
            raise InputError(cause, field=prefix.removesuffix(".") or None)


@dataclass(frozen=True, init=False, repr=False)
class Target(Place):
    """Where the motion ends. Velocity and acceleration default to zero."""

    velocity: JointValues | Literal["free"] | None = key(schema.joint_values_or_free)
    acceleration: JointValues | Literal["free"] | None = key(schema.joint_values_or_free)


def _via_tolerance(value: Any, name: str) -> float:
    return schema.not_negative(value, name) and _tolerance(value, name)


@dataclass(frozen=True, init=False, repr=False)
class Via(Place):
    """A place that the motion passes without having to stop."""

    tolerance: float = key(_via_tolerance, default=0.0)


def via_points(value: Any, name: str) -> tuple[Via, ...]:
    if schema.is_list(value) and len(value) > MAX_VIA_POINTS:
        cause = f"{len(value):,} via points are more than the limit of {MAX_VIA_POINTS}; use retime for a dense path"
        raise InputError(cause, field=name)
    return schema.list_of(Via._read)(value, name)


@dataclass(frozen=True, init=False, repr=False)
class Cone(Section):
    """`axis`, in the tip's frame, stays within `angle` of `direction`, in the root link's."""

    angle: float = key(_angle, required=True)
    axis: tuple[float, ...] | None = key(_direction)
    direction: tuple[float, ...] | None = key(_direction)

    @classmethod
    def _read(cls, value: Any, name: str) -> Self:
        return super()._read(value if isinstance(value, Mapping | cls) else {"angle": _angle(value, name)}, name)


@dataclass(frozen=True, init=False, repr=False)
class Stroke(Straight):
    """A straight first or last leg. The tip travels along `axis` (its own frame) or `direction` (the root link's)."""

    distance: float = key(schema.positive, required=True)
    axis: tuple[float, ...] | None = key(_direction)
    direction: tuple[float, ...] | None = key(_direction)

    @classmethod
    def _read(cls, value: Any, name: str) -> Self:
        short = not isinstance(value, Mapping | cls)
        return super()._read({"distance": schema.positive(value, name)} if short else value, name)

    def _check(self, prefix: str) -> None:
        if self.axis is not None and self.direction is not None:
            raise InputError("give axis (the tip's frame) or direction (the root's), not both", field=prefix + "axis")


@dataclass(frozen=True, init=False, repr=False)
class Tool(Section):
    """What the tip must do on the way. `speed` is in m/s and `acceleration` in m/s²."""

    speed: float | None = key(schema.positive)
    upright: Cone | None = key(Cone._read)
    retreat: Stroke | None = key(Stroke._read)
    approach: Stroke | None = key(Stroke._read)
    acceleration: float | None = key(schema.positive)
