"""`arc`, `curve` and `feed`, by Pinocchio at 1 kHz."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from kinodyn import Goal, IKSolver, Motion, PlanningError, Refusal, load_robot, verify
from support.cell_oracle import Oracle, placement
from support.planning import planner_of
from support.process import (
    CENTRE,
    RADIUS,
    SQUARE,
    TOP,
    A,
    B,
    between_free_legs,
    leg_of,
    off_polyline,
    plan,
    pose,
    turned,
)

ARC = {"through": TOP, "tolerance": 5e-4}


def off_circle(places):
    return np.hypot(np.linalg.norm(places[:, :2] - CENTRE[:2], axis=1) - RADIUS, places[:, 2] - CENTRE[2]).max()


def refused(robot, keys):
    with pytest.raises(PlanningError) as caught:
        planner_of(robot).plan(Goal(**keys))
    return caught.value


@pytest.mark.parametrize("robot", ["ur5e", "fr3"])
def test_an_arc_keeps_its_tolerance_its_feed_and_an_even_turn(robot):
    _, oracle = plan(robot, between_free_legs(pose(A), {"pose": pose(B, turned(0.6)), "arc": ARC, "feed": 0.25}))
    leg = leg_of(oracle, A, B)
    assert off_circle(oracle.places[leg]) < 1e-4 and oracle.places[leg, 0].max() > 0.549
    assert_allclose(oracle.speeds[leg], 0.25, rtol=0.005)
    x_axes = oracle.poses[leg, :2, 0]
    assert_allclose(np.arctan2(x_axes[:, 1], x_axes[:, 0]), np.linspace(0, 0.6, len(x_axes)), atol=0.01)


@pytest.mark.parametrize(("normal", "side"), [(None, 1), ([0, 0, -1], -1)])
def test_a_full_circle_runs_counter_clockwise_about_its_normal(normal, side):
    circle = {"pose": pose(A), "arc": {"through": B, "normal": normal}, "feed": 0.3}
    _, oracle = plan("ur5e", between_free_legs(pose(A), circle))
    places = oracle.places[leg_of(oracle, A, A)] - CENTRE
    assert off_circle(places + CENTRE) < 1e-3
    assert np.diff(np.unwrap(np.arctan2(places[:, 1], places[:, 0]))).sum() == pytest.approx(side * 2 * np.pi, abs=0.02)


def test_a_feed_ramps_only_at_the_ends_of_the_motion_and_no_feed_is_quicker():
    start = planner_of("ur5e").plan(Goal(start="home", target={"pose": pose(A)})).positions[-1]
    motion, oracle = plan("ur5e", {"start": start, "target": {"pose": pose(B), "arc": ARC, "feed": 0.25}})
    is_steady = np.abs(oracle.speeds / 0.25 - 1) < 0.02
    assert np.count_nonzero(np.diff(is_steady)) == 2 and is_steady.mean() > 0.8 and oracle.speeds.max() < 0.255
    assert off_circle(oracle.places) < 5e-4 and sum("ramps" in note for note in motion.report.notes) == 2
    quickest, oracle = plan("ur5e", {"start": start, "target": {"pose": pose(B), "arc": ARC}})
    assert quickest.duration < 0.6 * motion.duration and off_circle(oracle.places) < 5e-4
    slow, oracle = plan("ur5e", {"start": start, "target": {"pose": pose(B), "arc": ARC}, "duration": 3})
    assert slow.duration == 3 and off_circle(oracle.places) < 5e-4


@pytest.mark.parametrize(("feed", "tolerance"), [(0.1, 1e-3), (0.04, 2e-4)])
def test_the_corners_of_a_closed_contour_are_rounded_within_the_tolerance(feed, tolerance):
    curve = {"curve": {"poses": [pose(corner) for corner in SQUARE], "tolerance": tolerance}, "feed": feed}
    _, oracle = plan("ur5e", between_free_legs(pose(SQUARE[0]), curve), rate=1000 * feed / 0.1)
    leg = leg_of(oracle, SQUARE[0], SQUARE[0])
    assert max(off_polyline(oracle.places[leg], SQUARE)) < tolerance + 1e-4 * (feed < 0.1)
    assert_allclose(oracle.speeds[leg], feed, rtol=0.02)


def test_lines_arcs_and_a_second_lap_run_on_without_a_stop():
    legs = [
        {"pose": pose(A), "line": True},
        *[{"pose": pose(A), "arc": {"through": B}, "feed": 0.3}] * 2,
        {"pose": pose([0.55, -0.1, 0.25]), "line": True, "speed": 0.35},
    ]
    motion, oracle = plan("ur5e", between_free_legs(pose([0.35, -0.1, 0.25]), *legs))
    leg = leg_of(oracle, A, A)
    assert_allclose(oracle.speeds[leg], 0.3, rtol=0.02)
    assert np.ptp(oracle.times[leg]) == pytest.approx(4 * np.pi * RADIUS / 0.3, rel=0.01)
    assert {"line", "arc", "feed", "tip_speed"} <= set(motion.report.checked)


@pytest.mark.parametrize("is_between_lines", [False, True])
def test_an_arm_that_can_change_its_speed_at_once_holds_a_slow_feed(is_between_lines):
    robot = load_robot("ur5e")
    robot = replace(robot, limits=replace(robot.limits, acceleration=np.full(6, np.inf), jerk=np.full(6, np.inf)))
    first, last = [0.45, -0.01, 0.25], [0.45, 0.01, 0.25]
    leg = {"pose": pose(last), "line": True, "feed": 0.005}
    keys = {
        "start": IKSolver(robot).solve(placement(pose(first)).homogeneous, robot.named_state("home")).positions,
        "target": leg,
    }
    if is_between_lines:
        keys = between_free_legs(pose(A), {"pose": pose(first), "line": True}, leg, {"pose": pose(B), "line": True})
    _, oracle = plan(robot, keys)
    is_on_leg = np.abs(oracle.places - [0.45, 0, 0.25]).max(axis=1) < 0.0098
    assert_allclose(oracle.speeds[is_on_leg], 0.005, rtol=0.02)


def test_a_hairpin_that_turns_the_tool_leads_on_to_a_line_within_a_fine_tolerance():
    corners = [A, [0.5, -0.1, 0.25], [0.46, -0.097, 0.25]]
    curve = {"poses": [pose(each, turned(0.2 * index)) for index, each in enumerate(corners)], "tolerance": 2e-4}
    onward = {"pose": pose([0.42, -0.094, 0.25], turned(0.4)), "line": {"tolerance": 2e-4}}
    _, oracle = plan("ur5e", between_free_legs(pose(A), {"curve": curve}, onward), 5000)
    corners.append(onward["pose"]["position"])
    first, last = (np.linalg.norm(oracle.places - corners[end], axis=1).argmin() for end in (0, -1))
    assert max(off_polyline(oracle.places[first : last + 1], corners)) < 2e-4


def test_a_feed_that_is_too_high_is_refused_with_the_place_the_joint_and_one_that_works():
    def keys(feed):
        corners = [[0.4, -0.15, 0.25], [0.4, 0, 0.25], [0.5, 0, 0.25]]
        return between_free_legs(pose(corners[0]), {"curve": [pose(each) for each in corners], "feed": feed})

    error = refused("ur5e", keys(0.3))
    assert error.code == Refusal.TOO_FAST and not error.impossible
    assert 148 <= int(error.reason.split(" mm along")[0].split()[-1]) <= 152
    assert error.joint in planner_of("ur5e").robot.joint_names and error.joint in error.reason
    assert f"{error.fastest_feed:g} m/s" in error.reason and 0.08 < error.fastest_feed < 0.3
    assert plan("ur5e", keys(error.fastest_feed), 10)[0].report.verified


def lap(**keys):
    """Once round a circle, with the tool's x always pointing outwards."""
    angles = np.linspace(0, 2 * np.pi, 49)
    poses = [
        pose([0.45 + 0.08 * np.cos(a), 0.08 * np.sin(a), 0.25], turned(a + keys.get("spin", 0), 0.2)) for a in angles
    ]
    return between_free_legs(poses[0], {"curve": {"poses": poses, "free": keys.get("free")}, "feed": 0.15})


def test_a_contour_that_no_fixed_spin_can_follow_plans_with_a_free_one():
    narrow = {"limits": {"position": {"wrist_3_joint": 2.0}}}
    error = refused("ur5e", lap() | narrow)
    assert (error.code, error.joint) == (Refusal.UNREACHABLE, "wrist_3_joint") and "free: rz" in error.reason
    _, oracle = plan("ur5e", lap(free="rz") | narrow, 200)
    leg = leg_of(oracle, *[[0.53, 0, 0.25]] * 2)
    outwards = (oracle.places[leg] - CENTRE) / 0.08
    assert_allclose(oracle.poses[leg, :3, 2], -np.sin(0.2) * outwards - [0, 0, np.cos(0.2)], atol=0.012)


def test_the_turn_at_the_start_is_chosen_for_the_end():
    """The posture nearest to home would run out of range in the last quarter."""
    keys = lap() | {"limits": {"position": {"wrist_3_joint": [-2.2, 6.2]}}}
    start = planner_of("ur5e").robot.named_state("home")
    nearest = planner_of("ur5e").plan(Goal(start=start, target=keys["via"][0], limits=keys["limits"])).positions[-1]
    assert refused("ur5e", keys | {"start": nearest, "via": keys["via"][1:]}).joint == "wrist_3_joint"
    assert plan("ur5e", keys, 10)[0].report.verified


def test_a_free_spin_takes_a_bracket_on_the_tool_past_a_post():
    bracket = {"box": [0.16, 0.02, 0.02], "position": [0.08, 0, 0.09]}
    keys = {
        "tcp": {"position": [0, 0, 0.15], "shape": bracket},
        "obstacles": [{"name": "post", "cylinder": {"radius": 0.02, "length": 0.4}, "position": [0.55, 0, 0.15]}],
        "clearance": 0.005,
    }
    first, last = pose([0.45, -0.25, 0.2]), pose([0.45, 0.25, 0.2])
    error = refused("ur5e", between_free_legs(first, {"pose": last, "line": True, "feed": 0.2}, **keys))
    assert error.code == Refusal.IN_COLLISION and "post" in error.reason and "mm along the line" in error.reason
    curve = {"pose": last, "curve": {"poses": [first, last], "free": "rz"}, "feed": 0.2}
    _, oracle = plan("ur5e", between_free_legs(first, curve, **keys), 200)
    assert oracle.distances("tcp", "post").min() > 0.005
    assert (
        off_polyline(
            oracle.places[leg_of(oracle, first["position"], last["position"])], [first["position"], last["position"]]
        )[0]
        < 1e-3
    )


def test_a_wide_angle_lets_the_wrist_pass_beside_its_singularity():
    """With wrist_2 at 0, wrist_1 and wrist_3 turn about parallel axes. The line misses that by 0.02 rad."""
    robot = planner_of("ur5e").robot
    before, singular, after = ([turn, -1.3, 1.6, -0.6, turn, 0] for turn in (-0.15, 0, 0.15))
    first, last = robot.fk(before), robot.fk(after)
    first[:3, :3] = last[:3, :3] = robot.fk(singular)[:3, :3] @ Rotation.from_rotvec([0.02, 0, 0]).as_matrix()
    start = IKSolver(robot).solve(first, before).positions

    def keys(angle):
        return {"start": start, "target": {"pose": last, "line": {"angle": angle}, "feed": 0.25}}

    assert "flip at a singularity" in refused("ur5e", keys(0.001)).reason
    _, oracle = plan("ur5e", keys(0.1))
    assert_allclose(oracle.speeds[150:-150], 0.25, rtol=0.02)
    assert off_polyline(oracle.places, [first[:3, 3], last[:3, 3]])[0] < 1e-3
    assert Rotation.from_matrix(first[:3, :3].T @ oracle.poses[:, :3, :3]).magnitude().max() < 0.1


def test_a_stop_and_a_new_plan_from_the_middle_of_an_arc_stay_on_it():
    planner = planner_of("ur5e")
    keys = between_free_legs(pose(A), {"pose": pose(B), "arc": ARC, "feed": 0.3})
    motion, oracle = plan("ur5e", keys, 100)
    now = oracle.times[np.linalg.norm(oracle.places - TOP, axis=1).argmin()] - 0.2
    stop = planner.brake(motion, now)
    assert stop.duration < 0.3 and off_circle(Oracle(planner.robot, {}, stop).places) < 5e-4
    assert verify(planner.robot, stop).verified
    quickest, _ = plan("ur5e", {"start": motion.sample(now).positions, "target": {"pose": pose(B), "arc": ARC}}, 1)
    braking = planner.brake(quickest, quickest.duration - 0.15)  # It is braking at its limits already.
    assert off_circle(Oracle(planner.robot, {}, braking).places) < 5e-4 and "was going" in " ".join(
        braking.report.notes
    )
    state = dict(zip(("start", "start_velocity", "start_acceleration"), motion.sample(now), strict=True))
    _, onward = plan("ur5e", state | {"target": {"pose": pose(B), "arc": ARC, "feed": 0.3}})
    assert off_circle(onward.places) < 5e-4
    assert_allclose(onward.speeds[:500], 0.3, rtol=0.02)


def test_a_stop_finds_its_leg_without_checking_the_whole_motion_again(monkeypatch, tmp_path):
    """That would take too long for a cancel. A saved motion has to be searched, and gives the same stop."""
    planner = planner_of("ur5e")
    motion, _ = plan("ur5e", between_free_legs(pose(A), {"pose": pose(B), "arc": ARC, "feed": 0.1}), 1)
    motion.save(tmp_path / "motion.json")
    searched = planner.brake(Motion.load(tmp_path / "motion.json"), motion.duration / 2)
    monkeypatch.delattr("kinodyn.verification.verifier.check_route")
    assert_allclose(planner.brake(motion, motion.duration / 2).positions, searched.positions)
    assert off_circle(planner.robot.fk(searched.positions)[:, :3, 3]) < 5e-4


def test_a_cell_frame_carries_the_path():
    base = {"position": [1, 2, 0.5], "orientation": [0, 0, 1, 0]}
    a, top, b = (np.multiply(point, [-1, -1, 1]) + base["position"] for point in (A, TOP, B))
    keys = between_free_legs(pose(a), {"pose": pose(b), "arc": {"through": top}, "feed": 0.3}, base=base)
    _, oracle = plan("ur5e", keys | {"tcp": {"position": [0.03, 0, 0.1]}}, 300)
    assert off_circle((oracle.places[leg_of(oracle, a, b)] - base["position"]) * [-1, -1, 1]) < 1e-3
