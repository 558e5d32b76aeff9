"""Paths and starts that were measured or rounded."""

import numpy as np
import pytest

from kinodyn import Goal, PlanningError, Refusal, load_robot, retime, verify
from support.motors import arm, with_limits

LIMITS = {"velocity": 2, "acceleration": 4, "jerk": 100}


@pytest.fixture(scope="module")
def robot():
    return load_robot(arm().replace('lower="-3" upper="3"', 'lower="-3.14159" upper="3.14159"'))


def states(motion):
    return motion.sample(np.linspace(0, motion.duration, 2000))


@pytest.mark.parametrize("tolerance", [0, 0.01])
@pytest.mark.parametrize("path", [[[0, 0], [np.pi, 1]], [[0, 0], [-np.pi, 1], [0, 2]], [[np.pi, 0], [0, 1]]])
def test_half_a_turn_where_the_range_cuts_pi_short(robot, path, tolerance):
    motion = retime(robot, path, {"limits": LIMITS | {"position": np.pi}}, tolerance=tolerance)
    assert motion.positions[[0, -1]] == pytest.approx(np.array(path)[[0, -1]], abs=1e-5)
    assert np.abs(motion.positions[1:, 0]).max() <= max(3.14159, path[0][0]) + 1e-9


def test_a_recording_that_starts_outside_the_range_goes_no_further_out(robot):
    path = [[3.146, 0], [3.1461, 0.01], [3.145, 0.02], [3.1, 0.1], [2, 1]]
    motion = retime(robot, path, {"limits": LIMITS})
    assert motion.positions[0, 0] == 3.146 and states(motion).positions[:, 0].max() <= 3.146 + 1e-6
    assert any("outside its range" in note for note in motion.report.notes)


@pytest.mark.parametrize("path", [[[3.16, 0], [0, 0]], [[0, 0], [3.144, 0]], [[0, 0], [3.15, 0], [0, 1]]])
def test_a_path_further_out_is_refused(robot, path):
    with pytest.raises(PlanningError, match="The path puts j1") as caught:
        retime(robot, path)
    assert caught.value.code == Refusal.OUT_OF_RANGE


@pytest.mark.parametrize("speed", [2.02, 3.0])
def test_a_start_above_the_speed_limit_slows_into_it(robot, speed):
    motion = retime(robot, [[-3, 0], [3, 0]], {"start_velocity": [speed, 0], "limits": LIMITS})
    speeds = states(motion).velocities[:, 0]
    assert speeds[0] == pytest.approx(speed) and speeds.max() <= speed * 1.0001 and speeds[400:].max() <= 2.0002
    assert any(line.startswith("velocity of j1 until") for line in motion.report.not_checked)


@pytest.mark.parametrize("size", [1e-6, 1e-3])
def test_noise_in_the_start_velocity_costs_little(robot, size):
    path = [[0, 0], [2, 1]]
    motion = retime(robot, path, {"start_velocity": [-size, 2 * size], "limits": LIMITS})
    assert motion.velocities[0] == pytest.approx([-size, 2 * size]) and verify(robot, motion).verified
    assert motion.duration < 1.03 * retime(robot, path, {"limits": LIMITS}).duration
    q = states(motion).positions
    assert np.abs(q[:, 0] - 2 * q[:, 1]).max() <= 0.03


def test_a_weak_motor_has_longer_to_shed_its_speed(tmp_path):
    """A torque of 30 − 9·v takes M/9 · ln((30 − 9·1.6) / (30 − 9·2.9)) from 2.9 to 1.6 rad/s."""
    robot = with_limits(tmp_path, arm(), j1={"effort_at_speed": [[0, 30], [3, 3]]})
    goal = Goal(start=[0, 0], start_velocity=[2.9, 0], target={"joints": [2, 0]}, limits={"velocity": 1.6})
    least = robot.mass_matrix([0, 0])[0, 0] / 9 * np.log(15.6 / 3.9)
    assert 1.2 * least < goal.resolve(robot).recovery.until < 2 * least


def test_a_motor_that_is_weak_at_rest_is_too_weak_to_hold(tmp_path):
    robot = with_limits(tmp_path, arm(), j2={"effort_at_speed": [[0, 4], [1, 30], [3, 20]]})
    with pytest.raises(PlanningError, match=r"j2 needs 4\.905 N·m, and its limit is 4 N·m"):
        retime(robot, [[0, 0], [1, 1]])
