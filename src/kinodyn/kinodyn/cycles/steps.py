"""The steps of a cycle."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

from kinodyn.errors import InputError
from kinodyn.goal import schema
from kinodyn.goal.cell import joints_by_name
from kinodyn.goal.schema import Section, key
from kinodyn.goal.sections import MAX_DURATION, TICK
from kinodyn.model.obstacles import read_name

KINDS = ("move", "grip", "release", "wait")


def seconds(value: Any, name: str) -> float:
    """How long a step lasts, in whole nanoseconds."""
    time = schema.not_negative(value, name)
    if time and not TICK <= time <= MAX_DURATION:
        raise InputError(f"must be 0, or from {TICK:g} to {MAX_DURATION:g} s; got {time:g}", field=name)
    return round(time * 1e9) / 1e9


@dataclass(frozen=True, eq=False)
class Move:
    """`keys` are a goal's without its start, as plain values. They are laid over the cycle's own."""

    kind: ClassVar[str] = "move"
    keys: Mapping[str, Any]

    def to_dict(self) -> dict[str, Any]:
        """What stands under `move`."""
        return schema.plain(self.keys)


@dataclass(frozen=True, init=False, repr=False)
class Release(Section):
    """The arm stands still for `time` [s], lets go of `object`, and moves its `other_joints`."""

    kind: ClassVar[str] = "release"
    object: str = key(read_name, required=True)
    time: float = key(seconds, default=0.0)
    other_joints: Mapping[str, float] | None = key(joints_by_name)

    @classmethod
    def _read(cls, value: Any, name: str) -> Any:
        return super()._read({"object": value} if isinstance(value, str | int) else value, name)


@dataclass(frozen=True, init=False, repr=False)
class Take(Release):
    """The same for a grip. The tip must be within `reach` [m] of the object."""

    kind: ClassVar[str] = "grip"
    reach: float = key(schema.not_negative, default=0.05)


@dataclass(frozen=True)
class Wait:
    """The arm stands still for `time` [s]."""

    kind: ClassVar[str] = "wait"
    time: float

    def to_dict(self) -> float:
        """What stands under `wait`."""
        return self.time


Step: TypeAlias = Move | Take | Release | Wait
