"""The process that compiles kernels, one after another.

Each line of its input locates a job in a nameless file that it shares with its parent, and gets one line of JSON in
answer: null, or why the build failed. It ends when its input does, so it finishes the queue of a parent that has left.
"""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import casadi

from kinodyn.kernels import cache
from kinodyn.kernels.lanes import lanes_source
from kinodyn.kernels.source import c_source
from kinodyn.kernels.toolchain import BuildError, compiler_flags

INTERRUPTED = 130
_NICENESS = 10
_COMPILER_SECONDS = 1800
_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_IMPORT = (
    "import sys; sys.path[:] = sys.argv[3:]; "
    "from kinodyn.kernels.native import import_with_cache; import_with_cache(*sys.argv[1:3])"
)

Recipe = Callable[[str, list[str], Path], Path]
"""From what was ordered, a compiler's command and a working folder to the file that it made there."""


def main(spool: int) -> None:
    """Serve jobs from the file with descriptor `spool`."""
    os.nice(_NICENESS)
    for number in _ENDING_SIGNALS:
        signal.signal(number, _leave)
    for line in sys.stdin:
        offset, length = map(int, line.split())
        header, serialized = os.pread(spool, length, offset).decode().split("\n", 1)
        entry, recipe, compiler = json.loads(header)
        try:
            _build(RECIPES[recipe], serialized, Path(entry), compiler)
            failure = None
        except (BuildError, OSError, RuntimeError) as error:
            failure = str(error)
        with contextlib.suppress(BrokenPipeError):
            os.write(sys.stdout.fileno(), json.dumps(failure).encode() + b"\n")


def _leave(*_: object) -> None:
    for number in _ENDING_SIGNALS:  # A second signal must not cut the cleaning up short.
        signal.signal(number, signal.SIG_IGN)
    raise SystemExit(INTERRUPTED)


def _build(recipe: Recipe, serialized: str, entry: Path, compiler: list[str]) -> None:
    with cache.sole_builder(entry):
        if cache.is_sound(entry):
            return
        with tempfile.TemporaryDirectory(prefix=cache.WORK_PREFIX, dir=entry.parent) as name:
            cache.publish(recipe(serialized, compiler, Path(name)), entry)
    cache.prune(entry.parent)


def _from_c(source: Callable[[casadi.Function], str], serialized: str, compiler: list[str], work: Path) -> Path:
    (work / "kernel.c").write_text(source(casadi.Function.deserialize(serialized)))
    _run([*compiler, *compiler_flags(), "kernel.c", "-o", "kernel.so", "-lm"], work)
    return work / "kernel.so"


def _by_numba(module: str, python: list[str], work: Path) -> Path:
    _run([*python, "-c", _IMPORT, module, str(work / "cached"), *sys.path], work)
    return Path(shutil.make_archive(str(work / "module"), "zip", work / "cached"))


RECIPES: dict[str, Recipe] = {
    "casadi": partial(_from_c, c_source),
    "lanes": partial(_from_c, lanes_source),
    "numba": _by_numba,
}


def _run(command: list[str], work: Path) -> None:
    # The compiler starts programs of its own. In a group of their own they can all be ended at once.
    with subprocess.Popen(
        command,
        cwd=work,
        env=os.environ | {"TMPDIR": str(work)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        process_group=0,
    ) as compiler:
        try:
            output, _ = compiler.communicate(timeout=_COMPILER_SECONDS)
        except subprocess.TimeoutExpired:
            raise BuildError(f"{command[0]} did not finish in {_COMPILER_SECONDS} s") from None
        finally:
            if compiler.returncode is None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(compiler.pid, signal.SIGKILL)
    if compiler.returncode:
        lines = output.decode(errors="replace").splitlines()
        cause = next((line for line in lines if "error" in line), lines[-1] if lines else "no message")
        raise BuildError(f"{command[0]} ended with status {compiler.returncode}: {cause.strip()[:300]}")
