"""`Goal`: what the user asks for, independent of any robot."""
# ruff: noqa: RUF009 (`key` returns a dataclass field)

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import yaml

from kinodyn.collision.scene import Scene, read_allowed_pairs, read_clearance, read_obstacles
from kinodyn.errors import InputError
from kinodyn.files import FilePath, number, read_document, write_atomically
from kinodyn.goal import schema, sections
from kinodyn.goal.places import Target, Tool, Via, posture, via_points
from kinodyn.goal.schema import JointValues, Section, key
from kinodyn.goal.sections import MAX_DURATION, GoalLimits, Method
from kinodyn.model import Payload, Robot
from kinodyn.model.obstacles import Obstacle, read_payload_shapes

if TYPE_CHECKING:
    from kinodyn.goal.task import Task

VERSION = 1
MIN_DURATION = 1e-3  # [s] one control tick


def _version(value: Any, name: str) -> int:
    if (version := number(value, name)) != VERSION:
        raise InputError(f"this release reads version {VERSION}, not {version:g}", field=name)
    return VERSION


def _duration(value: Any, name: str) -> float:
    if not MIN_DURATION <= (seconds := schema.positive(value, name)) <= MAX_DURATION:
        raise InputError(f"must be from {MIN_DURATION:g} to {MAX_DURATION:g} s, not {seconds:g}", field=name)
    return seconds


def _weights(value: Any, name: str) -> Any:
    if schema.is_list(value) and len(value) and schema.is_list(value[0]):
        return schema.list_of(schema.list_of(schema.moderate, len(value)))(value, name)
    return schema.per_joint(schema.not_negative, one_for_all=True)(value, name)


def read_keys(path: FilePath) -> dict[str, Any]:
    """The keys of a goal file, not yet checked, with the files that they name read."""
    try:
        if (document := read_document(path)) is None:
            raise InputError("the file is empty")
        return with_files_read(schema.a_map(document, ""), Path(path).expanduser().parent)
    except InputError as error:
        raise error.in_file(path) from None


def with_files_read(document: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    keys = dict(document)
    if keys.get("obstacles") is not None:
        keys["obstacles"] = read_obstacles(keys["obstacles"], folder=folder)
    if isinstance(payload := keys.get("payload"), Mapping) and "shape" in payload:
        keys["payload"] = {**payload, "shape": read_payload_shapes(payload.get("shape"), folder)}
    return keys


@dataclass(frozen=True, init=False, repr=False)
class Goal(Section):
    """A request for a motion. The keyword arguments are the keys of a goal file; see docs/files.md.

    Units are SI. Joint values are a list in `robot.joint_names` order or a map by name. A key that was left out
    reads as None, or as a section of defaults. What depends on the robot, such as lengths, is checked on use.
    """

    version: int = key(_version, default=VERSION)
    start: JointValues | str = key(posture, required=True)
    start_velocity: JointValues | None = key(schema.joint_values)
    start_acceleration: JointValues | Literal["free"] | None = key(schema.joint_values_or_free)
    target: Target = key(Target._read, required=True)
    via: tuple[Via, ...] = key(via_points, default=())
    tool: Tool = key(Tool._read, default=Tool())
    objective: Literal["time", "effort"] | None = key(schema.choice("time", "effort"))
    duration: float | None = key(_duration)
    effort_weights: float | JointValues | tuple[tuple[float, ...], ...] | None = key(_weights)
    payload: Payload | None = key(sections.payload)
    limits: GoalLimits = key(GoalLimits._read, default=GoalLimits())
    obstacles: tuple[Obstacle, ...] = key(read_obstacles, default=())
    clearance: float = key(read_clearance, default=0.0)
    self_collision: bool | None = key(schema.flag)
    allowed_collisions: tuple[tuple[str, str], ...] = key(read_allowed_pairs, default=())
    method: Method = key(Method._read, default=Method())

    def _check(self, prefix: str) -> None:
        if self.objective == "effort" and self.duration is None:
            raise InputError("is required when the objective is effort", field=prefix + "duration")
        if self.objective == "time" and self.duration is not None:
            raise InputError("cannot be given when the objective is time; remove one", field=prefix + "duration")
        if self.effort_weights is not None and self.duration is None:
            raise InputError("count only for least effort, which needs a duration", field=prefix + "effort_weights")

    @classmethod
    def from_dict(cls, document: Mapping[str, Any], *, folder: FilePath | None = None) -> "Goal":
        """The goal that a parsed goal file describes. Files that it names are in `folder`, else the working folder."""
        if folder is not None and isinstance(document, Mapping):
            document = with_files_read(document, Path(folder).expanduser())
        return cls._read(document, "")

    @classmethod
    def load(cls, path: FilePath) -> "Goal":
        """Read a YAML or JSON goal file."""
        try:
            return cls.from_dict(read_keys(path))
        except InputError as error:
            raise error.in_file(path) from None

    @property
    def scene(self) -> Scene:
        """The obstacles, and the rules for collisions."""
        return Scene(
            self.obstacles,
            clearance=self.clearance,
            self_collision=self.self_collision,
            allowed_collisions=self.allowed_collisions,
        )

    def to_dict(self) -> dict[str, Any]:
        """The content of a goal file: the version, and every key that differs from its default."""
        return {"version": self.version} | super().to_dict()

    def save(self, path: FilePath) -> None:
        """Write a goal file, as JSON if `path` ends in .json and otherwise as YAML."""
        if Path(path).suffix.lower() == ".json":
            text = json.dumps(self.to_dict(), indent=1) + "\n"
        else:
            text = yaml.safe_dump(self.to_dict(), sort_keys=False, default_flow_style=None, allow_unicode=True)
        write_atomically(path, text)

    def resolve(self, robot: Robot) -> "Task":
        """This goal as arrays in `robot`'s joint order, for kinodyn's own use. Raises `InputError` on a misfit."""
        from kinodyn.goal.task import resolve

        return resolve(self, robot)
