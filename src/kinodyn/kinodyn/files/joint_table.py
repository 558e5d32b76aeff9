"""Joint values over time as CSV: a `time` column, and columns such as `<joint>/position`."""

import csv
import io
import math
import re
from collections.abc import Mapping, Sequence

import numpy as np

from kinodyn.arrays import Array
from kinodyn.errors import InputError
from kinodyn.files.table import Table
from kinodyn.files.text import FilePath, write_atomically
from kinodyn.files.values import shown, suggestion

MAX_BYTES = 4 * 2**30
MAX_ROWS = 10_000_000

_UNIT = r"\s*(?:[\[(]\s*(?P<unit>[^\[\]()]{0,20}?)\s*[\])])?"
_TIME = re.compile(rf"[#%_ ]*(?:time|time_?stamp|time_from_start){_UNIT}", re.IGNORECASE)
_KIND = r"(?P<kind>position|velocity|acceleration|effort|torque)"
_COLUMNS = (
    re.compile(rf"(?P<joint>.+)/\s*{_KIND}{_UNIT}", re.IGNORECASE),
    re.compile(rf"{_KIND}:(?P<joint>.+)(?P<unit>)", re.IGNORECASE),  # as in a motion's table
)
_LENGTHS = {"rad": 1.0, "deg": math.pi / 180, "°": math.pi / 180, "m": 1.0, "mm": 1e-3}
_UNITS = {
    "time": {"s": 1.0, "sec": 1.0, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "ns": 1e-9},
    "position": _LENGTHS,
    "velocity": {f"{unit}/s": size for unit, size in _LENGTHS.items()},
    # A current stays as it is, for the caller's effort scale.
    "effort": dict.fromkeys(("nm", "n·m", "n.m", "n*m", "n m", "n-m", "n", "a"), 1.0),
}


class JointTable:
    """A heading may end in its unit, as in `time [ms]` or `elbow/position (deg)`. Other columns are ignored."""

    def __init__(self, path: FilePath) -> None:
        self._path, self._table = path, Table(path, _TIME.fullmatch, "a column named time", max_bytes=MAX_BYTES)
        self._times: list[tuple[int, str]] = []
        self._columns: dict[str, list[tuple[str, int, str]]] = {}
        for index, heading in enumerate(self._table.headings):
            if time := _TIME.fullmatch(heading):
                self._times.append((index, time["unit"] or ""))
            elif len(heading) < 1000 and (match := _COLUMNS[0].fullmatch(heading) or _COLUMNS[1].fullmatch(heading)):
                kind = match["kind"].lower().replace("torque", "effort")
                self._columns.setdefault(kind, []).append((match["joint"].strip(), index, match["unit"] or ""))
        if len(self._times) > 1:
            self._times = [time for time in self._times if "stamp" not in self._table.headings[time[0]].lower()]

    def has(self, kind: str, joint_names: Sequence[str] | None = None) -> bool:
        """Whether each of the joints, or any joint at all, has a column of this kind."""
        return kind in self._columns and all(self._matches(kind, name) for name in joint_names or ())

    def read(self, joint_names: Sequence[str], kinds: Sequence[str], *, blanks: bool = False) -> list[Array]:
        """The times (N,), then (N, n) values for each of `kinds`, in SI units."""
        if len(self._times) != 1:
            raise InputError("several columns hold a time; keep one", file=self._path)
        places = [("time", *self._times[0])]
        for kind in kinds:
            if missing := [name for name in joint_names if not self._matches(kind, name)]:
                others = [joint for joint, _, _ in self._columns.get(kind, []) if joint not in joint_names]
                cause = f"there is no column {', '.join(f'{name}/{kind}' for name in missing)}"
                hint = f"; it has the {kind} of {shown(others)}, which the robot does not move" if others else ""
                raise InputError(cause + hint, file=self._path)
            for name in joint_names:
                if len(found := self._matches(kind, name)) > 1:
                    raise InputError(f"the column {name}/{kind} appears {len(found)} times", file=self._path)
                places.append((kind, *found[0]))
        factors = [self._factor(*place) for place in places]
        values = self._table.numbers([index for _, index, _ in places], blanks=blanks, max_rows=MAX_ROWS)
        values *= factors
        return [values[:, 0], *np.hsplit(values[:, 1:], len(kinds))]

    def _matches(self, kind: str, name: str) -> list[tuple[int, str]]:
        """Exact names come first. Then letter case, a topic's prefix and a spreadsheet's apostrophe are ignored."""
        columns = self._columns.get(kind, [])
        return [(index, unit) for joint, index, unit in columns if joint == name] or [
            (index, unit)
            for joint, index, unit in columns
            if f"/{joint.removeprefix(chr(39))}".lower().endswith(f"/{name.strip().lower()}")
        ]

    def _factor(self, kind: str, index: int, unit: str) -> float:
        if unit and unit.lower() not in _UNITS[kind]:
            cause = f"unknown unit {shown(unit)}; {suggestion(unit, _UNITS[kind])}"
            raise InputError(cause, field=self._table.headings[index], file=self._path)
        return _UNITS[kind].get(unit.lower(), 1.0)


def write_joint_table(path: FilePath, joint_names: Sequence[str], times: Array, columns: Mapping[str, Array]) -> None:
    """`columns` maps a kind, such as "position", to (N, n) values."""
    # With an apostrophe in front, a spreadsheet takes no name for a formula.
    names = ["'" + name if name.lstrip().startswith(tuple("=+-@")) else name for name in joint_names]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(["time", *(f"{name}/{kind}" for kind in columns for name in names)])
    formats = ["%.9f"] + ["%.10g"] * (len(names) * len(columns))
    np.savetxt(text, np.column_stack([times, *columns.values()]), formats, ",")
    write_atomically(path, text.getvalue())
