"""Swing up a pole on a cart. There are two local optima, 58.8077 and 57.9448, and the guess decides."""

from casadi import cos, pi, sin

from kinodyn import ocp

problem = ocp.Problem(duration=2.0)
problem.state("x", initial=0, final=1, lower=-2, upper=2)
angle = problem.state("angle", initial=0, final=pi)
v = problem.state("v", initial=0, final=0)
spin = problem.state("spin", initial=0, final=0)
force = problem.control("force", lower=-20, upper=20)
s, c = sin(angle), cos(angle)
p, d = force + 0.15 * spin**2 * s, 1 + 0.3 * s**2
problem.dynamics(x=v, angle=spin, v=(p + 0.3 * 9.81 * s * c) / d, spin=-(p * c + 1.3 * 9.81 * s) / (0.5 * d))
problem.minimize(integral=force**2)

if __name__ == "__main__":
    solution = problem.solve(tolerance=1e-7)
    print(solution.summary())
    other = problem.solve(tolerance=1e-7, guess={"angle": lambda t: pi * t / 2 - 1.5 * sin(pi * t / 2)})
    print(other.summary())
