"""Costates, the Hamiltonian and multipliers against closed forms and sensitivities."""

import warnings

import numpy as np
import pytest
from scipy.integrate import quad

from kinodyn import InputError, KinodynWarning, ocp
from support.ocp_problems import TIGHT, double_integrator, example, regulator, regulator_costate

pytestmark = pytest.mark.filterwarnings("ignore:the costate of lgl")
ACCURACY = {"euler": 0.05, "trapezoidal": 0.05, "zoh": 0.05, "hermite_simpson": 2e-3, "rk4": 2e-3}  # on 50 intervals


@pytest.mark.parametrize("scheme", ocp.SCHEMES)
def test_the_costate_and_the_hamiltonian_converge(scheme):
    times, errors = np.linspace(0, 1, 401), []
    hamiltonian = 1 + regulator_costate(0) / 2 - regulator_costate(0) ** 2 / 2
    for intervals in (25, 50):
        solution = regulator().solve(scheme, intervals, options=TIGHT)
        errors.append(np.abs(solution.costate("x")(times) - regulator_costate(times)).max())
    assert errors[1] < min(ACCURACY.get(scheme, 1e-7), errors[0] / 1.8)
    np.testing.assert_allclose(solution.hamiltonian(times), hamiltonian, atol=ACCURACY.get(scheme, 1e-7))


def test_only_lgl_warns_and_its_error_alternates():
    known = example("known_costate")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        known["problem"].solve("lgr").costate("y")
        solution = known["problem"].solve("lgl", 1, 19)
        solution.state("y")
    with pytest.warns(KinodynWarning, match="may oscillate"):
        costate = solution.costate("y")
    errors = costate.values - known["true_costate"](costate.times)
    assert (errors[1:] * errors[:-1] < 0).all()


def test_least_time_has_a_hamiltonian_of_minus_one():
    solution = example("brachistochrone")["problem"].solve()
    np.testing.assert_allclose(solution.hamiltonian(np.linspace(0, solution.duration, 50)), -1, atol=1e-6)


@pytest.mark.parametrize("scheme", ocp.SCHEMES)
@pytest.mark.parametrize("as_bound", [True, False])
def test_the_multiplier_of_a_control_limit(scheme, as_bound):
    """H = (u - 2 - t)²/2, so μ = 2 + t - u = 1 + t at u = 1."""
    problem = ocp.Problem(2.0)
    problem.state("x", initial=0)
    u = problem.control("u", upper=1 if as_bound else None)
    problem.dynamics(x=u)
    problem.minimize(integral=(u - 2 - problem.time) ** 2 / 2)
    name = "u" if as_bound else problem.constrain(u <= 1)
    multiplier = problem.solve(scheme, 8).multiplier(name)
    np.testing.assert_allclose(multiplier.values, 1 + multiplier.times, atol=1e-6)


@pytest.mark.parametrize("scheme", ocp.SCHEMES)
def test_a_state_bound_has_the_cost_s_sensitivity_as_its_mass(scheme):
    """Bryson-Denham costs 4/(9·limit), so the multiplier's integral is 4/(9·limit²) = 36."""
    solution = example("bryson_denham")["problem"].solve(scheme, 90)
    multiplier = solution.multiplier("x")
    mass = quad(multiplier, 0, 1, points=solution.mesh.breaks, limit=200)[0]
    assert mass == pytest.approx(36, rel=0.01)
    assert np.abs(multiplier([0.1, 0.9])).max() < 1e-5
    np.testing.assert_allclose(solution.costate("x")([0.1, 0.9]), [18, -18], rtol=0.15 if scheme == "euler" else 0.01)


def test_multipliers_of_final_integral_and_parameter_limits_are_sensitivities():
    problem = ocp.Problem(2.0)
    x, u = problem.state("x", size=2, initial=0), problem.control("u", size=2)
    p = problem.parameter("p", lower=3)
    problem.dynamics(x=u)
    problem.minimize(integral=u[0] ** 2 + u[1] ** 2, final=p**2)
    problem.constrain(x[0], equal=5, at="final", name="end")
    problem.constrain(u[1], upper=-4, at="integral", name="area")
    solution = problem.solve()
    assert solution.cost == pytest.approx(5**2 / 2 + 4**2 / 2 + 9)
    assert [solution.multiplier(name) for name in ("end", "area", "p")] == pytest.approx([-5, 4, -6])
    np.testing.assert_allclose(solution.costate("x")(1.0), [-5, 0], atol=1e-7)
    assert solution.hamiltonian(0.7) == pytest.approx(-(2.5**2) - 2**2)


def test_a_vector_constraint_keeps_its_order():
    problem = ocp.Problem(1.0)
    x, u = problem.state("x", initial=0), problem.control("u")
    problem.dynamics(x=u)
    problem.minimize(integral=(u - 3) ** 2 / 2)
    name = problem.constrain([u, x], upper=[1, 50])
    np.testing.assert_allclose(problem.solve().multiplier(name)(0.5), [2, 0], atol=1e-6)


def test_a_fixed_parameter_has_no_multiplier_to_give():
    with pytest.raises(InputError, match="duration is fixed"):
        double_integrator().solve().multiplier("duration")
