import numpy as np
import pytest

from kinodyn import InputError, Payload, dynamics, load_robot
from kinodyn.model.loading.loader import with_dynamics
from support import rp
from support.chains import random_chain


def slopes(function, q):
    """Central differences, with the derivative's index last."""
    return np.stack([(function(q + step) - function(q - step)) / 2e-6 for step in 1e-6 * np.eye(len(q))], -1)


def test_rp_equals_its_closed_forms():
    robot = load_robot("rp")
    for q, v, a in np.random.default_rng(0).normal(size=(10, 3, 2)):
        found = {
            "M": robot.mass_matrix(q),
            "C": robot.coriolis_matrix(q, v),
            "c": dynamics.coriolis_torque(robot, q, v),
            "g": robot.gravity_torque(q),
        }
        for name, value in found.items():
            np.testing.assert_allclose(value, rp.terms(q, v, a)[name], atol=1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_terms_follow_from_the_energies_by_finite_differences(seed):
    rotor = {"format": "kinodyn.dynamics", "version": 1, "joints": {"joint1": {"rotor_inertia": 0.7}}}
    robot = with_dynamics(load_robot(random_chain(seed)), rotor).with_payload(Payload(2, (0.1, 0, 0.2)))
    q, v = np.random.default_rng(seed).normal(size=(2, robot.dof))
    d = slopes(robot.mass_matrix, q)
    christoffel = (d + d.transpose(0, 2, 1) - d.transpose(2, 0, 1)) / 2
    assert dynamics.mass_matrix_rate(robot, q, v) == pytest.approx(d @ v, abs=1e-6)
    assert robot.coriolis_matrix(q, v) == pytest.approx(christoffel @ v, abs=1e-6)
    assert robot.gravity_torque(q) == pytest.approx(slopes(lambda q: dynamics.potential_energy(robot, q), q), abs=1e-6)
    momentum = robot.inverse_dynamics(q, 0 * v, v) - robot.gravity_torque(q)
    assert dynamics.kinetic_energy(robot, [q, q], v) == pytest.approx([v @ momentum / 2] * 2)


def test_factorizations_of_rp():
    def check(name, factor=1):
        return dynamics.check_factorization(load_robot("rp"), lambda q, v: factor * np.array(rp.terms(q, v, v)[name]))

    assert check("C").valid and check("C").skew
    other = check("N")
    assert other.valid and other.skew_error > 0.1 and not other.skew and other.power_error < 1e-12
    wrong = check("C", 1.001)
    assert not wrong.valid and wrong.power_error > 1e-4
    with pytest.raises(InputError, match="2×2"):
        check("g")


def test_zero_factors_an_arm_that_only_slides():
    assert dynamics.check_factorization(load_robot("ppp"), lambda q, v: np.zeros((3, 3))).skew
