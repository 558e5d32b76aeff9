"""Which C compiler to run, and with which flags."""

import functools
import itertools
import os
import platform
import shlex
import shutil
from pathlib import Path


class BuildError(Exception):
    """Why a kernel stays interpreted."""


def compiling_is_off() -> bool:
    """Whether the user asked for interpreted kernels with `KINODYN_CC=none`."""
    return os.environ.get("KINODYN_CC", "").strip().lower() == "none"


def find_compiler() -> list[str]:
    """The command in `KINODYN_CC`, else the first usual compiler on the path."""
    chosen = os.environ.get("KINODYN_CC", "").strip()
    if not chosen:
        for name in ("cc", "gcc", "clang"):
            if found := shutil.which(name):
                return [str(Path(found).absolute())]
        raise BuildError("no C compiler was found; install gcc or clang, or name one in KINODYN_CC")
    try:
        program, *arguments = [chosen] if shutil.which(chosen) else shlex.split(chosen)
    except ValueError as error:
        raise BuildError(f"KINODYN_CC is not a command ({error})") from None
    if found := shutil.which(program):
        return [str(Path(found).absolute()), *arguments]
    raise BuildError(f"KINODYN_CC names {program!r}, which was not found")


@functools.cache
def compiler_flags() -> tuple[str, ...]:
    """Flags that keep IEEE arithmetic. They depend on the processor, so they are part of a kernel's key."""
    # Vectorising straight-line code takes long and gains nothing. The time to run it follows its size in bytes,
    # which three-operand and fused instructions cut by a quarter.
    flags = ("-shared", "-fPIC", "-O2", "-fno-tree-vectorize", "-fno-math-errno")
    return (*flags, "-mavx2", "-mfma") if {"avx2", "fma"} <= _x86_features() else flags


@functools.cache
def processor() -> dict[str, str]:
    """The model and the instruction sets of this processor, as far as Linux tells them."""
    try:
        with Path("/proc/cpuinfo").open() as lines:
            entries = [line.partition(":") for line in itertools.takewhile(str.strip, lines)]
    except OSError:
        return {}
    wanted = ("model name", "flags", "CPU part", "Features")
    return {key.strip(): value.strip() for key, _, value in entries if key.strip() in wanted}


def _x86_features() -> set[str]:
    return set(processor().get("flags", "").split()) if platform.machine() == "x86_64" else set()
