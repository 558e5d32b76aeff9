"""Figures as people write them, states as encoders measure them, and arms with fewer than six joints."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from kinodyn import Goal, IKSolver, Refusal, load_robot, verify
from support.cell_oracle import Oracle
from support.chains import joint, link, urdf
from support.motions import brute_force, kinds, stops
from support.planning import FR3_START, UR5E_START, UR5E_TARGET, goal_to, planner_of, refusal

X, Y, Z = np.eye(3)


def arm(*joints, **limit):
    parts = [link("link0", None), link("tool0", None)]
    for index, (xyz, axis, rpy) in enumerate(joints, 1):
        parts += [
            link(f"link{index}"),
            joint(f"j{index}", f"link{index - 1}", f"link{index}", xyz=xyz, rpy=rpy, axis=axis, **limit),
        ]
    return load_robot(urdf(*parts, joint("flange", f"link{len(joints)}", "tool0", "fixed", xyz=(0.1, 0, 0))))


LEVEL = (0, 0, 0)
FIVE = arm(
    (0.1 * Z, Z, LEVEL),
    (0.05 * Z, Z, (-1.5708, 0, 0)),
    (0.25 * X, Z, LEVEL),
    (0.25 * X, Z, (3.1416, 0, 0)),
    (0.05 * X, X, LEVEL),
)
SIX = arm(
    (0.4 * Z, Z, LEVEL),
    (0.05 * X, Y, LEVEL),
    (0.5 * Z, Y, LEVEL),
    (0.1 * X, X, LEVEL),
    (0.4 * X, Y, LEVEL),
    (0.08 * X, X, LEVEL),
)
HINGE = arm((0.1 * Z, Z, LEVEL), (0.3 * X, Y, LEVEL), lower=-3.14, upper=1.5707)


def written(pose, decimals):
    return {
        "position": pose[:3, 3].round(decimals),
        "orientation": Rotation.from_matrix(pose[:3, :3]).as_quat().round(decimals),
    }


@pytest.mark.parametrize("decimals", [3, 4])
@pytest.mark.parametrize("seed", range(4))
def test_five_joints_meet_a_rounded_pose_and_say_by_how_much_they_miss(decimals, seed):
    exact = FIVE.fk(np.random.default_rng(seed).uniform(0.3, 1.2, 5))
    keys = {"tool": {"approach": {"distance": 0.02, "direction": [0, 0, -1]}}} if seed % 2 else {}
    motion = planner_of(FIVE).plan(goal_to([0, 0.3, 0.5, 0.2, 0], {"pose": written(exact, decimals)}, **keys))
    assert np.abs(FIVE.fk(motion.positions[-1]) - exact).max() < 2.5 * 10.0**-decimals
    assert decimals == 4 or any("as near as this arm comes" in note for note in motion.report.notes)


def test_a_miss_that_the_joints_could_mend_or_that_is_no_rounding_stays_a_fault():
    start, end = [0, 0.3, 0.5, 0.2, 0], np.array([0.5, 0.6, 0.7, 0.4, 0.3])
    goal = goal_to(start, {"pose": FIVE.fk(end)})
    assert kinds(verify(FIVE, stops(FIVE, [0, 5], start, end + np.array([0, 1e-4, 0, 0, 0])), goal)) == {"target"}
    pose = FIVE.fk(end).copy()
    pose[:3, :3] = Rotation.from_rotvec(0.02 * Z).as_matrix() @ pose[:3, :3]
    assert refusal(FIVE, start, {"pose": pose}).code == Refusal.UNREACHABLE
    motion = planner_of(FIVE).plan(goal_to(start, {"pose": pose, "tolerance": {"position": 0.001, "angle": 0.03}}))
    assert np.linalg.norm(FIVE.fk(motion.positions[-1])[:3, 3] - pose[:3, 3]) <= 0.001


def test_a_tolerance_below_the_rounding_is_kept():
    start, pose = [0, 0.3], {"position": HINGE.fk([0.5, 0.6])[:3, 3] + 3e-4 * Z}
    motion = planner_of(HINGE).plan(goal_to(start, {"pose": pose}))
    exact = {"pose": pose, "tolerance": 1e-4}
    assert kinds(verify(HINGE, motion, goal_to(start, exact))) == {"target"}
    assert refusal(HINGE, start, exact).code == Refusal.UNREACHABLE


@pytest.mark.parametrize("way", [[0, 0.1, 0], [0, 0.08, 0.06], [-0.1, -0.02, 0]])
def test_a_line_starts_at_a_wrist_singularity(way):
    start = np.array([0, 0.2, -0.1, 0, 0, 0.0])
    pose = SIX.fk(start).copy()
    pose[:3, 3] += way
    motion = planner_of(SIX).plan(goal_to(start, {"pose": pose, "line": True}, limits={"acceleration": 5}))
    oracle = Oracle(SIX, {}, motion)
    assert np.linalg.norm(np.cross(oracle.places - pose[:3, 3], way), axis=1).max() < 1.0001e-3 * np.linalg.norm(way)
    assert Rotation.from_matrix(pose[:3, :3].T @ oracle.poses[:, :3, :3]).magnitude().max() < 0.010001


@pytest.mark.parametrize("aside", [1e-5, 3e-4, 2e-3, 4e-3])
def test_a_line_passes_beside_a_wrist_singularity(aside):
    ends = np.array([SIX.fk(np.zeros(6))] * 2)
    ends[:, :3, 3] += [[0, aside, 0.12], [0, aside, -0.12]]
    start = IKSolver(SIX).solve(ends[0], [0, 0, -0.3, 0, 0.3, 0]).positions
    motion = planner_of(SIX).plan(goal_to(start, {"pose": ends[1], "line": True}, limits={"acceleration": 5}))
    assert np.abs(Oracle(SIX, {}, motion).places[:, :2] - ends[0, :2, 3]).max() < 1.0001e-3
    assert aside > 1e-3 or np.ptp(motion.positions[:, 3]) < 0.1


def test_a_limit_that_was_cut_short_is_taken_for_the_angle_that_it_means():
    motion = planner_of(HINGE).plan(goal_to([0, 0], [-np.pi, np.pi / 2]))
    assert list(motion.positions[-1]) == [-3.14, 1.5707]
    assert any("looks rounded" in note for note in verify(HINGE, motion).notes)
    assert refusal(HINGE, [0, 0], [-3.1412, 0]).code == refusal(HINGE, [0, 0], [0, 1.572]).code == Refusal.OUT_OF_RANGE


@pytest.mark.parametrize("keys", [{}, {"duration": 3}, {"start_velocity": [0.5, -0.1]}])
@pytest.mark.parametrize(
    "target", [{"joints": [0, 0]}, {"joints": [-3.14, 1.5707]}, {"joints": [-3.14, 0], "tolerance": 0.05}]
)
def test_a_start_just_outside_the_range_moves_in_and_no_further_out(keys, target):
    motion = planner_of(HINGE).plan(goal_to([-3.148, 1.573], target, **keys))
    q = brute_force(HINGE, motion, 50)[1]["position"]
    assert q[:, 0].min() > -3.148001 and q[:, 1].max() < 1.573001
    assert q[-1, 0] > -3.140001 and q[-1, 1] < 1.570701
    assert any("outside its range" in note for note in motion.report.notes)


def test_only_a_goals_own_start_and_only_a_hair_is_excused():
    assert refusal(HINGE, [-3.16, 0], [0, 0]).code == Refusal.OUT_OF_RANGE
    further = stops(HINGE, [0, 5, 10], [-3.145, 0], [-3.146, 0], [0, 0])
    assert kinds(verify(HINGE, further, goal_to([-3.145, 0], [0, 0]))) == {"position"}
    inward = stops(HINGE, [0, 10], [-3.145, 0], [0, 0])
    assert verify(HINGE, inward, goal_to([-3.145, 0], [0, 0])).verified
    assert kinds(verify(HINGE, inward)) == kinds(verify(HINGE, inward, {"clearance": 0.1})) == {"position"}
    still = stops(HINGE, [0, 1], [-3.145, 0], [-3.145, 0])
    assert kinds(verify(HINGE, still, goal_to([-3.145, 0], {"joints": [-3.14, 0], "tolerance": 0.1}))) == {"position"}


@pytest.mark.parametrize("limits", [{}, {"acceleration": 5}, {"acceleration": 5, "jerk": 40}])
@pytest.mark.parametrize(("speed", "scale"), [(3.2, 1), (2.5, 0.3), (-1.5, 0.3)])
def test_a_start_above_the_speed_limit_slows_into_it_and_stays_there(limits, speed, scale):
    planner = planner_of("ur5e")
    limits = limits | {"scale": {"velocity": scale}}
    goal = goal_to([-2, *UR5E_START[1:]], UR5E_TARGET, start_velocity=[speed, 0, 0, 0, 0, 0], limits=limits)
    motion = planner.plan(goal)
    times, values = brute_force(planner.robot, motion, 50)
    shares = np.abs(values["velocity"]) / (scale * planner.robot.limits.velocity)
    excess = abs(speed) - scale * planner.robot.limits.velocity[0]
    in_time = 0.05 + 2 * (excess / motion.limits.acceleration[0] + 5 / motion.limits.jerk[0])
    assert shares.max() <= shares[0, 0] * 1.0001 and shares[times > in_time].max() <= 1.0001
    assert any(line.startswith("velocity of shoulder_pan_joint until") for line in motion.report.not_checked)
    assert planner.brake(motion, 0.01).report.verified


def test_a_motion_that_stays_too_fast_or_a_start_far_above_the_limit_is_not_excused():
    planner = planner_of("ur5e")
    motion = planner.plan(goal_to([-2, *UR5E_START[1:]], UR5E_TARGET, start_velocity=[3, 0, 0, 0, 0, 0]))
    report = verify(planner.robot, motion, {"limits": {"velocity": {"shoulder_pan_joint": 2}}})
    assert kinds(report) == {"velocity"}
    assert refusal("ur5e", UR5E_START, UR5E_TARGET, start_velocity=[3.5, 0, 0, 0, 0, 0]).code == Refusal.OUT_OF_RANGE


def test_a_smooth_motion_is_the_quintic_of_least_jerk_until_a_limit_binds():
    planner, target = planner_of("fr3"), np.add(FR3_START, [1, 0.3, -0.5, 0.4, 0, 0.2, -1])
    keys = {"objective": "smooth", "duration": 2.0}
    motion = planner.plan(goal_to(FR3_START, target, **keys))
    least = 720 * ((target - FR3_START) ** 2).sum() / 2.0**5
    assert least < motion.report.cost < 1.01 * least
    times, values = brute_force(planner.robot, motion, 50)
    power = (values["jerk"] ** 2).sum(axis=1)
    assert motion.report.cost == pytest.approx(np.sum((power[1:] + power[:-1]) / 2 * np.diff(times)), rel=1e-3)
    slower = planner.plan(goal_to(FR3_START, target, limits={"velocity": 0.7}, **keys))
    assert slower.report.cost > 1.1 * least and slower.report.usage["velocity"]["fr3_joint1"].share > 0.99
    assert refusal("fr3", FR3_START, target, objective="smooth", duration=0.2).code == Refusal.TOO_SHORT
    assert Goal.from_dict(motion.goal.to_dict()).objective == "smooth"
