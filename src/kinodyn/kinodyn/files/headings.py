"""What a column's heading says: a time or a joint's quantity, with its unit, as in `elbow/position (deg)`.

Motions are written with `position:elbow`, and logs with `elbow/position` as PlotJuggler heads them. Every reader takes
both.
"""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from kinodyn.errors import InputError
from kinodyn.files.values import shown, suggestion

_UNIT = r"\s*(?:[\[(]\s*(?P<unit>[^\[\]()]{0,20}?)\s*[\])])?"
_KIND = r"(?P<kind>position|velocity|acceleration|effort|torque)"
_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"(?P<kind>)(?P<joint>)[#%_ ]*(?:time|time[_ ]?stamp|time[_ ]from[_ ]start){_UNIT}",
        rf"{_KIND}:(?P<joint>.+?)(?:\s*[\[(](?P<unit>(?:rad|deg|°|mm?)(?:/s(?:\^?2|²)?)?|N.?m|N|SI)[\])])?",
        rf"(?P<joint>.+)/\s*{_KIND}{_UNIT}",
    )
]
_BARE = re.compile(rf"[#% ]*(?P<joint>.*?){_UNIT}")
_FORMULA = r"(?='*\s*[=+\-@])"  # a spreadsheet takes a cell that begins so for a formula, unless an apostrophe leads
_ESCAPED = re.compile(f"^'{_FORMULA}")
_LONGEST = 1000  # characters

# What the table of a cycle has beside the arm's states.
CYCLE_HEADINGS = ("step", "event", "object")
OTHER_JOINT = "other_joint:"

_LENGTHS = {"rad": 1.0, "deg": math.pi / 180, "°": math.pi / 180, "m": 1.0, "mm": 1e-3}
_UNITS = {
    "time": {"s": 1.0, "sec": 1.0, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "ns": 1e-9},
    "position": _LENGTHS,
    "velocity": {f"{unit}/s": size for unit, size in _LENGTHS.items()},
    "acceleration": {f"{unit}/s{square}": size for unit, size in _LENGTHS.items() for square in ("²", "^2", "2")},
    "effort": dict.fromkeys(("nm", "n·m", "n.m", "n*m", "n m", "n-m", "n"), 1.0),
}


class Heading(NamedTuple):
    """A column's heading, taken apart. `unit` is "" if it states none."""

    text: str
    kind: str
    """time, position, velocity, acceleration or effort; "" for a bare name, which is then in `joint`."""
    joint: str
    unit: str

    @classmethod
    def of(cls, text: str) -> "Heading":
        """What `text` says."""
        if len(text) > _LONGEST or text.startswith(OTHER_JOINT):
            return cls(text, "", text, "")
        for form in _FORMS:
            if match := form.fullmatch(text):
                kind = match["kind"].lower().replace("torque", "effort") or "time"
                joint = match["joint"].strip()
                return cls(text, kind, _ESCAPED.sub("", joint) if form is _FORMS[-1] else joint, match["unit"] or "")
        bare = _BARE.fullmatch(text)
        return cls(text, "", bare["joint"], bare["unit"] or "") if bare else cls(text, "", text, "")

    @property
    def factor(self) -> float:
        """From the column's unit to SI."""
        units = _UNITS[self.kind] | {"si": 1.0}
        if self.unit and self.unit.lower() not in units:
            raise InputError(f"unknown unit {shown(self.unit)}; {suggestion(self.unit, units)}", field=self.text)
        return units.get(self.unit.lower(), 1.0)


def as_text(cell: str) -> str:
    """`cell` with an apostrophe in front, if a spreadsheet would take it for a formula."""
    return re.sub(f"^{_FORMULA}", "'", cell)


def motion_headings(kinds: Sequence[str], joint_names: Sequence[str]) -> list[str]:
    """The first row of a motion: its time, then each joint for each of `kinds`."""
    return ["time_from_start", *(motion_heading(kind, name) for kind in kinds for name in joint_names)]


def motion_heading(kind: str, name: str) -> str:
    """`kind:name`. Where the end of the name would be taken for a unit, the true one follows: `[SI]`."""
    text = f"{kind}:{name}"
    return f"{text} [SI]" if Heading.of(text).unit else text


def _is_misread(log_heading: str) -> bool:
    return bool(_FORMS[1].fullmatch(log_heading)) or log_heading.startswith(OTHER_JOINT)


def log_headings(kinds: Sequence[str], joint_names: Sequence[str]) -> list[str]:
    """The first row of a log: its time, then each joint for each of `kinds`."""
    names = [as_text(name) for name in joint_names]
    headings = ((f"{name}/{kind}", kind, name) for kind in kinds for name in names)
    # A name such as `effort:1` reads as the other form, so it is written in that.
    return [
        "time",
        *(motion_heading(kind, name) if _is_misread(text) else text for text, kind, name in headings),
    ]
