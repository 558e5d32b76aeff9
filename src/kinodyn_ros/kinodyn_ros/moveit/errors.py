"""Outcomes as `MoveItErrorCodes`."""

from kinodyn_msgs.msg import Outcome
from moveit_msgs.msg import MoveItErrorCodes

from kinodyn.execution.moveit.codes import MoveItCode, code_of


def error_code(outcome: Outcome, on_bad_input: MoveItCode = MoveItCode.FAILURE) -> MoveItErrorCodes:
    """With kinodyn's sentence as its `message`."""
    name = on_bad_input if outcome.code == Outcome.BAD_INPUT else code_of(outcome.code)
    return MoveItErrorCodes(val=getattr(MoveItErrorCodes, name), message=outcome.message, source="kinodyn")
