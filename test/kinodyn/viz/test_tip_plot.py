"""The tip's charts and the way that was asked for, against closed forms."""

from dataclasses import replace

import numpy as np
import pytest

from kinodyn import Goal
from kinodyn.viz import plot_motion
from kinodyn.viz.cycle_subject import subject_of
from support.cycles import BELT, belt_cycle
from support.planning import planner_of

pytestmark = pytest.mark.usefixtures("compiled")


def charts(motion, goal=None):
    return {axes.get_title(): axes for axes in plot_motion(planner_of("ur5e").robot, motion, goal=goal).axes}


def heights(axes, label):
    return [line.get_ydata()[0] for line in axes.lines if line.get_label() == label]


def test_an_arc_shows_its_feed_and_how_far_the_tip_is_from_it():
    motion = belt_cycle().motions[-1]
    keys = motion.goal.to_dict()
    keys["target"]["arc"]["through"][1] += 0.0006  # a half circle, so that is how far its top moves
    shown = charts(motion, Goal.from_dict(keys))
    assert heights(shown["Tip speed"], "asked for") == [0.25]
    assert np.median(shown["Tip speed"].lines[0].get_ydata()) == pytest.approx(0.25, rel=0.02)
    assert heights(shown["Off the feed"], "limit") == [-2, 2]
    assert heights(shown["Distance from the path"], "limit") == [1]
    assert shown["Distance from the path"].lines[0].get_ydata().max() == pytest.approx(0.6, abs=0.06)


def test_the_torque_that_is_drawn_holds_the_wrench():
    motion = belt_cycle().motions[-1]
    subject = subject_of(planner_of("ur5e").robot, motion)
    assert np.allclose(subject.curves["effort"][np.searchsorted(subject.times, motion.times)], motion.effort)


def test_a_free_motion_has_no_charts_of_the_tip():
    assert "Tip speed" not in charts(replace(belt_cycle().motions[0], goal=None))


def test_a_cycle_shows_its_part_on_the_belt_and_the_way_with_it():
    robot = planner_of("ur5e").robot
    _, meeting, grip, _, arc = subject_of(robot, belt_cycle()).parts
    base = meeting.scenery.base

    def in_cell(points):
        return points @ base[:3, :3].T + base[:3, 3]

    ((solid, velocity),) = meeting.scenery.moving
    assert np.allclose(in_cell(solid.vertices).mean(axis=0), [0.5, -0.4 + 0.1 * BELT[1], 0.03])
    assert np.allclose(base[:3, :3] @ velocity, BELT)
    assert not grip.scenery.moving
    assert np.allclose(np.diff(in_cell(grip.asked_ways[0]), axis=0), np.multiply(0.2, BELT))
    assert np.allclose(np.linalg.norm(in_cell(arc.asked_ways[0]) - [0.45, 0.3, 0.15], axis=1), 0.05, atol=1e-5)
    labels = [axes.get_ylabel() for axes in plot_motion(robot, belt_cycle()).axes]
    assert {"Tip speed [m/s]", "Off the feed [%]", "Distance from the path [mm]"} <= set(labels)
