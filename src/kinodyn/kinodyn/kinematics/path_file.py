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
from kinodyn.spatial import as_quaternion, make_pose, quaternion_from_rotation, rotation_from_rpy
from kinodyn.spatial.checks import unit_vectors

_POSITION, _QUATERNION = ("x", "y", "z"), ("qx", "qy", "qz", "qw")
_ANGLES, _TOOL_AXIS = ("roll", "pitch", "yaw"), ("i", "j", "k")
_AMBIGUOUS = ("a", "b", "c", "rx", "ry", "rz")
_MAKERS_DIFFER = "each maker means another rotation by it. Head angles about the fixed x, y and z roll, pitch and yaw"
_RADIANS = {"": 1.0, "rad": 1.0, "deg": np.pi / 180, "°": np.pi / 180}
_METRES = {"": 1.0, "m": 1.0, "cm": 1e-2, "mm": 1e-3}
_LABELS = ("", "id", "index", "name", "label", "point", "note", "notes", "remark", "remarks", "comment", "comments")


def read_waypoints(path: FilePath) -> Array:
    """The poses (K, 4, 4), or without orientations the positions (K, 3), in a table or under a file's key `poses`."""
    poses, is_spin_free = read_tool_path(path, MAX_SAMPLES)
    if is_spin_free:
        raise InputError("i, j and k leave the spin open, which only a goal's `curve` can take", file=path)
    return poses


def read_tool_path(path: FilePath, most: int) -> tuple[Array, bool]:
    """The poses as `read_waypoints` gives them, in `most` rows or fewer, and whether only the tip's z is fixed."""
    try:
        is_table = Path(path).suffix.lower() in (".csv", ".tsv", ".txt")
        return _from_table(path, most) if is_table else (_from_document(path), False)
    except InputError as error:
        raise blame(error, path, "poses") from None


def _from_table(path: FilePath, most: int) -> tuple[Array, bool]:
    table = Table(path, lambda cell: Heading.of(cell).joint.lower() == "x", "the columns x, y and z")
    parsed = [Heading.of(cell) for cell in table.headings]
    headings = [heading.text.lower() if heading.kind else heading.joint.lower() for heading in parsed]
    known = _POSITION + _QUATERNION + _ANGLES + _TOOL_AXIS
    # A misspelt or unknown column of angles would otherwise leave the orientation free without a word.
    for heading in headings:
        if heading not in known + _LABELS:
            hint = _MAKERS_DIFFER if heading in _AMBIGUOUS else suggestion(heading, known)
            raise InputError(f"unknown column {shown(heading)}; {hint}")
    forms = [form for form in (_QUATERNION, _ANGLES, _TOOL_AXIS) if set(form) & set(headings)]
    if len(forms) > 1:
        raise InputError(f"it gives the orientation twice, as {' and as '.join(map(' '.join, forms))}")
    wanted = _POSITION + (forms[0] if forms else ())
    for name in wanted:
        if headings.count(name) != 1:
            raise InputError(f"expected one column {name}, found {headings.count(name)}")
    values = table.numbers([headings.index(name) for name in wanted], max_rows=most)
    for index, name in enumerate(wanted):
        column, units = parsed[headings.index(name)], _METRES if index < 3 else _RADIANS
        if name in _POSITION + _ANGLES:
            if column.unit.lower() not in units:
                expected = "m, cm or mm" if index < 3 else "rad or deg"
                raise InputError(f"unknown unit {shown(column.unit)}; expected {expected}", field=column.text)
            values[:, index] *= units[column.unit.lower()]
        if name in _ANGLES and not column.unit and np.abs(values[:, index]).max(initial=0.0) > 6.3:
            raise InputError(f"these look like degrees; head the column {name} (deg)", field=column.text)
    if not len(values):
        raise InputError("there is no row below the headings")
    if not forms:
        return values, False
    return make_pose(values[:, :3], _orientations(values[:, 3:], forms[0])), forms[0] == _TOOL_AXIS


def _orientations(values: Array, form: tuple[str, ...]) -> Array:
    """Quaternions (K, 4) from the columns of one `form`."""
    if form == _QUATERNION:
        return as_quaternion(values, "qx qy qz qw")
    if form == _ANGLES:
        return quaternion_from_rotation(rotation_from_rpy(values))
    x, y, z = -unit_vectors(values, "i j k", "a direction").T  # A CAM program's axis points from the tip up the tool.
    angles = np.column_stack([np.zeros_like(x), np.arctan2(np.hypot(x, y), z), np.arctan2(y, x)])
    return quaternion_from_rotation(rotation_from_rpy(angles))


def _from_document(path: FilePath) -> Array:
    content = read_document(path)
    document = _known_keys({"poses": content} if isinstance(content, list) else content, ("version", "poses"), "")
    if number(document.get("version", 1), "version") != 1:
        raise InputError(f"this release reads version 1, not {shown(document['version'])}", field="version")
    entries = document.get("poses")
    if not isinstance(entries, list) or not entries:
        raise InputError(f"expected a list of poses, got {shown(entries)}", field="poses")
    positions, orientations = [], []
    for index, entry in enumerate(entries):
        where = f"poses[{index}]"
        if isinstance(entry, list):
            entry = {"position": entry[:3], "orientation": entry[3:] or None}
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
