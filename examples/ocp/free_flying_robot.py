"""Betts's free-flying robot: dock with the least fuel, 7.910. Its four thrusters switch on and off."""

from casadi import cos, pi, sin, sum1

from kinodyn import ocp

problem = ocp.Problem(duration=12.0)
q = problem.state("q", size=3, initial=[-10, -10, pi / 2], final=0)  # x, y, θ
v = problem.state("v", size=3, initial=0, final=0)
u = problem.control("u", size=4, lower=0)
a, b = u[0] - u[1], u[2] - u[3]
problem.dynamics(q=v, v=[(a + b) * cos(q[2]), (a + b) * sin(q[2]), 0.2 * (a - b)])
problem.constrain([u[0] + u[1], u[2] + u[3]], upper=1, name="thrust")
problem.minimize(integral=sum1(u))

if __name__ == "__main__":
    solution = problem.solve(intervals=40, tolerance=1e-3)
    print(solution.summary())
