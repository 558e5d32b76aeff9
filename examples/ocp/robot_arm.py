"""The robot arm of the COPS set: swing a telescopic arm by 120° in the least time, 9.1409. The controls switch."""

from casadi import pi, sin

from kinodyn import ocp

problem = ocp.Problem(duration=(0, None), duration_guess=10.0)
start, end = [4.5, 0, pi / 4], [4.5, 2 * pi / 3, pi / 4]
q = problem.state("q", size=3, initial=start, final=end, lower=[0, None, 0], upper=[5, None, pi])  # ρ, θ, φ
v = problem.state("v", size=3, initial=0, final=0)
u = problem.control("u", size=3, lower=-1, upper=1)
inertia = ((5 - q[0]) ** 3 + q[0] ** 3) / 3
problem.dynamics(q=v, v=[u[0] / 5, u[1] / (inertia * sin(q[2]) ** 2), u[2] / inertia])
problem.minimize(final=problem.duration)

if __name__ == "__main__":
    solution = problem.solve(tolerance=1e-6)
    print(solution.summary())
