import numpy as np
import pytest

from kinodyn import InputError, Payload, load_robot
from kinodyn.simulation import Disturbance, Diverged, SimulatedArm
from support.motions import one_joint, stops

REST = ([0.0], [0.0], [0.0])


def hold(arm, seconds, **keys):
    for _ in range(round(seconds * 100)):
        arm.step(REST, 0.01, **keys)


@pytest.mark.parametrize("dt", [1e-3, 5e-3])
def test_it_follows_a_motion(dt):
    robot = load_robot("fr3")
    start = (robot.limits.lower + robot.limits.upper) / 2
    motion, arm = stops(robot, [0, 0.6], start, start + 0.4), SimulatedArm(robot, start)
    for reference in zip(*motion.sample(np.arange(1, round(0.6 / dt) + 1) * dt), strict=True):
        arm.step(reference, dt)
        assert np.abs(arm.positions - reference[0]).max() < 1e-5
    assert arm.time == pytest.approx(0.6) and not arm.saturated.any()


def test_an_error_dies_away_critically_damped():
    arm = SimulatedArm(one_joint(), [0.01])
    for _ in range(60):
        arm.step(REST)
    assert arm.positions == pytest.approx(0.01 * (1 + 3) * np.exp(-3), rel=2e-3)


def test_an_external_torque_is_held_against_until_the_motor_saturates():
    arm = SimulatedArm(one_joint(effort=10), [0])
    arm.disturb(Disturbance(0, 0.5, torque=[5]))
    hold(arm, 0.5)
    assert (arm.positions, arm.torque) == (pytest.approx(5 / 50**2), pytest.approx(-5))
    arm.disturb(Disturbance(arm.time, torque={"j": 12}))
    hold(arm, 0.5)
    assert arm.saturated.all() and arm.torque == -10 and arm.positions > 0.2


def test_a_new_payload_is_carried_and_a_given_feedforward_is_used():
    arm = SimulatedArm(one_joint("prismatic"), [0])
    arm.set_payload(Payload(3))
    hold(arm, 0.1)
    assert (arm.torque, arm.positions) == (pytest.approx(5 * 9.81), pytest.approx(0))
    hold(arm, 0.5, feedforward=[0])
    assert arm.positions == pytest.approx(-9.81 / 50**2)


def test_a_refused_step_leaves_the_arm_where_it_was():
    arm = SimulatedArm(one_joint(inertia=1e-4), [0])
    with pytest.raises(InputError, match="reference"):
        arm.step(([np.nan], [0], [0]))
    arm.disturb(Disturbance(torque=[1e6]))
    with pytest.raises(Diverged):
        arm.step(REST)
    assert (arm.time, arm.positions) == (0, 0)


def test_a_hidden_payload_pulls_the_arm_onto_its_stop_and_the_audit_shows_it():
    arm = SimulatedArm(one_joint("prismatic", lower=-0.001), [0], mode="computed_torque", joint_stops=True)
    arm.set_payload(Payload(2), known=False)
    hold(arm, 0.2)
    audit = arm.take_audit()
    assert arm.positions == -0.001 and arm.robot.payload is None and audit.hit_stop.all()
    assert audit.energy_change == pytest.approx(-4 * 9.81 * 0.001) and abs(audit.residual) < 1e-6 * audit.work_done
    assert arm.take_audit().work_done == 0


def test_a_known_disturbance_is_cancelled_and_then_forgotten():
    arm = SimulatedArm(one_joint(), [0], cancel_disturbances=True)
    arm.disturb(Disturbance(0.01, 0.05, torque=[5]))
    hold(arm, 0.03)
    assert arm.disturbed and (arm.positions, arm.torque) == (0, -5)
    hold(arm, 0.03)
    assert not arm.disturbed and arm.torque == 0
