"""`retime` against closed forms, and its promises against dense sampling."""

import threading
from itertools import pairwise

import numpy as np
import pytest
from scipy.interpolate import CubicSpline
from scipy.optimize import brentq

from kinodyn import Goal, InputError, Motion, PlanningError, Refusal, load_robot, retime, verify
from kinodyn.retiming.polyline import Polyline
from support.chains import random_chain
from support.motions import answering, brute_force, one_joint, scipy_curve, stops

CORNERS = np.array([[0, 0, 0], [0.4, 0, 0], [0.4, 0.3, 0], [0.1, 0.1, 0.2]])
GENTLE = {"limits": {"acceleration": 2, "jerk": 40}}


@pytest.fixture(scope="module")
def slides():
    return load_robot("ppp")


@pytest.fixture(scope="module")
def two_link():
    return load_robot("two_link")


def distance_in_order(motion, corners):
    """Whether a leash joins the motion to the polyline all along, joint by joint; and the spacing of the samples."""
    ours = scipy_curve(motion)(np.linspace(0, motion.duration, 1200))
    line = Polyline.through(corners)
    theirs = line.at(np.union1d(np.linspace(0, line.length, 1200), line.places))
    gaps = np.abs(ours[:, None] - theirs).max(axis=2)

    def can_walk(leash):
        reached = np.arange(len(theirs)) == 0
        for near in gaps <= leash:
            seeds = near & (reached | np.r_[False, reached[:-1]])
            index = np.arange(len(near))
            reached = np.maximum.accumulate(np.where(seeds, index, -1)) > np.maximum.accumulate(
                np.where(near, -1, index)
            )
        return reached[-1]

    return can_walk, max(np.abs(np.diff(points, axis=0)).max() for points in (ours, theirs))


@pytest.mark.parametrize(
    ("limits", "least"),
    [
        ({"effort": 4}, 2 * (2 / 4) ** 0.5),
        ({"effort": 4, "velocity": 1}, 2 / 1 + 1 / 4),
        ({"acceleration": 4, "velocity": 1, "jerk": 20}, 2 / 1 + 1 / 4 + 4 / 20),
        ({"jerk": 2}, 4 * (2 / (2 * 2)) ** (1 / 3)),
        ({"effort_rate": 2}, 4 * (2 / (2 * 2)) ** (1 / 3)),
    ],
)
def test_a_straight_move_takes_the_time_of_the_closed_form(limits, least):
    motion = retime(one_joint(), [[-1], [1]], {"limits": limits})
    assert motion.report.verified and least * (1 - 1e-4) <= motion.duration <= least * 1.01
    assert not motion.velocities[[0, -1]].any() and not motion.accelerations[[0, -1]].any()
    assert motion.positions[[0, -1], 0].tolist() == [-1, 1]


def test_damping_slows_the_start_and_helps_the_stop():
    # With unit inertia and damping and a torque of ±4, braking takes log(2 − exp(−t)) after speeding up for t.
    def braking(t):
        return np.log(2 - np.exp(-t))

    speeding = brentq(lambda t: 4 * (t - braking(t)) - 2, 0, 5)
    motion = retime(one_joint(damping=1, effort=4), [[-1], [1]])
    assert motion.duration == pytest.approx((speeding + braking(speeding)) * 1.005, rel=0.005)


def test_the_tip_keeps_its_speed_round_a_circle(slides):
    angle = np.linspace(0, 2 * np.pi, 400)
    circle = 0.3 * np.column_stack([np.cos(angle), np.sin(angle), 0 * angle])
    motion = retime(slides, circle, {"tool": {"speed": 0.1}}, tolerance=1e-4)
    assert motion.duration == pytest.approx(2 * np.pi * 0.3 / 0.1, rel=0.01)
    assert "tip_speed" in motion.report.checked


@pytest.mark.parametrize("seed", range(8))
def test_limits_and_tolerance_hold_on_any_arm_and_path(seed):
    rng = np.random.default_rng(seed)
    robot = load_robot(random_chain(seed) if seed % 4 else "fr3")
    middle = (np.maximum(robot.limits.lower, -3) + np.minimum(robot.limits.upper, 3)) / 2
    corners = middle + rng.uniform(-0.4, 0.4, (4, robot.dof))
    if seed % 2:
        corners = CubicSpline(range(4), corners)(np.linspace(0, 3, 60)) + rng.normal(0, 1e-3, (60, robot.dof))
    corners, tolerance = np.clip(corners, robot.limits.lower, robot.limits.upper), rng.choice([0.01, 0.05])
    goal = {"limits": {"acceleration": 5, "jerk": 100}, "payload": {"mass": 0.5}, "self_collision": False}
    motion = retime(robot, corners, goal, tolerance=tolerance)
    assert verify(robot, Motion.from_dict(motion.to_dict())).verified
    dense = brute_force(robot.with_payload(motion.goal.payload), motion, 20)[1]
    shares = np.array([np.abs(dense[kind]) / getattr(motion.limits, kind) for kind in list(dense)[1:]])
    assert shares.max() <= 1 + 1e-4
    assert np.mean(shares.max(axis=(0, 2)) > 0.9) > 0.8  # a fastest motion is nearly always at some limit
    can_walk, spacing = distance_in_order(motion, corners)
    assert can_walk(tolerance + spacing / 2) and not can_walk(tolerance / 4)


def test_a_wider_tolerance_is_faster_and_none_stops_at_each_corner(slides):
    dense = np.vstack([np.linspace(a, b, 9) for a, b in pairwise(CORNERS)])
    motions = [retime(slides, dense, GENTLE, tolerance=tolerance) for tolerance in (0, 0.003, 0.03)]
    assert motions[0].duration > motions[1].duration > motions[2].duration
    assert motions[0].positions[~motions[0].velocities.any(axis=1)] == pytest.approx(CORNERS, abs=1e-12)


def test_the_check_of_the_tolerance_sees_a_bulge_between_points_and_a_short_cut():
    line = Polyline.through(np.array([[0.0, 0], [1, 0]]))
    progress = Motion.from_samples(["s"], [0, 1], [[0], [1]], [[1], [1]], [[0], [0]])
    bulge = Motion.from_samples(["x", "y"], [0, 1], [[0, 0], [1, 0]], [[1, 0.4], [1, -0.4]], [[0, -0.8]] * 2)
    assert line.farthest(bulge, progress) == pytest.approx(0.1, rel=0.01)
    there_and_back = Polyline(np.array([0, 0.4, 0.6, 1]), np.array([[0.0, 0], [1, 0], [0, 0], [1, 0]]))
    assert there_and_back.farthest(bulge, progress) >= 0.5


def test_a_path_along_a_joint_limit_stays_inside(two_link):
    motion = retime(
        two_link, [[-1.5, np.pi], [-1, np.pi], [-1, 2], [-1.2, np.pi], [-1.2, 1]], {"self_collision": False}
    )
    assert scipy_curve(motion)(np.linspace(0, motion.duration, 5000))[:, 1].max() <= np.pi + 1e-6


def test_a_continuous_joint_takes_each_step_the_short_way():
    robot = one_joint("continuous")
    motion = retime(robot, np.arange(20.0)[:, None] % (2 * np.pi))
    assert motion.positions[-1] == pytest.approx([19]) and verify(robot, motion).verified


@pytest.mark.parametrize("move", [0, 1e-8, 1e-5])
def test_a_path_that_goes_next_to_nowhere(two_link, move):
    assert retime(two_link, [[-1.5, 0], [-1.5, 0], [-1.5, move]]).report.verified


def test_a_motion_is_retimed_with_its_own_payload_and_limits(two_link):
    goal = Goal(start=[-1.5, 0], target={"joints": [-1, 0.5]}, payload={"mass": 0.2}, duration=9, **GENTLE)
    motion = retime(two_link, answering(two_link, goal, 9))
    assert motion.goal.payload == goal.payload and motion.duration == pytest.approx(1.05, rel=0.01)


def test_the_path_of_a_motion_is_its_curve_and_not_its_points(slides):
    arc = Motion.from_samples(slides.joint_names, [0, 1], CORNERS[:2], [[0.4, 1, 0], [0.4, -1, 0]], [[0, -2, 0]] * 2)
    assert retime(slides, arc, tolerance=1e-3).positions[:, 1].max() == pytest.approx(0.25, abs=1e-3)


def test_a_duration_is_met_or_refused_with_the_shortest(slides):
    assert retime(slides, CORNERS, GENTLE | {"duration": 600}).duration == 600
    with pytest.raises(PlanningError) as caught:
        retime(slides, CORNERS, GENTLE | {"duration": 1})
    assert caught.value.code == Refusal.TOO_SHORT
    assert caught.value.shortest_duration == retime(slides, CORNERS, GENTLE).duration


def test_an_arm_swings_through_where_it_could_not_stand(two_link):
    assert retime(two_link, [[-1.5, 0], [1.5, 0]], {"limits": {"effort": 17}}).report.verified


@pytest.mark.parametrize(("end", "impossible"), [(-2.5, True), (-1.5, False)])
def test_too_heavy_a_payload_is_refused_with_one_that_works(two_link, end, impossible):
    path = [[-1.5, 0], [-0.8, 0], [end, 0]]
    with pytest.raises(PlanningError) as caught:
        retime(two_link, path, {"payload": {"mass": 3}})
    error = caught.value
    assert (error.code, error.joint, error.limit, error.impossible) == (Refusal.TOO_HEAVY, "joint1", 20, impossible)
    assert error.needed == pytest.approx(4 * 19.62 * abs(np.cos(end if impossible else 0.8)), rel=0.02)
    assert retime(two_link, path, {"payload": {"mass": error.heaviest_payload}}).report.verified


def test_a_path_in_degrees_is_refused_with_that_hint(two_link):
    with pytest.raises(PlanningError, match="look like degrees") as caught:
        retime(two_link, [[-90, 0], [-45, 30]])
    assert (caught.value.code, caught.value.impossible) == (Refusal.OUT_OF_RANGE, True)


def test_corners_are_rounded_less_where_an_obstacle_is_in_the_way():
    robot, home = load_robot("ur5e"), np.array([0, -1.57, 1.57, -1.57, -1.57, 0])
    path = [home, home + np.array([0.5, -0.4, 0, 0, 0, 0]), home + np.array([1, 0, 0, 0, 0, 0])]
    wide = retime(robot, path, tolerance=0.3)
    ball = {"sphere": 0.01, "position": robot.fk(wide.sample(wide.duration / 2).positions)[:3, 3]}
    assert not verify(robot, wide, {"obstacles": [ball]}).verified
    assert "obstacles" in retime(robot, path, {"obstacles": [ball]}, tolerance=0.3).report.checked
    with pytest.raises(PlanningError) as caught:
        retime(robot, path, {"obstacles": [ball | {"position": robot.fk(path[1])[:3, 3]}]})
    assert caught.value.code == Refusal.IN_COLLISION


def test_cancel(slides):
    (cancel := threading.Event()).set()
    with pytest.raises(PlanningError) as caught:
        retime(slides, CORNERS, cancel=cancel)
    assert caught.value.code == Refusal.CANCELLED


@pytest.mark.parametrize(
    ("path", "keys", "words"),
    [
        (CORNERS[:1], {}, "two or more rows of 3"),
        (CORNERS.T, {}, "two or more rows of 3"),
        (CORNERS * np.nan, {}, "finite"),
        (CORNERS * 1e9, {}, "farther than the limit"),
        (np.zeros((200_001, 3)), {}, "limit of 200,000"),
        (np.random.default_rng(0).uniform(0, 0.4, (3000, 3)), {"tolerance": 1e-3}, "limit of 10,000 pieces"),
        (np.random.default_rng(0).uniform(0, 0.4, (600, 3)), {"tolerance": 0}, "stopping at each is 500"),
        (CORNERS, {"tolerance": -1}, "negative"),
        (CORNERS, {"goal": {"start": [0.1, 0, 0]}}, "the goal asks for 0.1"),
        (CORNERS, {"goal": {"start_acceleration": [1, 0, 0]}}, "from rest to rest"),
        (CORNERS, {"goal": {"payloud": 1}}, "did you mean 'payload'"),
    ],
)
def test_bad_input(slides, path, keys, words):
    with pytest.raises(InputError, match=words):
        retime(slides, path, **keys)


def test_a_motion_of_other_joints_is_bad_input(slides, two_link):
    with pytest.raises(InputError, match="lacks"):
        retime(slides, stops(two_link, [0, 1], [0, 0], [1, 1]))
