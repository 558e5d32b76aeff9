"""A UR5e draws a circle with its tool pointing down: inverse kinematics along 1,000 poses, saved as an animation.

python examples/circle.py [circle.gif]
"""

import sys

import numpy as np
from scipy.interpolate import CubicSpline

import kinodyn
from kinodyn.kinematics import circle_path
from kinodyn.spatial import make_pose
from kinodyn.viz import save_plot

DURATION = 4.0  # [s]

robot = kinodyn.load_robot("ur5e")
start = make_pose([0.75, 0.0, 0.2], [1, 0, 0, 0])
poses = circle_path(start, center=[0.58, 0.0, 0.2], axis=[0, 0, 1], samples=1000)
path = kinodyn.IKSolver(robot).solve_path(poses, seed=[0, -1.2, 1.5, -1.87, -1.57, 0])
if not path.success:
    sys.exit(path.reason)
print(f"Solved {len(poses)} poses in at most {path.iterations[1:].max()} iterations each after the first.")
print(f"No joint moves more than {np.abs(np.diff(path.positions, axis=0)).max():.4f} rad between two of them.")

# Go round once, speeding up and slowing down smoothly. Through every pose, a spline would turn the solver's
# tolerance into jerk.
times = np.linspace(0, DURATION, 201)
phase = 2 * np.pi * times / DURATION
turn, rate, push = phase - np.sin(phase), (1 - np.cos(phase)), np.sin(phase)
rate, push = rate[:, None] * 2 * np.pi / DURATION, push[:, None] * (2 * np.pi / DURATION) ** 2
joints = CubicSpline(np.linspace(0, 2 * np.pi, len(poses))[::9], path.positions[::9])
velocities, accelerations = joints(turn, 1) * rate, joints(turn, 2) * rate**2 + joints(turn, 1) * push
motion = kinodyn.Motion.from_samples(robot.joint_names, times, joints(turn), velocities, accelerations)

output = sys.argv[1] if len(sys.argv) > 1 else "circle.gif"
save_plot(robot, motion, output, camera=np.radians([-50, 25]))
print(f"Saved {output}")
