"""How every command ends: results on standard output, reasons on standard error, and an exit status."""

import functools
import json
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any, NoReturn

import typer

from kinodyn.errors import InputError, KinodynError, KinodynWarning, PlanningError

FAILED, BAD_INPUT, INTERNAL_ERROR, INTERRUPTED = 1, 2, 70, 130

AsJson = Annotated[bool, typer.Option("--json", help="Print the result, or the error, as JSON.")]
"""A command that takes this flag names its parameter `as_json`."""


def print_json(document: Any) -> None:
    """Print `document` on one line of standard output."""
    print(json.dumps(document))


def fail(reason: str) -> NoReturn:
    """End a command whose result has been printed, and is a no."""
    sys.stdout.flush()
    print(f"error: {reason}", file=sys.stderr)
    raise typer.Exit(FAILED)


@contextmanager
def blaming(file: object) -> Iterator[None]:
    """Name `file` in an `InputError` that names none."""
    try:
        yield
    except InputError as error:
        raise error.in_file(file) from None


def reporting(command: Callable[..., None]) -> Callable[..., None]:
    """Turn a command's warnings into plain lines, and its errors into a sentence and an exit status."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        try:
            with _plain_warnings():
                command(**arguments)
        except (typer.Exit, BrokenPipeError):
            raise
        except KeyboardInterrupt:
            if kernels := sys.modules.get("kinodyn.kernels"):
                kernels.stop_builds()
            print("interrupted", file=sys.stderr)
            raise typer.Exit(INTERRUPTED) from None
        except Exception as error:
            if os.environ.get("KINODYN_DEBUG"):
                raise
            status, details = _explained(error)
            if arguments.get("as_json"):
                print_json({"error": details})
            print(f"error: {details['reason']}", file=sys.stderr)
            raise typer.Exit(status) from None

    return run


def _explained(error: Exception) -> tuple[int, dict[str, Any]]:
    if isinstance(error, InputError):
        return BAD_INPUT, {"code": "bad_input", "reason": str(error), "file": error.file, "field": error.field}
    if isinstance(error, PlanningError):
        return FAILED, error.to_dict()
    if isinstance(error, KinodynError):
        return FAILED, {"code": "failed", "reason": str(error)}
    reason = f"a fault in kinodyn ({type(error).__name__}: {error}). Set KINODYN_DEBUG=1 to see where"
    return INTERNAL_ERROR, {"code": "internal_error", "reason": reason}


@contextmanager
def _plain_warnings() -> Iterator[None]:
    said: set[str] = set()

    def show(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in said:
            said.add(str(message))
            print(f"warning: {message}", file=sys.stderr)

    with warnings.catch_warnings():
        warnings.simplefilter("always", KinodynWarning)
        warnings.showwarning = show
        yield
