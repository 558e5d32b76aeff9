"""The hypersensitive problem: all happens in the first and last thousandth of the time. The optimum is 3.362057."""

from kinodyn import ocp

problem = ocp.Problem(duration=10_000.0)
y = problem.state("y", initial=1, final=1.5)
u = problem.control("u")
problem.dynamics(y=-(y**3) + u)
problem.minimize(integral=(y**2 + u**2) / 2)

if __name__ == "__main__":
    solution = problem.solve(tolerance=1e-7)
    print(solution.summary())
