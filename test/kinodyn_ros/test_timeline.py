import numpy as np
import pytest
from builtin_interfaces.msg import Duration
from control_msgs.action import FollowJointTrajectory
from scipy.interpolate import BPoly

import kinodyn
from kinodyn_ros.conversions.motions import nanoseconds_of, time_message
from kinodyn_ros.execution.timeline import Pace, Timeline

ROBOT = kinodyn.load_robot("two_link")
MS = 10**6


def wandering(seed, start=None):
    """A motion with a point every 0.25 s, from `start` where that is given."""
    columns = np.random.default_rng(seed).uniform(-1, 1, (3, 5, 2))
    if start is not None:
        columns[:, 0] = start
    return kinodyn.Motion.from_samples(ROBOT.joint_names, np.linspace(0, 1, 5), *columns)


def followed(trajectory):
    """The controller's curve, by SciPy."""
    times = [nanoseconds_of(point.time_from_start) / 1e9 for point in trajectory.points]
    return BPoly.from_derivatives(times, [[p.positions, p.velocities, p.accelerations] for p in trajectory.points])


@pytest.mark.parametrize("wanted", [600 * MS, 500 * MS, 500 * MS + 1, 750 * MS - 1])
def test_a_spliced_trajectory_is_the_old_curve_up_to_the_seam_and_then_the_new(wanted):
    old = Timeline(first := wandering(0))
    seam = old.seam_near(wanted)
    second = wandering(1, old.state(seam))
    trajectory = old.spliced(seam, second, 300 * MS).trajectory(ROBOT, "none", 300 * MS)
    times = [nanoseconds_of(point.time_from_start) for point in trajectory.points]
    assert times[0] == 250 * MS and np.diff(times).min() >= MS and wanted - MS < seam <= wanted
    curve, before, after = followed(trajectory), np.linspace(0.3, seam / 1e9, 50), np.linspace(0, 1, 50)
    for order in range(3):
        np.testing.assert_allclose(curve(before, order), first.sample(before)[order], atol=1e-8)
        np.testing.assert_allclose(curve(after + seam / 1e9, order), second.sample(after)[order], atol=1e-8)


def test_a_seam_before_an_earlier_one_drops_the_motion_that_never_began():
    old = Timeline(first := wandering(0))
    once = old.spliced(800 * MS, wandering(1, old.state(800 * MS)), 0)
    assert once.at(400 * MS) == (first, 0.4)
    twice = once.spliced(400 * MS, third := wandering(2, once.state(400 * MS)), 0)
    assert twice.end == 1400 * MS and twice.at(900 * MS) == (third, 0.5)
    assert len(twice.trajectory(ROBOT, "none").points) == 2 + 5


def test_a_motion_that_would_jump_is_not_spliced():
    old = Timeline(wandering(0))
    assert old.spliced(400 * MS, wandering(1, np.add(old.state(400 * MS), [[0], [1e-6], [0]])), 0) is None


def pace_after(*messages, offset=0.0):
    """Each message is the controller's clock, its time on the trajectory, and the node's clock, in ms."""
    timeline, pace = Timeline(wandering(0)), Pace(ROBOT, 0)
    for stamp, time, now in messages:
        feedback = FollowJointTrajectory.Feedback(joint_names=ROBOT.joint_names[::-1])
        feedback.header.stamp = time_message(stamp * MS)
        feedback.desired.time_from_start = time_message(time * MS, Duration)
        feedback.desired.positions = (timeline.state(time * MS).positions[::-1] + offset).tolist()
        pace.take(feedback, timeline, now * MS)
    return pace


def test_the_pace_is_read_off_a_clock_that_is_an_hour_wrong_and_a_late_message_does_not_mislead():
    pace = pace_after((3_600_050, 50, 52), (3_600_100, 100, 140))
    assert pace.steady and pace.origin == 3_600_000 * MS and pace.time(202 * MS) == 200 * MS


def test_a_controller_that_is_slowed_down_or_elsewhere_is_not_steady():
    assert not pace_after((1050, 45, 50), (1100, 90, 100)).steady
    assert not pace_after((1050, 50, 50), (1100, 100, 100), offset=0.01).steady
    assert not pace_after((1050, 50, 50)).steady
