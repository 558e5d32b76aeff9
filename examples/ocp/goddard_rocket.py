"""Goddard's rocket (COPS): full thrust, a singular arc, then a coast to the greatest height, 1.01284."""

from casadi import exp

from kinodyn import ocp

problem = ocp.Problem(duration=(0, None), duration_guess=0.2)
h = problem.state("h", initial=1, lower=1)
v = problem.state("v", initial=0, lower=0)
m = problem.state("m", initial=1, final=0.6)
thrust = problem.control("thrust", lower=0, upper=3.5, guess=1.75)
drag = 310 * v**2 * exp(-500 * (h - 1))
problem.dynamics(h=v, v=(thrust - drag) / m - 1 / h**2, m=-2 * thrust)
problem.minimize(final=-h)

if __name__ == "__main__":
    solution = problem.solve(tolerance=1e-6)
    print(solution.summary())
