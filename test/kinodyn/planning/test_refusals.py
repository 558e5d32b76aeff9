import numpy as np
import pytest

from kinodyn import InputError, Planner, Refusal, load_robot
from support.chains import joint, link, urdf
from support.motions import one_joint
from support.planning import FR3_START, FR3_TARGET, UR5E_START, UR5E_TARGET, goal_to, planned, planner_of, refusal

LEVEL = [0, 0, 0, -1.57, -1.57, 0]


def test_p2_a_heavy_payload_is_refused_before_any_solve_with_one_that_works():
    assert planned("ur5e", UR5E_START, LEVEL, payload={"mass": 5})
    planner, seen = planner_of("ur5e"), []
    error = refusal("ur5e", UR5E_START, LEVEL, payload={"mass": 50})
    assert (error.code, error.impossible) == (Refusal.TOO_HEAVY, True)
    index = planner.robot.joint_names.index(error.joint)
    loaded = goal_to(UR5E_START, LEVEL, payload={"mass": 50}).resolve(planner.robot).robot
    assert error.needed == pytest.approx(abs(loaded.gravity_torque(UR5E_START)[index]))
    assert error.limit == planner.robot.limits.effort[index]
    assert f"{error.needed:.4g} N·m of {error.joint}" in str(error)
    with pytest.raises(type(error)):
        planner.plan(goal_to(UR5E_START, LEVEL, payload={"mass": 50}), progress=seen.append)
    assert not any(progress.iteration for progress in seen)
    assert planned("ur5e", UR5E_START, LEVEL, payload={"mass": error.heaviest_payload})
    assert refusal("ur5e", UR5E_START, LEVEL, payload={"mass": 1.01 * error.heaviest_payload}).impossible


def test_a_pose_that_no_posture_can_hold_is_too_heavy_but_not_surely():
    target = {"pose": {"position": [0.85, 0, 0.2]}}
    error = refusal("ur5e", [0, -1.57, 0, -1.57, 0, 0], target, payload={"mass": 25})
    assert (error.code, error.impossible) == (Refusal.TOO_HEAVY, False)


def test_p4_a_start_outside_its_range_is_refused_by_name():
    upper = planner_of("fr3").robot.limits.upper[0]
    error = refusal("fr3", [upper + 0.1, *FR3_START[1:]], FR3_TARGET)
    assert (error.code, error.impossible, error.joint) == (Refusal.OUT_OF_RANGE, True, "fr3_joint1")
    assert (error.needed, error.limit) == (upper + 0.1, upper)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"target": [90, -45, 60, 0, 0, 0]}, "look like degrees"),
        ({"via": [{"joints": [7, 0, 0, 0, 0, 0]}]}, "via[0] puts shoulder_pan_joint"),
        ({"start_velocity": [4, 0, 0, 0, 0, 0]}, "start_velocity asks 4 rad/s"),
        ({"start_acceleration": [0, 11, 0, 0, 0, 0]}, "of shoulder_lift_joint, whose limit is 10"),
        (
            {"target": {"joints": LEVEL, "velocity": [2, 0, 0, 0, 0, 0]}, "tool": {"speed": 0.2}},
            "target.velocity moves",
        ),
        ({"start_velocity": [1, 0, 0, 0, 0, 0], "tool": {"speed": 0.1}}, "tool.speed allows 0.1"),
    ],
)
def test_a_state_outside_a_limit_is_named(keys, words):
    error = refusal("ur5e", **{"start": UR5E_START, "target": UR5E_TARGET} | keys)
    assert (error.code, error.impossible) == (Refusal.OUT_OF_RANGE, True)
    assert words in str(error)


def test_a_search_that_fails_says_so_and_names_the_limit():
    # The arm hangs easily and can stand upright, but neither lift itself nor swing back.
    lever = one_joint(arm=1.0, inertia=0.01, axis=(0, 1, 0), effort=3, lower=-1.6, upper=1.6)
    error = refusal(lever, [1.57], [-1.57])
    assert (error.code, error.impossible) == (Refusal.NOT_FOUND, False)
    assert (error.joint, error.limit) == ("j", 3)
    assert error.needed > 3
    assert "one may exist" in str(error)


def test_wrong_arguments_are_input_errors():
    with pytest.raises(InputError, match="load_robot"):
        Planner("ur5e")
    with pytest.raises(InputError, match=r"Goal\.from_dict"):
        planner_of("ur5e").plan({"start": UR5E_START})
    with pytest.raises(InputError, match="expected 6 values"):
        planner_of("ur5e").plan(goal_to(np.zeros(7), np.zeros(7)))


@pytest.mark.filterwarnings("ignore::kinodyn.KinodynWarning")
def test_a_robot_without_dynamics_is_refused_by_link():
    robot = load_robot(urdf(link("base"), link("body", mass=-1), joint("j", "base", "body")))
    with pytest.raises(InputError, match="body"):
        Planner(robot).plan(goal_to([0], [1]))


@pytest.mark.parametrize("turned", [False, True])
def test_the_heaviest_payload_works_for_a_pose_target(turned):
    pose = planner_of("ur5e").robot.fk([0, -0.2, 0.3, 0, 1, 0])
    target = {"pose": pose if turned else {"position": pose[:3, 3]}}
    error = refusal("ur5e", UR5E_START, target, payload={"mass": 50})
    assert error.impossible
    assert planned("ur5e", UR5E_START, target, payload={"mass": error.heaviest_payload})


def test_a_move_that_would_take_days_is_refused():
    assert "too long" in str(refusal("two_link", [-1, 0], [-2, 1], limits={"velocity": 1e-5}))


@pytest.mark.parametrize("field", ["cancel", "progress", "previous"])
def test_a_wrong_keyword_is_named(field):
    with pytest.raises(InputError, match=field):
        planner_of("two_link").plan(goal_to([-1, 0], [-2, 1]), **{field: True})
