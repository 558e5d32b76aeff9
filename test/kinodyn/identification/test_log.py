import sys

import numpy as np
import pytest
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from kinodyn import InputError
from kinodyn.files.joint_table import write_joint_table
from kinodyn.identification import Log

NAMES = ["a", "b"]
CLEAN = "time,a/position,b/position,a/effort,b/effort\n0,1,2,3,4\n0.5,5,6,7,8\n"
TYPES = get_typestore(Stores.ROS2_JAZZY)


def load(folder, text, names=NAMES):
    (folder / "log.csv").write_text(text)
    return Log.load(folder / "log.csv", names)


def table(log):
    return np.column_stack([log.times, log.positions, log.efforts])


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "Run 3\n\nB/Effort;Time (ms);n;A/Position [mm];b/position;a/torque [N·m]\n4;0;x;1000;2;3\n8;500;y;5e3;6,0;7\n",
        "__time,/js/header/stamp,/js/a/position,/js/b/position,/js/a/effort,/js/b/effort\n0,9,1,2,3,4\n.5,9,5,6,7,8\n",
        "time_from_start,position:a,position:b,effort:a,effort:b\n0,1,2,3,4\n0.5,5,6,7,8\n",
        CLEAN.replace("a/position", "a/position [deg]").replace("0,1", "0,57.29577951").replace("5,5", "5,286.4788976"),
    ],
)
def test_logs_as_people_save_them(tmp_path, text):
    log = load(tmp_path, text)
    assert table(log) == pytest.approx(np.array([[0, 1, 2, 3, 4], [0.5, 5, 6, 7, 8]])) and log.velocities is None


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("b/", "c/", r"no column b/position; it has the position of \['c'\]"),
        ("b/effort", "b/current", "no column b/effort"),
        ("b/position", "a/position", "no column b/position"),
        ("b/effort", "b/effort [lbf]", "unknown unit 'lbf'"),
        ("time,", "time,time,", "several columns hold a time"),
        ("time,", "time,a/effort,", "a/effort appears 2 times"),
        ("6", "six", "line 3, b/position: expected a number"),
    ],
)
def test_faults_in_a_table_are_named(tmp_path, old, new, message):
    with pytest.raises(InputError, match=f"log.csv.*{message}"):
        load(tmp_path, CLEAN.replace(old, new))


def test_odd_names_stay_text(tmp_path):
    names, values = ['=1+"2", <b>', "arm/肘;"], np.array([[1.0, 2.0], [3.0, 4.0]])
    write_joint_table(tmp_path / "odd.csv", names, values[:, 0], {"position": values, "effort": -values})
    assert "\"'=1" in (tmp_path / "odd.csv").read_text()
    assert (Log.load(tmp_path / "odd.csv", names).efforts == -values).all()


def write_bag(path, messages, storage=StoragePlugin.SQLITE3):
    """Each message is (topic, seconds, names, positions, efforts), and is received a second late."""
    kind, types, topics = "sensor_msgs/msg/JointState", TYPES.types, {}
    with Writer(path, version=9, storage_plugin=storage) as writer:
        for topic, seconds, names, positions, efforts in messages:
            topics[topic] = topics.get(topic) or writer.add_connection(topic, kind, typestore=TYPES)
            stamp = types["builtin_interfaces/msg/Time"](int(seconds), round(seconds % 1 * 1e9))
            values = [np.array(x, dtype=float) for x in (positions, [], efforts)]
            message = types[kind](types["std_msgs/msg/Header"](stamp, ""), names, *values)
            writer.write(topics[topic], round((seconds + 1) * 1e9), TYPES.serialize_cdr(message, kind))
    return path


@pytest.mark.parametrize("storage", [StoragePlugin.SQLITE3, StoragePlugin.MCAP])
def test_a_bag_is_matched_by_name(tmp_path, storage):
    messages = [
        ("/joint_states", 0, ["a", "b"], [1, 2], [3, 4]),
        ("/joint_states", 1.2, ["finger"], [9], []),
        ("/wanted", 1.3, ["a", "b"], [9, 9], [9, 9]),
        ("/joint_states", 1.5, ["b", "finger", "a"], [6, 9, 5], [8, 9, 7]),
    ]
    bag = write_bag(tmp_path / "bag", messages, storage)
    for path in (bag, *bag.iterdir()):
        assert table(Log.load(path, NAMES)).tolist() == [[1, 1, 2, 3, 4], [1.5, 5, 6, 7, 8]]
    assert Log.load(bag, NAMES, topic="wanted").times.tolist() == [1.3]


def test_joints_from_two_publishers_are_brought_to_one_clock(tmp_path):
    messages = [
        ("/js", t + late, [name], [t + late], [1]) for t in range(1, 5) for name, late in (("a", 0), ("b", 0.25))
    ]
    assert Log.load(write_bag(tmp_path / "bag", messages), NAMES).positions[1:].tolist() == [[2, 2], [3, 3], [4, 4]]


def test_faults_in_a_bag_are_named(tmp_path, monkeypatch):
    bag = write_bag(tmp_path / "bag", [(topic, 1, ["a", "c"], [1, 2], [3, 4]) for topic in ("/left", "/right")])
    (tmp_path / "broken.mcap").write_text("not a bag")
    for path, topic, message in [
        (bag, None, "choose one of /left, /right"),
        (bag, "/lift", "did you mean '/left'"),
        (bag, "/left", r"no joint state names b; they name \['a', 'c'\]"),
        (tmp_path, None, "cannot be read as a ROS 2 bag"),
        (tmp_path / "broken.mcap", None, "cannot be read as a ROS 2 bag"),
    ]:
        with pytest.raises(InputError, match=message):
            Log.load(path, NAMES, topic=topic)
    monkeypatch.setitem(sys.modules, "rosbags.rosbag2", None)
    with pytest.raises(InputError, match=r"kinodyn\[bags\]"):
        Log.load(bag, NAMES)
