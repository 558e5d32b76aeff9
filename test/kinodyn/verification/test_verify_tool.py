"""Poses, via points, lines, the upright axis, the tip's speed and the rate of torque, against brute force."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation, Slerp

from kinodyn import Goal, Motion, load_robot, verify
from kinodyn.verification import verify_task
from support.chains import random_chain
from support.motions import goal_of, kinds, one_joint, scipy_curve, stops


@pytest.fixture(scope="module")
def ur5e():
    return load_robot("ur5e")


@pytest.fixture(scope="module")
def slides():
    """The tip is at (x, y) for the joints [x, y, 0], plus a constant."""
    return load_robot("ppp")


def wandering(seed, size=None):
    rng = np.random.default_rng(seed)
    robot = load_robot(random_chain(seed) if seed % 3 else "fr3")
    times = np.r_[0, np.cumsum(10 ** rng.uniform(-1, 0.3, 3))]
    states = (size or 10 ** rng.uniform(-1.5, 0.2)) * rng.normal(size=(3, 4, robot.dof))
    return robot, Motion.from_samples(robot.joint_names, times, *states)


def dense_times(motion, samples=2001):
    return np.linspace(motion.times[:-1] + 2e-8, motion.times[1:] - 2e-8, samples).T.ravel()


def assert_largest(found, sampled):
    assert np.all(found >= sampled * (1 - 1e-5))
    assert found == pytest.approx(sampled, rel=5e-4)


@pytest.mark.parametrize("seed", range(9))
def test_the_rate_of_torque_agrees_with_differences(seed):
    robot, motion = wandering(seed)
    times, curve = dense_times(motion, 8001), scipy_curve(motion)
    after, before = (robot.inverse_dynamics(*(curve(times + h, nu=k) for k in range(3))) for h in (1e-8, -1e-8))
    sampled = np.abs(after - before).max(axis=0) / 2e-8
    limit = np.minimum(sampled + 1e-3, robot.limits.effort_rate)
    usage = verify(robot, motion, goal_of(motion, limits={"effort_rate": limit})).usage["effort_rate"]
    assert_largest(np.array([abs(usage[name].value) for name in robot.joint_names]) + 1, sampled + 1)


def test_reversing_friction_counts_in_the_rate_of_torque():
    robot = one_joint(friction=2)
    motion = Motion.from_samples(["j"], [0, 1], [[0], [1.3]], [[-3.7], [6.3]], [[10], [10]])
    (fault,) = verify(robot, motion, goal_of(motion, limits={"effort_rate": 399})).faults
    assert (fault.kind, fault.time, fault.value) == ("effort_rate", pytest.approx(0.37), pytest.approx(2 * 10 / 0.05))


def test_the_planner_gets_both_sides_of_a_jump_in_the_rate_of_torque():
    robot = one_joint()
    motion = stops(robot, [0, 1, 2], 0, 1, -0.1)
    goal = goal_of(motion, limits={"effort_rate": 50})
    peaks = verify_task(goal.resolve(robot), motion).peaks["effort_rate"]
    assert peaks.share == pytest.approx([1.2, 1.2, -1.32, -1.32])
    assert peaks.time == pytest.approx([0, 1, 1, 2], abs=1e-9) and peaks.time[1] < 1 == peaks.time[2]


def test_the_fr3_has_a_limit_on_the_rate_of_torque():
    robot = load_robot("fr3")
    home = np.array([0, -0.8, 0, -2.4, 0, 1.6, 0.8])
    assert "effort_rate" in verify(robot, stops(robot, [0, 1], home, home + 0.1)).checked
    assert kinds(verify(robot, stops(robot, [0, 0.02], home, home + 3e-4))) == {"effort_rate"}


@pytest.mark.parametrize("seed", range(9))
def test_speed_tilt_and_line_agree_with_dense_sampling(seed):
    robot, motion = wandering(seed, 0.2)
    axis, direction = Rotation.random(2, seed).apply([0, 0, 1])
    goal = goal_of(motion, tool={"speed": 0.1, "upright": {"angle": 0.1, "axis": axis, "direction": direction}})
    goal = replace(goal, target=replace(goal.target, line={"tolerance": 0.01, "angle": 0.03}))
    usage = verify(robot, motion, goal).usage
    times, curve = dense_times(motion), scipy_curve(motion)
    poses = robot.fk(curve(times))
    velocity = np.einsum("kij,kj->ki", robot.jacobian(curve(times))[:, :3], curve(times, nu=1))
    assert_largest(usage["tip_speed"][""].value + 1e-6, np.linalg.norm(velocity, axis=1).max() + 1e-6)
    assert_largest(usage["upright"][""].value, np.arccos(poses[:, :3, :3] @ axis @ direction).max())

    # No fraction of the line is nearer than the best one, and the projection is within √2 of that.
    poses, s = poses[::10], np.linspace(0, 1, 801)
    ends = robot.fk(motion.positions[[0, -1]])
    points = ends[0, :3, 3] + s[:, None] * (ends[1, :3, 3] - ends[0, :3, 3])
    turns = Slerp([0, 1], Rotation.from_matrix(ends[:, :3, :3]))(s).as_quat()
    distance = np.linalg.norm(poses[:, None, :3, 3] - points, axis=2) / 0.01
    angle = 2 * np.arccos(np.minimum(np.abs(Rotation.from_matrix(poses[:, :3, :3]).as_quat() @ turns.T), 1)) / 0.03
    best = np.maximum(distance, angle).min(axis=1).max()
    assert best - 0.1 <= usage["line"][""].share <= 1.5 * best + 0.1


@pytest.mark.parametrize(("kind", "peak"), [("tip_speed", 2 * 0.5 * 15 / 8 / 4), ("upright", 0.5)])
def test_the_verdict_on_the_tool_turns_at_the_promised_slack(kind, peak):
    robot = load_robot("two_link")
    motion = stops(robot, [0, 4], [-1.5, 0], [-1, 0])

    def checked(limit):
        return verify_task(goal_of(motion, tool={kind.removeprefix("tip_"): limit}).resolve(robot), motion)

    assert checked(peak / (1 + 0.8e-4)).report.verified
    failed = checked(peak / (1 + 1.01e-4))
    assert kinds(failed.report) == {kind}
    assert failed.peaks[kind].share == pytest.approx([1 + 1.01e-4])


@pytest.mark.parametrize(("shift", "turn", "verdict"), [(9e-6, 9e-6, True), (1.1e-5, 0, False), (0, 1.1e-5, False)])
def test_a_pose_target(ur5e, shift, turn, verdict):
    motion = stops(ur5e, [0, 5], np.zeros(6), np.full(6, -1.0))
    pose = ur5e.fk(motion.positions[-1])
    orientation = (Rotation.from_rotvec([0, turn, 0]) * Rotation.from_matrix(pose[:3, :3])).as_quat()
    position = pose[:3, 3] + [shift, 0, 0]
    goal = Goal(start=[0] * 6, target={"pose": {"position": position, "orientation": -2 * orientation}})
    assert kinds(verify(ur5e, motion, goal)) == (set() if verdict else {"target"})
    assert verify(ur5e, motion, replace(goal, target={"pose": {"position": position}})).verified == (shift < 1e-5)


@pytest.mark.parametrize("seed", range(9))
def test_via_points_are_found_between_the_points_and_in_order(seed):
    robot, motion = wandering(seed, 1.0)
    times = np.sort(np.random.default_rng(seed).uniform(0, motion.duration, 6))
    postures = scipy_curve(motion)(times)
    via = [{"joints": q, "tolerance": 1e-5} for q in postures]
    via[1], via[4] = {"pose": robot.fk(postures[1])}, {"pose": {"position": robot.fk(postures[4])[:3, 3]}}
    via.insert(2, via[2])
    found = verify_task(goal_of(motion, via=via).resolve(robot), motion)
    assert "via" not in kinds(found.report) and np.all(np.diff(found.via_times) >= 0)
    exact = [0, 2, 3, 4, 6]
    assert motion.sample(np.array(found.via_times)[exact]).positions == pytest.approx(
        postures[[0, 2, 2, 3, 5]], abs=2e-5
    )
    if robot.dof > 1:
        assert "via" in kinds(verify(robot, motion, goal_of(motion, via=via[::-1])))


@pytest.mark.parametrize("tolerance", [0, 1e-4, 0.05])
@pytest.mark.parametrize("as_pose", [False, True])
def test_a_via_point_is_missed_just_beyond_its_tolerance(slides, tolerance, as_pose):
    motion, allowed = stops(slides, [0, 9], [0, 0, 0], [0.4, 0, 0]), tolerance or 1e-3

    def report(side):
        joints = [0.1234, side, 0]
        place = {"pose": slides.fk(joints)} if as_pose else {"joints": joints}
        return verify(slides, motion, goal_of(motion, via=[place | {"tolerance": tolerance}]))

    assert report(allowed * (1 - 2e-4)).verified
    (fault,) = report(allowed * (1 + 2e-4)).faults
    assert (fault.kind, fault.value, fault.limit) == ("via", pytest.approx(allowed * (1 + 2e-4)), allowed)
    assert "via[0]" in fault.message


def test_a_wide_via_point_may_be_passed_before_its_nearest_approach():
    robot = one_joint()
    motion = stops(robot, [0, 5], 0, 1)
    assert verify(robot, motion, goal_of(motion, via=[{"joints": [0.6], "tolerance": 0.2}, {"joints": [0.5]}])).verified
    report = verify(robot, motion, goal_of(motion, via=[{"joints": [0.6], "tolerance": 0.05}, {"joints": [0.5]}]))
    assert kinds(report) == {"via"} and "via[1] after" in report.summary()


def test_via_points_at_both_ends_and_on_any_turn():
    robot = one_joint("continuous")
    motion = stops(robot, [0, 9], 0, 7)
    via = [{"joints": [angle]} for angle in (0, 0, -np.pi, 0.5, 7, 7)]
    assert verify(robot, motion, goal_of(motion, via=via)).verified
    assert kinds(verify(robot, motion, goal_of(motion, via=[*via, {"joints": [2]}]))) == {"via"}


def test_a_line_holds_on_its_own_leg_alone(slides):
    corners = [[0, 0, 0], [0.3, 0, 0], [0.3, 0.3, 0], [0, 0.3, 0], [0.3, 0, 0], [0.3, -0.3, 0]]
    motion = stops(slides, np.arange(6) * 5, *corners)
    # The second corner is passed twice, and only from the later pass is the last leg straight.
    goal = Goal(start=corners[0], via=[{"joints": corners[1], "line": True}], target={"joints": corners[5]})
    assert verify(slides, motion, goal).verified
    last = replace(goal, via=[{"joints": corners[1]}], target={"joints": corners[5], "line": True})
    assert verify_task(last.resolve(slides), motion).via_times == pytest.approx([20], abs=0.4)
    assert verify(slides, motion, last).verified
    both = verify_task(replace(goal, target=last.target).resolve(slides), motion)
    (fault,) = both.report.faults
    assert (fault.kind, fault.value) == ("line", pytest.approx(0.3 * 2**0.5))
    assert both.peaks["line"].time == pytest.approx([15], abs=0.01)


def test_a_bulge_between_two_points_leaves_the_line(slides):
    motion = Motion.from_samples(
        slides.joint_names, [0, 1], [[0, 0, 0], [0.1, 0, 0]], [[0.1, 0.004, 0], [0.1, -0.004, 0]], [[0, -0.008, 0]] * 2
    )

    def report(tolerance):
        goal = goal_of(motion)
        return verify(slides, motion, replace(goal, target=replace(goal.target, line=tolerance)))

    assert report(1e-3 / (1 + 0.8e-4)).verified
    (fault,) = report(1e-3 / (1 + 1.01e-4)).faults
    assert (fault.kind, fault.time, fault.value) == ("line", pytest.approx(0.5), pytest.approx(1e-3))


@pytest.mark.parametrize(("turn", "verdict"), [(3.1, True), (3.1 - 2 * np.pi, False)])
def test_a_turn_on_the_spot_is_a_line_the_short_way_round(ur5e, turn, verdict):
    start = np.array([0, -1.5, 1.5, -1.5, -1.5, 0])
    motion = stops(ur5e, [0, 9], start, np.r_[start[:5], turn])
    goal = Goal(start=start, target={"pose": ur5e.fk(motion.positions[-1]), "line": True})
    assert kinds(verify(ur5e, motion, goal)) == (set() if verdict else {"line"})


def test_approach_and_retreat_become_straight_legs(ur5e):
    start, target = [0, -np.pi / 2, np.pi / 2, -np.pi / 2, -np.pi / 2, 0], {"position": [0.4, 0.2, 0.1]}
    tool = {"retreat": 0.1, "approach": {"distance": 0.2, "direction": [0, 0, -3], "tolerance": 0.002}, "upright": 0.1}
    task = Goal(start=start, target={"pose": target}, tool=tool).resolve(ur5e)
    away, above, end = task.waypoints
    assert away.position == pytest.approx(ur5e.fk(start)[:3, 3] + [0, 0, 0.1])  # the tool points down
    assert above.position == pytest.approx([0.4, 0.2, 0.3]) and above.line is None
    assert (away.line.tolerance, end.line.tolerance, task.target) == (0.001, 0.002, None)
    assert end.line.start_position == pytest.approx(above.position)
    assert task.upright.axis == pytest.approx([0, 0, -1], abs=1e-6)
