"""A `trajectory_msgs/JointTrajectory` as `ros2 topic echo` prints it, alone or inside another message."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from kinodyn.errors import InputError
from kinodyn.files import number, shown
from kinodyn.goal import schema
from kinodyn.motion.io.point_list import POINT_KEYS, column
from kinodyn.motion.points import COLUMNS, Points, checked_names

# As in a FollowJointTrajectory goal, and in MoveIt's RobotTrajectory and DisplayTrajectory.
_WRAPPERS = ("goal", "trajectory", "planned_trajectory", "joint_trajectory")
_SECONDS = {"sec": 1.0, "nanosec": 1e-9, "secs": 1.0, "nsecs": 1e-9}


def from_message(document: Any) -> Points:
    """The points of a parsed message. Its effort is left out."""
    message = _unwrapped(document)
    schema.refuse_unknown(message, ("header", "joint_names", "points"), "")
    names, points = message.get("joint_names"), message["points"]
    if not isinstance(points, list) or len(points) < 2:
        raise InputError("expected a list of two or more points, the first of them the start", field="points")
    if points[-1] == "...":
        raise InputError("the list was cut short; print it with ros2 topic echo --full-length", field="points")
    names = checked_names(
        [str(name) if type(name) is int else name for name in names] if type(names) is list else names
    )
    for index, point in enumerate(points):
        schema.refuse_unknown(schema.a_map(point, f"points[{index}]"), POINT_KEYS, f"points[{index}].")

    def given(name: str) -> bool:
        return any(point.get(name) not in (None, []) for point in points)

    times = None
    if given("time_from_start"):
        times = np.array(
            [_seconds(p.get("time_from_start"), f"points[{i}].time_from_start") for i, p in enumerate(points)]
        )
    velocities, accelerations = (column(points, name, len(names)) if given(name) else None for name in COLUMNS[1:3])
    # Controllers differ in whether they add gravity and friction to it.
    omissions = ("effort_column: a message does not say what its effort includes",) if given("effort") else ()
    return Points(names, times, column(points, "positions", len(names)), velocities, accelerations, None, omissions)


def _unwrapped(document: Any) -> Mapping[str, Any]:
    while isinstance(document, Mapping) and "points" not in document:
        wrapper = next((key for key in _WRAPPERS if key in document), None)
        document = document.get(wrapper)
        if isinstance(document, list) and document:
            if len(document) > 1:
                raise InputError(f"it holds {len(document)} trajectories; keep one", field=wrapper)
            document = document[0]
    if not isinstance(document, Mapping):
        raise InputError("not a motion file or a JointTrajectory: those hold joint_names and points")
    return document


def _seconds(value: Any, name: str) -> float:
    if not isinstance(value, Mapping):
        if value is None:
            raise InputError(f"expected sec and nanosec; got {shown(value)}", field=name)
        return number(value, name)
    schema.refuse_unknown(value, tuple(_SECONDS), f"{name}.")
    return sum(_SECONDS[part] * number(count, f"{name}.{part}") for part, count in value.items())
