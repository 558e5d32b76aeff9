"""JointState messages from a ROS 2 bag, read without ROS."""

import array
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from kinodyn.arrays import Array
from kinodyn.errors import InputError, missing_extra
from kinodyn.files import shown, suggestion
from kinodyn.files.joint_table import MAX_ROWS

_TYPE = "sensor_msgs/msg/JointState"

# For each set of the robot's joints that messages speak of: a row for each message, of its time and three values each.
Groups = dict[tuple[int, ...], "array.array[float]"]


def read_bag(path: Path, joint_names: Sequence[str], topic: str | None) -> list[Array]:
    """Times (N,), then positions, efforts and velocities (N, n), with NaN for what a message lacks."""
    try:
        from rosbags.rosbag2 import Reader
    except ImportError:
        raise missing_extra("bags", "reading a bag needs rosbags", file=path) from None
    if not path.exists():
        raise InputError("no such file", file=path)
    try:
        with Reader(path.parent if path.name == "metadata.yaml" else path) as reader:
            groups, seen = _collect(reader, _connections(reader, topic), joint_names)
        return _merge(groups, joint_names, seen)
    except InputError as error:
        raise error.in_file(path) from None
    except Exception as error:  # each storage format fails in its own way
        raise InputError(f"cannot be read as a ROS 2 bag: {error or type(error).__name__}", file=path) from None


def _connections(reader: Any, topic: str | None) -> list[Any]:
    candidates = [connection for connection in reader.connections if connection.msgtype == _TYPE]
    topics = sorted({connection.topic for connection in candidates})
    if not topics:
        raise InputError(f"it has no topic of the type {_TYPE}")
    if topic is None and len(topics) > 1 and "/joint_states" not in topics:
        raise InputError(f"it has several; choose one of {', '.join(topics)}", field="topic")
    wanted = (topic or (topics[0] if len(topics) == 1 else "joint_states")).lstrip("/")
    if not (chosen := [connection for connection in candidates if connection.topic.lstrip("/") == wanted]):
        raise InputError(f"it has no joint states on {shown(topic)}; {suggestion(topic, topics)}", field="topic")
    return chosen


def _collect(reader: Any, connections: list[Any], joint_names: Sequence[str]) -> tuple[Groups, set[str]]:
    """The messages' values, and every joint name in them."""
    from rosbags.typesys import Stores, get_typestore

    decode, absent = get_typestore(Stores.ROS2_HUMBLE).deserialize_cdr, [np.nan] * len(joint_names)
    groups: Groups = {}
    layouts: dict[tuple[str, ...], tuple[tuple[int, ...], list[int]]] = {}
    for count, (_, received, data) in enumerate(reader.messages(connections=connections)):
        if count >= MAX_ROWS:
            raise InputError(f"it has more than the limit of {MAX_ROWS:,} joint states")
        message = decode(data, _TYPE)
        if (names := tuple(message.name)) not in layouts:
            held = tuple(joint for joint, name in enumerate(joint_names) if name in names)
            layouts[names] = held, [names.index(joint_names[joint]) for joint in held]
        joints, places = layouts[names]
        if joints:
            rows, stamp = groups.setdefault(joints, array.array("d")), message.header.stamp
            rows.append(stamp.sec + stamp.nanosec / 1e9 or received / 1e9)
            for values in (message.position, message.effort, message.velocity):
                rows.extend(values[places].tolist() if len(values) == len(names) else absent[: len(joints)])
    return groups, {name for names in layouts for name in names}


def _merge(groups: Groups, joint_names: Sequence[str], seen: set[str]) -> list[Array]:
    """One table on the times of the largest group. Joints from other publishers are interpolated to them."""
    if missing := [name for name in joint_names if name not in seen]:
        others = f"; they name {shown(sorted(seen))}" if seen else ""
        raise InputError(f"no joint state names {', '.join(missing)}{others}")
    tables = [(joints, np.frombuffer(rows).reshape(-1, 1 + 3 * len(joints))) for joints, rows in groups.items()]
    tables.sort(key=lambda group: np.isfinite(group[1][:, 1 + len(group[0])]).sum() * len(group[0]), reverse=True)
    times = tables[0][1][:, 0]
    if len(tables[0][0]) == len(joint_names):
        return [times, *np.hsplit(tables[0][1][:, 1:], 3)]
    merged = np.full((3, len(times), len(joint_names)), np.nan)
    for joints, table in reversed(tables):
        table = table[np.argsort(table[:, 0])]
        if len(table) > 1:
            stamps, after = table[:, 0], np.clip(np.searchsorted(table[:, 0], times), 1, len(table) - 1)
            nearest = np.minimum(np.abs(stamps[after] - times), np.abs(stamps[after - 1] - times))
            covered = np.where(nearest <= 2 * np.median(np.diff(stamps)), 1.0, np.nan)
            for column, values in enumerate(table[:, 1:].T):
                merged[column // len(joints), :, joints[column % len(joints)]] = covered * np.interp(
                    times, stamps, values
                )
    return [times, *merged]
