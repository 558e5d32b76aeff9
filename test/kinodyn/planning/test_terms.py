import casadi
import numpy as np
import pytest

from kinodyn import load_robot
from kinodyn.planning.nlp.monitor import Monitor
from kinodyn.planning.nlp.program import Program
from kinodyn.planning.nlp.solver import Numbers, Settings, Solver
from kinodyn.planning.nlp.terms import Term
from kinodyn.planning.robot_terms import MAKERS, carrying_term, effort_term, interval_term, pose_term, torque_term
from kinodyn.spatial import so3_exp
from support.chains import random_chain

ROBOT = load_robot(random_chain(3, dof=3))


def central(function, z, step=1e-6):
    return np.array([(function(z + step * e) - function(z - step * e)) / (2 * step) for e in np.eye(len(z))]).T


def dense(entries, values, shape):
    matrix = np.zeros(shape)
    matrix[tuple(entries)] = values.full().ravel()
    return matrix


@pytest.mark.parametrize("maker", [interval_term, torque_term, effort_term, pose_term, carrying_term])
def test_derivatives_equal_finite_differences(maker):
    assert maker in MAKERS
    rng, term = np.random.default_rng(1), maker(ROBOT)
    z, p = rng.uniform(0.2, 0.8, 4 * ROBOT.dof + 1), rng.uniform(0.5, 1.0, term.parameter_count)
    if maker is effort_term:
        p[-9:] = (p[-9:].reshape(3, 3) + p[-9:].reshape(3, 3).T).ravel()
    if maker is pose_term:
        p[-45:-36] = so3_exp([0.3, -0.2, 0.5]).ravel()

    def values(z):
        return np.concatenate([x.full().ravel() for x in term.values.function(z, p)])

    slopes = central(values, z)
    close = {"rtol": 1e-5, "atol": 1e-6 * np.abs(slopes).max()}
    weights = rng.normal(size=len(slopes))
    np.testing.assert_allclose(
        dense(term.jacobian_entries, term.jacobian.function(z, p)[1], slopes[1:].shape), slopes[1:], **close
    )
    if term.has_cost:
        np.testing.assert_allclose(term.gradient.function(z, p).full().ravel(), slopes[0], **close)

    def slope(z):
        of_cost = term.gradient.function(z, p).full().ravel() if term.has_cost else 0
        of_rows = dense(term.jacobian_entries, term.jacobian.function(z, p)[1], slopes[1:].shape)
        return weights[0] * of_cost + weights[1:] @ of_rows

    expected, curvature = central(slope, z), term.hessian.function(z, p, weights[0], weights[1:])
    np.testing.assert_allclose(dense(term.hessian_entries, curvature, expected.shape), np.triu(expected), **close)


def walk(cost, solver, watcher=lambda cost: None, most=10):
    """Five steps u from x = 0 to x = 1, each of which costs cost(u)."""
    z, program = casadi.SX.sym("z", 2), Program()
    x, u = program.states(np.arange(6), 1), program.controls(np.arange(5), 1)
    program.use(Term(z, casadi.SX.sym("p"), -z[0] - z[1], cost=cost(z[1])), np.hstack([x[:-1], u]), program.gap(x[1:]))
    upper = np.full(program.variable_count, np.inf)
    upper[u] = most
    lower = -upper
    lower[x[[0, -1], 0]] = upper[x[[0, -1], 0]] = 0, 1
    numbers = Numbers(np.zeros(len(upper)), lower, upper, np.zeros(5), np.zeros(5), [np.zeros((5, 1))])
    built = Solver(program, Settings(solver, tolerance=1e-8))
    return built.solve(numbers, watcher), built.latest[u.ravel()]


@pytest.mark.parametrize("solver", ["fatrop", "ipopt"])
def test_both_solvers_reach_a_closed_form(solver, capfd):
    outcome, steps = walk(casadi.cosh, solver)
    assert outcome.converged
    np.testing.assert_allclose(steps, 0.2, atol=1e-7)
    assert outcome.cost == pytest.approx(5 * np.cosh(0.2))
    assert capfd.readouterr() == ("", "")


@pytest.mark.timeout(30, method="thread")
@pytest.mark.parametrize("solver", ["fatrop", "ipopt"])
def test_a_hessian_that_is_not_finite_ends_the_solve_quietly(solver, capfd):
    outcome, steps = walk(lambda u: (u**2) ** 0.75, solver)
    assert not outcome.converged
    assert np.isfinite(steps).all()
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("solver", ["fatrop", "ipopt"])
@pytest.mark.parametrize(("most", "stop"), [(10, 1), (10, 3), (0.1, 2), (0.1, 5)])
def test_the_solver_itself_ends_soon_after_a_stop(monkeypatch, solver, most, stop):
    # With steps of 0.1 at most there is no answer, so the later stops fall in the restoration phase.
    calls, evaluate = [], Monitor.eval_buffer
    monkeypatch.setattr(Monitor, "eval_buffer", lambda *arguments: calls.append(1) or evaluate(*arguments))

    def watcher(cost):
        if len(calls) == stop:
            raise KeyError

    with pytest.raises(KeyError):
        walk(casadi.cosh, solver, watcher, most)
    assert len(calls) <= stop + 12
