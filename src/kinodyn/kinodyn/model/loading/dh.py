"""Denavit-Hartenberg tables, checked."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from kinodyn.arrays import Array
from kinodyn.errors import InputError
from kinodyn.files import number, numbers, shown, suggestion
from kinodyn.model.payload import Payload
from kinodyn.spatial import make_pose, rotation_from_rpy

MAX_ROWS = 64

_RATES = ("velocity", "acceleration", "jerk", "effort")
_LOSSES = ("damping", "friction")
_TABLE_KEYS = ("version", "name", "convention", "base", "tool", "joints")
_ROW_KEYS = ("name", "type", "theta", "d", "a", "alpha", "lower", "upper", *_RATES, *_LOSSES, "mass", "com", "inertia")
_CONVENTIONS = {"standard": False, "classic": False, "modified": True, "craig": True}
_TYPES = {"revolute": False, "r": False, "prismatic": True, "p": True}
_MAX_LENGTH = 50.0
_MAX_TURNS = 4


@dataclass(frozen=True)
class Row:
    """A joint and the link that it moves. The joint's position adds to `theta` [rad], or to `d` [m] if it slides."""

    name: str
    prismatic: bool
    theta: float
    d: float
    a: float
    alpha: float
    limits: dict[str, float]
    """Those given, of lower, upper, velocity, acceleration, jerk and effort."""
    losses: dict[str, float]
    body: Payload | None
    """The link's mass, in the row's own frame."""


@dataclass(frozen=True)
class Table:
    """A checked table. Poses are 4×4, and `modified` means Craig's convention."""

    name: str
    modified: bool
    base: Array
    """Frame 0 in the root link."""
    tool: Array
    """The tip in the last frame."""
    rows: tuple[Row, ...]


def read_table(document: object) -> Table:
    """A table from the content of its file, or from the same map written in Python."""
    given = _known_keys(document, _TABLE_KEYS, "")
    if number(given.get("version", 1), "version") != 1:
        raise InputError(f"this release reads version 1, not {shown(given['version'])}", field="version")
    if "convention" not in given:
        raise InputError("is required: 'standard', or 'modified' for Craig's", field="convention")
    entries = given.get("joints")
    if not isinstance(entries, Sequence) or isinstance(entries, str) or not 1 <= len(entries) <= MAX_ROWS:
        raise InputError(f"expected a list of 1 to {MAX_ROWS} rows, got {shown(entries)}", field="joints")
    rows = tuple(_row(entry, index) for index, entry in enumerate(entries))
    names = [row.name for row in rows]
    for index, name in enumerate(names):
        if name in names[:index]:
            raise InputError(f"two joints are named {shown(name)}", field=f"joints[{index}].name")
    base, tool = (_placement(given.get(key, {}), key) for key in ("base", "tool"))
    modified = _choice(given["convention"], _CONVENTIONS, "convention")
    return Table(_name(given.get("name", "dh_robot"), "name"), modified, base, tool, rows)


def _row(entry: object, index: int) -> Row:
    where = f"joints[{index}]"
    given = _known_keys(entry, _ROW_KEYS, where)
    prismatic = _choice(given.get("type", "revolute"), _TYPES, f"{where}.type")
    theta, alpha = (_angle(given.get(key, 0), f"{where}.{key}", 1) for key in ("theta", "alpha"))
    d, a = (_length(given.get(key, 0), f"{where}.{key}") for key in ("d", "a"))

    limits = {}
    if "lower" in given or "upper" in given:
        for key in ("lower", "upper"):
            field = f"{where}.{key}"
            limits[key] = _length(given.get(key), field) if prismatic else _angle(given.get(key), field, _MAX_TURNS)
        if limits["lower"] >= limits["upper"]:
            raise InputError(f"lower ({limits['lower']:g}) must be below upper ({limits['upper']:g})", field=where)
    sizes = {key: number(given[key], f"{where}.{key}") for key in (*_RATES, *_LOSSES) if key in given}
    for key, size in sizes.items():
        if size < 0 or (size == 0 and key in _RATES):
            raise InputError(f"expected a positive number, got {size:g}; leave it out for none", field=f"{where}.{key}")
    limits |= {key: sizes[key] for key in _RATES if key in sizes}
    losses = {key: sizes[key] for key in _LOSSES if key in sizes}
    name = _name(given.get("name", f"joint{index + 1}"), f"{where}.name")
    return Row(name, prismatic, theta, d, a, alpha, limits, losses, _body(given, where))


def _body(given: dict[str, Any], where: str) -> Payload | None:
    if not given.keys() & {"mass", "com", "inertia"}:
        return None
    try:
        return Payload(given.get("mass"), given.get("com"), given.get("inertia"))  # type: ignore[arg-type]
    except InputError as error:
        raise InputError(error.cause, field=(error.field or "").replace("payload", where, 1)) from None


def _placement(entry: object, where: str) -> Array:
    given = _known_keys(entry, ("xyz", "rpy"), where)
    xyz = [_length(value, f"{where}.xyz") for value in numbers(given.get("xyz", (0, 0, 0)), f"{where}.xyz", 3).tolist()]
    rpy = [
        _angle(value, f"{where}.rpy", 1) for value in numbers(given.get("rpy", (0, 0, 0)), f"{where}.rpy", 3).tolist()
    ]
    return make_pose(xyz, rotation_from_rpy(rpy))


def _known_keys(entry: object, valid: tuple[str, ...], where: str) -> dict[str, Any]:
    if not isinstance(entry, Mapping):
        what = "a map" if where else "a Denavit-Hartenberg table: a map"
        raise InputError(f"expected {what} with some of the keys {', '.join(valid)}; got {shown(entry)}", field=where)
    for key in entry:
        if key not in valid:
            raise InputError(f"unknown key {shown(key)}; {suggestion(key, valid)}", field=where)
    return {key: value for key, value in entry.items() if value is not None}


def _choice(word: object, meanings: dict[str, bool], field: str) -> bool:
    if (plain := str(word).strip().lower()) not in meanings:
        raise InputError(f"unknown value {shown(word)}; {suggestion(word, meanings)}", field=field)
    return meanings[plain]


def _name(name: object, field: str) -> str:
    if not isinstance(name, (str, int)) or not str(name).strip() or not str(name).isprintable():
        raise InputError(f"expected a name, got {shown(name)}", field=field)
    return str(name).strip()


def _angle(value: object, field: str, turns: int) -> float:
    angle = number(value, field)
    marked = isinstance(value, str) and any(unit in value.lower() for unit in ("deg", "°", "rad", "pi", "π"))
    if abs(angle) > turns * 2 * math.pi + 0.02 and not marked:
        raise InputError(f"{angle:g} rad looks like degrees; write '{angle:g} deg'", field=field)
    return angle


def _length(value: object, field: str) -> float:
    length = number(value, field)
    if isinstance(value, str) and any(unit in value.lower() for unit in ("deg", "°", "rad")):
        raise InputError(f"expected a length in metres, got the angle {shown(value)}", field=field)
    if abs(length) > _MAX_LENGTH:
        raise InputError(f"{length:g} m is past the limit of {_MAX_LENGTH:g} m; lengths are in metres", field=field)
    return length
