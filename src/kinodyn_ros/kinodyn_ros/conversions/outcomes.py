"""Every way that a request can end, as a code and a sentence."""

from kinodyn_msgs.msg import Outcome

from kinodyn.errors import InputError, PlanningError
from kinodyn.execution.failures import ExecutionError, Unavailable


class Failure(ExecutionError):
    """A request ended without success. `outcome` is the message that says why."""

    def __init__(self, code: str, message: str, **details: object) -> None:
        super().__init__(code, message, **details)
        self.outcome = _outcome(code, message, **details)


class NotYet(Failure, Unavailable):
    """Something that the request needs has not arrived, and may in a moment."""


def success(message: str) -> Outcome:
    return _outcome(Outcome.SUCCESS, message)


def outcome_of(error: Exception) -> Outcome:
    """What to tell the caller about `error`."""
    if isinstance(error, ExecutionError):
        return _outcome(error.code, str(error), **error.details)
    if isinstance(error, InputError):
        return _outcome(Outcome.BAD_INPUT, str(error), field=error.field)
    if isinstance(error, PlanningError):
        details = error.to_dict()
        known = {name: details[name] for name in Outcome.get_fields_and_field_types() if name in details}
        return _outcome(message=error.reason, **known)
    return _outcome(Outcome.INTERNAL_ERROR, f"{type(error).__name__}: {error}. The node's log has the traceback.")


def _outcome(code: str, message: str, **details: object) -> Outcome:
    outcome = Outcome(code=code, message=_sendable(message))
    for name, value in details.items():
        if isinstance(value, str):
            setattr(outcome, name, _sendable(value))
        elif name == "impossible":
            outcome.impossible = bool(value)
        elif value is not None:
            setattr(outcome, name, [float(value)])  # type: ignore[arg-type]
    return outcome


def _sendable(text: str) -> str:
    """YAML can spell lone surrogates and NULs. An error may quote them, and a message cannot hold them."""
    return text.encode(errors="backslashreplace").decode().replace("\0", "\\0")
