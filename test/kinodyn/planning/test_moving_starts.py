import numpy as np
import pytest

from kinodyn import Goal, InputError, Refusal, verify
from support.motions import one_joint
from support.planning import FR3_START, FR3_TARGET, UR5E_START, UR5E_TARGET, goal_to, planned, planner_of, refusal
from support.soundness import unsound

WHEEL = one_joint(inertia=2.0, effort=10)
ARMS = [("ur5e", UR5E_START, UR5E_TARGET), ("fr3", FR3_START, FR3_TARGET)]


@pytest.mark.parametrize("speed", [2.0, -2.0])
def test_p5_a_moving_start_comes_near_the_closed_form(speed):
    least = 2 * np.sqrt((2 + speed**2 / 10) / 5) - speed / 5
    assert least < planned(WHEEL, [0], [2], start_velocity=[speed]).duration < 1.01 * least


def test_a_moving_start_at_the_target_comes_back():
    assert planned(WHEEL, [0], [0], start_velocity=[2]).duration == pytest.approx(0.4 + 2 * np.sqrt(0.4 / 5), rel=0.02)


def test_p5_a_start_that_cannot_brake_is_refused():
    error = refusal(WHEEL, [2.5], [0], start_velocity=[2], limits={"acceleration": 2})
    assert (error.code, error.impossible, error.joint) == (Refusal.CANNOT_BRAKE, True, "j")
    assert (error.needed, error.limit) == pytest.approx((1.0, 0.5), rel=1e-3)
    assert planned(WHEEL, [1.95], [0], start_velocity=[2], limits={"acceleration": 2}).positions.max() > 2.94


def test_a_start_that_the_torque_cannot_brake_is_refused():
    error = refusal(WHEEL, [2.5], [0], start_velocity=[4])
    assert (error.code, error.impossible) == (Refusal.CANNOT_BRAKE, False)
    assert (error.needed, error.limit) == pytest.approx((1.6, 0.5), rel=0.02)


def test_a_start_that_must_overshoot_its_speed_limit_is_refused():
    keys = {"start_velocity": [0.9], "start_acceleration": [2], "limits": {"velocity": 1, "jerk": 10}}
    assert refusal(WHEEL, [0], [2], **keys).needed == pytest.approx(0.9 + 2**2 / 20, rel=1e-3)
    assert planned(WHEEL, [0], [2], **keys | {"start_velocity": [0.7999]})


@pytest.mark.parametrize("share", [0.1, 0.37, 0.5, 0.9])
@pytest.mark.parametrize(("name", "start", "target"), ARMS)
def test_replanning_from_a_running_motion_loses_no_time(name, start, target, share):
    planner, running = planner_of(name), planned(name, start, target)
    time = share * running.duration
    q, v, a = running.sample(time)
    goal = goal_to(q, target, start_velocity=v, start_acceleration=a)
    warm, cold = planner.plan(goal, previous=(running, time)), planner.plan(goal)
    assert unsound(planner.robot, goal, warm) == []
    assert warm.duration <= 1.005 * (running.duration - time) + 1e-3
    assert unsound(planner.robot, goal, cold) == []


def test_a_running_motion_that_goes_elsewhere_does_no_harm():
    planner, running = planner_of("ur5e"), planned("ur5e", UR5E_START, UR5E_TARGET)
    q, v, a = running.sample(0.4)
    goal = goal_to(q, UR5E_START, start_velocity=v, start_acceleration=a)
    assert planner.plan(goal, previous=(running, 0.4)).duration == planner.plan(goal).duration


def test_braking_from_full_speed_takes_the_closed_form():
    limits = {"velocity": 1, "acceleration": 2, "jerk": 20}
    stop = planner_of(WHEEL).brake(planned(WHEEL, [0], [2], limits=limits), 1.2)
    assert stop.duration == pytest.approx(1 / 2 + 2 / 20, rel=0.01)


@pytest.mark.parametrize("time", [0.0, 0.02, 0.3, 0.45, 0.8, 60.0])
@pytest.mark.parametrize(("name", "start", "target"), ARMS)
def test_a_stop_joins_the_motion_and_keeps_its_payload(name, start, target, time):
    planner, running = planner_of(name), planned(name, start, target, payload={"mass": 2.0})
    stop = planner.brake(running, time)
    np.testing.assert_allclose(stop.sample(0.0), running.sample(time), rtol=0, atol=1e-12)
    assert stop.duration < 0.45
    assert stop.goal.payload.mass == 2.0
    assert unsound(planner.robot, Goal.from_dict(stop.goal.to_dict()), stop) == []
    assert verify(planner.robot, stop).verified


def test_a_stop_keeps_to_the_line_and_the_cone():
    planner = planner_of("ur5e")
    first = planner.robot.fk(UR5E_START)[:3, 3]
    target = {"pose": {"position": np.add(first, (0, -0.6, 0))}, "line": 1e-3}
    running = planned("ur5e", UR5E_START, target, tool={"speed": 0.8, "upright": 0.05})
    stop = planner.brake(running, 0.3)
    tips = planner.robot.fk(stop.sample(np.linspace(0, stop.duration, 50)).positions)[:, :3, 3]
    assert stop.duration < 0.5 * (running.duration - 0.3)
    assert np.abs(tips - first)[:, [0, 2]].max() < 1e-3
    assert "upright" in stop.report.checked


def test_braking_refuses_bad_arguments():
    planner, running = planner_of(WHEEL), planned(WHEEL, [0], [2])
    for arguments in ((running, -1.0), (running, float("nan")), ("motion.json", 0.0)):
        with pytest.raises(InputError):
            planner.brake(*arguments)


SMOOTH = {"acceleration": 2, "velocity": 1, "jerk": 20}


@pytest.mark.parametrize(
    ("target", "speed"),
    [
        ({"joints": [0.05], "velocity": [0.5]}, 0.5),
        ({"joints": [0.05], "velocity": "free"}, 0.9),
        ({"joints": [0.005], "velocity": "free", "acceleration": "free"}, 0.9),
    ],
)
def test_a_near_target_that_is_passed_on_the_move_takes_no_loop(target, speed):
    motion = planned(WHEEL, [0], target, start_velocity=[speed], limits=SMOOTH)
    assert motion.duration == pytest.approx(target["joints"][0] / speed, rel=0.03)


def test_coasting_for_a_given_time_costs_nothing():
    motion = planned(WHEEL, [0], {"joints": [0.1], "velocity": [1]}, start_velocity=[1], duration=0.1)
    assert motion.report.cost < 1e-8


@pytest.mark.parametrize("via", [{"joints": [0.002]}, {"joints": [0.1]}, {"joints": [-0.02], "tolerance": 0.05}])
def test_a_via_point_just_ahead_or_already_met_costs_no_time(via):
    keys = {"start_velocity": [1], "limits": SMOOTH}
    assert planned(WHEEL, [0], [1], via=[via], **keys).duration == pytest.approx(1 + 1 / 4 + 1 / 20, rel=0.01)


@pytest.mark.parametrize("warm", [False, True])
@pytest.mark.parametrize(("tolerance", "ahead"), [(0, 0.1), (0, 0.01), (0.05, 0.03)])
def test_replanning_just_before_a_via_point_goes_on_through_it(tolerance, ahead, warm):
    planner, via = planner_of("ur5e"), [{"joints": np.mean([UR5E_START, UR5E_TARGET], 0) + 0.2, "tolerance": tolerance}]
    running = planned("ur5e", UR5E_START, UR5E_TARGET, via=via)
    time = running.times[8] - ahead
    q, v, a = running.sample(time)
    goal = goal_to(q, UR5E_TARGET, via=via, start_velocity=v, start_acceleration=a)
    assert planner.plan(goal, previous=(running, time) if warm else None).duration < 1.1 * (running.duration - time)
