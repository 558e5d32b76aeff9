import itertools

import numpy as np
import pytest
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Quaternion, Transform, TransformStamped, Vector3
from rclpy.serialization import serialize_message
from scipy.spatial.transform import Rotation
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from kinodyn_ros.runtime.transform_tree import TransformTree

SECOND = 10**9


def add(tree, parent, child, x=0.0, yaw=0.0, seconds=None):
    transform = Transform(translation=Vector3(x=x), rotation=Quaternion(z=np.sin(yaw / 2), w=np.cos(yaw / 2)))
    header = Header(frame_id=parent, stamp=Time(sec=seconds or 0))
    message = TFMessage(transforms=[TransformStamped(header=header, child_frame_id=child, transform=transform)])
    tree.add(serialize_message(message), static=seconds is None)


@pytest.fixture
def tree():
    tree = TransformTree()
    add(tree, "world", "base", x=1.0, yaw=np.pi / 2)
    add(tree, "world", "belt", x=4.0, yaw=1.0, seconds=104)
    add(tree, "world", "belt", x=2.0, seconds=100)
    add(tree, "belt", "part")
    return tree


@pytest.mark.parametrize(("time", "x", "yaw"), [(0, 4, 1), (100 * SECOND, 2, 0), (101 * SECOND, 2.5, 0.25)])
def test_a_frame_is_found_through_a_common_parent_at_any_time(tree, time, x, yaw):
    pose = tree.pose("part", "base", time)
    np.testing.assert_allclose(pose[:3, 3], [0, 1 - x, 0], atol=1e-12)
    np.testing.assert_allclose(pose[:3, :3], Rotation.from_euler("z", yaw - np.pi / 2).as_matrix(), atol=1e-12)


def test_only_ten_seconds_are_kept_and_a_clock_may_start_again(tree):
    add(tree, "world", "belt", seconds=112)
    with pytest.raises(LookupError, match=r"known from 104\.000 to 112\.000 s"):
        tree.pose("part", "base", 101 * SECOND)
    add(tree, "world", "belt", x=7.0, seconds=1)
    assert tree.pose("belt", "world", 0)[0, 3] == 7


def test_a_failed_look_up_says_why(tree):
    add(tree, "moon", "rover")
    add(tree, "a", "b")
    add(tree, "b", "a")
    add(tree, "world", "broken", x=np.nan)
    for frame, time, message in [
        ("prat", 0, "did you mean 'part'"),
        ("rover", 0, "not in the same tree"),
        ("part", 105 * SECOND, "not at 105"),
        ("a", 0, "loop"),
        ("broken", 0, "not valid"),
    ]:
        with pytest.raises(LookupError, match=message):
            tree.pose(frame, "base", time)


def test_a_message_of_many_transforms_is_read_whatever_the_lengths_of_its_names():
    names = ["/" + "é" * (length % 2) + "n" * length for length in range(1, 20)]
    message = TFMessage()
    for parent, child in itertools.pairwise(names):
        header = Header(frame_id=parent, stamp=Time(sec=7, nanosec=9))
        transform = Transform(translation=Vector3(y=float(len(child))))
        message.transforms.append(TransformStamped(header=header, child_frame_id=child, transform=transform))
    tree = TransformTree()
    tree.add(serialize_message(message), static=False)
    assert tree.pose(names[-1][1:], names[0][1:], 7 * SECOND + 9)[1, 3] == sum(map(len, names[1:]))
