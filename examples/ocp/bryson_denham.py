"""Bryson-Denham: turn a mass round with the least effort, without passing x = 1/9. The optimum is 4."""

from kinodyn import ocp

problem = ocp.Problem(duration=1.0)
x = problem.state("x", initial=0, final=0, upper=1 / 9)
v = problem.state("v", initial=1, final=-1)
u = problem.control("u")
problem.dynamics(x=v, v=u)
problem.minimize(integral=u**2 / 2)

if __name__ == "__main__":
    solution = problem.solve(tolerance=1e-7)
    print(solution.summary())
