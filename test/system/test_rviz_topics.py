"""What RViz is given, and what its interactive marker does, on real nodes."""

import itertools
import json
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np
import pytest
import trimesh
from kinodyn_msgs import srv
from kinodyn_msgs.msg import Obstacle
from sensor_msgs.msg import JointState
from std_msgs.msg import Header, String
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import InteractiveMarkerFeedback, InteractiveMarkerUpdate, Marker, MarkerArray
from visualization_msgs.srv import GetInteractiveMarkers

from kinodyn.spatial import make_pose
from kinodyn_ros.conversions.geometry import pose_message
from kinodyn_ros.runtime.frames import Frames
from kinodyn_ros.runtime.node import LATCHED
from support.cell import (
    CHECKOUT,
    HOME,
    PATIENT,
    ROBOT,
    SIMULATOR,
    frame_pose,
    latched,
    matrix,
    refused,
    running,
    tip,
)

TARGET = ROBOT.fk(HOME + 0.3)


@pytest.fixture(scope="module")
def cell(tmp_path_factory):
    with running(
        ["fk_broadcaster", "trajectory_optimizer", SIMULATOR], tmp_path_factory.mktemp("rviz"), PATIENT
    ) as cell:
        yield cell


def test_the_ghost_sends_nothing_until_there_is_a_plan_and_rests_after_it_unless_it_is_watched(client):
    frames = Frames(client.node, ROBOT.root)
    np.testing.assert_allclose(frame_pose(client, f"plan/{ROBOT.tip}", frames), ROBOT.fk(HOME), atol=1e-6)
    heard = client.listen(TFMessage, "/tf")

    def silent():
        heard.clear()
        client.wait_until(lambda: len(heard) > 30, "the arm's frames")
        return not any("plan/" in each.transforms[0].child_frame_id for each in heard)

    assert silent()
    client.plan({"target": {"joints": HOME + 0.3}})
    latched(
        client,
        TFMessage,
        "/tf_static",
        lambda held: any(
            each.header.frame_id == "plan/forearm_link"
            for each in held.transforms
            if each.child_frame_id == "plan/wrist_1_link"
        ),
    )
    client.wait_until(silent, "the ghost to rest")
    np.testing.assert_allclose(frame_pose(client, f"plan/{ROBOT.tip}", frames), TARGET, atol=1e-6)


def test_any_refusal_the_payload_and_the_floor_are_drawn(client):
    refused(client.plan, {"target": {"joints": HOME}, "payload": {"mass": 500}})
    shown = latched(client, MarkerArray, "markers", lambda shown: shown.markers[-1].text).markers[-1]
    assert "N m" in shown.text.replace("\n", " ") and shown.text.isascii() and 0 < shown.scale.x < shown.scale.z

    load = {"mass": 0.01, "shape": {"box": [0.1, 0.2, 0.05], "position": [0, 0, 0.05]}}
    cell = {
        "tcp": {"position": [0, 0, 0.1]},
        "base": {"position": [3, 0, 0]},
        "obstacles": [{"sphere": 0.1, "position": [3, 2, 0]}],
    }
    client.plan({"target": {"joints": HOME + 0.05}, "payload": load} | cell, execute=True)
    shown = latched(client, MarkerArray, "markers", lambda shown: any(each.ns == "payload" for each in shown.markers))
    drawn = {each.ns: each for each in shown.markers}
    for name, frame in [("payload", ROBOT.tip), ("planned_payload", f"plan/{ROBOT.tip}")]:
        box = drawn[name]
        assert (box.header.frame_id, box.frame_locked, box.scale.y, box.pose.position.z) == (
            frame,
            True,
            0.2,
            pytest.approx(0.15),
        )
    assert (drawn["goal_obstacles"].pose.position.x, drawn["goal_obstacles"].pose.position.y) == (0, 2)
    floor = latched(client, Marker, "floor")
    assert floor.scale.x > 2 * 0.95 and -1e-3 < floor.pose.position.z + floor.scale.z / 2 <= 0


def test_the_marker_shows_reach_and_collisions_and_its_menu_plans_executes_and_stops(client):
    node = client.node
    updates = client.listen(InteractiveMarkerUpdate, "target_marker/update")
    ghosts = client.listen(MarkerArray, "target_ghost", LATCHED)
    shown = client.listen(MarkerArray, "markers", LATCHED)
    feedback = node.create_publisher(InteractiveMarkerFeedback, "target_marker/feedback", 10)
    getter = node.create_client(GetInteractiveMarkers, "target_marker/get_interactive_markers")
    client.wait_until(
        lambda: getter.service_is_ready() and feedback.get_subscription_count() and ghosts and shown, "the marker"
    )

    def marker():
        return client.wait_for(getter.call_async(GetInteractiveMarkers.Request()), "the marker").markers[0]

    def at_tip():
        pose = marker().pose
        return np.allclose(matrix(pose.position, pose.orientation), tip(client), atol=1e-3)

    def drag(pose):
        """The ghost's colours, and its words."""
        ghosts.clear()
        feedback.publish(
            InteractiveMarkerFeedback(header=Header(frame_id=ROBOT.root), event_type=1, pose=pose_message(pose))
        )
        client.wait_until(lambda: ghosts, "the ghost")
        links = [each.color for each in ghosts[-1].markers if each.ns == "ghost"]
        return {(round(each.r, 1), round(each.g, 1)) for each in links}, " ".join(
            each.text for each in ghosts[-1].markers
        ).strip()

    def choose(title, wanted=None):
        shown.clear()
        (entry,) = (each for each in marker().menu_entries if each.title == title)
        feedback.publish(
            InteractiveMarkerFeedback(event_type=InteractiveMarkerFeedback.MENU_SELECT, menu_entry_id=entry.id)
        )
        client.wait_until(
            lambda: not wanted or any(wanted in m.ns + m.text for each in shown for m in each.markers), title
        )

    client.plan({"target": {"joints": HOME}, "payload": {"mass": 0.02}}, execute=True)
    client.wait_until(at_tip, "the marker at the tip")
    colors, words = drag(make_pose([2, 0, 0]))
    assert colors == {(0.6, 0.6)} and "Out of reach" in words
    client.call(srv.SetScene, "set_scene", obstacles=[Obstacle(name="ball", sphere=[0.03], pose=pose_message(TARGET))])
    client.wait_until(lambda: len(ghosts) > 1, "the ghost in the new scene")
    colors, words = drag(TARGET)
    assert (1.0, 0.1) in colors and len(colors) == 2 and "ball" in words
    client.call(srv.SetScene, "set_scene", clear=True)
    client.wait_until(lambda: not any(each.text for each in ghosts[-1].markers), "the ghost to be free")
    assert drag(ROBOT.fk(HOME + 0.2)) == ({(0.2, 0.8)}, "")

    choose("Plan", "target")
    drag(TARGET)
    choose("Execute", "Choose Plan first")
    choose("Plan", "target")
    np.testing.assert_allclose(tip(client), ROBOT.fk(HOME), atol=1e-3)
    choose("Execute")
    client.wait_until(lambda: len(ghosts[-1].markers) == 1, "the ghost to go")
    np.testing.assert_allclose(tip(client), TARGET, atol=0.01)
    assert json.loads(latched(client, String, "planned_motion").data)["goal"]["payload"]["mass"] == 0.02

    sent = client.send({"target": {"joints": HOME + 2 * np.eye(6)[0]}, "limits": {"velocity": 0.1}}, execute=True)
    client.wait_until(lambda: not np.allclose(tip(client), TARGET, atol=0.02), "the arm to move")
    choose("Stop")
    assert refused(sent.result).outcome.code == "cancelled"
    client.wait_until(at_tip, "the marker to follow the tip")
    assert all(b.seq_num == a.seq_num + 1 for a, b in itertools.pairwise(updates))


def test_a_vendors_meshes_are_found_and_only_real_efforts_are_passed_on(tmp_path):
    package = tmp_path / "my vendor" / "arm_description"
    package.mkdir(parents=True)
    trimesh.creation.box().export(package / "part.stl")
    visual = '<link name="extra"><visual><geometry><mesh filename="package://arm_description/part.stl"/></geometry></visual></link>'
    joint = '<joint name="extra" type="fixed"><parent link="tip"/><child link="extra"/></joint>'
    (package / "arm.urdf").write_text(
        (CHECKOUT / "urdf" / "two_link.urdf").read_text().replace("</robot>", f"{visual}{joint}</robot>")
    )
    with running(["fk_broadcaster"], tmp_path, {"robot": str(package / "arm.urdf"), "tip": "tip"}, robot="") as cell:
        client = cell.client
        for topic in ("robot_description", "display_description"):
            (mesh,) = ElementTree.fromstring(latched(client, String, topic).data).iter("mesh")
            assert unquote(mesh.get("filename")) == f"file://{package}/part.stl"
        efforts = client.listen(JointState, "display_efforts")
        driver = client.node.create_publisher(JointState, "joint_states", 10)
        kinds = itertools.cycle([[], [np.nan, np.nan], [np.nan, 2.0]])
        client.node.create_timer(
            0.02, lambda: driver.publish(JointState(name=["joint1", "joint2"], position=[0.0, 0.0], effort=next(kinds)))
        )
        client.wait_until(lambda: len(efforts) > 3, "the efforts")
        assert all((each.name, list(each.effort)) == (["joint2"], [2.0]) and each.header.frame_id for each in efforts)
