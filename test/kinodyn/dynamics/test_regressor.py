import numpy as np
import pytest

from kinodyn import InputError, Payload, load_robot
from kinodyn.dynamics import Regressor
from support import rp
from support.chains import random_chain
from support.example_robots import ROBOTS


@pytest.mark.parametrize("seed", range(6))
def test_full_and_base_regressors_give_the_torque(seed):
    robot = load_robot(random_chain(seed)).with_payload(Payload(1.5, (0, 0.1, 0.1)))
    regressor = Regressor(robot, rotor_inertia=True, friction=True, offset=True)
    states = np.random.default_rng(seed).normal(size=(3, 80, robot.dof))
    torque, base = robot.inverse_dynamics(*states), regressor.base(["m1", f"mx{robot.dof}", "friction1"])
    assert regressor(*states) @ regressor.values == pytest.approx(torque, abs=1e-10)
    assert base(*states) @ base.values + base.known_torque(*states) == pytest.approx(torque, abs=2e-3)
    assert np.linalg.matrix_rank(base(*states).reshape(-1, len(base))) == len(base)


def test_rotor_and_offset_columns():
    regressor = Regressor(load_robot("rp"), rotor_inertia=True, offset=True)
    assert regressor.names[20:] == ["rotor1", "rotor2", "offset1", "offset2"]
    assert regressor([1, 2], [3, 4], [5, 6])[:, 20:].tolist() == [[5, 0, 1, 0], [0, 6, 0, 1]]


def test_rp_has_the_five_textbook_coefficients_once_its_centre_of_mass_is_known():
    regressor = Regressor(load_robot("rp"))
    base = regressor.base({"mx2": 0})
    assert (len(regressor.base()), len(base)) == (6, 5)
    states = np.random.default_rng(0).normal(size=(3, 20, 2))
    textbook = np.concatenate([rp.terms(*state)["Y"] for state in zip(*states, strict=True)])
    ours = base(*states).reshape(-1, 5)
    change = np.linalg.lstsq(textbook, ours, rcond=None)[0]
    assert textbook @ change == pytest.approx(ours, abs=1e-10)
    assert change @ base.values == pytest.approx(rp.coefficients())


@pytest.mark.parametrize(
    ("path", "tip", "count"),
    [("ur_description/urdf/ur5_robot.urdf", "tool0", 36), ("panda_description/urdf/panda.urdf", "panda_hand", 43)],
)
def test_published_counts(path, tip, count):
    assert len(Regressor(load_robot(ROBOTS / path, tip=tip)).base()) == count


def test_a_rounded_right_angle_adds_no_parameters():
    text = load_robot("ur5e").urdf
    assert "1.5707963267948966" in text
    assert len(Regressor(load_robot(text.replace("1.5707963267948966", "1.5708"), tip="tool0")).base()) == 36


def test_combinations_are_printed():
    base = Regressor(load_robot("two_link")).base()
    assert "Iyy1 + m2" in base.formulas and "1.5 = mx1 + m2" in str(base)
    with pytest.raises(InputError, match="did you mean 'Izz2'"):
        base.regressor.base(["izz2"])
