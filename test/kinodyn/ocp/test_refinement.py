"""The error estimate against simulation, and refinement to a tolerance."""

import casadi
import numpy as np
import pytest

from kinodyn import InputError, KinodynWarning, ocp
from support.ocp_problems import REGULATOR_COST, double_integrator, example, regulator

TOLERANCES = {"euler": 1e-2, "trapezoidal": 1e-5, "hermite_simpson": 1e-8, "rk4": 1e-8}


@pytest.mark.parametrize("scheme", [name for name in ocp.SCHEMES if name != "zoh"])
def test_the_estimate_is_near_the_error_that_simulation_finds(scheme):
    problem = ocp.Problem(3.0)
    x, u = problem.state("x", initial=1), problem.control("u")
    problem.dynamics(x=u * casadi.cos(x) - x**3)
    problem.minimize(integral=(u - casadi.sin(3 * problem.time)) ** 2, final=x**2)
    solution = problem.solve(scheme, 5 if scheme.startswith("lg") else 40)
    check = solution.validate()
    found = max(check.error, abs(check.cost / solution.cost - 1))
    assert 0.1 < found / solution.error < 2  # errors of opposite sign cancel, and a stable system forgets them


@pytest.mark.parametrize("scheme", [name for name in ocp.SCHEMES if name != "zoh"])
def test_refinement_reaches_the_true_answer(scheme):
    tolerance = TOLERANCES.get(scheme, 1e-10)
    solution = regulator().solve(scheme, 2, 3, tolerance)
    assert solution.converged
    assert solution.history[-1].error == solution.error <= tolerance < solution.history[-2].error
    assert solution.history[-1].mesh is solution.mesh
    assert solution.validate().error < 2 * tolerance
    assert solution.cost == pytest.approx(REGULATOR_COST, abs=2 * tolerance)


def test_a_smooth_answer_gets_a_higher_degree_and_a_switch_gets_short_intervals():
    smooth = regulator().solve("lgr", 2, 3, 1e-10)
    assert len(smooth.mesh) == 2
    assert smooth.mesh.degrees.min() > 6
    switching = double_integrator((0, None), limit=1.0).solve("lgr", 5, 4, 1e-6)
    breaks = switching.mesh.breaks
    assert switching.converged
    assert switching.duration == pytest.approx(2, abs=1e-7)
    assert np.abs(breaks - 0.5).min() < 1e-4
    assert len(switching.mesh) < 30


def test_a_uniform_mesh_misleads_on_the_hypersensitive_problem_and_the_estimate_says_so():
    solution = example("hypersensitive")["problem"].solve("lgr", 20, 5)
    assert solution.cost == pytest.approx(19.54, abs=0.01)
    assert solution.error > 1
    assert {*np.argsort(solution.interval_errors)[-2:]} == {0, 19}


def test_a_constraint_broken_between_the_nodes_counts_as_error():
    problem = example("bryson_denham")["problem"]
    coarse = problem.solve("zoh", 4)
    assert coarse.error == pytest.approx(coarse.validate().violations["x"] * 9, rel=0.1)
    assert coarse.error > 1e-3
    assert problem.solve("zoh", 4, tolerance=1e-5).validate().violations["x"] < 2e-6


def test_later_passes_start_warm():
    problem = example("cart_pole")["problem"]
    solution = problem.solve(tolerance=1e-6)
    cold = problem.solve(intervals=solution.mesh.breaks, degree=solution.mesh.degrees)
    assert cold.cost == pytest.approx(solution.cost)
    assert solution.history[-1].iterations <= cold.history[0].iterations / 2


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [({"tolerance": 1e-9, "max_refinements": 1}, "max_refinements is 1"), ({"scheme": "lg", "tolerance": 1e-30}, "")],
)
def test_a_tolerance_that_is_not_reached_is_said_so(arguments, reason):
    with pytest.warns(KinodynWarning, match=f"was not reached.*{reason}"):
        solution = regulator().solve(**{"scheme": "trapezoidal", "intervals": 2} | arguments)
    assert not solution.converged
    assert "NOT REACHED" in solution.summary()


def test_a_problem_that_only_a_coarse_mesh_can_solve_is_not_converged():
    problem = ocp.Problem(1.0)
    x, u = problem.state("x", initial=0), problem.control("u", lower=-1, upper=1)
    problem.dynamics(x=u)
    problem.minimize(integral=u**2)
    problem.constrain(x >= 2 * casadi.sin(2 * np.pi * problem.time) ** 2 - 0.1)
    with pytest.warns(KinodynWarning, match="the next mesh.*failed"):
        assert not problem.solve("trapezoidal", 2, tolerance=1e-3).converged


def test_validation_finds_what_euler_really_does():
    solution = double_integrator().solve("euler", 4)
    check, controls = solution.validate(), solution.control("u").values
    true_end = sum(u / 4 * (1 - (k + 0.5) / 4) for k, u in enumerate(controls))
    assert check.states["x"][-1] == pytest.approx(true_end)
    assert check.cost == pytest.approx(controls @ controls / 4)
    assert check.errors["v"] < 1e-9
    assert check.errors["x"] == pytest.approx(solution.state("v")(0.5) / 8)
    assert solution.validate(restart=True).errors["x"] == pytest.approx(np.abs(controls).max() / 32)


@pytest.mark.parametrize("method", ["DOP853", "Radau"])
def test_validation_confirms_a_good_solution(method):
    solution = example("orbit_raising")["problem"].solve(intervals=10, tolerance=1e-6)
    check = solution.validate(method=method)
    assert check.error < 1e-5
    assert check.cost == pytest.approx(solution.cost, abs=1e-6)
    assert check.violations["circular"] < 1e-6
    assert check.failure is None


def test_validation_says_when_the_system_blows_up():
    problem = ocp.Problem(2.0)
    x = problem.state("x", initial=1)
    problem.dynamics(x=x**2)
    solution = problem.solve("euler", 4)
    check = solution.validate()
    assert check.error == np.inf
    assert "the simulation stopped" in repr(check)
    with pytest.raises(InputError, match="did you mean 'Radau'"):
        solution.validate(method="radau")


def test_the_plot_shows_every_part(tmp_path):
    problem = ocp.Problem(1.0)
    x, u = problem.state("$x^{", size=2, initial=[1, 0]), problem.control("u", lower=-0.3)
    problem.dynamics(**{"$x^{": [x[1], u]})
    problem.minimize(integral=casadi.sumsqr(x) + u**2)
    solution = problem.solve("lgl", 2, tolerance=1e-5)
    figure = solution.plot(tmp_path / "plot.png")
    assert [axes.get_ylabel() for axes in figure.axes][:5] == ["$x^{", "λ $x^{", "u", "H", "pass"]
    line = figure.axes[2].lines[0]
    np.testing.assert_allclose(line.get_ydata(), solution.control("u")(line.get_xdata()))
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(InputError, match="picture format"):
        solution.plot(tmp_path / "plot.txt")
