"""move_group's actions and services, on real nodes that read a MoveIt configuration package."""

import re

import numpy as np
import pytest
import yaml
from control_msgs.action import GripperCommand
from geometry_msgs.msg import PoseStamped, TransformStamped
from kinodyn_msgs import srv as own
from kinodyn_msgs.msg import Obstacle
from moveit_msgs import msg, srv
from moveit_msgs.action import ExecuteTrajectory
from rclpy.action import ActionServer
from scipy.spatial.transform import Rotation
from shape_msgs.msg import Plane, SolidPrimitive
from std_msgs.msg import Header, String
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import InteractiveMarkerFeedback as Feedback
from visualization_msgs.msg import MarkerArray

from kinodyn.spatial import make_pose
from kinodyn_bringup.processes import Nodes
from kinodyn_ros.client import motion_of
from kinodyn_ros.conversions.geometry import pose_message
from kinodyn_ros.runtime.node import LATCHED
from support.cell import ABORTED, CANCELED, SIMULATOR, SUCCEEDED, latched, matrix, publish, refused, set_parameters
from support.moveit import (
    FINGER,
    FR3,
    READY,
    at_joints,
    at_pose,
    box,
    dense,
    diff,
    motion_in,
    move_goal,
    move_group,
    request,
    said,
    state,
    succeeded,
    write_configuration,
)

TIP = FR3.fk(READY)
NEAR = READY + 0.1
TURNED = READY + np.eye(7)[0] * 1.5
OUTSIDE = READY + np.eye(7)[3] * 3
REMOVE = msg.CollisionObject.REMOVE
SHORT = f"The gripper's controller has finished. But {FINGER} is at 0, and not at 0.02."
SLOWLY = {"max_velocity_scaling_factor": 0.03}


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    with move_group(tmp_path_factory.mktemp("moveit")) as moveit:
        yield moveit


@pytest.fixture
def moveit(nodes):
    nodes.client.call(own.Reset, f"{SIMULATOR}/reset")
    assert nodes.apply(is_diff=False)
    nodes.client.wait_until(lambda: np.allclose(nodes.posture(), READY, atol=1e-6), "the arm to be ready")
    return nodes


def under_way(moveit, goal):
    handle = moveit.send(goal)
    moveit.client.wait_until(lambda: moveit.posture()[0] > 0.02, "the arm to move")
    return handle


def test_move_action_gives_the_motion_of_optimize_trajectory_and_runs_it(moveit):
    scales = {"max_velocity_scaling_factor": 0.5, "max_acceleration_scaling_factor": 0.25}
    assert moveit.apply(box("post", [0.5, 0.5, 0.2]))
    for goal, target in [(at_joints(NEAR), {"joints": NEAR}), (at_pose(FR3.fk(NEAR)), None)]:
        if target is None:
            quaternion = Rotation.from_matrix(FR3.fk(NEAR)[:3, :3]).as_quat()
            target = {"pose": {"position": FR3.fk(NEAR)[:3, 3], "orientation": quaternion}}
        keys = {"start": READY, "target": target, "limits": {"scale": {"velocity": 0.5, "acceleration": 0.25}}}
        expected = motion_of(moveit.client.plan(keys))
        planned = succeeded(moveit.move(request(goal, start_state=state(READY), **scales), plan_only=True))
        motion = motion_in(planned.planned_trajectory)
        for column in ("times", "positions", "velocities", "accelerations"):
            np.testing.assert_allclose(getattr(motion, column), getattr(expected, column), atol=1e-6)
        assert not planned.executed_trajectory.joint_trajectory.points
    np.testing.assert_allclose(moveit.posture(), READY, atol=1e-6)

    states = []
    result = succeeded(
        moveit.result(moveit.send(move_goal(request(at_joints(NEAR), start_state=state(TURNED))), states))
    )
    assert moveit.status == SUCCEEDED and "began where the arm was" in said(result)
    assert result.executed_trajectory == result.planned_trajectory and states[:2] == ["PLANNING", "MONITOR"]
    np.testing.assert_allclose(moveit.posture(), NEAR, atol=0.01)


def test_a_plan_is_executed_only_as_long_as_it_verifies_and_starts_at_the_arm(moveit):
    plan = succeeded(moveit.plan(request(at_joints(READY + np.eye(7)[0] * 0.8)))).trajectory
    hurried = succeeded(moveit.plan(request(at_joints(NEAR)))).trajectory
    for point in hurried.joint_trajectory.points:
        point.time_from_start.nanosec //= 4
    assert "INVALID_MOTION_PLAN: The trajectory does not verify" in said(moveit.execute(hurried))
    for point in hurried.joint_trajectory.points:
        point.accelerations = []
    assert "INVALID_MOTION_PLAN: trajectory: needs velocities and accelerations" in said(moveit.execute(hurried))
    assert "INVALID_MOTION_PLAN: trajectory: it has no points" in said(moveit.execute(msg.RobotTrajectory()))
    assert "CONTROL_FAILED" in said(moveit.execute(plan, controller_names=["another"]))
    moveit.apply(box("crate", FR3.fk(READY + np.eye(7)[0] * 0.7)[:3, 3], 0.02))
    answer = said(moveit.execute(plan))
    assert "INVALID_MOTION_PLAN" in answer and "crate" in answer and moveit.status == ABORTED
    np.testing.assert_allclose(moveit.posture(), READY, atol=1e-6)

    moveit.apply(msg.CollisionObject(id="crate", operation=REMOVE))
    succeeded(moveit.execute(plan, controller_names=[SIMULATOR]))
    assert moveit.posture()[0] == pytest.approx(0.8, abs=0.01)
    assert "START_STATE_INVALID: fr3_joint1 is 0." in said(moveit.execute(plan))


@pytest.mark.parametrize("how", ["cancel", "event", "newer goal", "newer PTP", "obstacle"])
def test_a_moving_arm_is_braked_or_taken_over(moveit, how):
    slow = request(at_joints(TURNED), **SLOWLY)
    goal = ExecuteTrajectory.Goal(trajectory=moveit.plan(slow).trajectory) if how == "event" else move_goal(slow)
    handle = under_way(moveit, goal)
    if how == "cancel":
        succeeded(moveit.plan(request(at_joints(READY))))  # a service disturbs nothing
        handle.cancel_goal_async()
    elif how == "event":
        publish(moveit.client, "trajectory_execution_event", String(data="stop"))
    elif how.startswith("newer"):
        succeeded(moveit.move(request(at_joints(NEAR), planner_id=how.split()[1])))
        np.testing.assert_allclose(moveit.posture(), NEAR, atol=0.01)
    else:
        moveit.apply(box("aside", [2, 0, 0]))
        moveit.apply(box("crate", FR3.fk(TURNED)[:3, 3]))
    answer = said(moveit.result(handle))
    assert answer.startswith("MOTION_PLAN_INVALIDATED_BY_ENVIRONMENT_CHANGE" if how == "obstacle" else "PREEMPTED"), (
        answer
    )
    assert moveit.status == (CANCELED if how == "cancel" else ABORTED) and moveit.posture()[0] < 1.2
    assert ("crate" in answer) == (how == "obstacle") and "aside" not in answer


def test_with_replan_a_blocked_motion_is_planned_anew(moveit):
    states = []
    handle = moveit.send(move_goal(request(at_joints(TURNED), **SLOWLY), replan=True), states)
    moveit.client.wait_until(lambda: moveit.posture()[0] > 0.02, "the arm to move")
    moveit.apply(box("crate", FR3.fk(TURNED)[:3, 3]))
    assert said(moveit.result(handle)).startswith("GOAL_IN_COLLISION") and states[:2] == ["PLANNING", "MONITOR"]


def test_a_motion_of_the_marker_is_braked_for_a_new_obstacle(moveit):
    client = moveit.client
    feedback = client.node.create_publisher(Feedback, "target_marker/feedback", 10)
    client.wait_until(feedback.get_subscription_count, "the marker")
    log = moveit.nodes.log("move_group")
    before = len(log.read_text())

    def logged(words):
        client.wait_until(lambda: words in log.read_text()[before:], words)

    target = FR3.fk(READY + np.eye(7)[0] * 0.8)
    assert set_parameters(client, "move_group", speed_scale=0.02)
    feedback.publish(Feedback(event_type=Feedback.POSE_UPDATE, pose=pose_message(target)))
    feedback.publish(Feedback(event_type=Feedback.MENU_SELECT, menu_entry_id=1))
    logged("Planned")
    feedback.publish(Feedback(event_type=Feedback.MENU_SELECT, menu_entry_id=2))
    client.wait_until(lambda: np.abs(moveit.posture() - READY).max() > 0.005, "the arm to move")
    moveit.apply(box("crate", target[:3, 3], 0.02))
    logged("scene_changed")
    feedback.publish(Feedback(event_type=Feedback.MENU_SELECT, menu_entry_id=4))
    assert set_parameters(client, "move_group", speed_scale=1.0)


def tilted(pose, angle):
    return pose @ make_pose((0, 0, 0), Rotation.from_euler("x", angle).as_matrix())


LEVEL = at_pose(TIP, radius=None, angles=(0.1, 0.1, 3.1416))
IN_THE_WAY = {"planning_scene_diff": diff(box("crate", FR3.fk(TURNED)[:3, 3]))}
GRIPPED = msg.AttachedCollisionObject(link_name=FR3.tip, object=box("anvil", [0, 0, 0.1], 0.02, FR3.tip), weight=200.0)
UNKNOWN = msg.AttachedCollisionObject(link_name=FR3.tip, object=msg.CollisionObject(id="ghost"))
MOVING = state(READY)
MOVING.joint_state.velocity = [0.5] + [0.0] * 6
UNNAMED_SPEED = state(READY)
UNNAMED_SPEED.joint_state.velocity = [0.5]
TOO_WIDE = state([*TURNED, 0.1], [*FR3.joint_names, FINGER])
HALF_WAY = {"planning_scene_diff": diff(box("crate", FR3.fk((READY + TURNED) / 2)[:3, 3], 0.02))}
BOTH = at_pose(TIP)
BOTH.joint_constraints = at_joints(READY).joint_constraints


@pytest.mark.parametrize(
    ("code", "words", "asked", "options"),
    [
        ("INVALID_GROUP_NAME", "did you mean 'arm'", request(at_joints(NEAR), group="arn"), {}),
        ("INVALID_GOAL_CONSTRAINTS", "no goal", request(), {}),
        ("INVALID_GOAL_CONSTRAINTS", "no joint 'elbow'", request(at_joints([0], ["elbow"])), {}),
        ("INVALID_GOAL_CONSTRAINTS", "got NaN", request(at_joints([np.nan] * 7)), {}),
        (
            "INVALID_GOAL_CONSTRAINTS",
            "visibility",
            request(msg.Constraints(visibility_constraints=[msg.VisibilityConstraint()])),
            {},
        ),
        (
            "INVALID_GOAL_CONSTRAINTS",
            "add obstacles",
            request(at_joints(NEAR), path_constraints=at_pose(TIP, radius=1.0)),
            {},
        ),
        (
            "INVALID_GOAL_CONSTRAINTS",
            "trajectory_constraints",
            request(at_joints(NEAR), trajectory_constraints=msg.TrajectoryConstraints(constraints=[LEVEL])),
            {},
        ),
        (
            "INVALID_GOAL_CONSTRAINTS",
            "request of its own",
            request(at_joints([*NEAR, 0.04], [*FR3.joint_names, FINGER]), group="arm_hand"),
            {},
        ),
        ("UNRECOGNIZED_GOAL_TYPE", "either joint", request(BOTH), {}),
        ("UNRECOGNIZED_GOAL_TYPE", "gripper", request(at_pose(TIP), group="hand"), {}),
        ("INVALID_LINK_NAME", "no link 'tool0'", request(at_pose(TIP, link="tool0")), {}),
        ("INVALID_LINK_NAME", "does not move with", request(at_pose(TIP, link="fr3_link4")), {}),
        (
            "INVALID_OBJECT_NAME",
            "ghost",
            request(at_joints(NEAR), start_state=state(READY, attached_collision_objects=[UNKNOWN])),
            {},
        ),
        ("INVALID_ROBOT_STATE", "no joint 'elbow'", request(at_joints(NEAR), start_state=state([0], ["elbow"])), {}),
        ("INVALID_MOTION_PLAN", "scaling_factor", request(at_joints(NEAR), max_velocity_scaling_factor=2.0), {}),
        ("INVALID_MOTION_PLAN", "compute_cartesian_path", request(at_joints(NEAR), planner_id="LIN"), {}),
        ("UNABLE_TO_AQUIRE_SENSOR_DATA", "sensors", request(at_joints(NEAR)), {"look_around": True}),
        ("START_STATE_INVALID", "fr3_joint4", request(at_joints(NEAR), start_state=state(OUTSIDE)), {}),
        ("INVALID_ROBOT_STATE", "each name", request(at_joints(NEAR), start_state=UNNAMED_SPEED), {}),
        ("START_STATE_INVALID", FINGER, request(at_joints(NEAR), start_state=TOO_WIDE), {}),
        ("START_STATE_INVALID", "PTP", request(at_joints(NEAR), start_state=MOVING, planner_id="PTP"), {}),
        ("PLANNING_FAILED", "crate", request(at_joints(TURNED), planner_id="PTP"), HALF_WAY),
        ("START_STATE_IN_COLLISION", "crate", request(at_joints(NEAR), start_state=state(TURNED)), IN_THE_WAY),
        (
            "START_STATE_VIOLATES_PATH_CONSTRAINTS",
            "orientation",
            request(at_joints(READY), start_state=state(READY + 0.4), path_constraints=LEVEL),
            {},
        ),
        ("GOAL_STATE_INVALID", "fr3_joint4", request(at_joints(OUTSIDE)), {}),
        ("GOAL_STATE_INVALID", "outside its range", request(at_joints([0.3], [FINGER]), group="hand"), {}),
        ("GOAL_IN_COLLISION", "crate in the allowed collision matrix.", request(at_joints(TURNED)), IN_THE_WAY),
        ("GOAL_VIOLATES_PATH_CONSTRAINTS", "orientation", request(at_joints(READY + 0.4), path_constraints=LEVEL), {}),
        (
            "GOAL_VIOLATES_PATH_CONSTRAINTS",
            "orientation",
            request(at_pose(tilted(TIP, 0.5)), path_constraints=LEVEL),
            {},
        ),
        ("NO_IK_SOLUTION", "reach", request(at_pose(make_pose([3, 0, 0]))), {}),
        (
            "PLANNING_FAILED",
            "N·m",
            request(at_joints(NEAR), start_state=state(READY, attached_collision_objects=[GRIPPED])),
            {},
        ),
        ("TIMED_OUT", "time limit", request(at_joints(TURNED), allowed_planning_time=1e-6), {}),
    ],
)
def test_what_cannot_be_honoured_is_refused_with_its_code_and_a_sentence(nodes, moveit, code, words, asked, options):
    result = moveit.move(asked, plan_only=True, **options)
    assert said(result).startswith(code) and words in said(result), said(result)
    assert moveit.status == ABORTED and not result.planned_trajectory.joint_trajectory.points
    assert not moveit.scene().world.collision_objects


def test_tolerances_other_links_sets_of_goals_and_subgroups_are_honoured(moveit):
    def end(*goals, **fields):
        return motion_in(succeeded(moveit.plan(request(*goals, **fields))).trajectory).positions[-1]

    assert 1.2999 < end(at_joints(TURNED, tolerance=0.2))[0] < 1.35
    np.testing.assert_allclose(end(at_joints(TURNED), at_joints(NEAR)), NEAR, atol=1e-6)
    np.testing.assert_allclose(end(at_joints([0.3], ["fr3_joint1"])), READY + np.eye(7)[0] * 0.3, atol=1e-6)
    flange = FR3.fk(NEAR, "fr3_link8")
    in_link2 = np.linalg.inv(FR3.fk(READY, "fr3_link2")) @ flange
    np.testing.assert_allclose(FR3.fk(end(at_pose(in_link2, "fr3_link8", "fr3_link2")), "fr3_link8"), flange, atol=1e-4)
    reached = FR3.fk(end(at_pose(flange, "fr3_link8", radius=0.02, angles=None)), "fr3_link8")
    assert 0.01 < np.linalg.norm(reached[:3, 3] - flange[:3, 3]) <= 0.02
    wanted = tilted(TIP, 0.3)
    assert FR3.fk(end(at_pose(wanted, radius=None, angles=(0.05, 0.05, 3.15))))[:3, 2] @ wanted[:3, 2] >= np.cos(0.0501)

    wrist = at_joints(NEAR[4:] + 0.4, FR3.joint_names[4:])
    positions = dense(succeeded(moveit.plan(request(wrist, group="wrist"))).trajectory).positions
    np.testing.assert_allclose(positions[:, :4] - READY[:4], 0, atol=1e-5)
    from_speed = motion_in(succeeded(moveit.plan(request(at_joints(NEAR), start_state=MOVING))).trajectory)
    np.testing.assert_allclose(from_speed.velocities[0], MOVING.joint_state.velocity)
    line = dense(succeeded(moveit.plan(request(at_joints(READY + np.arange(7) / 10), planner_id="PTP"))).trajectory)
    assert np.linalg.svd(line.positions - READY, compute_uv=False)[1] < 1e-6


def test_path_constraints_and_a_speed_limit_hold_all_the_way(moveit):
    def turns(**fields):
        path = dense(succeeded(moveit.plan(request(goal, **fields))).trajectory)
        turned = Rotation.from_matrix(TIP[:3, :3].T @ FR3.fk(path.positions)[:, :3, :3])
        return path, np.abs(turned.as_euler("XYZ")).max(axis=0)

    goal = at_pose(make_pose([0.15, 0.3, -0.2]) @ TIP)
    assert turns()[1].max() > 0.02
    assert turns(path_constraints=at_pose(TIP, radius=None, angles=(0.01, 0.01, 3.1416)))[1][:2].max() <= 0.0101
    assert turns(path_constraints=at_pose(TIP, radius=None, angles=(0.02,) * 3))[1].max() <= 0.0201
    still = at_joints([0], ["fr3_joint3"], tolerance=0.002)
    path, _ = turns(path_constraints=still, max_cartesian_speed=0.3, cartesian_speed_limited_link="fr3_link8")
    speeds = np.linalg.norm(FR3.jacobian(path.positions, "fr3_link8")[:, :3] @ path.velocities[..., None], axis=1)
    assert np.abs(path.positions[:, 2]).max() <= 0.002001 and 0.28 < speeds.max() < 0.3001


def test_a_cartesian_path_is_straight_and_ends_where_it_must(moveit):
    def path(*offsets, **fields):
        waypoints = [pose_message(make_pose(offset) @ TIP) for offset in offsets]
        fields = {"group_name": "arm", "waypoints": waypoints, "max_step": 0.01, "avoid_collisions": True} | fields
        return moveit.call(srv.GetCartesianPath, "compute_cartesian_path", **fields)

    corner = succeeded(path([0.1, 0, 0], [0.1, 0, -0.1]))
    tips = FR3.fk(dense(corner.solution).positions)[:, :3, 3] - TIP[:3, 3]
    assert corner.fraction == 1 and np.minimum(np.abs(tips[:, 2]), np.abs(tips[:, 0] - 0.1)).max() < 1e-3
    np.testing.assert_allclose(tips[-1], [0.1, 0, -0.1], atol=1e-5)

    moveit.apply(box("table", TIP[:3, 3] - [0, 0, 0.15], [0.2, 0.2, 0.1]))
    cut = succeeded(path([0, 0, -0.2]))
    assert 0.3 < cut.fraction < 0.5 and "table" in said(cut)
    assert FR3.fk(motion_in(cut.solution).positions[-1])[2, 3] == pytest.approx(
        TIP[2, 3] - 0.2 * cut.fraction, abs=1e-5
    )
    through = succeeded(path([0, 0, -0.2], avoid_collisions=False))
    assert through.fraction == 1 and "INVALID_MOTION_PLAN" in said(moveit.execute(through.solution))
    assert 0 < succeeded(path([0, 2, 0])).fraction < 0.5
    assert succeeded(path([0, 0.1, 0], revolute_jump_threshold=1e-3)).fraction == 0
    assert "FAILURE: max_step" in said(path([0, 0, 0.1], max_step=0.0))
    succeeded(moveit.execute(cut.solution))


def test_the_kinematics_services_agree_with_pinocchio(moveit):
    header = Header(frame_id="fr3_link3")
    links = ["fr3_link8", "fr3_rightfinger"]
    opened = state([*NEAR, 0.03], [*FR3.joint_names, FINGER])
    found = succeeded(
        moveit.call(srv.GetPositionFK, "compute_fk", header=header, fk_link_names=links, robot_state=opened)
    )
    flange, finger = (
        FR3.fk(NEAR, "fr3_link3") @ matrix(each.pose.position, each.pose.orientation) for each in found.pose_stamped
    )
    np.testing.assert_allclose(flange, FR3.fk(NEAR, links[0]), atol=1e-9)
    assert np.linalg.norm(finger[:3, 3] - FR3.fk(NEAR, links[1])[:3, 3]) == pytest.approx(0.03)
    assert "INVALID_LINK_NAME" in said(moveit.call(srv.GetPositionFK, "compute_fk", fk_link_names=["tool0"]))

    def solve(**fields):
        target = PoseStamped(header=Header(frame_id="cell"), pose=pose_message(flange))
        asked = msg.PositionIKRequest(group_name="arm", ik_link_name=links[0], pose_stamped=target, **fields)
        return moveit.call(srv.GetPositionIK, "compute_ik", ik_request=asked)

    posture = succeeded(solve(constraints=at_joints([0.5], ["fr3_joint3"], 0.05))).solution.joint_state.position[:7]
    np.testing.assert_allclose(FR3.fk(posture, links[0]), flange, atol=1e-5)
    assert abs(posture[2] - 0.5) <= 0.05001
    moveit.apply(box("crate", flange[:3, 3]))
    succeeded(solve())
    assert "NO_IK_SOLUTION" in said(solve(avoid_collisions=True)) and "crate" in said(solve(avoid_collisions=True))

    def validity(posture, **fields):
        return moveit.call(srv.GetStateValidity, "check_state_validity", robot_state=state(posture), **fields)

    assert validity(TURNED).valid and not validity(OUTSIDE).valid and not validity(NEAR, group_name="arm").valid
    assert {(each.contact_body_2, each.body_type_2) for each in validity(NEAR).contacts} == {("crate", 1)}
    assert not moveit.call(srv.GetStateValidity, "check_state_validity", robot_state=TOO_WIDE).valid
    bounded = validity(TURNED, constraints=at_joints([0, 0], ["fr3_joint1", "fr3_joint3"]))
    assert not bounded.valid and [(each.result, each.distance) for each in bounded.constraint_result] == [
        (False, 1.5),
        (True, 0),
    ]
    (planner,) = moveit.call(srv.QueryPlannerInterfaces, "query_planner_interface").planner_interfaces
    assert (
        planner.name == "kinodyn"
        and 'group name="hand"' in latched(moveit.client, String, "robot_description_semantic").data
    )


def test_both_interfaces_see_and_change_one_world(moveit):
    client = moveit.client
    monitored = client.listen(msg.PlanningScene, "monitored_planning_scene")
    publish(client, "collision_object", box("crate", FR3.fk(TURNED)[:3, 3], frame="cell"))
    client.wait_until(lambda: any(each.world.collision_objects for each in monitored), "the monitored scene")
    assert "crate" in refused(client.plan, {"target": {"joints": TURNED}}).outcome.message
    # In a cell's own frame the standing scene stays where it is for the arm.
    elsewhere = {"base": {"position": [5, 5, 0], "orientation": [0, 0, 1, 1]}}
    assert "crate" in refused(client.plan, {"target": {"joints": TURNED}} | elsewhere).outcome.message

    client.call(
        own.SetScene,
        "set_scene",
        obstacles=[Obstacle(name="post", cylinder=[0.1, 2.0], pose=pose_message(make_pose([2, 0, 0])))],
    )
    scene = moveit.scene()
    post = scene.world.collision_objects[1]
    assert (post.id, list(post.primitives[0].dimensions), post.pose.position.x) == ("post", [2.0, 0.1], 2.0)

    matrix_ = scene.allowed_collision_matrix
    for row in matrix_.entry_values:
        row.enabled.append(True)
    matrix_.entry_names.append("crate")
    matrix_.entry_values.append(msg.AllowedCollisionEntry(enabled=[True] * len(matrix_.entry_names)))
    assert moveit.call(srv.ApplyPlanningScene, "apply_planning_scene", scene=scene).success
    assert motion_of(client.plan({"target": {"joints": TURNED}})).goal.allowed_collisions

    moved = msg.CollisionObject(id="post", operation=msg.CollisionObject.MOVE, pose=pose_message(make_pose([0, 3, 0])))
    cone = msg.CollisionObject(id="post", operation=msg.CollisionObject.APPEND, pose=pose_message(make_pose([0, 4, 0])))
    cone.primitives = [SolidPrimitive(type=SolidPrimitive.CONE, dimensions=[0.4, 0.1])]
    publish(
        client,
        "planning_scene",
        diff(moved, cone, msg.CollisionObject(id="floor", planes=[Plane(coef=[0, 0, 1, 0.5])])),
    )
    client.wait_until(lambda: len(moveit.scene().world.collision_objects) == 3, "the diff")
    shapes = motion_of(client.plan({"target": {"joints": NEAR}})).goal.obstacles
    assert [(each.name, each.position) for each in shapes[1:]] == [
        ("post", (0, 3, 0)),
        ("post", (0, 4, 0)),
        ("floor", (0, 0, -0.5)),
    ]

    before = moveit.scene().world
    for row in matrix_.entry_values:
        row.enabled = [False] * len(row.enabled)
    assert not moveit.apply(box("new", [3, 0, 0]), allowed_collision_matrix=matrix_)
    assert not moveit.apply(box("new", [3, 0, 0]), box("flat", [3, 0, 0], 0))
    assert not moveit.apply(link_padding=[msg.LinkPadding(link_name="fr3_hand", padding=0.01)])
    assert moveit.scene().world == before and "fr3_hand cannot be padded" in moveit.nodes.log("move_group").read_text()
    publish(client, "planning_scene_world", msg.PlanningSceneWorld(collision_objects=[box("new", [3, 0, 0])]))
    client.wait_until(lambda: [each.id for each in moveit.scene().world.collision_objects] == ["new"], "the world")


def test_an_attached_object_is_the_payload_until_it_is_put_down(moveit):
    client = moveit.client
    assert moveit.apply(box("part", [0, 0, 0.06], [0.02, 0.04, 0.06], FR3.tip))
    grip = msg.AttachedCollisionObject(link_name="fr3_hand", object=msg.CollisionObject(id="part"), weight=2.0)
    publish(client, "attached_collision_object", grip)
    client.wait_until(lambda: moveit.scene().robot_state.attached_collision_objects, "the attachment")
    assert not moveit.scene().world.collision_objects
    motion = motion_of(client.plan({"target": {"joints": NEAR}}))
    load = motion.goal.payload
    assert load.mass == 2 and not motion.goal.obstacles
    np.testing.assert_allclose(load.com, [0, 0, 0.06], atol=1e-6)
    np.testing.assert_allclose(np.diag(load.inertia), np.array([52, 40, 20]) * 1e-4 * 2 / 12, atol=1e-9)
    drawn = latched(
        client, MarkerArray, "markers", lambda shown: any("payload" in each.ns for each in shown.markers)
    ).markers
    assert {each.header.frame_id for each in drawn if each.frame_locked} == {"fr3_hand", f"plan/{FR3.tip}"}

    assert moveit.apply(box("shelf", (FR3.fk(TURNED) @ [0, 0, 0.08, 1])[:3], 0.02))
    assert "part" in said(moveit.plan(request(at_joints(TURNED))))
    place = make_pose([0.05, 0, 0]) @ TIP
    succeeded(moveit.move(request(at_pose(place, link="part"))))
    assert moveit.apply(attached=[msg.AttachedCollisionObject(object=msg.CollisionObject(id="part", operation=REMOVE))])
    (part,) = (each for each in moveit.scene().world.collision_objects if each.id == "part")
    np.testing.assert_allclose(matrix(part.pose.position, part.pose.orientation), place, atol=0.02)
    assert motion_of(client.plan({"target": {"joints": READY}})).goal.payload is None


def test_a_gripper_moves_and_the_arm_is_planned_with_its_fingers_where_they_are(moveit):
    def grip(width):
        return request(at_joints([width] * 2, [FINGER, "fr3_finger_joint2"]), group="hand")

    plan = succeeded(moveit.plan(grip(0.04))).trajectory
    assert plan.joint_trajectory.joint_names == [FINGER]
    assert dense(plan).velocities.max() == pytest.approx(FR3.tree.joints[FINGER].velocity, rel=1e-3)
    succeeded(moveit.execute(plan))
    assert moveit.joints()["fr3_finger_joint2"] == pytest.approx(0.04)
    assert moveit.apply(box("part", TIP[:3, 3], 0.02))
    assert motion_of(moveit.client.plan({"target": {"joints": READY}})).goal.other_joints == {FINGER: 0.04}
    answer = said(moveit.move(grip(0.0)))
    assert "GOAL_IN_COLLISION" in answer and "part" in answer

    moveit.apply(is_diff=False)
    handle = under_way(moveit, move_goal(request(at_joints(TURNED), **SLOWLY)))
    assert "CONTROL_FAILED: The arm is moving" in said(moveit.move(grip(0.0)))
    handle.cancel_goal_async()
    moveit.result(handle)
    succeeded(moveit.move(grip(0.0)))
    assert moveit.joints()[FINGER] == 0


def test_nothing_is_executed_while_a_change_that_came_by_a_topic_is_lost(moveit):
    plan = succeeded(moveit.plan(request(at_joints(NEAR)))).trajectory
    prism = box("fence", [2, 0, 0])
    prism.primitives[0].type = SolidPrimitive.PRISM
    assert not moveit.apply(prism)
    assert "fence" not in said(moveit.plan(request(at_joints(READY))))  # its sender has had an answer
    publish(moveit.client, "collision_object", prism)
    moveit.client.wait_until(lambda: "fence" in said(succeeded(moveit.plan(request(at_joints(READY))))), "the prism")
    assert moveit.apply(box("another", [0, 2, 0]))
    opening = request(at_joints([0.02], [FINGER]), group="hand")
    for answer in (moveit.move(request(at_joints(NEAR))), moveit.execute(plan), moveit.move(opening)):
        assert re.match("COLLISION_CHECKING_UNAVAILABLE: .*'fence'.*send a mesh", said(answer)), said(answer)
    np.testing.assert_allclose(moveit.posture(), READY, atol=1e-6)
    assert moveit.apply(box("fence", [2, 0, 0]))
    succeeded(moveit.execute(plan))


def test_a_load_is_not_lost_by_a_whole_scene_or_a_start_state(moveit):
    part = box("part", [0, 0, 0.06], 0.02, FR3.tip)
    grip = msg.AttachedCollisionObject(link_name=FR3.tip, object=part, weight=2.0, touch_links=["fr3_hand", "no_link"])
    assert moveit.apply(attached=[grip])
    scene = moveit.scene()
    scene.robot_state.attached_collision_objects[0].weight = 0.0  # as it comes back from MoveIt's own classes
    assert moveit.call(srv.ApplyPlanningScene, "apply_planning_scene", scene=scene).success
    (held,) = moveit.scene().robot_state.attached_collision_objects
    assert (held.weight, held.touch_links) == (2.0, ["fr3_hand"])

    def changed(operation):
        return msg.AttachedCollisionObject(
            link_name=FR3.tip, object=msg.CollisionObject(id="part", operation=operation)
        )

    assert not moveit.apply(attached=[changed(msg.CollisionObject.MOVE)])
    without = request(at_joints(NEAR), start_state=state(READY, attached_collision_objects=[changed(REMOVE)]))
    assert "INVALID_ROBOT_STATE: The arm holds 'part'" in said(moveit.move(without))


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    """Without an arm's driver or masses, on a base that moves. Only the controller `fingers` is simulated."""
    folder = tmp_path_factory.mktemp("bare")
    fingers = {"type": "FollowJointTrajectory", "action_ns": "follow", "joints": [FINGER, "fr3_finger_joint2"]}
    configuration = write_configuration(folder, "floating", fingers=fingers)
    urdf = configuration / "config" / "fr3.urdf.xacro"
    urdf.write_text(re.sub(r"(?s)<inertial>.*?</inertial>", "", urdf.read_text()))
    (folder / "slow.yaml").write_text("joint_limits: {fr3_joint1: {has_velocity_limits: true, max_velocity: 0.1}}")
    (folder / "fingers.yaml").write_text(yaml.safe_dump({"controller_names": ["fingers"], "fingers": fingers}))
    limits = [str(configuration / "config" / "joint_limits.yaml"), str(folder / "slow.yaml")]
    with move_group(folder, [], configuration, limits=limits, input_timeout=0.5, controller_timeout=1) as moveit:
        simulated = {"moveit_config": str(configuration), "controllers": str(folder / "fingers.yaml")}
        moveit.nodes.start(["gripper_simulator"], [], simulated)
        moveit.urdf = urdf
        yield moveit


def test_without_a_driver_each_lack_has_its_code(bare):
    assert "ROBOT_STATE_STALE" in said(bare.move(request(at_joints(NEAR))))
    assert "FRAME_TRANSFORM_FAILURE" in said(bare.plan(request(at_pose(TIP), start_state=state(READY))))
    drive(bare)
    assert "CONTROL_FAILED: No controller serves" in said(bare.move(request(at_joints(READY))))


def drive(moveit):
    """Publish the joint states of an arm that rests."""
    joints = state(READY).joint_state
    publisher = moveit.client.node.create_publisher(type(joints), "joint_states", 1)
    moveit.client.node.create_timer(0.05, lambda: publisher.publish(joints))
    moveit.client.wait_until(lambda: np.allclose(moveit.posture(), READY), "the joint states")


def test_a_grippers_effort_reaches_its_controller_and_a_shortfall_is_told(bare):
    commands = []

    def stay(handle):
        commands.append(handle.request.command)
        handle.succeed()
        return GripperCommand.Result()

    ActionServer(bare.client.node, GripperCommand, "hand/gripper_cmd", stay)
    drive(bare)

    def opening():
        return succeeded(bare.plan(request(at_joints([0.02], [FINGER]), group="hand"))).trajectory

    plan = opening()
    plan.joint_trajectory.points[-1].effort = [7.0]
    # Each controller is found in its own time.
    bare.client.wait_until(lambda: f"SUCCESS: {SHORT}" in said(bare.execute(plan)), "the command's controller")
    assert (commands[-1].position, commands[-1].max_effort) == (pytest.approx(0.02), 7.0)
    bare.client.wait_until(lambda: "SUCCESS" in said(bare.execute(opening(), controller_names=["fingers"])), "both")
    bare.client.wait_until(lambda: bare.joints()[FINGER] == pytest.approx(0.02), "the fingers")


def test_objects_stay_in_the_planning_frame_when_the_base_moves(bare):
    publisher = bare.client.node.create_publisher(TFMessage, "/tf_static", LATCHED)

    def place_base(x):
        base = TransformStamped(header=Header(frame_id="cell"), child_frame_id=FR3.root)
        base.transform.translation.x = x
        publisher.publish(TFMessage(transforms=[base]))
        bare.client.wait_until(lambda: base_in(bare.scene()) == pytest.approx(x), "the base")

    def base_in(scene):
        return scene.robot_state.multi_dof_joint_state.transforms[0].translation.x

    def is_free():
        return bare.call(srv.GetStateValidity, "check_state_validity", robot_state=state(READY)).valid

    place_base(1.0)
    assert bare.apply(box("crate", TIP[:3, 3] + [3, 0, 0])) and is_free()
    place_base(3.0)
    assert not is_free()
    (crate,) = bare.scene().world.collision_objects
    assert crate.pose.position.x == pytest.approx(TIP[0, 3] + 3) and bare.apply(is_diff=False)


def test_an_arm_without_masses_plans_under_several_limits_files_but_gives_no_torques(bare, tmp_path):
    with Nodes(tmp_path) as others:
        forward = {"robot": str(bare.urdf), "effort_feedforward": "full"}
        others.start(["trajectory_optimizer", SIMULATOR], [], forward, "other")
        plan = succeeded(bare.plan(request(at_joints(NEAR), start_state=state(READY))))
        assert 0.099 < dense(plan.trajectory).velocities[:, 0].max() < 0.10002
        assert re.search("Not checked: .*(effort|torque)", said(plan))
        for name, process in others.processes.items():
            assert process.wait(120) == 2 and "no moving link of fr3 has mass" in others.log(name).read_text()
