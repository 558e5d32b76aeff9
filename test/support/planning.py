"""Planners that tests share, since setting one up takes longer than a plan."""

import functools

import pytest

from kinodyn import Goal, Planner, PlanningError, load_robot
from support.soundness import unsound

UR5E_START = [0, -1.57, 1.57, -1.57, -1.57, 0]
UR5E_TARGET = [1.5, -1.0, 1.0, -1.2, -1.0, 0.8]
FR3_START = [0, -0.785, 0, -2.356, 0, 1.571, 0.785]
FR3_TARGET = [1.2, 0.3, -0.4, -1.5, 0.6, 2.2, 0.0]


@functools.cache
def planner_of(robot):
    """For a bundled robot's name, or a `Robot`."""
    return Planner(load_robot(robot) if isinstance(robot, str) else robot)


def goal_to(start, target, **keys):
    target = target if isinstance(target, dict) else {"joints": target}
    return Goal(**{"start": start, "target": target, "self_collision": False} | keys)


def planned(robot, start, target, **keys):
    """A motion that brute force finds sound too."""
    planner, goal = planner_of(robot), goal_to(start, target, **keys)
    motion = planner.plan(goal)
    assert motion.report.verified
    assert unsound(planner.robot, goal, motion) == []
    return motion


def refusal(robot, start, target, **keys):
    with pytest.raises(PlanningError) as caught:
        planner_of(robot).plan(goal_to(start, target, **keys))
    return caught.value
