"""The columns of a log from Universal Robots' Real-Time Data Exchange (RTDE), which numbers its joints."""

import re
from collections.abc import Sequence

from kinodyn.errors import InputError
from kinodyn.files.headings import Heading

_COLUMN = re.compile(r"actual_(q|qd|current|current_as_torque)_([0-5])", re.IGNORECASE)
_MEANINGS = {
    "q": ("position", ""),
    "qd": ("velocity", ""),
    "current": ("effort", "A"),
    "current_as_torque": ("effort", ""),
}
_JOINTS = ("shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3")


def is_rtde(cell: str) -> bool:
    """Whether this is the heading of something that a joint of a UR measured."""
    return _COLUMN.fullmatch(cell) is not None


def with_joints_named(headings: Sequence[Heading], joint_names: Sequence[str]) -> list[Heading]:
    """`headings`, with RTDE's given their kind and joint. Targets stay unread: they are not what the arm did."""
    found = {index: match for index, heading in enumerate(headings) if (match := _COLUMN.fullmatch(heading.text))}
    if not found or any(heading.kind == "position" for heading in headings):
        return list(headings)
    joints = _six_joints(joint_names)
    has_torque = any(match[1].lower() == "current_as_torque" for match in found.values())
    named = list(headings)
    for index, match in found.items():
        kind, unit = _MEANINGS[match[1].lower()]
        if not (has_torque and unit == "A"):
            named[index] = Heading(headings[index].text, kind, joints[int(match[2])], unit)
    return named


def _six_joints(joint_names: Sequence[str]) -> Sequence[str]:
    """From the base to the flange: by the names of UR's driver, under any prefix, or else in the robot's order."""
    by_name = [[name for name in joint_names if name.endswith(f"{joint}_joint")] for joint in _JOINTS]
    if all(len(names) == 1 for names in by_name):
        return [names[0] for names in by_name]
    if len(joint_names) != len(_JOINTS):
        raise InputError(f"an RTDE log has the six joints of a UR, and this robot has {len(joint_names)}")
    return joint_names
