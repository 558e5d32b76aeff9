"""Particle steering (COPS): reach a height and a level speed in the least time, 0.554571."""

from casadi import cos, pi, sin

from kinodyn import ocp

problem = ocp.Problem(duration=(0, None), duration_guess=1.0)
problem.state("position", size=2, initial=0, final=[None, 5])
v = problem.state("v", size=2, initial=0, final=[45, 0])
u = problem.control("u", lower=-pi / 2, upper=pi / 2)
problem.dynamics(position=v, v=[100 * cos(u), 100 * sin(u)])
problem.minimize(final=problem.duration)

if __name__ == "__main__":
    solution = problem.solve(tolerance=1e-7)
    print(solution.summary())
