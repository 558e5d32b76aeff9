"""fk_broadcaster in the place of robot_state_publisher, on a tree with a gripper, against Pinocchio."""

import numpy as np
import pinocchio as pin
import pytest
from kinodyn_msgs.srv import ComputeFk
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from kinodyn_ros.runtime.frames import Frames
from support.cell import PATIENT, frame_pose, latched, running

LIMIT = '<limit lower="-2" upper="2" effort="1" velocity="1"/>'
URDF = f"""<robot name="gripper">
<link name="base"/><link name="arm"/><link name="hand"/><link name="left"/><link name="right"/>
<joint name="shoulder" type="continuous"><parent link="base"/><child link="arm"/><axis xyz="0 0.6 0.8"/></joint>
<joint name="mount" type="fixed"><parent link="arm"/><child link="hand"/>
<origin xyz="0.3 0 0" rpy="0.1 0.2 0.3"/></joint>
<joint name="finger" type="prismatic"><parent link="hand"/><child link="left"/><axis xyz="0 1 0"/>{LIMIT}</joint>
<joint name="thumb" type="revolute"><parent link="hand"/><child link="right"/><axis xyz="0 0 -1"/>{LIMIT}
<mimic joint="finger" multiplier="-2" offset="0.1"/></joint>
</robot>"""


def expected(link, shoulder, finger):
    model = pin.buildModelFromXML(URDF)
    data = model.createData()
    pin.framesForwardKinematics(model, data, np.array([np.cos(shoulder), np.sin(shoulder), finger, 0.1 - 2 * finger]))
    return data.oMf[model.getFrameId(link)].homogeneous


def start(tmp_path, **parameters):
    return running(
        ["fk_broadcaster"], tmp_path, PATIENT | {"robot_description": URDF, "tip": "hand"} | parameters, robot=""
    )


def test_the_whole_tree_is_at_rest_and_then_follows_joint_states(tmp_path):
    with start(tmp_path, frame_prefix="one_", show_rest=True) as cell:
        client, frames = cell.client, Frames(cell.client.node, "one_base")
        assert latched(client, String, "robot_description").data == URDF
        assert frame_pose(client, "one_right", frames) == pytest.approx(expected("right", 0, 0))
        publisher = client.node.create_publisher(JointState, "joint_states", 10)
        state = JointState(name=["finger", "stranger", "shoulder"], position=[0.02, 9.0, 4.0])
        client.node.create_timer(0.02, lambda: publisher.publish(state))
        for link in ("left", "right"):
            wanted = expected(link, 4.0, 0.02)
            client.wait_until(lambda: np.allclose(frame_pose(client, f"one_{link}", frames), wanted), link)  # noqa: B023


def test_it_can_leave_tf_to_robot_state_publisher(tmp_path):
    with start(tmp_path, broadcast=False) as cell:
        assert cell.client.call(ComputeFk, "compute_fk", positions=[0.0]).pose.pose.position.x == pytest.approx(0.3)
        topics = dict(cell.client.node.get_publisher_names_and_types_by_node("fk_broadcaster", "/"))
        assert "/tip_pose" in topics and topics.keys().isdisjoint(["/tf", "/tf_static", "/robot_description"])
