import numpy as np
import pytest
from scipy.interpolate import BPoly

import kinodyn
from kinodyn.execution.control.locating import locate
from kinodyn.execution.control.timeline import Timeline

ROBOT = kinodyn.load_robot("two_link")
MS = 10**6


def wandering(seed, start=None):
    """A motion with a point every 0.25 s, from `start` where that is given."""
    columns = np.random.default_rng(seed).uniform(-1, 1, (3, 5, 2))
    if start is not None:
        columns[:, 0] = start
    return kinodyn.Motion.from_samples(ROBOT.joint_names, np.linspace(0, 1, 5), *columns)


@pytest.mark.parametrize("wanted", [600 * MS, 500 * MS, 500 * MS + 1, 750 * MS - 1])
def test_a_spliced_trajectory_is_the_old_curve_up_to_the_seam_and_then_the_new(wanted):
    first = wandering(0)
    old = Timeline(first)
    seam = old.seam_near(wanted)
    second = wandering(1, old.state(seam))
    points = old.spliced(seam, second, 200 * MS).points(ROBOT, "none", first=300 * MS, origin=280 * MS)
    assert points.times[0] == 0.02 and np.diff(points.times).min() >= 1e-3 and wanted - MS < seam <= wanted
    curve = BPoly.from_derivatives(points.times + 0.28, np.stack(points.columns(), axis=1))
    before = np.linspace(0.3, seam / 1e9, 50)
    after = np.linspace(0, 1, 50)
    for order in range(3):
        np.testing.assert_allclose(curve(before, order), first.sample(before)[order], atol=1e-7)
        np.testing.assert_allclose(curve(after + seam / 1e9, order), second.sample(after)[order], atol=1e-7)


def test_a_first_point_between_two_has_the_effort_that_a_controller_would_interpolate():
    motion = wandering(0)
    effort = np.arange(10.0).reshape(5, 2)
    motion = kinodyn.Motion.from_samples(ROBOT.joint_names, motion.times, *motion.sample(motion.times), effort)
    points = Timeline(motion).points(ROBOT, "full", first=375 * MS)
    np.testing.assert_allclose(points.effort, [[3, 4], *effort[2:]])


def test_a_place_that_is_passed_twice_is_found_near_the_guess():
    there_and_back = kinodyn.Motion.from_samples(
        ROBOT.joint_names, [0, 1, 2], [[0, 0], [1, 0], [0, 0]], *np.zeros((2, 3, 2))
    )
    for guess, time in ((450, 500), (1450, 1500)):
        found = locate(ROBOT, Timeline(there_and_back), np.array([0.5, 0]), [guess * MS], 0, 2000 * MS)
        assert abs(found.time - time * MS) < 1000 and found.distance < 1e-6


def test_a_seam_before_an_earlier_one_drops_the_motion_that_never_began():
    old = Timeline(first := wandering(0))
    once = old.spliced(800 * MS, wandering(1, old.state(800 * MS)), 0)
    assert once.at(400 * MS) == (first, 0.4)
    twice = once.spliced(400 * MS, third := wandering(2, once.state(400 * MS)), 0)
    assert twice.end == 1400 * MS and twice.at(900 * MS) == (third, 0.5)
    assert len(twice.points(ROBOT, "none").times) == 2 + 5


def test_a_motion_that_would_jump_is_not_spliced():
    old = Timeline(wandering(0))
    assert old.spliced(400 * MS, wandering(1, np.add(old.state(400 * MS), [[0], [1e-6], [0]])), 0) is None
