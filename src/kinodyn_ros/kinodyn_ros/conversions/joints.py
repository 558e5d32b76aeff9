"""Joint values in messages: matched by name, whatever their order."""

import math
from collections import Counter
from collections.abc import Sequence

from numpy.typing import ArrayLike
from sensor_msgs.msg import JointState

from kinodyn.arrays import Array
from kinodyn.errors import InputError
from kinodyn.files import shown
from kinodyn.model import Robot


def by_name(names: Sequence[str], values: Sequence[float], field: str) -> list[float] | dict[str, float]:
    """An array of a request as the library takes it: a map where the request names its joints, else a list."""
    if not names:
        return list(values)
    if len(set(names)) < len(names):
        raise InputError(f"{shown(Counter(names).most_common(1)[0][0])} appears twice", field="joint_names")
    if len(values) != len(names):
        raise InputError(f"expected {len(names)} values, one for each of joint_names, got {len(values)}", field=field)
    return dict(zip(names, values, strict=True))


def joint_vector(
    robot: Robot, names: Sequence[str], values: Sequence[float], field: str, default: ArrayLike | None = None
) -> Array:
    """An array of a request, checked and in the robot's order (n,)."""
    return robot.joint_vector(by_name(names, values, field), field, default=default)


def readings(message: JointState) -> dict[str, float]:
    """The usable positions of `message` by name."""
    if len(message.position) != len(message.name):
        return {}
    return {name: value for name, value in zip(message.name, message.position, strict=True) if math.isfinite(value)}
