"""Motions replayed by forward dynamics, on the robot's Pinocchio model and nothing of the optimiser's."""

from kinodyn.simulation.arm import SimulatedArm
from kinodyn.simulation.audit import Audit
from kinodyn.simulation.control import MODES
from kinodyn.simulation.disturbances import Disturbance
from kinodyn.simulation.plant import Diverged
from kinodyn.simulation.playback import replay, replay_torques
from kinodyn.simulation.result import Replay

__all__ = ["MODES", "Audit", "Disturbance", "Diverged", "Replay", "SimulatedArm", "replay", "replay_torques"]
