"""Goals planned in the textbook form."""

import threading

import numpy as np
import pytest

from kinodyn import Goal, InputError, Motion, Planner, PlanningError, Refusal, load_robot, ocp, verify
from kinodyn.goal.sections import SCHEMES

LIFT = {"start": [0, 0], "target": {"joints": [np.pi / 2, 0]}, "duration": 2.0, "effort_weights": [1, 1]}
QUICKEST = {"duration": None, "effort_weights": None}
WEAK = {"limits": {"effort": 10}}
SWING = WEAK | {"start_acceleration": "free"}


@pytest.fixture(scope="module")
def planner():
    return Planner(load_robot("two_link"))


def lift(scheme="trapezoidal", goal=None, **method):
    return Goal.from_dict(LIFT | (goal or {}) | {"method": {"scheme": scheme, **method}})


def test_goals_can_name_every_scheme():
    assert set(SCHEMES) == {"spline", *ocp.SCHEMES}


@pytest.mark.parametrize(
    ("scheme", "intervals", "cost", "slack"),
    [("trapezoidal", 40, 255.9357, 5e-5), ("trapezoidal", 80, 251.7919, 5e-5), ("hermite_simpson", 160, 249.84, 0.01)],
)
def test_the_textbook_costs(planner, scheme, intervals, cost, slack):
    motion = planner.plan(lift(scheme, intervals=intervals, refine=False, starts=3))
    assert motion.report.discrete_cost == pytest.approx(cost, abs=slack)


def test_the_raw_answer_is_the_scheme_s_own_and_is_marked(planner):
    motion = planner.plan(lift(intervals=40, refine=False))
    q, v, a = motion.positions, motion.velocities, motion.accelerations
    np.testing.assert_allclose(np.diff(q, axis=0), 0.05 * (v[1:] + v[:-1]) / 2, atol=1e-7)
    np.testing.assert_allclose(np.diff(v, axis=0), 0.05 * (a[1:] + a[:-1]) / 2, atol=1e-7)
    power = (planner.robot.inverse_dynamics(q, v, a) ** 2).sum(axis=1)
    assert 0.05 * (power[1:] + power[:-1]).sum() / 2 == pytest.approx(motion.report.discrete_cost)
    assert np.abs(a[[0, -1]]).min() > 1
    report = Motion.from_dict(motion.to_dict()).report
    assert not report.verified
    assert {"start", "effort"} <= {fault.kind for fault in report.faults}
    assert "raw answer of trapezoidal" in report.summary()


@pytest.mark.parametrize("goal", [{}, QUICKEST])
@pytest.mark.parametrize("scheme", ["trapezoidal", "hermite_simpson", "rk4", "lg", "lgr", "lgl"])
def test_refined_answers_verify_and_stay_near_the_optimum(planner, scheme, goal):
    motion = planner.plan(lift(scheme, goal))
    assert verify(planner.robot, motion).verified
    assert motion.report.cost < 1.05 * (1.254 if goal else 249.84)
    assert f"made smooth from the answer of {scheme}" in motion.report.summary()


def test_euler_is_for_study_only(planner):
    with pytest.raises(InputError, match="for study only"):
        planner.plan(lift("euler"))
    motion = planner.plan(lift("euler", intervals=20, refine=False))
    np.testing.assert_allclose(np.diff(motion.positions, axis=0), 0.1 * motion.velocities[:-1], atol=1e-7)
    assert not motion.report.verified


def test_zero_order_hold_takes_a_linear_robot_only(planner):
    with pytest.raises(InputError, match=r"method\.scheme: zoh needs linear"):
        planner.plan(lift("zoh"))
    robot, move = load_robot("ppp"), np.array([0.2, -0.1, 0.1])
    goal = {"start": [0, 0, 0], "target": {"joints": move}, "duration": 2.0, "effort_weights": [1, 1, 1]}
    motion = Planner(robot).plan(Goal.from_dict(goal | {"method": {"scheme": "zoh", "intervals": 10, "refine": False}}))
    exact = 12 * np.sum((robot.mass_matrix(move) @ move) ** 2) / 2**3
    assert motion.report.discrete_cost == pytest.approx(exact * 100 / 99)  # the loss of ten steps against a ramp


@pytest.mark.parametrize("refine", [True, False])
def test_a_weak_arm_cannot_start_held_still(planner, refine):
    with pytest.raises(PlanningError, match=r"19\.62 N·m") as caught:
        planner.plan(lift(goal=WEAK, refine=refine))
    assert (caught.value.code, caught.value.impossible) == (Refusal.TOO_HEAVY, True)


def test_a_weak_arm_swings_up_in_four_seconds(planner):
    motion = planner.plan(lift(goal=SWING | {"duration": 4.0}))
    assert verify(planner.robot, motion).verified
    assert motion.positions[:, 0].min() < -1
    assert motion.report.cost < 1.2 * 18.36


@pytest.mark.parametrize("refine", [True, False])
def test_none_is_found_in_two_seconds(planner, refine):
    with pytest.raises(PlanningError, match="No motion was found") as caught:
        planner.plan(lift(goal=SWING, refine=refine))
    assert (caught.value.code, caught.value.impossible) == (Refusal.NOT_FOUND, False)


def test_starts_are_seeded_and_the_best_is_kept(planner):
    goal = {"target": {"joints": [2.5, -1]}, "duration": 4.0}
    one, many, again = (planner.plan(lift(goal=goal, intervals=20, refine=False, starts=n)) for n in (1, 6, 6))
    assert many.report.discrete_cost < 0.99 * one.report.discrete_cost
    np.testing.assert_array_equal(many.positions, again.positions)


def test_the_raw_answer_keeps_payload_acceleration_and_tool_limits_at_its_nodes(planner):
    start, target = [1.0, 0.5], [2.0, -0.5]
    goal = QUICKEST | {"start": start, "target": {"joints": target}, "payload": {"mass": 0.2}}
    goal |= {"limits": {"acceleration": 6}, "tool": {"speed": 1.0, "upright": 0.05}}
    motion, robot = planner.plan(lift(goal=goal, refine=False)), planner.robot
    speeds = [
        np.linalg.norm(robot.jacobian(q)[:3] @ v) for q, v in zip(motion.positions, motion.velocities, strict=True)
    ]
    assert np.abs(motion.accelerations).max() == pytest.approx(6, rel=1e-5)
    assert max(speeds) == pytest.approx(1.0, rel=1e-5)
    assert np.abs(motion.positions.sum(axis=1) - 1.5).max() == pytest.approx(0.05, rel=1e-4)


def test_a_real_arm_reaches_a_pose_with_a_payload():
    robot = load_robot("ur5e")
    start = [0, -1.57, 1.57, -1.57, -1.57, 0]
    position = robot.fk([0.6, -1.2, 1.2, -1.57, -1.57, 0])[:3, 3]
    method = {"scheme": "trapezoidal", "intervals": 8}
    goal = Goal(start=start, target={"pose": {"position": position}}, payload={"mass": 3}, method=method)
    motion = Planner(robot).plan(goal)
    assert verify(robot, motion).verified
    assert "made smooth" in motion.report.summary()
    np.testing.assert_allclose(robot.fk(motion.positions[-1])[:3, 3], position, atol=1e-5)


@pytest.mark.parametrize(
    ("field", "goal", "refine"),
    [
        ("via", {"via": [{"joints": [0.5, 0]}]}, True),
        ("target.line", {"target": {"joints": [0.3, 1], "line": 0.01}}, True),
        ("tool.retreat", {"tool": {"retreat": 0.1}}, True),
        ("tool.approach", {"tool": {"approach": 0.1}}, True),
        ("obstacles", {"obstacles": [{"name": "ball", "sphere": 0.1, "position": [5, 5, 5]}]}, True),
        ("limits.jerk", {"limits": {"jerk": 100}}, False),
        ("limits.effort_rate", {"limits": {"effort_rate": 100}}, False),
        ("start_acceleration", {"start_acceleration": [0, -1]}, False),
    ],
)
def test_what_the_form_cannot_take_is_refused_by_name(planner, field, goal, refine):
    with pytest.raises(InputError) as caught:
        planner.plan(lift(goal=goal, refine=refine))
    assert caught.value.field == field


def test_refining_brings_in_the_jerk_limit(planner):
    motion = planner.plan(lift(goal={"limits": {"jerk": 60}}))
    assert verify(planner.robot, motion).verified
    assert motion.report.usage["jerk"]["joint2"].share > 0.99


def test_cancel_and_the_time_limit_stop_it(planner):
    cancel = threading.Event()
    with pytest.raises(PlanningError) as caught:
        planner.plan(lift(starts=1000), cancel=cancel, progress=lambda news: news.iteration == 3 and cancel.set())
    assert caught.value.code == Refusal.CANCELLED
    with pytest.raises(PlanningError) as caught:
        planner.plan(lift(starts=1000, refine=False, time_limit=1e-4))
    assert caught.value.code == Refusal.TIME_LIMIT


def test_a_motion_that_the_scheme_did_not_find_says_so(planner, capfd):
    motion = planner.plan(lift("lgl", intervals=1, degree=1))
    assert motion.report.verified
    assert "lgl gave no motion" in motion.report.summary()
    assert capfd.readouterr() == ("", "")
