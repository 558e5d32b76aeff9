"""The process that compiles kernels, one after another.

Each line of its input locates a job in a nameless file that it shares with its parent, and gets one line of JSON in
answer: null, or why the build failed. It ends when its input does, so it finishes the queue of a parent that has left.
"""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import casadi

from kinodyn.kernels import cache
from kinodyn.kernels.source import c_source
from kinodyn.kernels.toolchain import BuildError, compiler_flags

INTERRUPTED = 130
_NICENESS = 10
_COMPILER_SECONDS = 1800
_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def main(spool: int) -> None:
    """Serve jobs from the file with descriptor `spool`."""
    os.nice(_NICENESS)
    for number in _ENDING_SIGNALS:
        signal.signal(number, _leave)
    for line in sys.stdin:
        offset, length = map(int, line.split())
        header, serialized = os.pread(spool, length, offset).decode().split("\n", 1)
        entry, compiler = json.loads(header)
        try:
            _build(serialized, Path(entry), compiler)
            failure = None
        except (BuildError, OSError, RuntimeError) as error:
            failure = str(error)
        with contextlib.suppress(BrokenPipeError):
            os.write(sys.stdout.fileno(), json.dumps(failure).encode() + b"\n")


def _leave(*_: object) -> None:
    for number in _ENDING_SIGNALS:  # A second signal must not cut the cleaning up short.
        signal.signal(number, signal.SIG_IGN)
    raise SystemExit(INTERRUPTED)


def _build(serialized: str, entry: Path, compiler: list[str]) -> None:
    with cache.sole_builder(entry):
        if cache.is_sound(entry):
            return
        with tempfile.TemporaryDirectory(prefix=cache.WORK_PREFIX, dir=entry.parent) as name:
            work = Path(name)
            (work / "kernel.c").write_text(c_source(casadi.Function.deserialize(serialized)))
            _run([*compiler, *compiler_flags(), "kernel.c", "-o", "kernel.so", "-lm"], work)
            cache.publish(work / "kernel.so", entry)
    cache.prune(entry.parent)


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
