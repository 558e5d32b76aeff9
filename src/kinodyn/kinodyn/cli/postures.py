"""Postures and poses as the command line takes and prints them."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from kinodyn.errors import InputError

if TYPE_CHECKING:
    from kinodyn.arrays import Array
    from kinodyn.model import Robot


def words(text: str) -> list[str]:
    """The values in "1 2", "1,2", "[1, 2]" or "90 deg; 45 deg"."""
    joined = re.sub(r"\s+(?=deg|rad|°)", "", text.strip("[]() "))
    # With spaces or semicolons between values, a comma between digits is a decimal comma: keep it, to be refused.
    spaced = re.search(r";|[^\s,]\s+[^\s,]", joined)
    return [word for word in re.split(r"[\s;]+|,(?!\d)" if spaced else r"[\s,]+", joined) if word]


def read_posture(robot: "Robot", text: str, field: str) -> "Array":
    """Joint positions from values in joint order, `name=value` pairs, or the name of an SRDF state."""
    values = words(text)
    if values and all("=" in word for word in values):
        pairs = dict(word.rsplit("=", 1) for word in values)
        if len(pairs) < len(values):
            raise InputError("a joint is named twice", field=field)
        return robot.joint_vector(pairs, field)
    if len(values) == 1 and values[0][0].isalpha() and not re.match(r"pi\b|π|nan$|inf$", values[0]):
        return robot.named_state(values[0], field)
    return robot.joint_vector(values, field)


def pose_fields(pose: "Array") -> dict[str, Any]:
    """A pose (4, 4) for JSON."""
    from kinodyn.spatial import quaternion_from_rotation, rpy_from_rotation

    return {
        "position": pose[:3, 3].tolist(),
        "orientation": quaternion_from_rotation(pose[:3, :3]).tolist(),
        "rpy": rpy_from_rotation(pose[:3, :3]).tolist(),
    }


def columns(values: Iterable[float]) -> str:
    """`values` as one row of aligned numbers with six decimals."""
    return " ".join(f"{round(value, 6) + 0.0:10.6f}" for value in values)
