"""Disturbances, true payloads, computed torque, stops and the energy audit."""

from dataclasses import replace

import mujoco
import numpy as np
import pytest

from kinodyn import InputError, Motion, Payload, load_robot, replay
from kinodyn.simulation import MODES, Disturbance, replay_torques
from support.chains import random_chain, random_positions
from support.motions import one_joint, stops

PI = np.pi


def closes(result):
    return abs(result.audit.residual) <= 1e-6 * result.audit.work_done


def swing(robot, start, seconds, velocity=None, **options):
    return replay_torques(robot, [0, seconds], np.zeros((2, robot.dof)), start, velocity, **options)


@pytest.mark.parametrize("mode", ["computed_torque", "tracking", "open_loop"])
def test_the_textbook_disturbance_example(mode):
    robot, t = load_robot("two_link", gravity=(0, -9.81, 0)), np.linspace(0, 1, 51)
    q = [PI / 4 * (1 - 3 * t**2 + 2 * t**3), -PI / 2 * (2 - np.cos(2 * PI * t))]
    v = [PI / 4 * (6 * t**2 - 6 * t), -(PI**2) * np.sin(2 * PI * t)]
    a = [PI / 4 * (12 * t - 6), -2 * PI**3 * np.cos(2 * PI * t)]
    motion = Motion.from_samples(robot.joint_names, t, *(np.transpose(x) for x in (q, v, a)))
    robot = replace(robot, limits=replace(robot.limits, effort=[np.inf] * 2))
    pushes = [Disturbance(0, 0.5, torque=[-2, 0]), Disturbance(0.5, 1, torque={"joint2": 1})]
    result = replay(robot, motion, mode, disturbances=pushes, cancel_disturbances=True)
    audit = result.audit
    works = (audit.disturbance_work, audit.motor_work, audit.energy_change)
    assert works == pytest.approx((5 * PI / 4, -5 * PI / 4, 0), abs=1e-6)
    assert result.max_error < 1e-7 and closes(result)
    assert result.works[500, 1] == pytest.approx(PI / 4)
    assert replay(robot, motion, mode, disturbances=pushes).max_error > 1e-3


@pytest.mark.parametrize("seed", range(8))
def test_the_audit_closes_whatever_happens(seed):
    robot, rng = load_robot(random_chain(seed)), np.random.default_rng(seed)
    start = random_positions(robot, rng)
    pushes = [
        Disturbance(*np.sort(rng.uniform(0, 0.3, 2)), torque=rng.normal(0, 5, robot.dof), force=rng.normal(0, 30, 3))
        for _ in range(2)
    ]
    motion = stops(robot, [0, 0.3], start, start + rng.uniform(-0.5, 0.5, robot.dof))
    options = {"true_payload": Payload(2, (0, 0, 0.1)), "disturbances": pushes, "joint_stops": True}
    result = replay(robot, motion, MODES[seed % 4], **options)
    assert closes(result) and not result.diverged and result.audit.friction_work < 0
    if result.mode != "windowed":
        assert result.energy - result.energy[0] == pytest.approx(result.works.sum(axis=1), abs=1e-4)


def test_each_figure_of_the_audit_has_its_closed_form():
    robot = one_joint(inertia=2, damping=0.5)
    audit = replay(robot, Motion.from_samples(["j"], [0, 1], [[0], [1.5]], [[0], [3]], [[3], [3]])).audit
    # v = 3t and τ = 6 + 1.5t
    assert (audit.motor_work, audit.friction_work, audit.energy_change) == pytest.approx((10.5, -1.5, 9))
    assert (*audit.peak_torque, *audit.rms_torque, *audit.peak_power) == pytest.approx((7.5, 45.75**0.5, 22.5))
    assert audit.work_done == pytest.approx(12)


def test_a_window_between_steps_gives_its_whole_impulse():
    result = swing(one_joint(), [0], 0.01, disturbances=[Disturbance(0.0032, 0.0035, torque=[1000])])
    assert result.velocities[-1] == pytest.approx(0.3) and result.audit.disturbance_work == pytest.approx(0.045)


def test_a_tip_force_does_the_work_of_the_tips_displacement():
    robot, force = load_robot("ur5e"), np.array([20, -10, 30])
    start = np.array([0, -1.2, 1.2, -1, -1, 0])
    result = replay(robot, stops(robot, [0, 0.4], start, start + 0.2), disturbances=[Disturbance(force=force)])
    moved = robot.fk(result.positions[-1])[:3, 3] - robot.fk(start)[:3, 3]
    assert result.audit.disturbance_work == pytest.approx(force @ moved, rel=1e-7)
    assert swing(one_joint(), [0], 0.1, disturbances=[Disturbance(moment=[5, 0, 2])]).velocities[-1] == pytest.approx(
        0.2
    )


def test_a_true_payload_sags_by_what_the_gain_allows():
    robot = one_joint("prismatic")
    result = replay(robot, stops(robot, [0, 0.6], 0, 0), true_payload=Payload(1))
    assert result.errors[-1] == pytest.approx(-9.81 / (2 * 50**2)) and not result.passed
    assert result.torque[-1] == pytest.approx(3 * 9.81)


def test_gains_for_a_heavy_load_stay_stable_without_it():
    robot = load_robot("ur5e").with_payload(Payload(5, (0, 0, 0.1), (0.1, 0.1, 0.1)))
    start = np.array([0, -1.2, 1.2, -1, -1, 0])
    result = replay(robot, stops(robot, [0, 0.4], start, start + 0.2), true_payload=Payload(0))
    assert not result.diverged and result.max_error < 0.02 and closes(result)


def test_computed_torque_makes_the_error_linear_and_decoupled():
    robot, start = load_robot("two_link"), np.array([-1.5, 0.5])
    kick = Disturbance(0, 0.002, torque=[0, 200])
    robot = replace(robot, limits=replace(robot.limits, effort=[np.inf] * 2))
    motion = stops(robot, [0, 0.2], start, start + 0.5)

    def miss(mode):
        result = replay(robot, motion, mode, disturbances=[kick])
        first = np.searchsorted(result.times, 0.002)
        e, t = result.errors[first], result.times[first:, None] - 0.002
        rate = result.velocities[first] - motion.sample(0.002).velocities
        return np.abs(result.errors[first:] - (e + (rate + 50 * e) * t) * np.exp(-50 * t)).max()

    assert miss("computed_torque") < 1e-8 < 1e-4 < miss("tracking")


def test_a_free_swing_agrees_with_mujoco_and_keeps_its_energy():
    text = random_chain(7, dof=4, types=("continuous",), losses=False)
    model = mujoco.MjModel.from_xml_string(text)
    model.opt.timestep, model.opt.integrator = 2e-4, mujoco.mjtIntegrator.mjINT_RK4
    data = mujoco.MjData(model)
    data.qpos[:] = start = [0.3, -0.5, 1.0, 2.0]
    mujoco.mj_step(model, data, 5000)
    result = swing(load_robot(text), start, 1.0)
    assert np.abs(result.positions[-1] - start).max() > 1
    assert result.positions[-1] == pytest.approx(data.qpos, abs=1e-5)
    assert abs(result.audit.energy_change) < 1e-7


def test_a_stop_takes_the_energy_of_a_fall_and_lets_go_when_pulled():
    robot, lift = one_joint("prismatic", lower=-0.1), Disturbance(0.3, torque=[2 * 9.81 + 4])
    result = swing(robot, [0], 0.4, joint_stops=True, disturbances=[lift])
    assert result.positions.min() == -0.1 and result.positions[-1] == pytest.approx(-0.1 + 0.1**2)
    assert result.audit.stop_work == pytest.approx(-2 * 9.81 * 0.1) and closes(result)
    assert "Hit a stop: j." in result.summary()
    assert swing(robot, [0], 0.4).positions[-1] == pytest.approx(-9.81 * 0.08)


def test_a_blow_on_one_joint_keeps_the_momentum_of_the_others():
    robot = load_robot("ppp")
    start, velocity = np.array([robot.limits.upper[0] - 0.0105, 0, 0]), np.array([1.0, 0, 0])
    after = swing(robot, start, 0.02, velocity, joint_stops=True).velocities[-1]
    assert after[0] == 0 and (robot.mass_matrix(start) @ (after - velocity))[1:] == pytest.approx(0, abs=1e-9)


def test_an_arm_that_collapses_onto_its_stops_stays_inside_them():
    robot = load_robot("fr3")
    result = swing(robot, [0, 0.6, 0.3, -1, 0.2, 1.5, 0], 1.2, joint_stops=True)
    assert (result.positions >= robot.limits.lower - 1e-8).all() and (
        result.positions <= robot.limits.upper + 1e-8
    ).all()
    assert result.audit.hit_stop.sum() >= 2 and closes(result)


def test_plain_torques_follow_straight_lines():
    result = replay_torques(one_joint(effort=5), [10, 10.5], [[0], [6]], [0], [1])
    assert result.positions[-1] == pytest.approx(0.5 + 2 * 0.5**3)
    assert result.saturated and result.to_dict()["max_error"] is None and len(result.causes) == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda robot: Disturbance(2, 1), "ends after that"),
        (lambda robot: swing(robot, [0], 1, disturbances=[Disturbance(torque={"k": 1})]), "unknown joint 'k'"),
        (lambda robot: swing(robot, [0], 1, disturbances=[Disturbance(force=[1, 2])]), "force: expected 3"),
        (lambda robot: swing(robot, [0], 1, disturbances=[Disturbance()] * 101), "the limit"),
        (lambda robot: swing(robot, [0], -1), "must increase"),
        (lambda robot: swing(robot, [0], 1e18), "at most 2,000,000 steps"),
        (lambda robot: replay_torques(robot, [0, 1], [[0], [np.nan]], [0]), "finite"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call(one_joint())


def test_the_audit_closes_on_a_transient_far_shorter_than_a_step():
    robot = one_joint(inertia=1e-3, damping=10, friction=1)
    result = swing(robot, [0], 0.01, disturbances=[Disturbance(0.002, 0.006, torque=[5])])
    assert closes(result) and result.velocities[5] == pytest.approx(0.4)
