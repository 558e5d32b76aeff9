"""The solver on programs that have nothing to do with arms, against closed forms and IPOPT."""

import casadi
import numpy as np
import pytest

from kinodyn.solver import interior_point
from kinodyn.solver.program import Program, Settings

pytestmark = pytest.mark.usefixtures("both_ways")

EXACT = Settings(tolerance=1e-7, feasibility=1e-9)


def program_of(stage, guess, states, lower, upper, penalty=1e5):
    """`stage(z)` gives rows, the next state and the cost. Bounds are (N, rows)."""
    count, size = guess.shape
    z = casadi.SX.sym("z", size)
    lines = casadi.vertcat(*stage(z))
    weights = casadi.SX.sym("weights", lines.numel())
    hessian = casadi.tril(casadi.hessian(casadi.dot(weights, lines), z)[0])
    table = casadi.blockcat([[casadi.jacobian(lines, z), lines], [hessian, casadi.SX(size, 1)]])
    kernel = casadi.Function("stage", [casadi.vertcat(z, weights)], [casadi.vec(casadi.densify(table).T)]).map(count)
    rows, width, each = lower.shape[1], size + 1, np.arange(count)[:, None]
    own = [
        each * rows + np.arange(rows),
        count * rows + each * states + np.arange(states),
        count * (rows + states) + each,
    ]
    own, variables = np.hstack(own), each * width + np.arange(size)
    gather = np.hstack([variables, count * width + own]).ravel()
    scatter = (np.hstack([own, own.size + 1 + variables])[..., None] * width + np.arange(width)).ravel()
    inputs, outputs = np.zeros(len(gather)), np.zeros(len(scatter))

    def evaluate():
        outputs[:] = kernel(inputs.reshape(count, -1).T).full().T.ravel()

    by_row = each.repeat(rows), lower.ravel(), upper.ravel(), np.full(lower.size, penalty), np.zeros(lower.size)
    steps = np.ones_like(guess), np.full(size, np.inf)
    return Program(guess, *steps, states, *by_row, inputs, gather, [evaluate], outputs, scatter)


def walk(cost, most=10.0, **options):
    """Five steps u from x = 0 to x = 1, each of which costs cost(u)."""
    upper = np.tile([np.inf, np.inf, most], (5, 1))
    lower = -upper
    lower[0, 0] = upper[0, 0] = 0
    lower[-1, 1] = upper[-1, 1] = 1

    def stage(z):
        return casadi.vertcat(z[0], z[0] + z[1], z[1]), z[0] + z[1], cost(z[1])

    return program_of(stage, np.zeros((5, 2)), 1, lower, upper, **options)


def solved(program, settings=EXACT):
    return interior_point.solve(program, settings, lambda cost, variables: None)


def test_it_reaches_a_closed_form_with_its_multiplier():
    result = solved(walk(casadi.cosh))
    assert result.converged
    np.testing.assert_allclose(result.variables[:, 1], 0.2, atol=1e-6)
    assert result.cost == pytest.approx(5 * np.cosh(0.2))
    assert result.multipliers[-2] == pytest.approx(-np.sinh(0.2), abs=1e-6)


def test_a_program_without_an_answer_ends_at_the_least_violation():
    result = solved(walk(casadi.cosh, most=0.1, penalty=100.0), Settings())
    assert result.violations.clip(0).sum() == pytest.approx(0.5, abs=1e-3)


def test_a_hessian_that_is_not_finite_ends_the_solve_quietly(capfd, recwarn):
    assert not solved(walk(lambda u: (u**2) ** 0.75)).converged
    assert capfd.readouterr() == ("", "") and not recwarn


@pytest.mark.parametrize("seed", range(5))
def test_its_optimum_of_a_nonconvex_program_is_one_for_ipopt_too(seed):
    """A pendulum with a weak motor and a random wavy cost."""
    rng, count = np.random.default_rng(seed), 15
    waves, end = rng.normal(size=3), rng.uniform(0.3, 1.0)

    def stage(z):
        following = casadi.vertcat(z[0] + 0.2 * z[1], z[1] + 0.2 * (z[2] - casadi.sin(z[0])))
        cost = z[2] ** 2 + casadi.dot(waves, casadi.cos(2 * z + 1))
        return casadi.vertcat(z[0], z[1], z[2] * (1 + z[1] ** 2)), following, cost

    upper = np.tile([np.inf, 0.8, 1.0], (count, 1))
    lower = -upper
    lower[0, :2] = upper[0, :2] = 0
    lower[-1, 0] = upper[-1, 0] = end
    result = solved(program_of(stage, np.zeros((count, 3)), 2, lower, upper))
    assert result.converged and result.violations.max() < 1e-7

    opti = casadi.Opti()
    z = opti.variable(3, count)
    total = 0
    for k in range(count):
        rows, following, cost = stage(z[:, k])
        total += cost
        opti.subject_to(opti.bounded(lower[k], rows, upper[k]))
        if k + 1 < count:
            opti.subject_to(z[:2, k + 1] == following)
    opti.minimize(total)
    opti.set_initial(z, result.variables.T)
    opti.solver("ipopt", {"print_time": False}, {"print_level": 0, "sb": "yes", "mu_init": 1e-4})
    assert opti.solve().value(total) == pytest.approx(result.cost, abs=1e-5)
