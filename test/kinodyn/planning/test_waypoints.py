import contextlib

import numpy as np
import pytest

from kinodyn import IKSolver, PlanningError, Refusal
from kinodyn.spatial import quaternion_from_rotation
from support.example_robots import ROBOTS, load_a_chain
from support.motions import one_joint
from support.planning import FR3_START, FR3_TARGET, UR5E_START, UR5E_TARGET, planned, planner_of, refusal
from support.random_goals import random_goal

WHEEL = one_joint(inertia=2.0, effort=10)
ARMS = [("ur5e", UR5E_START, UR5E_TARGET), ("fr3", FR3_START, FR3_TARGET)]


def pose_of(name, posture, shift=(0, 0, 0), turned=True):
    pose = planner_of(name).robot.fk(posture)
    return {"position": pose[:3, 3] + shift} | (
        {"orientation": quaternion_from_rotation(pose[:3, :3])} if turned else {}
    )


def tip_path(name, motion):
    return planner_of(name).robot.fk(motion.sample(np.linspace(0, motion.duration, 400)).positions)


def test_a_pose_target_takes_the_quickest_branch():
    robot, far = planner_of("ur5e").robot, [2.6, -2.2, -1.9, 0.7, 2.0, 2.5]
    answers = IKSolver(robot).solve_all(robot.fk(far), UR5E_START)
    durations = [planned("ur5e", UR5E_START, answer.positions).duration for answer in answers]
    assert max(durations) > 1.2 * min(durations)
    assert planned("ur5e", UR5E_START, {"pose": pose_of("ur5e", far)}).duration <= 1.001 * min(durations)


def test_a_redundant_arm_uses_its_freedom():
    robot = planner_of("fr3").robot
    nearest = IKSolver(robot).solve(robot.fk(FR3_TARGET), FR3_START).positions
    by_pose = planned("fr3", FR3_START, {"pose": pose_of("fr3", FR3_TARGET)})
    assert by_pose.duration < 0.995 * planned("fr3", FR3_START, nearest).duration


@pytest.mark.parametrize(("name", "start", "target"), ARMS)
def test_a_position_is_quicker_than_a_pose(name, start, target):
    full, free = (planned(name, start, {"pose": pose_of(name, target, turned=turned)}) for turned in (True, False))
    assert free.duration < 0.99 * full.duration


def test_a_posture_that_the_optimiser_chooses_can_be_held():
    # Quickest would be to leave the wrist level, which this payload does not allow.
    keys = {"payload": {"mass": 6.0, "com": [0, 0, 0.1]}}
    motion = planned("fr3", FR3_START, {"pose": {"position": [0.75, 0, 0.7]}}, **keys)
    assert motion.report.iterations < 80


def test_a_planar_arm_reaches_a_position_and_its_own_pose():
    assert planned("two_link", [-1, 0], {"pose": pose_of("two_link", [-0.5, 0.8], turned=False)}).duration < 1
    assert planned("two_link", [-1, 0], {"pose": pose_of("two_link", [-0.5, 0.8])}).positions[-1] == pytest.approx(
        [-0.5, 0.8], abs=1e-5
    )


def test_the_pose_of_the_start_stays_put():
    assert not planned("fr3", FR3_START, {"pose": pose_of("fr3", FR3_START)}).velocities.any()


def test_a_pose_out_of_reach_is_refused():
    error = refusal("ur5e", UR5E_START, {"pose": {"position": [2, 0, 0]}})
    assert (error.code, error.impossible) == (Refusal.UNREACHABLE, False)
    assert str(error).startswith("target: ")


def test_a_via_point_on_the_way_costs_no_time_and_one_behind_is_a_stop():
    direct = 2 * np.sqrt(2 / 5)
    assert planned(WHEEL, [0], [2], via=[{"joints": [0.7]}]).duration == pytest.approx(direct, rel=0.01)
    there_and_back = 2 * np.sqrt(1 / 5) + 2 * np.sqrt(3 / 5)
    assert planned(WHEEL, [0], [2], via=[{"joints": [-1]}]).duration == pytest.approx(there_and_back, rel=0.01)
    near_enough = 2 * np.sqrt(0.5 / 5) + 2 * np.sqrt(2.5 / 5)
    via = [{"joints": [-1], "tolerance": 0.5}]
    assert planned(WHEEL, [0], [2], via=via).duration == pytest.approx(near_enough, rel=0.01)


def test_p9_repeated_via_points_plan():
    middle = [0.5, -1.8, 1.2, -1.0, -1.57, 0]
    via = [{"joints": q} for q in (UR5E_START, middle, middle, np.add(middle, 1e-4), UR5E_TARGET)]
    once = planned("ur5e", UR5E_START, UR5E_TARGET, via=[{"joints": middle}])
    assert planned("ur5e", UR5E_START, UR5E_TARGET, via=via).duration == pytest.approx(once.duration, rel=1e-3)


def test_a_via_point_on_a_limit_and_a_round_trip_plan():
    assert planned(WHEEL, [0], [0], via=[{"joints": [3]}]).duration == pytest.approx(4 * np.sqrt(3 / 5), rel=0.01)


@pytest.mark.parametrize(("name", "start", "target"), ARMS)
def test_pose_via_points_are_passed_and_a_tolerance_saves_time(name, start, target):
    above = pose_of(name, np.mean([start, target], axis=0), (0, 0, 0.2))
    exact, loose = (planned(name, start, target, via=[{"pose": above, "tolerance": room}]) for room in (0, 0.1))
    assert loose.duration < exact.duration


@pytest.mark.parametrize(("name", "start", "target"), ARMS)
def test_a_whole_move_on_a_line(name, start, target):
    end = {"pose": pose_of(name, start, (0.1, 0.3, -0.2))}
    straight, free = planned(name, start, end | {"line": 5e-4}), planned(name, start, end)
    assert free.duration <= 1.01 * straight.duration < 1.4 * free.duration
    poses = tip_path(name, straight)
    assert np.abs(poses[:, :3, :3] - poses[0, :3, :3]).max() < 0.01


def test_a_line_between_two_postures_of_a_redundant_arm():
    assert planned("fr3", FR3_START, {"joints": np.add(FR3_START, 0.3), "line": True}).duration < 0.8


def test_a_line_through_the_base_is_refused_with_where():
    position = pose_of("ur5e", UR5E_START)["position"] * (-1, -1, 1)
    error = refusal("ur5e", UR5E_START, {"pose": {"position": position}, "line": True})
    assert "cannot follow the line to target beyond" in str(error)


@pytest.mark.parametrize("by_pose", [False, True])
@pytest.mark.parametrize(("name", "start", "target"), ARMS)
def test_retreat_and_approach_go_along_the_tool(name, start, target, by_pose):
    end = {"pose": pose_of(name, target)} if by_pose else target
    poses = tip_path(name, planned(name, start, end, tool={"retreat": 0.05, "approach": 0.08}))
    for anchor, length in ((poses[0], 0.05), (poses[-1], 0.08)):
        local = (poses[:, :3, 3] - anchor[:3, 3]) @ anchor[:3, :3]
        near = local[np.linalg.norm(local, axis=1) < 0.9 * length]
        assert np.abs(near[:, :2]).max() < 1e-3
        assert near[:, 2].min() < -0.7 * length


@pytest.mark.parametrize("angle", [0.02, 0.3])
def test_a_cup_stays_upright(angle):
    target = [2.0, -0.4, -0.6, -0.57, -1.57, 0.5]
    via = [{"joints": [1.0, -2.2, 1.9, -1.27, -1.57, 0]}]
    poses = tip_path("ur5e", planned("ur5e", UR5E_START, target, via=via, tool={"upright": angle}))
    assert np.arccos(-poses[:, 2, 2]).max() < angle + 2e-3


def test_a_position_target_is_reached_upright():
    assert planned("fr3", FR3_START, {"pose": {"position": [0.2, 0.5, 0.2]}}, tool={"upright": 0.05})


def test_a_tilted_target_is_refused():
    error = refusal("ur5e", UR5E_START, UR5E_TARGET, tool={"upright": 0.1})
    assert (error.code, error.impossible, error.limit) == (Refusal.OUT_OF_RANGE, True, 0.1)


def test_a_slow_tip_takes_about_the_straight_distance_over_its_speed():
    motion = planned("ur5e", UR5E_START, UR5E_TARGET, tool={"speed": 0.25})
    ends = tip_path("ur5e", motion)[[0, -1], :3, 3]
    least = np.linalg.norm(ends[1] - ends[0]) / 0.25
    assert least < motion.duration < 1.06 * least
    assert motion.report.savings["tip_speed"][""] == pytest.approx(0.1 * least, rel=0.15)


@pytest.mark.parametrize("gap", [5e-4, 2e-3, 2e-2])
def test_close_via_points_on_the_way_cost_no_time(gap):
    via = [{"joints": np.add(UR5E_START, share * np.subtract(UR5E_TARGET, UR5E_START))} for share in (0.5, 0.5 + gap)]
    direct = planned("ur5e", UR5E_START, UR5E_TARGET)
    assert planned("ur5e", UR5E_START, UR5E_TARGET, via=via).duration < 1.02 * direct.duration


def test_an_exact_via_point_after_the_same_with_a_tolerance_is_passed():
    assert planned(WHEEL, [0], [2], via=[{"joints": [-1], "tolerance": 0.5}, {"joints": [-1]}]).positions.min() < -0.999


@pytest.mark.parametrize(
    ("posture", "angle"), [([0, -1.2, 0.5, -1.2, -1.57, 0], 0.4), ([0.3, -1.3, 0.1, -1.3, -1.57, 0], 1.0)]
)
def test_a_position_that_only_a_tilted_tool_reaches(posture, angle):
    assert planned("ur5e", UR5E_START, {"pose": pose_of("ur5e", posture, turned=False)}, tool={"upright": angle})


def test_a_planar_arm_follows_a_line_from_its_stretched_posture_and_is_told_about_the_angle():
    assert planned("two_link", [0, 0], {"pose": pose_of("two_link", [-0.8, 1.6], turned=False), "line": True})
    assert planned("two_link", [0, 0], {"joints": [-0.8, 1.6], "line": {"angle": 3}})
    error = refusal("two_link", [-0.3, 1], {"joints": [-1, 2], "line": True})
    assert planned("two_link", [-0.3, 1], {"joints": [-1, 2], "line": {"angle": 4 * error.needed}})


@pytest.mark.timeout(120, method="thread")
def test_a_guess_far_outside_a_narrow_cone_does_not_hang_the_solver():
    robot = load_a_chain(ROBOTS / "so_arm_description/urdf/so101.urdf")
    keys = random_goal(robot, "upright", np.random.default_rng([0, 215]))
    assert keys["tool"] == {"upright": 0.01}
    with contextlib.suppress(PlanningError):
        planned(robot, **keys, method={"time_limit": 4})


@pytest.mark.parametrize("limits", [{"jerk": 30}, {"acceleration": 19}])
def test_a_very_light_arm_passes_via_points_under_slow_limits_as_a_heavier_one_does(limits):
    """Its torque would allow a thousand times more, so its first guess is far too quick."""
    finger = load_a_chain(ROBOTS / "finger_edu_description/robots/finger_edu.urdf")
    via = [{"joints": [-0.96, 0.67, -2.86], "tolerance": 0.2}, {"joints": [-0.87, 0.04, 1.39]}]
    light, loaded = (
        planned(finger, [0.85, -0.25, 2.43], [0.03, -0.5, 1.77], via=via, limits=limits, payload={"mass": mass})
        for mass in (0, 20)
    )
    assert light.duration == pytest.approx(loaded.duration, rel=0.02)
