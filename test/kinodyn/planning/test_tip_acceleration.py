import numpy as np
import pytest

from kinodyn import Refusal, retime, verify
from support.motions import scipy_curve
from support.planning import FR3_START, FR3_TARGET, UR5E_START, UR5E_TARGET, planned, planner_of, refusal
from support.scenes import gantry

MOVES = {"ur5e": (UR5E_START, UR5E_TARGET), "fr3": (FR3_START, FR3_TARGET)}


def peak_of(robot, motion):
    """By second differences of the tip's position."""
    times = np.linspace(0, motion.duration, 4001)
    positions = planner_of(robot).robot.fk(scipy_curve(motion)(times))[:, :3, 3]
    return np.linalg.norm(np.diff(positions, 2, axis=0), axis=1).max() / times[1] ** 2


def test_a_gantry_takes_the_time_of_the_closed_form():
    motion = planned(gantry(), [-0.3, -0.4, 0], [0.3, 0.4, 0], tool={"acceleration": 1.0})
    # One metre, half of it speeding up at 1 m/s².
    assert 2.0 <= motion.duration < 2.06
    assert motion.report.savings["tip_acceleration"][""] == pytest.approx(0.05 * motion.duration, rel=0.1)


@pytest.mark.parametrize("robot", MOVES)
@pytest.mark.parametrize("keys", [{}, {"duration": 2.5}, {"start_acceleration": "free"}], ids=str)
def test_it_binds_and_verify_reports_the_true_peak(robot, keys):
    motion = planned(robot, *MOVES[robot], tool={"acceleration": 1.5}, **keys)
    peak = peak_of(robot, motion)
    assert 1.4 < peak < 1.5 * 1.0002
    assert motion.report.usage["tip_acceleration"][""].value == pytest.approx(peak, rel=0.01)


def test_verify_fails_a_motion_just_above_it_and_retime_mends_that():
    robot, motion = planner_of("ur5e").robot, planned("ur5e", *MOVES["ur5e"], limits={"acceleration": 4})
    peak = peak_of("ur5e", motion)
    assert verify(robot, motion, {"tool": {"acceleration": 1.02 * peak}}).verified
    (fault,) = verify(robot, motion, {"tool": {"acceleration": 0.999 * peak}}).faults
    assert fault.kind == "tip_acceleration" and "m/s²" in fault.message
    assert 0.45 * peak < peak_of("ur5e", retime(robot, motion, {"tool": {"acceleration": peak / 2}})) < 0.5001 * peak


def test_a_stop_keeps_it():
    motion = planned("ur5e", *MOVES["ur5e"], tool={"acceleration": 1.5})
    stop = planner_of("ur5e").brake(motion, 0.3 * motion.duration)
    assert stop.duration < 0.5 * motion.duration and peak_of("ur5e", stop) < 1.5 * 1.0002


def test_the_textbook_form_keeps_it():
    motion = planned("two_link", [-1, 0], [-2, 1], tool={"acceleration": 3}, method={"scheme": "trapezoidal"})
    assert 2.8 < peak_of("two_link", motion) < 3.001 and "made smooth" in motion.report.notes[-1]


def test_a_start_that_already_breaks_it_is_refused():
    error = refusal("ur5e", *MOVES["ur5e"], start_velocity=[2, 0, 0, 0, 0, 0], tool={"acceleration": 1})
    assert (error.code, error.impossible) == (Refusal.OUT_OF_RANGE, True)
    assert "tool.acceleration allows 1 m/s²" in error.reason
