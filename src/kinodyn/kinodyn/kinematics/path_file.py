"""Waypoints of the tip from a YAML, JSON or CSV file."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from kinodyn.arrays import Array
from kinodyn.errors import InputError
from kinodyn.files import FilePath, blame, number, numbers, read_document, shown, suggestion
from kinodyn.files.headings import Heading
from kinodyn.files.table import Table
from kinodyn.kinematics.paths import MAX_SAMPLES
from kinodyn.spatial import as_quaternion, make_pose

_POSITION, _ORIENTATION = ("x", "y", "z"), ("qx", "qy", "qz", "qw")
_METRES = {"": 1.0, "m": 1.0, "cm": 1e-2, "mm": 1e-3}
_LABELS = ("", "id", "index", "name", "label", "point", "note", "notes", "remark", "remarks", "comment", "comments")


def read_waypoints(path: FilePath) -> Array:
    """The poses (K, 4, 4), or without orientations the positions (K, 3), in a table or under a file's key `poses`."""
    try:
        return _from_table(path) if Path(path).suffix.lower() in (".csv", ".tsv") else _from_document(path)
    except InputError as error:
        raise blame(error, path, "poses") from None


def _from_table(path: FilePath) -> Array:
    table = Table(path, lambda cell: Heading.of(cell).joint.lower() == "x", "the columns x, y and z")
    parsed = [Heading.of(cell) for cell in table.headings]
    headings = [heading.text.lower() if heading.kind else heading.joint.lower() for heading in parsed]
    # A misspelt or unknown column of angles would otherwise leave the orientation free without a word.
    for heading in headings:
        if heading not in _POSITION + _ORIENTATION + _LABELS:
            raise InputError(f"unknown column {shown(heading)}; {suggestion(heading, _POSITION + _ORIENTATION)}")
    wanted = _POSITION + _ORIENTATION * any(name in headings for name in _ORIENTATION)
    for name in wanted:
        if headings.count(name) != 1:
            raise InputError(f"expected one column {name}, found {headings.count(name)}")
    values = table.numbers([headings.index(name) for name in wanted], max_rows=MAX_SAMPLES)
    for axis, name in enumerate(_POSITION):
        column = parsed[headings.index(name)]
        if column.unit.lower() not in _METRES:
            raise InputError(f"unknown unit {shown(column.unit)}; expected m, cm or mm", field=column.text)
        values[:, axis] *= _METRES[column.unit.lower()]
    if not len(values):
        raise InputError("there is no row below the headings")
    return values if wanted == _POSITION else make_pose(values[:, :3], as_quaternion(values[:, 3:], "qx qy qz qw"))


def _from_document(path: FilePath) -> Array:
    document = _known_keys(read_document(path), ("version", "poses"), "")
    if number(document.get("version", 1), "version") != 1:
        raise InputError(f"this release reads version 1, not {shown(document['version'])}", field="version")
    entries = document.get("poses")
    if not isinstance(entries, list) or not entries:
        raise InputError(f"expected a list of poses, got {shown(entries)}", field="poses")
    positions, orientations = [], []
    for index, entry in enumerate(entries):
        where = f"poses[{index}]"
        pose = _known_keys(entry, ("position", "orientation"), where)
        positions.append(numbers(pose.get("position"), f"{where}.position", 3))
        if pose.get("orientation") is not None:
            field = f"{where}.orientation"
            orientations.append(as_quaternion(numbers(pose["orientation"], field, 4), field))
        if len(orientations) not in (0, len(positions)):
            raise InputError("either all poses have an orientation or none has", field=where)
    return make_pose(positions, orientations) if orientations else np.array(positions)


def _known_keys(entry: object, valid: tuple[str, ...], where: str) -> Mapping[str, object]:
    if not isinstance(entry, Mapping):
        raise InputError(f"expected a map with the keys {', '.join(valid)}; got {shown(entry)}", field=where)
    for key in entry:
        if key not in valid:
            raise InputError(f"unknown key {shown(key)}; {suggestion(key, valid)}", field=where)
    return {key: value for key, value in entry.items() if value is not None}
