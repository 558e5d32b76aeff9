from dataclasses import replace
from xml.etree import ElementTree

import mujoco
import numpy as np
import pytest
from scipy.integrate import solve_ivp

from kinodyn import Goal, InputError, load_robot, replay
from support.chains import random_chain, random_positions
from support.motions import answering, one_joint, stops


def there_and_back(robot, seconds=0.4, move=0.15):
    start = random_positions(robot, np.random.default_rng(1)) / 2
    return stops(robot, [0, seconds, 2 * seconds], start, start + move, start)


def with_effort(motion, robot, extra):
    return replace(motion, effort=robot.inverse_dynamics(*motion.sample(motion.times)) + extra)


@pytest.mark.parametrize("seed", range(4))
def test_open_loop_agrees_with_scipy_on_random_mounts_rails_and_axes(seed):
    robot = load_robot(random_chain(seed, dof=3))
    motion = with_effort(
        there_and_back(robot, 0.15, 0.05), robot, 1.0
    )  # wrong torques, so that the arm leaves the plan

    def slope(t, state):
        torque = robot.inverse_dynamics(*motion.sample(t)) + 1.0
        return np.r_[state[3:], robot.forward_dynamics(state[:3], state[3:], torque)]

    truth = solve_ivp(slope, (0, 0.3), np.r_[motion.positions[0], 0, 0, 0], "LSODA", rtol=1e-8, atol=1e-10).y[:3, -1]
    result = replay(robot, motion, "open_loop")
    assert result.max_error > 2e-3
    assert result.positions[-1] == pytest.approx(truth, abs=2e-4 * max(result.max_error, 0.1))


def test_a_falling_arm_agrees_with_mujoco():
    text = random_chain(5, dof=3, types=("continuous",), losses=False)
    robot, model = load_robot(text), mujoco.MjModel.from_xml_string(text)
    held = stops(robot, [0, 0.3], *[[0.3, -0.5, 1.0]] * 2)
    model.opt.timestep, model.opt.integrator = 1e-3, mujoco.mjtIntegrator.mjINT_RK4
    data = mujoco.MjData(model)
    data.qpos[:] = held.positions[0]
    mujoco.mj_step(model, data, 300)
    result = replay(robot, replace(held, effort=np.zeros((2, 3))), "open_loop")
    assert result.max_error > 0.1
    assert result.positions[-1] == pytest.approx(data.qpos, abs=2e-4)


@pytest.mark.parametrize("mode", ["tracking", "windowed"])
def test_the_fr3_without_its_hand_is_stable(mode):
    description = ElementTree.fromstring(load_robot("fr3").urdf)
    for element in list(description):
        if any(word in element.get("name", "") for word in ("hand", "finger")):
            description.remove(element)
    robot = load_robot(ElementTree.tostring(description, encoding="unicode"), tip="fr3_link8")
    motion = there_and_back(robot)
    assert robot.friction[-1] / 0.05 / robot.mass_matrix(motion.positions[0])[-1, -1] > 1e4  # RK4 takes 2.8e3
    result = replay(robot, motion, mode)
    assert result.passed and result.max_error < 1e-5


@pytest.mark.parametrize("inertia", [1e-3, 1e-7])
def test_friction_and_damping_set_the_terminal_speed(inertia):
    robot = one_joint(inertia=inertia, damping=0.5, friction=2)
    for torque, speed in ((3.0, 2.0), (2 * np.tanh(0.4) + 0.01, 0.02)):
        motion = replace(stops(robot, [0, 0.1], 0, 0), effort=np.full((2, 1), torque))
        assert replay(robot, motion, "open_loop").velocities[-1] == pytest.approx(speed, rel=1e-5)


def test_windows_restart_on_the_plan_and_show_wrong_torques():
    robot = one_joint()
    motion = with_effort(stops(robot, [0, 0.5], 0, 0.1), robot, 2.0)
    assert replay(robot, motion, "open_loop").max_error == pytest.approx(0.5**2, rel=1e-4)
    assert replay(robot, motion, "tracking").max_error == pytest.approx(2 / 50**2, rel=1e-3)
    result = replay(robot, motion, "windowed")
    assert result.max_error == pytest.approx(0.05**2, rel=1e-3) and not result.passed


def test_saturation_is_reported_even_where_the_error_is_small():
    robot = one_joint()
    goal = Goal(start=[0], target={"joints": [0.01]}, limits={"effort": 0.1 / 3**0.5 / 1.05})
    result = replay(robot, answering(robot, goal, 1))
    assert result.max_error < 1e-3 and result.saturated and not result.passed
    assert result.peak_planned == pytest.approx(1.05, rel=1e-4) and result.saturated_time[0] > 0.2
    assert np.abs(result.torque).max() == result.effort_limit[0]
    assert "j saturates (the plan needs 105.0%" in result.summary()


def test_an_arm_that_spins_away_ends_the_replay():
    robot = one_joint(inertia=1e-4)
    result = replay(robot, replace(stops(robot, [0, 1], 0, 0), effort=np.ones((2, 1))), "open_loop")
    assert result.diverged and not result.passed and np.isfinite(result.positions).all()


def test_bad_input():
    robot = one_joint()
    with pytest.raises(InputError, match="did you mean 'windowed'"):
        replay(robot, stops(robot, [0, 1], 0, 0), "window")
    with pytest.raises(InputError, match="at most 2,000,000 steps"):
        replay(robot, stops(robot, [0, 5000], 0, 0))
    with pytest.raises(InputError, match="lacks joint1"):
        replay(load_robot("two_link"), stops(robot, [0, 1], 0, 0))
