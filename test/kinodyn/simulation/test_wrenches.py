"""A goal's wrench pushes the simulated arm."""

from dataclasses import replace

import numpy as np
import pytest

from kinodyn import Goal, replay
from kinodyn.simulation import SimulatedArm
from support.cycles import PUSH, belt_cycle
from support.planning import planner_of

pytestmark = pytest.mark.usefixtures("compiled")

FORCE = [3.0, 0, 2.0]
VIA, END = [-1.2, 0.5], [-1.0, 0.9]


@pytest.fixture(scope="module")
def pushed():
    goal = Goal(start=[-1.5, 0.2], via=[{"joints": VIA}], target={"joints": END, "wrench": [*FORCE, 0, 0, 0]})
    return planner_of("two_link").plan(goal)


@pytest.mark.parametrize("mode", ["tracking", "computed_torque", "windowed"])
def test_the_wrench_does_its_work_on_its_own_leg(pushed, mode):
    robot = planner_of("two_link").robot
    result = replay(robot, pushed, mode, cancel_disturbances=mode == "computed_torque")
    assert result.passed
    assert result.max_error < 1e-6
    work = (robot.fk(END) - robot.fk(VIA))[:3, 3] @ FORCE
    assert abs(work) > 0.5
    assert result.audit.disturbance_work == pytest.approx(work, abs=5e-3)
    assert abs(result.audit.residual) < 1e-6
    assert "the wrench" in result.summary()


def test_a_feedforward_without_the_wrench_fails(pushed):
    robot = planner_of("two_link").robot
    bare = robot.inverse_dynamics(pushed.positions, pushed.velocities, pushed.accelerations)
    assert not replay(robot, replace(pushed, effort=bare), "windowed").passed


def test_in_a_cycle_it_acts_in_its_own_step():
    planned = belt_cycle()
    result = replay(planner_of("ur5e").robot, planned)
    assert result.passed
    assert not result.external_torque[result.times < planned.steps[-1].start].any()
    assert result.audit.disturbance_work == pytest.approx(-0.1 * PUSH[0], abs=1e-3)
    assert abs(result.audit.residual) < 1e-5


def test_the_stepped_arm_holds_a_wrench_that_its_feedforward_has():
    robot, still = planner_of("two_link").robot, [END, [0, 0], [0, 0]]
    holding, unaware = SimulatedArm(robot, END), SimulatedArm(robot, END)
    for _ in range(50):
        holding.step(still, wrench=[*FORCE, 0, 0, 0])
        unaware.step(still, feedforward=robot.gravity_torque(END), wrench=[*FORCE, 0, 0, 0])
    assert np.allclose(holding.positions, END, atol=1e-9)
    assert np.allclose(holding.torque, robot.gravity_torque(END) - FORCE @ robot.jacobian(END)[:3])
    assert np.abs(unaware.positions - END).max() > 1e-4
    holding.step(still)
    assert np.allclose(holding.torque, robot.gravity_torque(END))
