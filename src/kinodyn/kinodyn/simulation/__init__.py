"""Motions replayed by forward dynamics, on the robot's Pinocchio model and nothing of the optimiser's."""

from kinodyn.simulation.arm import SimulatedArm
from kinodyn.simulation.plant import Diverged
from kinodyn.simulation.playback import MODES, replay
from kinodyn.simulation.result import Replay

__all__ = ["MODES", "Diverged", "Replay", "SimulatedArm", "replay"]
