"""Joint values over time as CSV: a `time` column, and columns such as `<joint>/position`."""

import csv
import io
from collections.abc import Mapping, Sequence

import numpy as np

from kinodyn.arrays import Array
from kinodyn.errors import InputError
from kinodyn.files.documents import blame
from kinodyn.files.headings import Heading, log_headings
from kinodyn.files.rtde import is_rtde, with_joints_named
from kinodyn.files.table import Table
from kinodyn.files.text import FilePath, write_atomically
from kinodyn.files.values import shown

MAX_BYTES = 4 * 2**30
MAX_ROWS = 10_000_000

_STEP = 1e-6  # [s] in which a value changes that is listed twice for one time


class JointTable:
    """A heading may end in its unit, as in `time [ms]` or `elbow/position (deg)`. Other columns are ignored.

    The numbered columns of UR's RTDE logs are understood too.
    """

    def __init__(self, path: FilePath) -> None:
        self._path = path
        try:
            self._table = Table(
                path, lambda cell: Heading.of(cell).kind == "time", "a column named time", max_bytes=MAX_BYTES
            )
        except InputError as error:
            raise blame(error, path, "log", "table") from None
        self._headings = [Heading.of(text) for text in self._table.headings]

    def has(self, kind: str, joint_names: Sequence[str] = ()) -> bool:
        """Whether there is a column of this kind, and one for each of the joints."""
        self._name_joints(joint_names)
        return bool(self._columns(kind)) and all(self._matches(kind, name) for name in joint_names)

    def has_currents(self, joint_names: Sequence[str]) -> bool:
        """Whether the effort of any of the joints is in amperes."""
        self._name_joints(joint_names)
        return any(self._headings[index].unit == "A" for name in joint_names for index in self._matches("effort", name))

    def read(self, joint_names: Sequence[str], kinds: Sequence[str], *, as_logged: bool = False) -> list[Array]:
        """The times (N,), then (N, n) values for each of `kinds`, in SI units.

        A row that repeats the one before is left out, and two different rows at one time are a step.
        With `as_logged` every row stays as it is, a blank is NaN, and an effort may be a current [A].
        """
        self._name_joints(joint_names)
        try:
            if "effort" in kinds and not as_logged and self.has_currents(joint_names):
                raise InputError("its efforts are motor currents, not torques; multiply each by its joint's N·m/A")
            indices = [self._time(), *(index for kind in kinds for index in self._indices(kind, joint_names))]
            # A current stays as it is, for the caller's effort scale.
            factors = [
                1.0 if h.kind == "effort" and h.unit == "A" else h.factor for h in (self._headings[i] for i in indices)
            ]
        except InputError as error:
            raise error.in_file(self._path) from None
        values = self._table.numbers(indices, blanks=as_logged, max_rows=MAX_ROWS)
        values *= factors
        if not as_logged and len(values):
            values = values[np.append(True, np.diff(values, axis=0).any(axis=1))]
            values[1:, 0] += _STEP * (np.diff(values[:, 0]) == 0)
        return [values[:, 0], *np.hsplit(values[:, 1:], len(kinds))]

    def _name_joints(self, joint_names: Sequence[str]) -> None:
        try:
            if joint_names:
                self._headings = with_joints_named([*map(Heading.of, self._table.headings)], joint_names)
        except InputError as error:
            raise error.in_file(self._path) from None

    def _columns(self, kind: str) -> dict[int, Heading]:
        return {index: heading for index, heading in enumerate(self._headings) if heading.kind == kind}

    def _time(self) -> int:
        indices = list(self._columns("time"))
        if len(indices) > 1:
            indices = [index for index in indices if "stamp" not in self._headings[index].text.lower()]
        if len(indices) != 1:
            raise InputError("several columns hold a time; keep one")
        return indices[0]

    def _indices(self, kind: str, joint_names: Sequence[str]) -> list[int]:
        found = {name: self._matches(kind, name) for name in joint_names}
        if missing := [f"{name}/{kind}" for name, indices in found.items() if not indices]:
            if any(map(is_rtde, self._table.headings)) and not self._columns(kind):
                wanted = {"position": "actual_q", "effort": "actual_current or actual_current_as_torque"}
                raise InputError(f"this RTDE log has no {kind}; record {wanted.get(kind, 'actual_qd')} too")
            others = [heading.joint for index, heading in self._columns(kind).items() if [index] not in found.values()]
            hint = f"; it has the {kind} of {shown(others)}, which the robot does not move" if others else ""
            raise InputError(f"there is no column {', '.join(missing)}{hint}")
        for name, indices in found.items():
            if len(indices) > 1:
                raise InputError(f"the column {name}/{kind} appears {len(indices)} times")
        return [indices[0] for indices in found.values()]

    def _matches(self, kind: str, name: str) -> list[int]:
        """Exact names come first. Then letter case and a topic's prefix are ignored."""
        joints = {index: heading.joint for index, heading in self._columns(kind).items()}
        exact, ending = [index for index, joint in joints.items() if joint == name], f"/{name.strip()}".lower()
        return exact or [i for i, joint in joints.items() if ("/" + joint).lower().endswith(ending)]


def write_joint_table(path: FilePath, joint_names: Sequence[str], times: Array, columns: Mapping[str, Array]) -> None:
    """`columns` maps a kind, such as "position", to (N, n) values."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(log_headings(list(columns), joint_names))
    formats = ["%.9f"] + ["%.10g"] * (len(joint_names) * len(columns))
    np.savetxt(text, np.column_stack([times, *columns.values()]), formats, ",")
    write_atomically(path, text.getvalue())
