"""What users are told when the problem is wrong or has no solution."""

import casadi
import numpy as np
import pytest

from kinodyn import InputError, KinodynError, ocp
from support.ocp_problems import double_integrator


@pytest.fixture
def parts():
    problem = ocp.Problem(2.0)
    x, u = problem.state("x", initial=0), problem.control("u", lower=-1, upper=1)
    problem.dynamics(x=u)
    problem.minimize(integral=u**2)
    return problem, x, u


@pytest.mark.parametrize("scheme", ["trapezoidal", "lgr"])
def test_the_most_violated_constraint_is_named_with_its_time(parts, scheme):
    problem, _, u = parts
    problem.constrain(u - 3 * casadi.exp(-20 * (problem.time - 1.5) ** 2), lower=0, name="bump")
    with pytest.raises(ocp.SolveError, match=r"the constraint bump, by 2 at t = 1\.5\. At a bound: u") as caught:
        problem.solve(scheme)
    error = caught.value
    assert isinstance(error, KinodynError)
    assert (error.constraint, error.time, error.violation) == ("the constraint bump", 1.5, pytest.approx(2, abs=1e-4))
    assert not error.solution.converged
    assert error.solution.control("u")(1.5) == pytest.approx(1, abs=1e-4)
    assert "NOT SOLVED" in error.solution.summary()


@pytest.mark.parametrize(("at", "time"), [("initial", 0), ("final", 2), ("integral", None)])
def test_other_constraints_have_their_times(parts, at, time):
    problem, _, u = parts
    problem.constrain(u**2, upper=-1, at=at, name="impossible")
    with pytest.raises(ocp.SolveError) as caught:
        problem.solve("trapezoidal", 4)
    assert (caught.value.constraint, caught.value.time) == ("the constraint impossible", time)


def test_a_solver_that_stops_early_or_runs_away_is_no_success():
    with pytest.raises(ocp.SolveError, match="iteration limit"):
        double_integrator((0, None), limit=1.0).solve(options={"max_iter": 3})
    problem = ocp.Problem(1.0)
    x = problem.state("x", initial=0)
    problem.dynamics(x=problem.control("u"))
    problem.minimize(final=x)
    with pytest.raises(ocp.SolveError, match="no minimum"):
        problem.solve("euler", 3)


def test_contradictory_equations_are_no_success():
    problem = ocp.Problem(1.0)
    problem.state("x", initial=0, final=2)
    problem.dynamics(x=1)
    for intervals in (1, 5):
        with pytest.raises(ocp.SolveError, match="the dynamics of x"):
            problem.solve("euler", intervals)


def test_a_missing_equation_is_named(parts):
    parts[0].state("speed")
    with pytest.raises(InputError, match="no equation for the state speed"):
        parts[0].solve()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda p, x, u: p.dynamics(x=casadi.log(x - 1)), "the dynamics of x is NaN at the guess, where t = 0, x = 0"),
        (lambda p, x, u: p.dynamics(x=u / (p.time - 1)), "the dynamics of x is NaN at the guess, where t = 1"),
        (lambda p, x, u: p.dynamics(x=casadi.sqrt(x)), "the derivative of the dynamics of x by x is infinite"),
        (lambda p, x, u: p.minimize(integral=1 / u), "the cost's integrand is infinite"),
        (lambda p, x, u: p.minimize(final=casadi.log(x)), "the final cost is infinite at the guess, where x = 0"),
        (lambda p, x, u: p.constrain(casadi.asin(x + 2), upper=1, name="tilt"), "the constraint tilt is NaN"),
        (
            lambda p, x, u: p.control("w", guess=lambda t: np.nan if t > 1 else 0),
            "w.guess: is NaN or infinite at t = 1",
        ),
    ],
)
def test_a_nan_at_the_guess_is_named_before_the_solver_starts(parts, spoil, message):
    spoil(*parts)
    with pytest.raises(InputError, match=message):
        parts[0].solve(progress=lambda _: pytest.fail("the solver started"))


def test_an_infinite_slope_at_a_fixed_value_is_harmless():
    problem = ocp.Problem(1.0)
    x = problem.state("x", initial=0, lower=0, guess=(0, 1))
    problem.dynamics(x=1 + casadi.sqrt(x))
    assert problem.solve(tolerance=1e-5).converged


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda p, x, u: ocp.Problem(-1), "duration: must be a positive number"),
        (lambda p, x, u: ocp.Problem((2, 1)), "duration: the bounds are crossed"),
        (lambda p, x, u: ocp.Problem((1, 2), 3), "duration_guess: 3 lies outside"),
        (lambda p, x, u: ocp.Problem(1).solve(), "has no state"),
        (lambda p, x, u: p.state("u"), "'u' is taken"),
        (lambda p, x, u: p.state("y", size=0), "y.size: must be a whole number"),
        (lambda p, x, u: p.state("y", size=2, lower=[0, 3], upper=2), r"y\[1\]: the bounds are crossed"),
        (lambda p, x, u: p.state("y", size=3, initial=[0, 1]), "y.initial: must be one number or 3, not 2"),
        (lambda p, x, u: p.state("y", final=3, upper=2), "y.final: 3 lies outside"),
        (lambda p, x, u: p.state("y", initial=float("nan")), "y.initial: is NaN"),
        (lambda p, x, u: p.state("y", upper=x), "y.upper: must be numbers, not an expression"),
        (lambda p, x, u: p.state("y", size=2, upper=[x, 1]), "y.upper: must be numbers"),
        (lambda p, x, u: p.state("y", lower="low"), "y.lower: must be numbers"),
        (lambda p, x, u: p.state("y", size=3, guess=[0, 1]), "y.guess: must be one value of size 3"),
        (lambda p, x, u: p.parameter("y", scale=0), "y.scale: must be positive"),
        (lambda p, x, u: p.dynamics(x=[u, u]), "dynamics.x: has size 2, but x has size 1"),
        (lambda p, x, u: p.dynamics(u=x), "no state named 'u'"),
        (lambda p, x, u: p.dynamics(x=casadi.SX.sym("k")), "the symbol k does not belong"),
        (lambda p, x, u: p.dynamics(x=casadi.MX.sym("k")), "is an MX expression"),
        (lambda p, x, u: p.dynamics(x=None), "dynamics.x: must be a CasADi expression"),
        (lambda p, x, u: p.dynamics(x=p.initial(x)), "only be used in the final cost"),
        (lambda p, x, u: p.minimize(integral=[x, u]), "minimize.integral: must be a scalar"),
        (lambda p, x, u: p.constrain(x), "give lower, upper or equal"),
        (lambda p, x, u: p.constrain(x <= 1, upper=0), "a comparison takes no bounds"),
        (lambda p, x, u: p.constrain(x * u, lower=1, upper=0), r"\(x\*u\): the bounds are crossed"),
        (lambda p, x, u: p.constrain(x, equal=1, upper=2), "either equal"),
        (lambda p, x, u: p.constrain(x, upper=2, at="end"), "'end' is not a place"),
        (lambda p, x, u: p.solve("trapezoid"), "did you mean 'trapezoidal'"),
        (lambda p, x, u: p.solve("lgl", form="integral"), "only lg and lgr"),
        (lambda p, x, u: p.solve(intervals=10**9), "intervals: must be a whole number from 1 to 100,000"),
        (lambda p, x, u: p.solve(intervals=10**5, degree=200), "more than the limit"),
        (lambda p, x, u: p.solve(intervals=[0, 0.5, 2]), "rise from 0 to 1"),
        (lambda p, x, u: p.solve(intervals=3, degree=[2, 3]), "degree: has 2 entries for 3 intervals"),
        (lambda p, x, u: p.solve(tolerance=0), "tolerance: must be a positive number"),
        (lambda p, x, u: p.solve(guess={"y": 1}), "no variable 'y'"),
        (lambda p, x, u: p.solve(options={"max_iterations": 3}), "options: IPOPT does not accept.*max_iterations"),
        (lambda p, x, u: p.solve(options={"max_iter": "many"}), "options: IPOPT does not accept"),
        (lambda p, x, u: p.solve().state("u"), "no state named 'u'; expected one of: x"),
        (lambda p, x, u: p.solve().state("x")(2.1), "2.1 lies outside the solution"),
    ],
)
def test_a_mistake_is_named(parts, mistake, message):
    with pytest.raises(InputError, match=message):
        mistake(*parts)
