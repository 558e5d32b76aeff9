"""`verify`: the check of a motion on its whole curve. It shares no expression with the optimiser."""

from kinodyn.verification.checks.joint_limits import LIMIT_SLACK, POSITION_TOLERANCE
from kinodyn.verification.numerics.peaks import Peaks
from kinodyn.verification.verifier import Verification, task_of, verify, verify_task

__all__ = ["LIMIT_SLACK", "POSITION_TOLERANCE", "Peaks", "Verification", "task_of", "verify", "verify_task"]
