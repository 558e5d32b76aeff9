"""A motion's points as a table: `time_from_start`, then `position:<joint>` and so on for each quantity."""

import csv
import io
import re

import numpy as np

from kinodyn.errors import InputError
from kinodyn.files import number
from kinodyn.motion import schema
from kinodyn.motion.motion import COLUMNS, Motion

_TIME = "time_from_start"
# The quantity leads in a heading, so that a spreadsheet never takes a joint's name for a formula.
_QUANTITIES = ("position", "velocity", "acceleration", "effort")
_HEADER = re.compile(rf'^.*?"? *\b{_TIME} *"? *([,;\t]|$)', re.IGNORECASE | re.MULTILINE)


def to_csv(motion: Motion) -> str:
    columns = [column for name in COLUMNS if (column := getattr(motion, name)) is not None]
    text = io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    table.writerow(
        [_TIME, *(f"{kind}:{joint}" for kind in _QUANTITIES[: len(columns)] for joint in motion.joint_names)]
    )
    table.writerows(np.column_stack([motion.times, *columns]).tolist())
    return text.getvalue()


def from_csv(text: str) -> Motion:
    headings, rows = _table(text)
    names = [heading.partition(":")[2] for heading in headings if heading.startswith("position:")]
    has_effort = any(heading.startswith("effort:") for heading in headings)
    wanted = [_TIME, *(f"{kind}:{joint}" for kind in _QUANTITIES[: 3 + has_effort] for joint in names)]
    if not names:
        raise InputError("there is no column named position:<joint>")
    for heading in wanted:
        if headings.count(heading) != 1:
            raise InputError(f"expected one column of this name; found {headings.count(heading)}", field=heading)
    for heading in headings:
        if heading and heading not in wanted:
            raise schema.unknown("column", heading, wanted, heading)
    places = [headings.index(heading) for heading in wanted]
    values = np.empty((len(rows), len(wanted)))
    for index, (line, row) in enumerate(rows):
        if len(row) <= max(places) or any(cell.strip() for cell in row[len(headings) :]):
            raise InputError(f"expected {len(headings)} values; got {len(row)}", field=f"line {line}")
        try:
            values[index] = [float(row[place]) for place in places]
        except ValueError:
            values[index] = [number(row[place], f"line {line}, {headings[place]}") for place in places]
    return Motion.from_samples(names, values[:, 0], *np.hsplit(values[:, 1:], 3 + has_effort))


def _table(text: str) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The headings, and each row below them that is not empty with its line number."""
    if not (header := _HEADER.search(text)):
        raise InputError(f"not a motion table: no row has the heading {_TIME}")
    delimiter = header[1] or max(",;\t", key=header[0].count)
    reader = csv.reader(io.StringIO(text[header.start() :], newline=None), delimiter=delimiter, skipinitialspace=True)
    above = text.count("\n", 0, header.start())
    try:
        parts = [cell.strip().partition(":") for cell in next(reader)]
        rows = [(above + reader.line_num, row) for row in reader if any(cell.strip() for cell in row)]
    except csv.Error as error:
        raise InputError(str(error), field=f"line {above + reader.line_num}") from None
    if delimiter != ",":  # where the comma is free, it is the decimal mark
        rows = [(line, [cell.replace(",", ".") for cell in row]) for line, row in rows]
    return [kind.lower() + colon + joint for kind, colon, joint in parts], rows
