import threading

import numpy as np
import pytest

from kinodyn import PlanningError, Refusal, Scene
from kinodyn.planning.options import SAMPLING
from support.planning import goal_to, planned, planner_of, refusal
from support.scenes import BruteForce, boxes_mesh, gantry

pytestmark = pytest.mark.usefixtures("both_ways")

GANTRY = gantry('sphere radius="0.03"')
LEFT, RIGHT = [-0.6, 0, 0], [0.6, 0, 0]
BALL = {"name": "ball", "sphere": 0.2}
SLOW = {"acceleration": 5.0}
# A UR5e's tool goes from one side of a wall on a table to the other.
HERE, THERE = [-1.0, -1.05, 1.5, -2.02, -1.57, 0], [0.7, -1.05, 1.5, -2.02, -1.57, 0]
TABLE = {"name": "table", "box": [2, 2, 0.04], "position": [0, 0, -0.025]}
WALL = {"name": "wall", "box": [0.6, 0.04, 0.4], "position": [0.65, 0, 0.2]}


def kept_clear(robot, start, target, obstacles, **keys):
    """A motion that brute force finds sound and clear."""
    motion = planned(robot, start, target, obstacles=obstacles, **keys)
    carrier = motion.goal.resolve(planner_of(robot).robot).robot
    assert BruteForce(carrier, motion.goal.obstacles).least(motion, 300) > keys.get("clearance", 1e-5) - 1e-5
    return motion


def cage(centre, half=0.1):
    """Six plates that shut a place in."""
    sides = [(axis, sign) for axis in np.eye(3) for sign in (-1, 1)]
    return [
        {"box": 2.2 * half * (1 - axis) + 0.01 * axis, "position": centre + sign * half * axis} for axis, sign in sides
    ]


def test_a_straight_line_through_the_exact_centre_of_a_sphere_gives_way_at_no_cost():
    motion = kept_clear(GANTRY, LEFT, RIGHT, [BALL], limits=SLOW)
    # The sideways rails have time to spare, so x decides: 1.2 m at 2 m/s and 5 m/s² take 1 s.
    assert 1.0 <= motion.duration < 1.03
    assert motion.report.clearance.second == "ball" and not motion.report.notes


def test_the_same_goal_gives_the_same_motion():
    first, second = (planned(GANTRY, LEFT, RIGHT, obstacles=[BALL], limits=SLOW) for _ in range(2))
    assert np.array_equal(first.positions, second.positions)


@pytest.mark.parametrize(
    ("start", "target", "via", "field"),
    [([0.2, 0, 0], RIGHT, [], "start"), (LEFT, [0, 0.2, 0], [], "target"), (LEFT, RIGHT, [[0, 0, 0.2]], "via[0]")],
)
def test_a_posture_in_collision_is_refused_with_the_link_the_obstacle_and_the_depth(start, target, via, field):
    error = refusal(GANTRY, start, target, obstacles=[BALL], via=[{"joints": joints} for joints in via])
    assert (error.code, error.impossible, error.link) == (Refusal.IN_COLLISION, True, "body")
    assert error.reason.startswith(field) and "body is 30.0 mm deep in ball" in error.reason


def test_a_start_within_the_clearance_is_refused_and_one_right_at_it_plans():
    start = [-0.25, 0, 0]
    assert "20.0 mm from ball, within the clearance of 21 mm" in (
        refusal(GANTRY, start, LEFT, obstacles=[BALL], clearance=0.021).reason
    )
    kept_clear(GANTRY, start, RIGHT, [BALL], clearance=0.02, limits=SLOW)


def test_a_2_mm_plate_across_a_fast_move_is_never_passed_through():
    motion = kept_clear(GANTRY, LEFT, RIGHT, [{"box": [0.002, 1.0, 1.0], "position": [0.013, 0, 0]}])
    q = motion.sample(np.linspace(0, motion.duration, 20_000))[0]
    assert np.abs(q[np.abs(q[:, 0] - 0.013).argmin(), 1:]).max() > 0.53


def test_a_target_sealed_in_a_box_is_not_found_by_the_time_limit():
    error = refusal(GANTRY, LEFT, RIGHT, obstacles=cage(RIGHT), limits=SLOW, method={"time_limit": 2.0})
    assert (error.code, error.impossible) == (Refusal.TIME_LIMIT, False)
    assert "not found within the time limit of 2 s" in error.reason


@pytest.mark.parametrize(("end", "place"), [("start", LEFT), ("target", RIGHT)])
def test_without_a_time_limit_the_search_for_a_sealed_end_still_ends(monkeypatch, end, place):
    monkeypatch.setitem(vars(SAMPLING), "most_steps", 600)
    error = refusal(GANTRY, LEFT, RIGHT, obstacles=cage(place), limits=SLOW)
    assert error.code == Refusal.NOT_FOUND and f"the {end} seems shut in" in error.reason


def test_the_search_can_be_cancelled():
    cancel, goal = threading.Event(), goal_to(LEFT, RIGHT, obstacles=cage(RIGHT), limits=SLOW)
    with pytest.raises(PlanningError) as caught:
        planner_of(GANTRY).plan(goal, cancel=cancel, progress=lambda now: now.stage == "sampling" and cancel.set())
    assert caught.value.code == Refusal.CANCELLED


def test_a_target_deep_in_a_concave_mesh_with_millimetres_to_spare():
    walls = [((0.3, 0.02, 0.3), (0.6, y, 0)) for y in (-0.043, 0.043)] + [((0.02, 0.1, 0.3), (0.44, 0, 0))]
    motion = planned(GANTRY, LEFT, RIGHT, obstacles=[{"mesh": boxes_mesh(*walls, open_top=True)}], limits=SLOW)
    plates = Scene([{"box": sizes, "position": centre} for sizes, centre in walls]).obstacles
    assert 0 < BruteForce(GANTRY, plates).least(motion, 2000) <= 0.003 + 1e-6


def test_where_the_optimiser_fails_the_path_is_retimed_and_the_report_says_so(monkeypatch):
    monkeypatch.setattr("kinodyn.planning.constraints.clearance.Clearance.needed", lambda setup: [])
    motion = kept_clear(GANTRY, LEFT, RIGHT, [BALL], limits=SLOW)
    assert any("follows a collision-free path as it is" in note for note in motion.report.notes)


@pytest.mark.parametrize(
    "keys",
    [
        {"start_velocity": [1.5, 0, 0]},
        {"start_velocity": [-1, 0.5, 0]},
        {"via": [{"joints": [0.5, 0.1, 0.1]}, {"joints": [-0.4, -0.1, 0]}]},
        {"duration": 3.0},
        {"duration": 1.05},
        {"method": {"intervals": 30}},
    ],
    ids=str,
)
def test_every_kind_of_goal_goes_round(keys):
    assert not kept_clear(GANTRY, LEFT, RIGHT, [BALL], limits=SLOW, **keys).report.notes


def test_a_duration_that_only_the_detour_makes_too_short_is_refused_with_one_that_works():
    keys = {"obstacles": [{"box": [0.05, 1.6, 4]}], "limits": SLOW}
    error = refusal(GANTRY, LEFT, RIGHT, duration=1.2, **keys)
    assert error.code == Refusal.TOO_SHORT
    planned(GANTRY, LEFT, RIGHT, duration=error.shortest_duration, **keys)


def test_a_straight_line_that_is_blocked_is_refused_with_what_blocks_it():
    target = {"pose": {"position": RIGHT}, "line": 0.001}
    assert "ball" in refusal(GANTRY, LEFT, target, obstacles=[BALL], limits=SLOW).reason


def test_an_arm_lifts_its_load_over_a_wall_and_keeps_it_upright():
    payload = {"mass": 3, "shape": {"box": [0.1, 0.1, 0.1], "position": [0, 0, 0.06]}}
    keys = {"payload": payload, "tool": {"upright": {"angle": 0.1}}, "self_collision": True}
    motion = kept_clear("ur5e", HERE, THERE, [TABLE, WALL], clearance=0.02, **keys)
    assert motion.duration < 1.25 * planned("ur5e", HERE, THERE, **keys).duration


def test_a_pose_is_met_in_a_posture_that_is_free_or_refused():
    robot = planner_of("ur5e").robot
    target = {"pose": {"position": robot.fk(THERE)[:3, 3]}}
    elbow = {"name": "lamp", "sphere": 0.08, "position": robot.fk(THERE, "wrist_1_link")[:3, 3] + [0, 0, 0.1]}
    kept_clear("ur5e", HERE, target, [TABLE, elbow], self_collision=True)
    error = refusal("ur5e", HERE, target, obstacles=[{"name": "crate", "sphere": 0.05, **target["pose"]}])
    assert error.code == Refusal.IN_COLLISION and "crate" in error.reason


def test_an_arm_that_would_fold_through_itself_does_not():
    start, target = [0, -1.6, 0.8, -0.7, -2.9, 0], [0, -1.6, 1.8, 2.1, -1.3, 0]
    payload = {"mass": 1, "shape": {"cylinder": {"radius": 0.02, "length": 0.3}, "position": [0, 0, 0.15]}}
    careless = planned("ur5e", start, target, payload=payload)
    brute = BruteForce(careless.goal.resolve(planner_of("ur5e").robot).robot, self_collision=True)
    assert brute.least(careless, 60) < -0.02
    assert brute.least(planned("ur5e", start, target, payload=payload, self_collision=None), 200) > 0


def test_many_blocked_legs_do_not_use_up_the_patience(monkeypatch):
    monkeypatch.setitem(vars(SAMPLING), "most_steps", 600)
    via = [{"joints": posture} for posture in (RIGHT, LEFT) * 2]
    assert not kept_clear(GANTRY, LEFT, RIGHT, [BALL], limits=SLOW, via=via).report.notes
