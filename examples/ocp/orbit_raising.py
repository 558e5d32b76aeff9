"""Orbit raising: steer a weak engine to the largest circular orbit in a given time. Its radius is 1.525278."""

from casadi import sqrt, sumsqr

from kinodyn import ocp

problem = ocp.Problem(duration=3.32)
r = problem.state("r", initial=1)
radial = problem.state("radial", initial=0, final=0)
tangential = problem.state("tangential", initial=1)
u = problem.control("u", size=2)
push = 0.1405 / (1 - 0.0749 * problem.time) * u
problem.dynamics(r=radial, radial=tangential**2 / r - 1 / r**2 + push[0], tangential=push[1] - radial * tangential / r)
problem.constrain(sumsqr(u), upper=1, name="thrust")
problem.constrain(tangential == 1 / sqrt(r), at="final", name="circular")
problem.minimize(final=-r)

if __name__ == "__main__":
    solution = problem.solve(tolerance=1e-7)
    print(solution.summary())
