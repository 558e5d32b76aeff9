"""The motion file: JSON with everything, or CSV with the points alone."""

import json
import math
from collections.abc import Mapping
from dataclasses import fields, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from kinodyn.arrays import Array, frozen
from kinodyn.errors import InputError
from kinodyn.files import FilePath, number, read_document, read_text, shown, write_atomically
from kinodyn.model import Limits
from kinodyn.motion import schema
from kinodyn.motion.goal import Goal
from kinodyn.motion.motion import COLUMNS, Motion
from kinodyn.motion.motion_csv import from_csv, to_csv
from kinodyn.motion.report import Report

FORMAT = "kinodyn.motion"
VERSION = 1

_KEYS = ("format", "version", "joint_names", "points", "robot", "goal", "limits", "report")
_POINT_KEYS = ("time_from_start", *COLUMNS)


def load(path: FilePath) -> Motion:
    try:
        if Path(path).suffix.lower() == ".csv":
            return from_csv(read_text(path))
        return from_document(read_document(path))
    except InputError as error:
        raise error.in_file(path) from None


def saved_format(path: FilePath) -> str:
    """The suffix that decides how a motion is saved to `path`. Raises `InputError` if there is no such format."""
    if (suffix := Path(path).suffix.lower()) not in (".json", ".csv"):
        raise InputError("a motion is saved as .json or .csv", file=path)
    return suffix


def save(motion: Motion, path: FilePath) -> None:
    write_atomically(path, to_csv(motion) if saved_format(path) == ".csv" else _to_json(to_document(motion)))


def _to_json(document: dict[str, Any]) -> str:
    """One key a line and one point a line, so that files can be read and compared."""

    def text(key: str, value: Any) -> str:
        if key == "points":
            return "[\n  " + ",\n  ".join(map(json.dumps, value)) + "\n ]"
        return json.dumps(value)

    return "{\n" + ",\n".join(f' "{key}": {text(key, value)}' for key, value in document.items()) + "\n}\n"


def to_document(motion: Motion) -> dict[str, Any]:
    columns = [column.tolist() for name in ("times", *COLUMNS) if (column := getattr(motion, name)) is not None]
    limits = {} if motion.limits is None else {f.name: getattr(motion.limits, f.name).tolist() for f in fields(Limits)}
    return {
        "format": FORMAT,
        "version": VERSION,
        "joint_names": list(motion.joint_names),
        "points": [dict(zip(_POINT_KEYS, point, strict=False)) for point in zip(*columns, strict=True)],
        "robot": dict(motion.robot),
        "goal": {} if motion.goal is None else motion.goal.to_dict(),
        "limits": {kind: [x if math.isfinite(x) else None for x in values] for kind, values in limits.items()},
        "report": motion.report.to_dict(),
    }


def from_document(document: Any) -> Motion:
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
        schema.refuse_unknown(schema.a_map(point, f"points[{index}]"), _POINT_KEYS, f"points[{index}].")
    times = [number(point.get("time_from_start"), f"points[{i}].time_from_start") for i, point in enumerate(points)]
    q, v, a = (_column(points, name, len(names)) for name in COLUMNS[:3])
    has_effort = any(point.get("effort") not in (None, []) for point in points)
    motion = Motion.from_samples(names, times, q, v, a, _column(points, "effort", len(names)) if has_effort else None)
    robot, goal, limits, report = (schema.a_map(document.get(name) or {}, name) for name in _KEYS[4:])
    return replace(
        motion,
        robot={str(key): str(value) for key, value in robot.items()},
        goal=Goal._read(goal, "goal") if goal else None,
        limits=_limits(limits, len(names)) if limits else None,
        report=Report.from_dict(report),
    )


def _column(points: Any, name: str, joints: int) -> Array:
    rows = [point.get(name) for point in points]
    if all(type(row) is list and len(row) == joints for row in rows) and {*map(type, chain(*rows))} == {float}:
        return np.array(rows)  # a file as kinodyn wrote it, read many times faster
    read = schema.list_of(number, joints)
    return np.array([read(row, f"points[{index}].{name}") for index, row in enumerate(rows)])


def _limits(document: Mapping[str, Any], joints: int) -> Limits:
    kinds = tuple(f.name for f in fields(Limits))
    schema.refuse_unknown(document, kinds, "limits.")
    read = schema.list_of(lambda value, name: None if value is None else number(value, name), joints)

    def limit(kind: str) -> Array:
        none = -math.inf if kind == "lower" else math.inf
        return frozen([none if x is None else x for x in read(document.get(kind, [None] * joints), f"limits.{kind}")])

    return Limits(**{kind: limit(kind) for kind in kinds})
