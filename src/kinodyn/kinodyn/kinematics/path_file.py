"""Waypoints of the tip from a YAML or JSON file."""

from collections.abc import Mapping

import numpy as np

from kinodyn.arrays import Array
from kinodyn.errors import InputError
from kinodyn.files import FilePath, number, numbers, read_document, shown, suggestion
from kinodyn.spatial import as_quaternion, make_pose


def read_waypoints(path: FilePath) -> Array:
    """The poses (K, 4, 4), or without orientations the positions (K, 3), under a file's key `poses`."""
    try:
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
    except InputError as error:
        raise error.in_file(path) from None
    return make_pose(positions, orientations) if orientations else np.array(positions)


def _known_keys(entry: object, valid: tuple[str, ...], where: str) -> Mapping[str, object]:
    if not isinstance(entry, Mapping):
        raise InputError(f"expected a map with the keys {', '.join(valid)}; got {shown(entry)}", field=where)
    for key in entry:
        if key not in valid:
            raise InputError(f"unknown key {shown(key)}; {suggestion(key, valid)}", field=where)
    return entry
