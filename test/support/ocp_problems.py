"""Optimal control problems with known answers."""

import runpy
from pathlib import Path

import numpy as np

from kinodyn import ocp

EXAMPLES = Path(__file__).parents[2] / "examples"
TIGHT = {"tol": 1e-12}


def example(name, run=False):
    """The names that an example program defines."""
    return runpy.run_path(str(EXAMPLES / "ocp" / f"{name}.py"), run_name="__main__" if run else None)


def double_integrator(duration=1.0, distance=1.0, limit=None, final_speed=0.0):
    """From rest, with the least effort or, if the duration is a range, the least time."""
    problem = ocp.Problem(duration)
    problem.state("x", initial=0, final=distance)
    v = problem.state("v", initial=0, final=final_speed)
    u = problem.control("u", lower=limit and -limit, upper=limit)
    problem.dynamics(x=v, v=u)
    problem.minimize(**({"final": problem.duration} if isinstance(duration, tuple) else {"integral": u**2}))
    return problem


def regulator():
    """min ½∫ 2x² + u² with ẋ = x/2 + u and x(0) = 1 on [0, 1] (Hager, Numer. Math. 87, 2000)."""
    problem = ocp.Problem(1.0)
    x, u = problem.state("x", initial=1), problem.control("u")
    problem.dynamics(x=x / 2 + u)
    problem.minimize(integral=x**2 + u**2 / 2)
    return problem


def regulator_state(t):
    return (2 * np.exp(3 * t) + np.e**3) / (np.exp(1.5 * t) * (2 + np.e**3))


def regulator_costate(t):
    """The control is minus this."""
    return -2 * (np.exp(3 * t) - np.e**3) / (np.exp(1.5 * t) * (2 + np.e**3))


REGULATOR_COST = regulator_costate(0) / 2
