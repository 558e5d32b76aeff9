"""Excite, log, identify: a simulated UR5e with noisy sensors finds out what it carries."""

from pathlib import Path

import numpy as np

import kinodyn
from kinodyn.identification import Log, excite, identify

robot = kinodyn.load_robot("ur5e")
cell = kinodyn.Goal.load(Path(__file__).with_name("ur5e_cell.yaml"))
motion = excite(robot, cell, duration=5, payload=True)

run = kinodyn.replay(robot, motion, true_payload=kinodyn.Payload(2.0, com=[0.02, 0, 0.08]))
noise = np.random.default_rng(0).normal(size=(2, *run.positions.shape))
log = Log(run.times, run.positions + 1e-4 * noise[0], run.torque + 1.0 * noise[1])

print(identify(robot, log, payload=True).summary())
