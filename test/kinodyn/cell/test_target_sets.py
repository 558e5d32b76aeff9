"""`any_of`, `symmetry`, `free` axes and a target's `tolerance`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from kinodyn import Goal, InputError, Motion, Refusal, verify
from support.cell_oracle import DOWN, Oracle, placement
from support.motions import kinds, stops
from support.planning import FR3_START, UR5E_START, UR5E_TARGET, goal_to, planner_of, refusal

LIMITS = {"limits": {"acceleration": 8}}
PLACE = [0.3, 0.35, 0.3]


def plan(name, start, target, **keys):
    planner = planner_of(name)
    motion = planner.plan(goal_to(start, target, **LIMITS | keys))
    return motion, Oracle(planner.robot, keys, motion, 500)


def spun(angle, axis="z"):
    return (Rotation.from_quat(DOWN) * Rotation.from_euler(axis, angle)).as_quat().tolist()


@pytest.mark.parametrize(("name", "start"), [("ur5e", UR5E_START), ("fr3", FR3_START)])
@pytest.mark.parametrize("seed", range(3))
def test_a_set_is_as_quick_as_its_best_target_and_names_it(name, start, seed):
    rng = np.random.default_rng(seed)
    places = rng.uniform([-0.3, 0.3, 0.15], [0.45, 0.5, 0.5], (6, 3))
    targets = [{"pose": {"position": place, "orientation": spun(rng.uniform(-2, 2))}} for place in places]
    alone = [plan(name, start, target)[0].duration for target in targets]
    motion, oracle = plan(name, start, {"any_of": [{"pose": {"position": [3, 0, 0]}}, *targets]})
    assert motion.duration <= 1.03 * min(alone)
    assert_allclose(oracle.poses[-1], placement(targets[motion.report.chosen - 1]["pose"]).homogeneous, atol=1e-5)
    again = Motion.from_dict(motion.to_dict())
    assert again.report.chosen == verify(planner_of(name).robot, again).chosen == motion.report.chosen


def test_targets_that_collide_or_lie_outside_the_range_do_not_spoil_the_rest():
    blocked = {"name": "crate", "box": [0.2, 0.2, 0.2], "position": [0.5, 0.2, 0.4]}
    targets = [
        {"pose": {"position": blocked["position"], "orientation": DOWN}},
        {"joints": [9] * 6},
        {"joints": UR5E_TARGET},
    ]
    start = [-1, *UR5E_START[1:]]
    motion, _ = plan("ur5e", start, {"any_of": targets}, obstacles=[blocked])
    assert motion.report.chosen == 2 and "any_of[2]" in motion.report.summary()
    error = refusal("ur5e", start, {"any_of": targets[:2]}, obstacles=[blocked])
    assert error.reason.startswith("None of the 2 targets will do. target.any_of[")


def test_a_motion_that_ends_at_none_of_a_set_is_a_fault():
    robot = planner_of("ur5e").robot
    motion = stops(robot, [0, 5], UR5E_START, np.add(UR5E_TARGET, 0.02))
    report = verify(robot, motion, goal_to(UR5E_START, {"any_of": ["up", {"joints": UR5E_TARGET, "tolerance": 0.01}]}))
    assert kinds(report) == {"target"} and report.chosen is None
    report = verify(robot, motion, goal_to(UR5E_START, {"any_of": ["up", {"joints": UR5E_TARGET}], "tolerance": 0.021}))
    assert report.verified and report.chosen == 1


@pytest.mark.parametrize("approach", [{}, {"tool": {"approach": 0.08}}])
def test_symmetry_takes_the_nearest_turn(approach):
    near = Rotation.from_matrix(planner_of("ur5e").robot.fk(UR5E_START)[:3, :3])
    turned = (near * Rotation.from_euler("z", 2 * np.pi / 3 + 0.1)).as_quat()
    pose = {"position": [0.45, 0.2, 0.4], "orientation": turned}
    exact, _ = plan("ur5e", UR5E_START, {"pose": pose}, **approach)
    motion, oracle = plan("ur5e", UR5E_START, {"pose": pose | {"symmetry": 3}}, **approach)
    assert motion.duration < 0.8 * exact.duration
    assert_allclose((near.inv() * Rotation.from_matrix(oracle.poses[-1, :3, :3])).as_rotvec(), [0, 0, 0.1], atol=1e-5)
    assert kinds(verify(planner_of("ur5e").robot, motion, {"target": {"pose": pose | {"symmetry": 2}}})) >= {"target"}


@pytest.mark.parametrize(("name", "start"), [("ur5e", UR5E_START), ("fr3", FR3_START)])
@pytest.mark.parametrize("free", ["rz", "rx", "x", "x y rz", ["rx", "ry"], "z rx ry rz"])
def test_free_axes_save_time_and_the_others_hold(name, start, free):
    pose = {"position": PLACE, "orientation": (Rotation.from_quat(spun(2.4)) * Rotation.from_euler("x", 0.5)).as_quat()}
    exact, _ = plan(name, start, {"pose": pose})
    motion, oracle = plan(name, start, {"pose": pose | {"free": free}})
    assert motion.duration < 1.001 * exact.duration
    miss = np.linalg.inv(placement(pose).homogeneous) @ oracle.poses[-1]
    errors = dict(
        zip(
            ["x", "y", "z", "rx", "ry", "rz"],
            [*miss[:3, 3], *Rotation.from_matrix(miss[:3, :3]).as_rotvec()],
            strict=True,
        )
    )
    axes = free.split() if isinstance(free, str) else free
    assert max(abs(error) for axis, error in errors.items() if axis not in axes) < 2e-5
    assert max(abs(errors[axis]) for axis in axes) > 0.01
    assert "target" in kinds(verify(planner_of(name).robot, motion, {"target": {"pose": pose}}))


def test_a_free_spin_holds_the_axis_along_an_approach_and_at_a_via_point():
    pose = {"position": PLACE, "orientation": spun(2.8), "free": "rz"}
    via = [{"pose": {"position": [0.5, 0.25, 0.5], "orientation": spun(-2.8), "free": "rz"}}]
    motion, oracle = plan("ur5e", UR5E_START, {"pose": pose}, via=via, tool={"approach": 0.1})
    assert np.ptp(motion.positions[:, 5]) < 0.5
    last = np.linalg.norm(oracle.places - PLACE, axis=1) < 0.099
    assert np.abs(oracle.places[last, :2] - PLACE[:2]).max() < 1e-3
    assert oracle.poses[last, 2, 2].max() < -np.cos(0.01)
    robot = planner_of("ur5e").robot
    tilted = [{"pose": via[0]["pose"] | {"orientation": spun(0.01, "x")}}]
    assert kinds(verify(robot, motion, {"via": tilted})) == {"via"}
    assert kinds(verify(robot, motion, {"tool": {"approach": {"distance": 0.1, "angle": 1e-5}}})) == {"line"}


def test_a_line_may_turn_its_axis_while_the_spin_is_free():
    pose = {"position": [0.45, -0.1, 0.35], "orientation": spun(0.7, "x"), "free": "rz"}
    _, oracle = plan("ur5e", UR5E_START, {"pose": pose, "line": True})
    way = oracle.places[-1] - oracle.places[0]
    along = (oracle.places - oracle.places[0]) @ way / (way @ way)
    turned = np.arccos(np.clip(oracle.poses[:, :3, 2] @ oracle.poses[0, :3, 2], -1, 1))
    assert_allclose(turned, along * turned[-1], atol=0.012)


@pytest.mark.parametrize(
    ("tolerance", "most"), [(0.05, (0.05, 0.05)), ({"position": 0.05}, (0.05, 1e-5)), ({"angle": 0.3}, (1e-5, 0.3))]
)
def test_a_poses_tolerance_is_used_and_kept(tolerance, most):
    pose = {"position": PLACE, "orientation": spun(0)}
    exact, _ = plan("ur5e", UR5E_START, {"pose": pose})
    motion, oracle = plan("ur5e", UR5E_START, {"pose": pose, "tolerance": tolerance})
    miss = np.linalg.inv(placement(pose).homogeneous) @ oracle.poses[-1]
    misses = np.array([np.linalg.norm(miss[:3, 3]), Rotation.from_matrix(miss[:3, :3]).magnitude()])
    assert (misses <= most).all() and (misses / most).max() > 0.9
    assert motion.duration < 0.995 * exact.duration


def test_joints_stop_at_the_near_edge_of_their_tolerance_or_stay_within_it():
    motion, _ = plan("ur5e", UR5E_START, {"joints": UR5E_TARGET, "tolerance": 0.1})
    assert motion.positions[-1, 0] == pytest.approx(1.4, abs=5e-3)
    assert np.abs(motion.positions[-1] - UR5E_TARGET).max() <= 0.1
    still, _ = plan("ur5e", UR5E_START, {"joints": np.add(UR5E_START, 0.05), "tolerance": 0.1})
    assert not np.ptp(still.positions, axis=0).any()


def test_a_tolerance_reaches_a_pose_just_beyond_the_arm():
    stretched = planner_of("two_link").robot.fk([0.5, 0])[:3, 3]
    beyond = {"pose": {"position": stretched * (1 + 0.004 / np.linalg.norm(stretched))}}
    assert refusal("two_link", [0, 1], beyond).code == Refusal.UNREACHABLE
    motion = planner_of("two_link").plan(goal_to([0, 1], beyond | {"tolerance": 0.01}))
    assert (
        np.linalg.norm(planner_of("two_link").robot.fk(motion.positions[-1])[:3, 3] - beyond["pose"]["position"]) < 0.01
    )


POSE = {"position": PLACE, "orientation": DOWN}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"target": {"any_of": []}}, "target: needs joints or a pose"),
        ({"target": {"any_of": ["up"], "joints": "up"}}, "target.any_of: give any_of, or"),
        ({"target": {"any_of": ["up", {"any_of": ["up"]}]}}, r"target.any_of\[1\].any_of: unknown key"),
        ({"target": {"any_of": [{"pose": POSE | {"symmetry": 36}}] * 8}}, "288 targets are above the limit"),
        ({"target": {"pose": {"position": PLACE, "free": "rz"}}}, "target.pose.free: needs an orientation"),
        ({"target": {"pose": POSE | {"free": "yaw"}}}, r"target.pose.free\[0\]: unknown value"),
        ({"target": {"pose": POSE | {"symmetry": 2.5}}}, "target.pose.symmetry: must be a whole number"),
        ({"target": {"joints": "up", "tolerance": {"position": 1}}}, "target.tolerance: is one number"),
        ({"target": {"pose": POSE | {"free": "x"}, "line": True}}, "target.pose.free: a straight leg needs"),
        (
            {"target": {"pose": POSE | {"free": "rx"}}, "tool": {"approach": 0.1}},
            "tool.approach.direction: is required",
        ),
        ({"target": "up", "via": [{"pose": POSE | {"symmetry": 2}}]}, r"via\[0\].pose.symmetry: only a target"),
    ],
)
def test_a_bad_set_is_refused_by_its_field(keys, message):
    with pytest.raises(InputError, match=message):
        Goal(start="home", **keys).resolve(planner_of("ur5e").robot)
