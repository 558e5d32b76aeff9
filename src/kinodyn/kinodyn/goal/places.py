"""The sections of a goal that say where the arm and its tool go: `target`, `via` and `tool`."""
# ruff: noqa: RUF009 (`key` returns a dataclass field)

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

from kinodyn.collision.contents import Clearances
from kinodyn.collision.scene import read_clearance
from kinodyn.errors import InputError
from kinodyn.goal import schema
from kinodyn.goal.schema import JointValues, Section, key
from kinodyn.model.obstacles import read_name
from kinodyn.spatial import as_pose, quaternion_from_rotation

AXES = ("x", "y", "z", "rx", "ry", "rz")
MAX_VIA_POINTS = 500
MAX_TARGETS = 256
MAX_SYMMETRY = 36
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


def matrix_as_keys(value: Any, name: str) -> Any:
    """A 4×4 pose, as `robot.fk` gives it, as a position and an orientation. Anything else stays."""
    if getattr(value, "shape", None) != (4, 4):
        return value
    matrix = as_pose(value, name)
    return {"position": matrix[:3, 3], "orientation": quaternion_from_rotation(matrix[:3, :3])}


def _axes(value: Any, name: str) -> tuple[str, ...]:
    words = value.replace(",", " ").split() if isinstance(value, str) else value
    chosen = set(schema.list_of(schema.choice(*AXES))(words, name))
    return tuple(axis for axis in AXES if axis in chosen)


@dataclass(frozen=True, init=False, repr=False)
class Pose(Section):
    """The tip in the goal's frame. Without an orientation (x y z w), any will do.

    `free` names axes of the pose's own frame that do not matter. With a `symmetry` of k, it may be turned about its z
    by any multiple of 1/k turn.
    """

    position: tuple[float, ...] = key(position, required=True)
    orientation: tuple[float, ...] | None = key(quaternion)
    free: tuple[str, ...] = key(_axes, default=())
    symmetry: int = key(schema.whole(1, MAX_SYMMETRY), default=1)

    def _check(self, prefix: str) -> None:
        if self.orientation is None and (self.free or self.symmetry > 1):
            raise InputError(
                "needs an orientation, whose axes it means", field=prefix + ("free" if self.free else "symmetry")
            )
        if len(self.free) == len(AXES):
            raise InputError("leaves no axis to meet", field=prefix + "free")

    @classmethod
    def _read(cls, value: Any, name: str) -> Self:
        return super()._read(matrix_as_keys(value, name), name)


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
class PoseTolerance(Section):
    """By how much a pose may be missed: [m] and [rad]. What is left out must be met."""

    position: float | None = key(_tolerance)
    angle: float | None = key(_angle)


def _place_tolerance(value: Any, name: str) -> float | PoseTolerance:
    if isinstance(value, Mapping | PoseTolerance):
        return PoseTolerance._read(value, name)
    return schema.not_negative(value, name) and _tolerance(value, name)


def names(value: Any, name: str) -> tuple[str, ...]:
    """One name, or a list of them."""
    return schema.list_of(read_name)(value if schema.is_list(value) else [value], name)


@dataclass(frozen=True, init=False, repr=False)
class LegKeys(Section):
    """What holds on one leg alone: the tip's `speed` [m/s], a `clearance`, and what the tool may be `touching`."""

    speed: float | None = key(schema.positive)
    clearance: float | Clearances | None = key(read_clearance)
    touching: tuple[str, ...] = key(names, default=())


@dataclass(frozen=True, init=False, repr=False)
class Place(LegKeys):
    """A posture or a pose, and the rules for the leg that ends there. With `line`, that leg is straight."""

    joints: JointValues | str | None = key(posture)
    pose: Pose | None = key(Pose._read)
    line: Straight | None = key(_line)
    tolerance: float | PoseTolerance = key(_place_tolerance, default=0.0)

    @classmethod
    def _read(cls, value: Any, name: str) -> Self:
        return super()._read({"joints": value} if isinstance(value, str) else value, name)

    def _check(self, prefix: str) -> None:
        if (self.joints is None) == (self.pose is None):
            cause = "needs joints or a pose" if self.joints is None else "give joints or a pose, not both"
            raise InputError(cause, field=prefix.removesuffix(".") or None)
        if self.joints is not None and isinstance(self.tolerance, PoseTolerance):
            raise InputError("is one number for joints, which bounds each of them", field=prefix + "tolerance")


def _alternatives(value: Any, name: str) -> tuple[Place, ...]:
    if schema.is_list(value) and len(value) > MAX_TARGETS:
        raise InputError(f"{len(value):,} targets are above the limit of {MAX_TARGETS}", field=name)
    return schema.list_of(Place._read)(value, name)


@dataclass(frozen=True, init=False, repr=False)
class Target(Place):
    """Where the motion ends: one place, or `any_of` several. Velocity and acceleration default to zero."""

    any_of: tuple[Place, ...] = key(_alternatives, default=())
    velocity: JointValues | Literal["free"] | None = key(schema.joint_values_or_free)
    acceleration: JointValues | Literal["free"] | None = key(schema.joint_values_or_free)

    def _check(self, prefix: str) -> None:
        if not self.any_of:
            super()._check(prefix)
        elif self.joints is not None or self.pose is not None:
            raise InputError("give any_of, or joints or a pose, not both", field=prefix + "any_of")
        count = sum(place.pose.symmetry if place.pose else 1 for _, place in self.places(prefix.removesuffix(".")))
        if count > MAX_TARGETS:
            raise InputError(
                f"with their symmetries, {count:,} targets are above the limit of {MAX_TARGETS}",
                field=prefix + "any_of",
            )

    def places(self, name: str = "target") -> list[tuple[str, Place]]:
        """Each place that will do, after its field. An entry of `any_of` takes the keys beside it that it lacks."""
        if not self.any_of:
            return [(name, self)]
        shared = {key: value for key, value in self._given().items() if key in Place._keys()}
        fields = [f"{name}.any_of[{index}]" for index in range(len(self.any_of))]
        return [
            (field, Place._read(shared | place._given(), field) if shared else place)
            for field, place in zip(fields, self.any_of, strict=True)
        ]


@dataclass(frozen=True, init=False, repr=False)
class Via(Place):
    """A place that the motion passes without having to stop."""

    def _check(self, prefix: str) -> None:
        super()._check(prefix)
        if self.pose is not None and self.pose.symmetry > 1:
            raise InputError(
                "only a target can have one; free: rz frees a via point's spin", field=prefix + "pose.symmetry"
            )
        if self.pose is not None and sum(axis.startswith("r") for axis in self.pose.free) == 2:
            raise InputError("a via point can free one axis of rotation, or all three", field=prefix + "pose.free")


def via_points(value: Any, name: str) -> tuple[Via, ...]:
    if schema.is_list(value) and len(value) > MAX_VIA_POINTS:
        cause = f"{len(value):,} via points are more than the limit of {MAX_VIA_POINTS}; use retime for a dense path"
        raise InputError(cause, field=name)
    return schema.list_of(Via._read)(value, name)


@dataclass(frozen=True, init=False, repr=False)
class Cone(Section):
    """`axis`, in the tip's frame, stays within `angle` of `direction`, in the goal's."""

    angle: float = key(_angle, required=True)
    axis: tuple[float, ...] | None = key(_direction)
    direction: tuple[float, ...] | None = key(_direction)

    @classmethod
    def _read(cls, value: Any, name: str) -> Self:
        return super()._read(value if isinstance(value, Mapping | cls) else {"angle": _angle(value, name)}, name)


@dataclass(frozen=True, init=False, repr=False)
class Stroke(Straight, LegKeys):
    """A straight first or last leg. The tip travels along `axis` (its own frame) or `direction` (the goal's)."""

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
