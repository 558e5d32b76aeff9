"""What the textbooks claim of each scheme."""

import casadi
import numpy as np
import pytest
from scipy.integrate import quad, solve_ivp
from scipy.signal import cont2discrete

from kinodyn import InputError, ocp
from support.ocp_problems import REGULATOR_COST, TIGHT, double_integrator, example, regulator, regulator_state


def node_error(solution):
    times = solution.mesh.breaks * solution.duration
    return np.abs(solution.state("x")(times) - regulator_state(times)).max()


@pytest.mark.parametrize(("scheme", "order"), [("euler", 1), ("trapezoidal", 2), ("hermite_simpson", 4), ("rk4", 4)])
def test_the_optimal_state_and_cost_converge_at_the_order(scheme, order):
    coarse, fine = (regulator().solve(scheme, intervals, options=TIGHT) for intervals in (40, 80))
    assert np.log2(node_error(coarse) / node_error(fine)) == pytest.approx(order, abs=0.1)
    assert np.log2((coarse.cost - REGULATOR_COST) / (fine.cost - REGULATOR_COST)) == pytest.approx(order, abs=0.1)


@pytest.mark.parametrize(("scheme", "order"), [("euler", 1), ("trapezoidal", 2), ("hermite_simpson", 4), ("rk4", 4)])
def test_the_interpolant_keeps_the_order_on_nonlinear_time_varying_dynamics(scheme, order):
    problem = ocp.Problem(2.0)
    x = problem.state("x", initial=1)
    problem.dynamics(x=-2 * problem.time * x**2)
    times = np.linspace(0, 2, 997)
    errors = [np.abs(problem.solve(scheme, n).state("x")(times) - 1 / (1 + times**2)).max() for n in (40, 80)]
    assert np.log2(errors[0] / errors[1]) == pytest.approx(order, abs=0.15)


@pytest.mark.parametrize("intervals", [1, 3])
@pytest.mark.parametrize("scheme", ["lg", "lgr", "lgl"])
def test_convergence_is_spectral(scheme, intervals):
    known, times = example("known_costate"), np.linspace(0, 5, 201)
    errors = []
    for degree in (4, 8, 12, 16) if intervals == 1 else (2, 4, 6, 8):
        state = known["problem"].solve(scheme, intervals, degree, options=TIGHT).state("y")
        errors.append(np.abs(state(times) - known["true_state"](times)).max())
    # Under any fixed order, each further step in the degree would gain less than the one before.
    assert (np.diff(np.log10(errors)) < -1.3).all()
    assert errors[-1] < 1e-7


@pytest.mark.parametrize("scheme", ["lg", "lgr"])
@pytest.mark.parametrize(("name", "state"), [("brachistochrone", "v"), ("van_der_pol", "x1")])
def test_differential_and_integral_forms_agree(scheme, name, state):
    problem = example(name)["problem"]
    one, other = (
        problem.solve(scheme, 3, [4, 7, 5], form=form, options=TIGHT) for form in ("differential", "integral")
    )
    times = np.linspace(0, min(one.duration, other.duration), 50)
    assert one.cost == pytest.approx(other.cost, abs=1e-8)
    for part, variable in (("state", state), ("control", "u"), ("costate", state)):
        curves = [getattr(each, part)(variable)(times) for each in (one, other)]
        np.testing.assert_allclose(*curves, rtol=0, atol=1e-8)


@pytest.mark.parametrize("points", [2, 5, 20])
def test_ranks_of_the_differentiation_matrices(points):
    for scheme in ("lg", "lgr"):
        matrix = ocp.differentiation_matrix(scheme, points)
        assert matrix.shape == (points, points + 1)
        assert np.linalg.matrix_rank(matrix) == np.linalg.matrix_rank(matrix[:, 1:]) == points
    matrix = ocp.differentiation_matrix("lgl", points)
    assert matrix.shape == (points, points)
    assert np.linalg.matrix_rank(matrix) == points - 1


def test_the_three_point_lobatto_matrix_is_that_of_finite_differences():
    expected = [[-1.5, 2, -0.5], [-0.5, 0, 0.5], [0.5, -2, 1.5]]
    np.testing.assert_allclose(ocp.differentiation_matrix("lgl", 3), expected, atol=1e-14)


@pytest.mark.parametrize("scheme", ocp.SCHEMES)
def test_the_double_integrator_has_its_closed_forms(scheme):
    slack = 2e-3 if scheme in ("euler", "trapezoidal", "zoh") else 1e-7
    assert double_integrator(2.0, 3.0).solve(scheme, 60).cost == pytest.approx(12 * 3**2 / 2**3, rel=slack)
    quickest = double_integrator((0, None), 3.0, limit=2.0).solve(scheme, 60)
    shared_control = scheme in ("trapezoidal", "hermite_simpson", "rk4", "lgl")  # these cannot jump at the switch
    assert quickest.duration == pytest.approx(2 * np.sqrt(3 / 2), rel=1e-3 if shared_control else 1e-7)
    assert quickest.cost == pytest.approx(quickest.duration)


@pytest.mark.parametrize("scheme", ocp.SCHEMES)
@pytest.mark.parametrize("intervals", [6, 30])
def test_the_double_integrator_is_infeasible_on_every_mesh(scheme, intervals):
    too_quick = double_integrator(1.9, 1.0, limit=1.0)
    too_fast = double_integrator(1.0, None, limit=1.0, final_speed=1.01)
    for problem in (too_quick, too_fast):
        with pytest.raises(ocp.SolveError, match="could not be met"):
            problem.solve(scheme, intervals)


A = np.array([[0, 1, 0], [-30, -0.4, 0], [1, 0, 0.0]])  # singular
B = np.array([[0.0], [2], [0]])


@pytest.mark.parametrize("duration", [3.0, (3.0, 5.0), (3.0, None)])
def test_zero_order_hold_is_exact(duration):
    problem = ocp.Problem(duration, 3.0)
    x, u = problem.state("x", size=3, initial=[1, 0, 0], final=0), problem.control("u")
    problem.dynamics(x=casadi.DM(A) @ x + casadi.DM(B) @ u)
    problem.minimize(integral=u**2, final=100 * problem.duration)
    solution = problem.solve("zoh", 5)
    step, controls = solution.duration / 5, solution.control("u").values
    state = np.array([1.0, 0, 0])
    for index, control in enumerate(controls):
        for share in (0.37, 1.0):
            held, gain, *_ = cont2discrete((A, B, np.eye(3), 0), share * step)
            reached = held @ state + gain[:, 0] * control
            np.testing.assert_allclose(solution.state("x")((index + share) * step), reached, rtol=0, atol=1e-12)
        state = reached
    np.testing.assert_allclose(state, 0, atol=1e-12)
    assert solution.cost == pytest.approx(step * controls @ controls + 100 * solution.duration, rel=1e-13)
    assert solution.error < 1e-12


def test_zero_order_hold_takes_stiff_dynamics_and_an_offset():
    problem = ocp.Problem(1.0)
    x, level = problem.state("x", initial=0, final=2), problem.parameter("level")
    problem.dynamics(x=(level**3 - x) / 1e-4 + 5)
    assert problem.solve("zoh", 2, guess={"level": 1}).parameter("level") == pytest.approx((2 - 5e-4) ** (1 / 3))


@pytest.mark.parametrize(
    ("rate", "fault"),
    [
        (lambda x, u, t, p: x * u, "not linear"),
        (lambda x, u, t, p: casadi.sin(x) + u, "not linear"),
        (lambda x, u, t, p: casadi.sign(x) + u, "not linear"),
        (lambda x, u, t, p: u / x, "not linear"),
        (lambda x, u, t, p: p * x + u, "not linear"),
        (lambda x, u, t, p: u + t, "depends on the time"),
    ],
)
def test_zero_order_hold_refuses_other_dynamics(rate, fault):
    problem = ocp.Problem(1.0)
    x, u = problem.state("x", initial=1), problem.control("u")
    problem.dynamics(x=rate(x, u, problem.time, problem.parameter("p")))
    with pytest.raises(InputError, match=f"the rate of x .*{fault}"):
        problem.solve("zoh")


@pytest.mark.parametrize("scheme", ocp.SCHEMES)
def test_curves_pass_through_their_nodes_and_the_quadrature_matches_them(scheme):
    problem = ocp.Problem(2.0)
    x, u = problem.state("x", initial=1, final=0), problem.control("u", lower=-100, upper=100)
    problem.dynamics(x=u - x)
    problem.minimize(integral=(u - casadi.cos(problem.time)) ** 2)
    problem.constrain(u, equal=0.25, at="integral")
    solution = problem.solve(scheme, [0, 0.1, 0.5, 0.6, 1], 3)
    state, control = solution.state("x"), solution.control("u")
    for curve in (state, control):
        np.testing.assert_allclose(curve(curve.times), curve.values, atol=1e-9)
    assert quad(control, 0, 2, points=2 * solution.mesh.breaks)[0] == pytest.approx(0.25, abs=1e-9)


def test_rk4_takes_the_classical_step():
    problem = ocp.Problem(0.5)
    x = problem.state("x", initial=1)
    problem.dynamics(x=casadi.cos(x + problem.time))
    k1 = np.cos(1)
    k2 = np.cos(1 + k1 / 4 + 0.25)
    k3 = np.cos(1 + k2 / 4 + 0.25)
    k4 = np.cos(1 + k3 / 2 + 0.5)
    assert problem.solve("rk4", 1, options=TIGHT).state("x")(0.5) == pytest.approx(
        1 + (k1 + 2 * k2 + 2 * k3 + k4) / 12, abs=1e-10
    )
    exact = solve_ivp(lambda t, x: np.cos(x + t), (0, 0.5), [1], rtol=1e-12, atol=1e-12).y[0, -1]
    assert problem.solve("lgl", 3, 8, options=TIGHT).state("x")(0.5) == pytest.approx(exact, abs=1e-10)
