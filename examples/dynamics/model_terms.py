"""The equations of the `rp` arm: its terms, its base parameters, and two ways to factor its Coriolis torque."""

import numpy as np

import kinodyn
from kinodyn import dynamics

robot = kinodyn.load_robot("rp")

# Link 2's centre of mass is known to lie on its axis.
print(dynamics.closed_form(robot, {"mx2": 0}))
print(dynamics.Regressor(robot).base({"mx2": 0}))


def another_factor(q, v):
    k = 0.4 - q[1]
    return np.array([[0, -2 * k * v[0]], [k * v[0], 0]])


for name, matrix in (("Christoffel's C", robot.coriolis_matrix), ("N", another_factor)):
    found = dynamics.check_factorization(robot, matrix)
    print(f"{name} gives c: {found.valid}. With it, Ṁ − 2C is skew: {found.skew}.")
