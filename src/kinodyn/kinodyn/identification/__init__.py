"""From a real arm's log to its masses, rotor inertia and friction; and the motion to log."""

from kinodyn.identification.excitation import condition_number, excite
from kinodyn.identification.fitting import identify
from kinodyn.identification.log import Log
from kinodyn.identification.result import Estimate, Identification

__all__ = ["Estimate", "Identification", "Log", "condition_number", "excite", "identify"]
