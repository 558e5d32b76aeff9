import sys

import numpy as np
import pytest
import sympy

from kinodyn import InputError, load_robot
from kinodyn.dynamics import closed_form
from support import rp
from support.chains import random_chain


def test_rp_equals_the_textbook_with_its_parameters_left_symbolic():
    m1, d1, i1, m2, d2, i2 = symbols = sympy.symbols("m1 d1 I1 m2 d2 I2")
    known = {"mx1": m1 * rp.A1, "mz1": m1 * d1, "Iyy1": i1 + m1 * (rp.A1**2 + d1**2)}
    form = closed_form(load_robot("rp"), known | {"mx2": 0, "mz2": -m2 * d2, "Iyy2": i2 + m2 * d2**2})
    textbook = rp.terms(form.q, form.v, form.a, rp.coefficients(*symbols), sympy)
    for name in "MCcg":
        difference = (getattr(form, name).subs("g0", rp.G0) - sympy.Matrix(textbook[name])).expand()
        assert all(abs(factor) < 1e-12 for entry in difference for factor in entry.as_coefficients_dict().values())


@pytest.mark.parametrize("arm", ["oblique", "ur5e"])
def test_expressions_equal_pinocchio(arm):
    robot = (
        load_robot(random_chain(1, dof=2, losses=False)) if arm == "oblique" else load_robot(arm, tip="forearm_link")
    )
    form, (q, v, a) = closed_form(robot), np.random.default_rng(0).normal(size=(3, robot.dof))
    numbers = form.values | dict(zip([*form.q, *form.v, *form.a], [*q, *v, *a], strict=True))
    numbers = {symbol: sympy.Float(value) for symbol, value in numbers.items()}

    def value(matrix):
        return np.array(matrix.xreplace(numbers), dtype=float).squeeze()

    assert value(form.M) == pytest.approx(robot.mass_matrix(q), abs=1e-6)
    assert value(form.C) == pytest.approx(robot.coriolis_matrix(q, v), abs=1e-6)
    assert value(form.g) == pytest.approx(robot.gravity_torque(q), abs=1e-6)
    assert value(form.Y) @ value(form.parameters) == pytest.approx(robot.inverse_dynamics(q, v, a), abs=1e-6)


def test_latex():
    text = closed_form(load_robot("rp"), ["mx2"]).latex()
    assert all(part in text for part in (r"\ddot{q}_{1}", "I_{yy,2}", "(mz)_{2}", r"\cos")) and "(mx)_{2}" not in text


def test_refusals(monkeypatch):
    with pytest.raises(InputError, match="up to 4 joints"):
        closed_form(load_robot("ur5e"))
    with pytest.raises(InputError, match="a number or a SymPy expression"):
        closed_form(load_robot("rp"), {"m2": "heavy"})
    monkeypatch.setitem(sys.modules, "sympy", None)
    with pytest.raises(InputError, match=r"kinodyn\[symbolic\]"):
        closed_form(load_robot("rp"))
