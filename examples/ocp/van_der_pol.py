"""Calm a Van der Pol oscillator with a bounded control. The optimum is 2.86726."""

from kinodyn import ocp

problem = ocp.Problem(duration=5.0)
x1 = problem.state("x1", initial=0)
x2 = problem.state("x2", initial=1)
u = problem.control("u", lower=-0.3, upper=1)
problem.dynamics(x1=(1 - x2**2) * x1 - x2 + u, x2=x1)
problem.minimize(integral=x1**2 + x2**2 + u**2)

if __name__ == "__main__":
    solution = problem.solve(tolerance=1e-7)
    print(solution.summary())
