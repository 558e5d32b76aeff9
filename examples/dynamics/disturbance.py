"""A level two-link arm is pushed twice, and its motors cancel both pushes. They do −5π/4 J, whatever the masses."""

import numpy as np
from numpy import cos, pi, sin

import kinodyn
from kinodyn.simulation import Disturbance

link = {"a": 0.3, "velocity": 10, "effort": 20, "mass": 1, "com": [-0.15, 0, 0], "inertia": [0.001, 0.01, 0.01]}
robot = kinodyn.load_robot({"name": "level_arm", "convention": "standard", "joints": [link, link]})

t = np.linspace(0, 1, 51)
q = np.column_stack([pi / 4 * (1 - 3 * t**2 + 2 * t**3), -pi / 2 * (2 - cos(2 * pi * t))])
v = np.column_stack([pi / 4 * (6 * t**2 - 6 * t), -(pi**2) * sin(2 * pi * t)])
a = np.column_stack([pi / 4 * (12 * t - 6), -2 * pi**3 * cos(2 * pi * t)])
motion = kinodyn.Motion.from_samples(robot.joint_names, t, q, v, a)

pushes = [Disturbance(0, 0.5, torque=[-2, 0]), Disturbance(0.5, 1, torque=[0, 1])]
result = kinodyn.replay(robot, motion, "computed_torque", disturbances=pushes, cancel_disturbances=True)
print(result.summary())
print(f"5π/4 = {5 * pi / 4:.4f}")
