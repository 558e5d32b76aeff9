"""`verify`: the check of a motion on its whole curve. It shares no expression with the optimiser."""

from kinodyn.goal.refusals import POSITION_TOLERANCE
from kinodyn.verification.entry import verify
from kinodyn.verification.numerics.peaks import Peaks
from kinodyn.verification.verdicts import LIMIT_SLACK
from kinodyn.verification.verifier import Verification, task_of, verify_task

__all__ = ["LIMIT_SLACK", "POSITION_TOLERANCE", "Peaks", "Verification", "task_of", "verify", "verify_task"]
