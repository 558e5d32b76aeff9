"""Points as a table: a time, then a column for each joint and quantity."""

import csv
import io
import re
import warnings
from collections.abc import Sequence

import numpy as np

from kinodyn.errors import InputError, KinodynWarning
from kinodyn.files import FilePath, shown
from kinodyn.files.headings import CYCLE_HEADINGS, OTHER_JOINT, Heading, motion_headings
from kinodyn.files.rtde import is_rtde, with_joints_named
from kinodyn.files.table import Table
from kinodyn.motion.points import MAX_POINTS, Points

OF_A_CYCLE = (
    "events: the table of a cycle does not say what its objects weigh or where they are; the planned cycle does"
)

_QUANTITIES = ("position", "velocity", "acceleration", "effort")
_NUMBERED = re.compile(r"(q|j|joint|qd|dq|v|qdd|ddq|a)[ _]?(\d{1,3})")
_LETTERS = {"qd": "velocity", "dq": "velocity", "v": "velocity"} | dict.fromkeys(("qdd", "ddq", "a"), "acceleration")


def to_csv(points: Points) -> str:
    """The text of a .csv file of timed `points`, with every digit."""
    assert points.times is not None
    columns = points.columns()
    text = io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    table.writerow(motion_headings(_QUANTITIES[: len(columns)], points.joint_names))
    table.writerows(np.column_stack([points.times, *columns]).tolist())
    return text.getvalue()


def from_csv(path: FilePath, joint_names: Sequence[str] = ()) -> Points:
    """With a robot's `joint_names`, positions may also be headed by those alone, or by q1, q2 and so on."""
    known = {_folded(name): name for name in joint_names} | {name: name for name in joint_names}

    def is_position(cell: str) -> bool:
        heading = Heading.of(cell)
        bare = not heading.kind and bool(known) and _folded(heading.joint)
        if known and (is_rtde(cell) or cell in known):
            return True
        return heading.kind == "position" or bool(bare and (bare in known or _NUMBERED.fullmatch(bare)))

    example = ",".join(joint_names) or "position:<joint>"
    table = Table(path, is_position, f"the joints' positions, such as {example}")
    headings = [_heading(cell, joint_names) for cell in table.headings]
    is_recording = bool(known) and any(map(is_rtde, table.headings))
    if is_recording:  # of its many columns, only these say how the arm moved
        headings = with_joints_named(headings, joint_names)
        headings = [Heading.of(heading.text) if heading.kind == "effort" else heading for heading in headings]
    headings = _understood(headings, list(joint_names), known)
    indices: dict[tuple[str, str], int] = {}
    for index, heading in enumerate(headings):
        if heading.kind and indices.setdefault((heading.kind, heading.joint), index) != index:
            raise InputError("two columns hold this; keep one", field=heading.text)
    names = [joint for kind, joint in indices if kind == "position"]
    if not names:
        raise InputError(f"no column holds a joint's position; expected headings such as {example}")
    kinds = [kind for kind in _QUANTITIES if any(heading.kind == kind for heading in headings)]
    wanted = [(kind, joint) for kind in kinds for joint in names] + [("time", "")] * (("time", "") in indices)
    for kind, joint in [*wanted, *(("position", joint) for kind, joint in indices if kind != "time")]:
        if (kind, joint) not in indices:
            raise InputError("this column is missing", field=f"{kind}:{joint}")
    unread = [heading.text for heading in headings if heading.text and not heading.kind]
    omissions: tuple[str, ...] = ()
    if set(CYCLE_HEADINGS) <= set(unread):
        unread = [text for text in unread if text not in CYCLE_HEADINGS and not text.startswith(OTHER_JOINT)]
        omissions = (OF_A_CYCLE,)
    if unread and not is_recording:
        warnings.warn(f"{path}: the columns {shown(unread)} are not read", KinodynWarning, stacklevel=6)

    columns = [indices[column] for column in wanted]
    values = table.numbers(columns, max_rows=MAX_POINTS) * [headings[column].factor for column in columns]
    if len(values) < 2:
        raise InputError(f"expected two or more rows of values; got {len(values)}")
    if ("time", "") in indices and values[:, -1].any():
        is_new = np.append(True, np.diff(values, axis=0).any(axis=1))
        if 2 <= is_new.sum() < len(values):
            omissions += (f"repeated rows: {np.count_nonzero(~is_new):,} left out, which a controller would reject",)
            values = values[is_new]
    found = dict(zip(kinds, np.hsplit(values[:, : len(kinds) * len(names)], len(kinds)), strict=True))
    times = values[:, -1] if ("time", "") in indices else None
    return Points(
        names,
        times,
        found["position"],
        found.get("velocity"),
        found.get("acceleration"),
        found.get("effort"),
        omissions,
    )


def _heading(cell: str, joint_names: Sequence[str]) -> Heading:
    """The robot's own name for a joint is never taken for a name and a unit."""
    heading, name = Heading.of(cell), cell.partition(":")[2]
    if heading.unit and heading.kind and name in joint_names:
        return heading._replace(joint=name, unit="")
    return Heading(cell, "", cell, "") if heading.unit and cell in joint_names else heading


def _folded(name: str) -> str:
    return name.lower().replace(" ", "_")


def _understood(headings: list[Heading], joint_names: list[str], known: dict[str, str]) -> list[Heading]:
    """With bare headings given their kind, and joints spelt as the robot spells them."""
    numbered = {}
    for index, heading in enumerate(headings):
        name = known.get(heading.joint) or known.get(_folded(heading.joint))
        if name is not None and heading.kind != "time":
            headings[index] = heading._replace(kind=heading.kind or "position", joint=name)
        elif not heading.kind and heading.joint.lower() == "t":
            headings[index] = heading._replace(kind="time", joint="")
        elif not heading.kind and joint_names and (match := _NUMBERED.fullmatch(heading.joint.lower())):
            numbered[index] = _LETTERS.get(match[1], "position"), int(match[2])
    if any(heading.kind == "position" for heading in headings) or not numbered:
        return headings
    numbers = sorted({number for _, number in numbered.values()})
    if numbers[0] > 1 or numbers != list(range(numbers[0], numbers[0] + len(joint_names))):
        raise InputError(f"expected {len(joint_names)} joints, numbered in order; got the numbers {shown(numbers)}")
    for index, (kind, number) in numbered.items():
        headings[index] = headings[index]._replace(kind=kind, joint=joint_names[number - numbers[0]])
    return headings
