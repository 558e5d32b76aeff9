import numpy as np
import pytest
from typer.testing import CliRunner

import kinodyn
from kinodyn import Goal, InputError, Planner, dynamics, load_robot, symbolic
from kinodyn.cli import app
from kinodyn.files.joint_table import write_joint_table
from kinodyn.identification import identify
from kinodyn.model.loading.loader import with_dynamics
from support.logs import make_log
from support.motions import brute_force
from support.motors import arm

OWN = {"rotor_inertia": 0.1, "damping": 0.3, "friction": 0.5, "root_damping": 1.5}
MOTOR = {"rotor_inertia": 0.2, "damping": 0.6, "friction": 1.0, "root_damping": 0.4}


def coupled(joints=None, own=OWN):
    motors = [MOTOR | {"joints": joints or {"j1": 1, "j2": -1}}]
    document = {"format": "kinodyn.dynamics", "version": 1, "joints": {"j1": own, "j2": own}, "coupled_motors": motors}
    return with_dynamics(load_robot(arm()), document)


def motor_torque(figures, v, a):
    sharp = figures["friction"] * np.tanh(v / 0.05) + figures["root_damping"] * v / (v**2 + 0.05**2) ** 0.25
    return figures["rotor_inertia"] * a + figures["damping"] * v + sharp


def test_every_form_of_the_dynamics_has_the_motor():
    robot, bare = coupled(), load_robot(arm())
    q, v, a = np.random.default_rng(0).normal(size=(3, 20, 2))
    shared = np.outer(motor_torque(MOTOR, v @ [1, -1], a @ [1, -1]), [1, -1])
    torque = bare.inverse_dynamics(q, v, a) + motor_torque(OWN, v, a) + shared
    assert np.allclose(robot.inverse_dynamics(q, v, a), torque)
    assert np.allclose(symbolic.inverse_dynamics(robot).map(20)(q.T, v.T, a.T).full().T, torque)
    assert np.allclose(robot.forward_dynamics(q, v, torque), a)
    assert np.allclose(robot.mass_matrix(q) - bare.mass_matrix(q), [[0.3, -0.2], [-0.2, 0.3]])
    regressor = dynamics.Regressor(robot, rotor_inertia=True, friction=True)
    assert np.allclose(regressor(q, v, a) @ regressor.values, torque)
    form = dynamics.closed_form(robot)
    mass = form.M.subs(form.values).subs(dict(zip(form.q, q[0], strict=True)))
    assert np.allclose(np.array(mass, dtype=float), robot.mass_matrix(q[0]))
    assert robot.model_hash != coupled(["j1", "j2"]).model_hash


def test_the_derivatives_of_friction_agree_with_differences():
    actuators, step = coupled().actuators, 1e-6
    v, one, other = np.random.default_rng(1).normal(size=(3, 30, 2)) * 0.1
    slope = (actuators.friction_torque(v + step * one) - actuators.friction_torque(v - step * one)) / (2 * step)
    assert np.allclose(actuators.friction_slope(v, one), slope, atol=1e-6)
    bend = actuators.friction_slope(v + step * other, one) - actuators.friction_slope(v - step * other, one)
    assert np.allclose(actuators.friction_curvature(v, one, other), bend / (2 * step), atol=1e-5)


@pytest.mark.parametrize("how", ["plan", "retime"])
def test_motions_verify_and_replay_with_it(how):
    robot, keys = coupled(), {"limits": {"effort": 14, "effort_rate": 3000}}
    if how == "plan":
        motion = Planner(robot).plan(Goal(start=[0, 0], target={"joints": [1, 1.2]}, **keys))
    else:
        motion = kinodyn.retime(robot, [[0, 0], [0.7, 0.2], [1, 1.2]], keys, tolerance=0.05)
    times, values = brute_force(robot, motion, 400)
    q, v, a = values["position"], values["velocity"], values["acceleration"]
    values["effort"] = load_robot(arm()).inverse_dynamics(q, v, a) + motor_torque(OWN, v, a)
    values["effort"] += np.outer(motor_torque(MOTOR, v @ [1, -1], a @ [1, -1]), [1, -1])
    usage = motion.report.usage
    assert 0.98 < max(each.share for each in usage["effort"].values()) <= 1.0001
    assert [each.share * 14 for each in usage["effort"].values()] == pytest.approx(
        np.abs(values["effort"]).max(axis=0), rel=1e-3
    )
    rates = np.diff(values["effort"].reshape(-1, 400, 2), axis=1) / np.diff(times.reshape(-1, 400), axis=1)[..., None]
    assert [each.share * 3000 for each in usage["effort_rate"].values()] == pytest.approx(
        np.abs(rates).max(axis=(0, 1)), rel=0.02
    )
    result = kinodyn.replay(robot, motion, "windowed")
    assert result.max_error < 1e-6 and abs(result.audit.residual) < 1e-5 * result.audit.work_done


def test_the_residuals_name_the_coupling_and_the_flag_fits_it(tmp_path):
    log = make_log(coupled(), noise=0.05)
    assert any("Try --couple j1,-j2" in note for note in identify(load_robot(arm()), log).notes)
    write_joint_table(tmp_path / "log.csv", ["j1", "j2"], log.times, {"position": log.positions, "effort": log.efforts})
    words = ["identify", tmp_path / "log.csv", "--robot", arm(), "--couple", "j1,-j2", "-o", tmp_path / "d.yaml"]
    result = CliRunner().invoke(app, [*map(str, words)])
    assert result.exit_code == 0 and "j1 - j2" in result.stdout and "point to a coupling" not in result.stdout
    motors = load_robot(arm(), dynamics=tmp_path / "d.yaml").actuators.motors
    assert motors.rotor_inertia[2] == pytest.approx(0.2, rel=0.05)
    assert motors.friction[2] == pytest.approx(1.0, rel=0.1)
    assert motors.root_damping == pytest.approx([1.5, 1.5, 0.4], abs=0.2)


def test_a_log_that_a_coupling_spoils_is_refused_with_that_cause():
    motor = {"joints": ["j1", "j2"], "rotor_inertia": 20, "damping": 40, "friction": 20}
    true = with_dynamics(load_robot(arm()), {"format": "kinodyn.dynamics", "version": 1, "coupled_motors": [motor]})
    with pytest.warns(kinodyn.KinodynWarning, match="no mass"):
        bare = load_robot(arm(masses=False))
    with pytest.raises(InputError, match=r"does not fit.*Try --couple j1,j2"):
        identify(bare, make_log(true))


def test_an_arm_without_them_gets_neither_law_nor_note():
    robot = load_robot(arm())
    plain = {"format": "kinodyn.dynamics", "version": 1, "joints": {"j1": {"damping": 1, "friction": 2}}}
    result = identify(robot, make_log(with_dynamics(robot, plain)))
    assert not result.notes and "root_damping" not in result.to_dict()["joints"]["j1"]


@pytest.mark.parametrize(
    ("joints", "words"), [(["j1"], "two or more"), (["j1", "j1"], "twice"), (["j1", "j22"], "did you mean 'j2'")]
)
def test_a_wrong_coupling_is_refused(joints, words):
    with pytest.raises(InputError, match=rf"coupled_motors\[0\].joints.*{words}"):
        coupled(joints)
