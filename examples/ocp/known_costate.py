"""A problem whose costate is known in closed form. LG and LGR find it; LGL finds the state, but not the costate."""

import numpy as np

from kinodyn import ocp

problem = ocp.Problem(duration=5.0)
y = problem.state("y", initial=1, lower=-2, upper=2, guess=lambda t: np.exp(-t))
u = problem.control("u", lower=-2, upper=2)
problem.dynamics(y=y * u - y - u**2)
problem.minimize(final=-y)


def true_state(t):
    return 4 / (1 + 3 * np.exp(t))


def true_costate(t):
    return -((1 + 3 * np.exp(t)) ** 2) * np.exp(-t) / (np.exp(-5) + 6 + 9 * np.exp(5))


if __name__ == "__main__":
    print("scheme  degree  state error  costate error")
    for scheme in ("lg", "lgr", "lgl"):
        for degree in (10, 20, 30):
            solution = problem.solve(scheme, intervals=1, degree=degree, options={"tol": 1e-13})
            state, costate = solution.state("y"), solution.costate("y")  # lgl warns here
            state_error = np.abs(state.values - true_state(state.times)).max()
            costate_error = np.abs(costate.values - true_costate(costate.times)).max()
            print(f"{scheme:6}{degree:8}{state_error:13.1e}{costate_error:15.1e}")
