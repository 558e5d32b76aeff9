"""The brachistochrone: the slide of least time from (0, 0) to (2, 2), with y downward. It takes 0.824339 s."""

from casadi import cos, pi, sin

from kinodyn import ocp

problem = ocp.Problem(duration=(0, None), duration_guess=1.0)
problem.state("x", initial=0, final=2)
problem.state("y", initial=0, final=2)
v = problem.state("v", initial=0, guess=(0, 6))
u = problem.control("u", lower=-pi / 2, upper=pi / 2, guess=(0, 1.2))
problem.dynamics(x=v * sin(u), y=v * cos(u), v=9.81 * cos(u))
problem.minimize(final=problem.duration)

if __name__ == "__main__":
    solution = problem.solve(tolerance=1e-7)
    print(solution.summary())
