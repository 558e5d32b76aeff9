"""`base`, `tcp` and `other_joints`."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from kinodyn import Goal, InputError, Motion, Payload, PlanningError, load_robot, verify
from support.cell_oracle import DOWN, Oracle, placement
from support.motions import kinds
from support.planning import FR3_START, FR3_TARGET, UR5E_START, planner_of

TCP = {
    "position": [0, 0.05, 0.2],
    "orientation": Rotation.from_rotvec([0.4, 0, 0]).as_quat().tolist(),
    "mass": 1.5,
    "com": [0, 0.01, 0.08],
    "inertia": [0.01, 0.02, 0.015],
    "shape": {"cylinder": {"radius": 0.03, "length": 0.15}, "position": [0, 0, 0.08]},
}
LOAD = {"mass": 3.0, "com": [0.02, 0, 0.04], "shape": {"box": [0.08, 0.08, 0.08], "position": [0, 0, 0.04]}}


def in_cell(base, position, orientation=DOWN):
    pose = placement(base) * placement({"position": position, "orientation": orientation})
    return {
        "position": pose.translation.tolist(),
        "orientation": Rotation.from_matrix(pose.rotation).as_quat().tolist(),
    }


@pytest.mark.parametrize("lean", [[0, 0, 1.1], [1.2, 0.3, 0], [np.pi, 0, 0]], ids=["floor", "wall", "ceiling"])
def test_poses_obstacles_and_gravity_are_the_cells(lean):
    planner = planner_of("ur5e")
    base = {"position": [1, 2, 0.5], "orientation": Rotation.from_rotvec(lean).as_quat().tolist()}
    ball = {"name": "ball", "sphere": 0.11} | in_cell(base, [0.42, 0.40, 0.31])
    keys = {"start": UR5E_START, "target": {"pose": in_cell(base, [0.0, 0.6, 0.2])}, "obstacles": [ball]}
    keys |= {"base": base, "tcp": TCP, "payload": LOAD, "clearance": 0.02, "tool": {"speed": 1.0}}
    motion = planner.plan(Goal(**keys))
    oracle = Oracle(planner.robot, keys, motion, 400)
    assert_allclose(oracle.poses[-1], placement(keys["target"]["pose"]).homogeneous, atol=1e-5)
    assert 0.97 < oracle.speeds.max() < 1.0001
    assert_allclose(motion.effort[[0, -1]], oracle.torques[[0, -1]], atol=1e-6)
    shares = np.abs(oracle.torques).max(axis=0) / planner.robot.limits.effort
    assert_allclose([use.share for use in motion.report.usage["effort"].values()], shares, atol=0.02)
    assert 0.0199 < min(oracle.distances(body, "ball").min() for body in ("tcp", "payload")) < 0.06

    assert verify(planner.robot, Motion.from_dict(motion.to_dict())).verified
    assert "target" in kinds(verify(planner.robot, motion, {"tcp": {"position": [0, 0.05, 0.201]}}))
    assert "target" in kinds(verify(planner.robot, motion, {"base": {"position": [1, 2, 0.501]}}))
    assert "effort_column" in kinds(verify(planner.robot, motion, {"tcp": {"mass": 2}}))
    fat = {"tcp": {"shape": {"sphere": 0.25, "position": [0, 0, 0.3]}}}
    assert any("tcp" in str(fault) for fault in verify(planner.robot, motion, fat).faults)


def test_directions_are_the_cells():
    planner = planner_of("ur5e")
    base = {"orientation": Rotation.from_rotvec([0.5, 0, 0]).as_quat().tolist()}
    level = Rotation.from_matrix(planner.robot.fk(UR5E_START)[:3, :3]).as_quat()
    keys = {"start": UR5E_START, "target": {"pose": in_cell(base, [0.3, 0.4, 0.3], level)}, "base": base}
    keys["tool"] = {"approach": {"distance": 0.1, "direction": [0, 0, -1]}, "upright": 0.05}
    motion = planner.plan(Goal(**keys))
    oracle = Oracle(planner.robot, keys, motion)
    offsets = oracle.places - oracle.places[-1]
    last = np.linalg.norm(offsets, axis=1) < 0.099
    assert np.abs(offsets[last, :2]).max() < 1e-3 and offsets[last, 2].max() > 0.09
    up = oracle.poses[0, 2, :3]
    assert (oracle.poses[:, 2, :3] @ up).min() > np.cos(0.0501)
    assert planner.brake(motion, 0.3 * motion.duration).report.verified


def test_fingers_collide_and_weigh_where_other_joints_puts_them():
    planner = planner_of("fr3")
    finger = planner.robot.fk(FR3_TARGET, "fr3_leftfinger")
    beside = {"name": "pin", "sphere": 0.005, "position": (finger @ [0, 0.055, 0.03, 1])[:3].tolist()}
    keys = {"start": FR3_START, "target": {"joints": FR3_TARGET}, "obstacles": [beside]}
    closed = planner.plan(Goal(**keys))
    opened = {"other_joints": {"fr3_finger_joint2": 0.04}}  # the finger that mimics moves its leader too
    assert "collision" in kinds(verify(planner.robot, closed, opened))
    with pytest.raises(PlanningError, match=r"fr3_leftfinger.* pin"):
        planner.plan(Goal(**keys, **opened))

    keys = {"start": FR3_START, "target": {"joints": FR3_TARGET}} | opened
    motion = planner.plan(Goal(**keys))
    both = {"other_joints": {"fr3_finger_joint1": 0.04, "fr3_finger_joint2": 0.04}}
    oracle = Oracle(planner.robot, both, motion, 20)
    states = oracle.states[:, :, oracle.columns]
    assert_allclose(Goal(**keys).resolve(planner.robot).robot.inverse_dynamics(*states), oracle.torques, atol=1e-8)
    assert np.abs(planner.robot.inverse_dynamics(*states) - oracle.torques).max() > 1e-5


def test_a_robots_own_payload_stays_where_it_is_under_a_tcp():
    robot = load_robot("ur5e").with_payload(Payload(2, [0.03, 0, 0.1], [0.01, 0.02, 0.03]))
    task = Goal(start=UR5E_START, target="up", tcp={key: TCP[key] for key in ("position", "orientation")}).resolve(
        robot
    )
    state = np.random.default_rng(0).normal(size=(3, 6))
    assert_allclose(task.robot.inverse_dynamics(*state), robot.inverse_dynamics(*state), atol=1e-10)
    assert_allclose(pickle.loads(pickle.dumps(task.robot)).fk(state[0]), task.robot.fk(state[0]))


def test_what_a_cell_leaves_unchecked_is_listed():
    planner = planner_of("ur5e")
    motion = planner.plan(Goal(start="home", target="up", tcp={"position": [0, 0, 0.2]}, base={"position": [1, 0, 0]}))
    assert "collisions of the tcp: it has no shape" in motion.report.not_checked
    lost = verify(planner.robot, motion, Goal(start="home", target="up")).not_checked
    assert {"base", "tcp"} <= {line.partition(":")[0] for line in lost}


def test_a_goal_with_a_cell_is_saved_whole(tmp_path):
    goal = Goal(start="home", target="up", tcp=TCP, base=placement(TCP).homogeneous, other_joints={"finger": "2 deg"})
    goal.save(tmp_path / "goal.yaml")
    assert Goal.load(tmp_path / "goal.yaml") == goal


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"other_joints": {"fr3_joint1": 0}}, "other_joints.fr3_joint1: it moves with the arm"),
        ({"other_joints": {"fr3_finger_joint": 0}}, "other_joints: there is no joint .*fr3_finger_joint"),
        ({"other_joints": {"fr3_finger_joint1": 0.05}}, "outside its range"),
        (
            {"other_joints": {"fr3_finger_joint1": 0.01, "fr3_finger_joint2": 0.02}},
            "other_joints.fr3_finger_joint2.*coupled",
        ),
        ({"other_joints": [0.01]}, "other_joints: expected a map"),
        ({"tcp": {"com": [0, 0, 0.1]}}, "tcp.mass: is required"),
        ({"tcp": {"mass": 1, "inertia": [1, 1, -1]}}, "tcp.inertia: no body has"),
        ({"tcp": {"shape": {"box": [1, 1]}}}, "tcp.shape.box"),
        ({"base": {"orientation": [0, 0, 0, 0]}}, "base.orientation"),
        ({"base": {"postion": [0, 0, 0]}}, "base.postion.*position"),
    ],
)
def test_a_bad_cell_is_refused_by_its_field(keys, message):
    with pytest.raises(InputError, match=message):
        Goal(start=FR3_START, target={"joints": FR3_TARGET}, **keys).resolve(planner_of("fr3").robot)


def test_gravity_is_not_turned_twice():
    hanging = load_robot("ur5e", gravity=[0, 0, 9.81])
    goal = Goal(start="home", target="up", base={"orientation": [1, 0, 0, 0]})
    assert_allclose(goal.resolve(hanging).robot.gravity, [0, 0, 9.81], atol=1e-12)
    with pytest.raises(InputError, match=r"base.orientation: puts gravity at"):
        Goal(start="home", target="up", base={"orientation": [1, 0, 0, 1]}).resolve(hanging)
