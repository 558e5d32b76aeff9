"""The motion file: JSON with everything, or CSV with the points alone."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from kinodyn.arrays import Array, frozen
from kinodyn.errors import InputError
from kinodyn.files import FilePath, number, read_document, shown, write_atomically
from kinodyn.goal import schema
from kinodyn.goal.goal import Goal
from kinodyn.model import Limits
from kinodyn.model.limits import read_curve, stacked_curves
from kinodyn.motion.io.motion_csv import from_csv, to_csv
from kinodyn.motion.io.point_list import POINT_KEYS, column
from kinodyn.motion.io.trajectory_message import from_message
from kinodyn.motion.points import COLUMNS, Points
from kinodyn.motion.report import Report

FORMAT = "kinodyn.motion"
VERSION = 1

_KEYS = ("format", "version", "joint_names", "points", "robot", "goal", "limits", "report")


class MotionFile(NamedTuple):
    """What a JSON motion file holds. The fields are those of `Motion`."""

    points: Points
    goal: Goal | None
    limits: Limits | None
    robot: Mapping[str, str]
    report: Report


def read(path: FilePath, joint_names: Sequence[str] = ()) -> MotionFile | Points:
    """A motion file, or else the points of a table or a `JointTrajectory`.

    A robot's `joint_names` let a table's headings be shorter.
    """
    if Path(path).suffix.lower() in (".csv", ".tsv"):
        return from_csv(path, joint_names)
    document = read_document(path)
    if isinstance(document, Mapping) and "format" in document:
        return from_document(document)
    return from_message(document)


def saved_format(path: FilePath) -> str:
    """The suffix that decides how a motion is saved to `path`. Raises `InputError` if there is no such format."""
    if (suffix := Path(path).suffix.lower()) not in (".json", ".csv"):
        raise InputError("a motion is saved as .json or .csv", file=path)
    return suffix


def save(motion: MotionFile, path: FilePath) -> None:
    """Write the format that the suffix of `path` names."""
    is_table = saved_format(path) == ".csv"
    write_atomically(path, to_csv(motion.points) if is_table else to_json(to_document(motion)))


def to_json(document: Mapping[str, Any]) -> str:
    """One key a line and one point a line, so that files can be read and compared."""

    def text(key: str, value: Any) -> str:
        if key == "points":
            return "[\n  " + ",\n  ".join(map(json.dumps, value)) + "\n ]"
        return json.dumps(value)

    return "{\n" + ",\n".join(f' "{key}": {text(key, value)}' for key, value in document.items()) + "\n}\n"


def to_document(motion: MotionFile) -> dict[str, Any]:
    """The content of a JSON motion file. A limit that does not exist is None."""
    assert motion.points.times is not None
    columns = [values.tolist() for values in (motion.points.times, *motion.points.columns())]
    return {
        "format": FORMAT,
        "version": VERSION,
        "joint_names": list(motion.points.joint_names),
        "points": [dict(zip(POINT_KEYS, point, strict=False)) for point in zip(*columns, strict=True)],
        "robot": dict(motion.robot),
        "goal": {} if motion.goal is None else motion.goal.to_dict(),
        "limits": {} if motion.limits is None else motion.limits._to_dict(),
        "report": motion.report.to_dict(),
    }


def from_document(document: Any) -> MotionFile:
    """What a parsed JSON motion file holds. `Motion` checks its names and times."""
    if not isinstance(document, Mapping) or document.get("format") != FORMAT:
        raise InputError(f'not a motion file: those hold "format": "{FORMAT}"', field="format")
    if (version := number(document.get("version", VERSION), "version")) != VERSION:
        raise InputError(f"this release reads version {VERSION}, not {version:g}", field="version")
    schema.refuse_unknown(document, _KEYS, "")
    names, points = document.get("joint_names"), document.get("points")
    if not isinstance(names, list | tuple):
        raise InputError(f"expected a list of names; got {shown(names)}", field="joint_names")
    if not isinstance(points, list | tuple) or len(points) < 2:
        raise InputError("expected a list of two or more points", field="points")
    for index, point in enumerate(points):
        schema.refuse_unknown(schema.a_map(point, f"points[{index}]"), POINT_KEYS, f"points[{index}].")
    times = [number(point.get("time_from_start"), f"points[{i}].time_from_start") for i, point in enumerate(points)]
    q, v, a = (column(points, name, len(names)) for name in COLUMNS[:3])
    has_effort = any(point.get("effort") not in (None, []) for point in points)
    effort = column(points, "effort", len(names)) if has_effort else None
    robot, goal, limits, report = (schema.a_map(document.get(name) or {}, name) for name in _KEYS[4:])
    return MotionFile(
        Points(list(names), np.array(times), q, v, a, effort),
        robot={str(key): str(value) for key, value in robot.items()},
        goal=Goal._read(goal, "goal") if goal else None,
        limits=_limits(limits, len(names)) if limits else None,
        report=Report.from_dict(report),
    )


def _limits(document: Mapping[str, Any], joints: int) -> Limits:
    kinds = tuple(f.name for f in fields(Limits))
    schema.refuse_unknown(document, kinds, "limits.")
    read = schema.list_of(lambda value, name: None if value is None else number(value, name), joints)

    def limit(kind: str) -> Array:
        none = -math.inf if kind == "lower" else math.inf
        return frozen([none if x is None else x for x in read(document.get(kind, [None] * joints), f"limits.{kind}")])

    read_curves = schema.list_of(lambda value, name: None if value is None else read_curve(value, name), joints)
    curves = read_curves(document.get("effort_at_speed", [None] * joints), "limits.effort_at_speed")
    flat = {kind: limit(kind) for kind in kinds if kind != "effort_at_speed"}
    return Limits(**flat, effort_at_speed=stacked_curves(curves))
