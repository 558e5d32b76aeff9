"""The keys that give a leg its shape and its pace: `line`, `arc`, `curve` and `feed`."""
# ruff: noqa: RUF009 (`key` returns a dataclass field)

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from kinodyn.errors import InputError
from kinodyn.goal import schema
from kinodyn.goal.paths.pose_list import Rows, pose_rows, with_file_read
from kinodyn.goal.schema import Section, key

AXES = ("x", "y", "z", "rx", "ry", "rz")
LINE_TOLERANCE = 1e-3  # [m]
LINE_ANGLE = 1e-2  # [rad]
FEED_WITHIN = 0.02
LEAST_TOLERANCE = 1e-5  # [m or rad] that of a pose target


def read_tolerance(value: Any, name: str) -> float:
    if (tolerance := schema.positive(value, name)) < LEAST_TOLERANCE:
        raise InputError(f"must be at least {LEAST_TOLERANCE:g}, not {tolerance:g}", field=name)
    return tolerance


def read_angle(value: Any, name: str) -> float:
    if (angle := read_tolerance(value, name)) >= math.pi:
        raise InputError(f"must be below π rad, not {angle:g}; for degrees, write {angle:g} deg", field=name)
    return angle


position = schema.components("xyz")
quaternion = schema.components("xyzw", nonzero=True)
read_direction = schema.components("xyz", nonzero=True)


def read_axes(value: Any, name: str) -> tuple[str, ...]:
    words = value.replace(",", " ").split() if isinstance(value, str) else value
    chosen = set(schema.list_of(schema.choice(*AXES))(words, name))
    return tuple(axis for axis in AXES if axis in chosen)


@dataclass(frozen=True, init=False, repr=False)
class Straight(Section):
    """How near the tip keeps to a straight line [m], and to an even turn along it [rad]."""

    tolerance: float | None = key(read_tolerance)
    angle: float | None = key(read_angle)


def read_line(value: Any, name: str) -> Straight | None:
    if isinstance(value, Mapping | Straight):
        return Straight._read(value, name)
    if isinstance(value, bool) or (isinstance(value, str) and value.strip().lower() in ("true", "false")):
        return Straight() if schema.flag(value, name) else None
    return Straight(tolerance=read_tolerance(value, name))


@dataclass(frozen=True, init=False, repr=False)
class Arc(Straight):
    """A circular arc `through` a point. One that ends where it starts is a full circle about `normal`."""

    through: tuple[float, ...] = key(position, required=True)
    normal: tuple[float, ...] | None = key(read_direction)


@dataclass(frozen=True, init=False, repr=False)
class Curve(Straight):
    """The polyline through `poses`, with its corners rounded. The tip may spin about an axis that is `free`."""

    poses: Rows = key(pose_rows, required=True)
    free: tuple[str, ...] = key(read_axes, default=())

    @classmethod
    def _read(cls, value: Any, name: str) -> Self:
        if isinstance(value, cls):
            return value
        keys = with_file_read(value if isinstance(value, Mapping) else {"poses": value}, name)
        return super()._read(_with_free_lifted(keys, name), name)

    def _check(self, prefix: str) -> None:
        if self.free and (len(self.free) > 1 or not self.free[0].startswith("r")):
            raise InputError("a curve can free one axis of rotation, such as rz", field=prefix + "free")
        if self.free and len(self.poses[0]) == 3:
            raise InputError("needs poses with an orientation; else free the place's own pose", field=prefix + "free")


def _with_free_lifted(keys: Mapping[str, Any], name: str) -> Mapping[str, Any]:
    """A `free` that each of a curve's poses has is the curve's own."""
    poses = keys.get("poses")
    if not isinstance(poses, list | tuple) or not any(isinstance(pose, Mapping) and "free" in pose for pose in poses):
        return keys
    each = {read_axes(pose.get("free") or (), f"{name}.poses") if isinstance(pose, Mapping) else () for pose in poses}
    if len(each | ({read_axes(keys["free"], f"{name}.free")} if keys.get("free") else set())) > 1:
        raise InputError("all poses of one curve must have the same `free`", field=f"{name}.poses")
    bare = [{key: value for key, value in pose.items() if key != "free"} for pose in poses]
    return {**keys, "poses": bare, "free": each.pop()}


def _within(value: Any, name: str) -> float:
    is_percent = isinstance(value, str) and value.strip().endswith("%")
    share = schema.positive(value.strip()[:-1], name) / 100 if is_percent else schema.positive(value, name)
    if not 0.003 <= share <= 0.9:
        raise InputError(f"must be a share from 0.003 to 0.9, such as 0.02 or 2%; got {share:g}", field=name)
    return share


@dataclass(frozen=True, init=False, repr=False)
class Feed(Section):
    """A constant `speed` [m/s] of the tip, which may be off by the share `within`."""

    speed: float = key(schema.positive, required=True)
    within: float = key(_within, default=FEED_WITHIN)

    @classmethod
    def _read(cls, value: Any, name: str) -> Self:
        short = not isinstance(value, Mapping | cls)
        return super()._read({"speed": schema.positive(value, name)} if short else value, name)
