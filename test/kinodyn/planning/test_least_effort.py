import numpy as np
import pytest

from kinodyn import Refusal, verify
from support.motions import answering, one_joint
from support.planning import FR3_START, FR3_TARGET, UR5E_START, UR5E_TARGET, goal_to, planned, planner_of, refusal

WHEEL = one_joint(inertia=2.0, effort=10)
LIFT = {"start": [0, 0], "target": [np.pi / 2, 0], "effort_weights": [1, 1]}


def test_one_joint_reaches_the_closed_form():
    target = {"joints": [2], "acceleration": "free"}
    report = planned(WHEEL, [0], target, start_acceleration="free", duration=3, effort_weights=1).report
    assert report.cost == pytest.approx(2.0**2 * 12 * 2**2 / 3**3, rel=1e-3)
    assert report.discrete_cost == pytest.approx(report.cost, rel=1e-3)


def test_two_link_lifts_for_about_the_continuous_optimum():
    assert 249.8 < planned("two_link", **LIFT, duration=2).report.cost < 1.01 * 249.84


@pytest.mark.parametrize(
    ("name", "start", "target"), [("ur5e", UR5E_START, UR5E_TARGET), ("fr3", FR3_START, FR3_TARGET)]
)
def test_a_real_arm_spends_much_less_than_on_a_quintic(name, start, target):
    keys, robot = {"duration": 2.5, "payload": {"mass": 2.0}}, planner_of(name).robot
    quintic = verify(robot, answering(robot, goal_to(start, target, **keys), 2.5))
    assert planned(name, start, target, **keys).report.cost < 0.6 * quintic.cost


def test_a_full_weight_matrix_changes_the_motion():
    weights = [[1.0, -0.9], [-0.9, 1.0]]
    keys, robot = LIFT | {"duration": 2.5}, planner_of("two_link").robot
    plain, coupled = planned("two_link", **keys), planned("two_link", **keys | {"effort_weights": weights})
    assert coupled.report.cost < 0.99 * verify(robot, plain, coupled.goal).cost


def test_p7_a_duration_too_short_is_refused_with_one_that_works():
    error = refusal("ur5e", UR5E_START, UR5E_TARGET, duration=0.5)
    assert (error.code, error.impossible, error.joint) == (Refusal.TOO_SHORT, True, "shoulder_pan_joint")
    assert "acceleration limit of shoulder_pan_joint" in str(error)
    assert error.shortest_duration == pytest.approx(1.5 / np.pi + np.pi / 10 + 0.05, rel=0.03)
    assert planned("ur5e", UR5E_START, UR5E_TARGET, duration=error.shortest_duration)


def test_too_short_for_the_torque_is_not_called_impossible():
    error = refusal(WHEEL, [0], [2], duration=1.0)
    assert (error.code, error.impossible, error.limit) == (Refusal.TOO_SHORT, False, 10)
    assert error.shortest_duration == pytest.approx(np.sqrt(1.6), rel=0.01)


@pytest.mark.parametrize(("name", "start", "target"), [("ur5e", UR5E_START, UR5E_TARGET), ("two_link", [0, 0], [1, 0])])
def test_p9_ten_minutes_plan(name, start, target):
    motion = planned(name, start, target, duration=600)
    assert (motion.duration, motion.report.notes) == (600, ())


def test_a_millisecond_plans():
    assert planned(WHEEL, [0], [1e-7], duration=1e-3).duration == 1e-3


def test_via_points_share_the_duration():
    motion = planned(WHEEL, [0], [2], via=[{"joints": [0.1]}], duration=3, effort_weights=1)
    assert motion.report.cost == pytest.approx(
        planned(WHEEL, [0], [2], duration=3, effort_weights=1).report.cost, rel=0.03
    )


def test_more_starts_never_cost_more():
    keys = LIFT | {"duration": 4, "start_acceleration": "free", "limits": {"effort": 12}}
    one, four = (planned("two_link", **keys, method={"intervals": 30, "starts": count}) for count in (1, 4))
    assert four.report.cost <= one.report.cost
    assert four.report.iterations > one.report.iterations
