"""`Cycle`, a cell's moves, grips, releases and waits, and `PlannedCycle`, the motions for them."""

from kinodyn.cycles.cycle import Cycle
from kinodyn.cycles.planned import PlannedCycle, PlannedStep
from kinodyn.cycles.report import CycleReport, StepReport

__all__ = ["Cycle", "CycleReport", "PlannedCycle", "PlannedStep", "StepReport"]
