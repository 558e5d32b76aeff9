"""Limits that a description states beside the flat ones: deceleration, and speeds that shrink near an end."""

import numpy as np
import pytest

from kinodyn import InputError, Motion, Refusal, load_robot, retime, verify
from kinodyn.kinematics import solve_velocity
from support.chains import joint, link, urdf
from support.motions import kinds, scipy_curve, stops
from support.planning import FR3_START, goal_to, planned, planner_of, refusal

# libfranka's rate_limiting.h, for the FR3.
TOP = np.array([2.62, 2.62, 2.62, 2.62, 5.26, 4.18, 5.26])
OFFSET = np.array([0.3, 0.2, 0.2, 0.3, 0.35, 0.35, 0.35])
FACTOR = np.array([12.0, 5.17, 7.0, 8.0, 34.0, 11.0, 34.0])
UPPER = np.array([2.7501, 1.7918, 2.9065, -0.1458, 2.8101, 4.5205, 3.0196])
LOWER = np.array([-2.7501, -1.7918, -2.9065, -3.0481, -2.8101, 0.54092, -3.0196])
NEAR_THE_ENDS = [0.3, 1.6, 0, -0.3, 0, 4.3, 0.8]
SOFT = '<safety_controller soft_lower_limit="-2" soft_upper_limit="2" k_position="2" k_velocity="10"/>'


def states(motion):
    times, curve = np.linspace(0, motion.duration, 3000), scipy_curve(motion)
    return curve(times), curve(times, nu=1), curve(times, nu=2)


def fr3_excess(motion):
    q, v, _ = states(motion)
    ahead = np.where(v > 0, UPPER - q, q - LOWER).clip(min=0)
    return (np.abs(v) - (np.sqrt(FACTOR * ahead) - OFFSET).clip(0, TOP)).max()


def turntable(extra="", **limit):
    return load_robot(urdf(link("base", None), link("arm"), joint("j", "base", "arm", extra=extra, **limit)))


@pytest.mark.parametrize("seed", range(6))
def test_random_motions_of_the_fr3_keep_its_envelope(seed):
    start, target = np.random.default_rng(seed).uniform(LOWER + 0.03, UPPER - 0.03, (2, 7))
    assert fr3_excess(planned("fr3", start, target)) < 6e-4


def test_every_kind_of_motion_keeps_it():
    robot, fastest = load_robot("fr3"), planned("fr3", FR3_START, NEAR_THE_ENDS)
    assert -0.02 < fr3_excess(fastest) < 6e-4
    q, v, a = fastest.sample(0.7 * fastest.duration)
    others = [
        planned("fr3", FR3_START, NEAR_THE_ENDS, duration=1.05 * fastest.duration),
        planned("fr3", q, FR3_START, start_velocity=v, start_acceleration=a),
        planner_of("fr3").brake(fastest, 0.6 * fastest.duration),
        retime(robot, [FR3_START, NEAR_THE_ENDS], {"self_collision": False}),
    ]
    assert max(map(fr3_excess, others)) < 6e-4


def test_verify_agrees_with_the_published_law():
    robot, verdicts = load_robot("fr3"), set()
    for duration in np.linspace(2, 5, 12):
        motion = stops(robot, [0, duration], FR3_START, [0.3, 1.77, 0, -0.3, 0, 4.3, 0.8])
        faults = [
            fault for fault in verify(robot, motion, {"self_collision": False}).faults if fault.kind == "velocity"
        ]
        assert bool(faults) == (fr3_excess(motion) > 6e-4)
        verdicts.add(any("has shrunk" in fault.message for fault in faults))
    assert verdicts == {True, False}


def test_a_short_burst_between_two_points_is_seen():
    robot = turntable(SOFT, velocity=50, effort=1e6)
    burst = Motion.from_samples(["j"], [0, 0.01], [[1.9], [1.902]], [[0], [0]], [[0], [0]])
    assert kinds(verify(robot, burst)) == {"velocity"}
    leaving = Motion.from_samples(["j"], [0, 0.01], [[1.902], [1.9]], [[0], [0]], [[0], [0]])
    assert verify(robot, leaving).verified


def test_a_safety_controllers_gain_bounds_the_speed_towards_its_soft_limit():
    motion = planned(turntable(SOFT), [0], [1.9])
    q, v, _ = states(motion)
    assert (v <= 2 * (2 - q) + 3e-4).all()
    # At 2 rad/s up to q = 1, then along q' = 2·(2 − q).
    assert motion.duration == pytest.approx(0.5 + np.log(1 / 0.1) / 2, rel=0.1)
    assert any(line.startswith("k_velocity") for line in motion.report.not_checked)


def test_a_target_on_a_soft_limit_is_reached_with_a_lag_of_a_milliradian_at_most():
    q, v, _ = states(planned(turntable(SOFT.replace('position="2"', 'position="20"'), acceleration=10), [0], [2]))
    assert (v / 20 - (2 - q)).max() < 1.02e-3


def test_a_target_where_the_limit_is_zero_is_refused_and_can_be_left():
    robot, beyond = load_robot("fr3"), np.array(FR3_START)
    beyond[3] = robot.limits.upper[3]
    error = refusal("fr3", FR3_START, beyond)
    assert (error.code, error.joint, error.impossible) == (Refusal.OUT_OF_RANGE, "fr3_joint4", True)
    assert error.limit == pytest.approx(UPPER[3] - OFFSET[3] ** 2 / FACTOR[3])
    assert fr3_excess(planner_of("fr3").plan(goal_to(beyond, FR3_START))) < 6e-4


def test_velocity_kinematics_scales_to_it():
    answer = solve_velocity(turntable(SOFT), [1.9], [0, 0, 0, 0, 0, 1.0])
    assert answer.velocities == pytest.approx([0.2], rel=0.011)


@pytest.mark.parametrize("deceleration", [2, -2])
def test_the_deceleration_of_a_urdf_holds(deceleration):
    motion = planned(turntable(acceleration=10, deceleration=deceleration), [0], [2])
    assert states(motion)[2].min() >= -2.001


def test_a_law_that_allows_no_speed_is_refused():
    with pytest.raises(InputError, match=r"joint 'j'.*deceleration_limit above zero"):
        turntable('<position_based_velocity_limits deceleration_limit="0" velocity_offset="0.3"/>')
