import casadi
import numpy as np
import pytest

from kinodyn import load_robot
from kinodyn.kernels.batch import BatchKernel
from kinodyn.kernels.lanes import LANES
from kinodyn.planning.constraints.pose import pose_term
from kinodyn.planning.costs.effort import effort_term
from kinodyn.planning.formulation import term_factories
from kinodyn.spatial import so3_exp
from support.chains import random_chain

ROBOT = load_robot(random_chain(3, dof=3))
SIZE = 4 * ROBOT.dof + 3


def central(function, z, step=1e-6):
    return np.array([(function(z + step * e) - function(z - step * e)) / (2 * step) for e in np.eye(len(z))]).T


@pytest.mark.parametrize(
    "factory", term_factories(), ids=lambda factory: getattr(factory, "__self__", factory).__name__
)
def test_derivatives_equal_finite_differences(factory):
    rng, term = np.random.default_rng(1), factory(ROBOT)
    z, p = rng.uniform(0.2, 0.8, SIZE), rng.uniform(0.5, 1.0, term.parameter_count)
    if factory is effort_term:
        p[-10:-1] = (p[-10:-1].reshape(3, 3) + p[-10:-1].reshape(3, 3).T).ravel()
    if factory is pose_term:
        p[-45:-36] = so3_exp([0.3, -0.2, 0.5]).ravel()
    multipliers = rng.normal(size=term.row_count + 1)

    def table(z):
        whole = np.zeros((len(multipliers) + SIZE, SIZE + 1))
        whole[term.lines, term.columns] = term.kernel.interpreted(np.append(z, multipliers), p).full().ravel()
        return whole[: len(multipliers), :-1], whole[: len(multipliers), -1], whole[len(multipliers) :, :-1]

    jacobian, _, hessian = table(z)
    assert jacobian.any()
    for exact, expected in (
        (jacobian, central(lambda z: table(z)[1], z)),
        (hessian, np.tril(central(lambda z: multipliers @ table(z)[0], z))),
    ):
        np.testing.assert_allclose(exact, expected, rtol=1e-5, atol=1e-6 * np.abs(expected).max() + 1e-9)


def test_a_kernel_in_lanes_gives_what_casadi_gives(compiling):
    x, y = casadi.SX.sym("x", 2), casadi.SX.sym("y", 1)
    smooth = [casadi.sin(x[0]) * x[1] ** 2, casadi.tanh(y) / x[0], casadi.atan2(x[0], y), casadi.fabs(y) ** 1.5, 2.5]
    kinked = [casadi.fmax(x[0], y), casadi.if_else(x[0] < x[1], -y, 2 * y), casadi.sign(y), casadi.fmin(y, casadi.inf)]
    chain = x[0]
    for _ in range(1500):  # long enough to be compiled in pieces
        chain = 0.5 * chain + y
    function = casadi.Function("f", [x, y], [casadi.vertcat(*smooth, *kinked, chain)])
    rng = np.random.default_rng(0)
    first, second = rng.normal(size=(3, 2, LANES)), rng.normal(size=(3, 1, LANES))
    kernel = BatchKernel(function)
    results = []
    for is_compiled in (False, True):
        assert kernel.wait() if is_compiled else not kernel.compiled
        results.append(np.zeros((3, 10, LANES)))
        kernel.bind(first, second, results[-1])()
    expected = [
        [function(first[g, :, lane], second[g, :, lane]).full().ravel() for lane in range(LANES)] for g in range(3)
    ]
    for result in results:
        np.testing.assert_allclose(result.swapaxes(1, 2), expected, rtol=1e-13)
