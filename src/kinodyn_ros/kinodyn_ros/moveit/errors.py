"""Outcomes as `MoveItErrorCodes`."""

import re

from kinodyn_msgs.msg import Outcome
from moveit_msgs.msg import MoveItErrorCodes

from kinodyn.execution.moveit.codes import MoveItCode, code_of

# The planner's advice names keys of a goal file, which MoveIt's requests lack.
_GOAL_KEYS = re.compile(r"add \[(.+?), (.+?)\] to allowed_collisions(, or .+? leg)?")


def error_code(outcome: Outcome, on_bad_input: MoveItCode = MoveItCode.FAILURE) -> MoveItErrorCodes:
    """With kinodyn's sentence as its `message`."""
    name = on_bad_input if outcome.code == Outcome.BAD_INPUT else code_of(outcome.code)
    message = _GOAL_KEYS.sub(r"allow \1 and \2 in the allowed collision matrix", outcome.message)
    return MoveItErrorCodes(val=getattr(MoveItErrorCodes, name), message=message, source="kinodyn")
