"""A CasADi function that becomes compiled when it can."""

import os
import threading
import warnings
from pathlib import Path

import casadi

from kinodyn.errors import KinodynWarning
from kinodyn.kernels import cache, jobs
from kinodyn.kernels.source import SYMBOL
from kinodyn.kernels.toolchain import BuildError, compiling_is_off, find_compiler

_already_said: set[str] = set()


class Kernel:
    """`function`, interpreted at first and compiled as soon as the cache or a background build has it.

    With `build=False` only the cache is looked at, until `wait` is called. `KINODYN_CC=none` leaves every kernel
    interpreted, cached or not. The compiled function has the same inputs, outputs and sparsity, and no derivatives.
    """

    def __init__(self, function: casadi.Function, *, build: bool = True) -> None:
        self.interpreted = function
        self._compiled: casadi.Function | None = None
        self._job: jobs.Job | None = None
        self._build_asked = False
        self._lock = threading.Lock()
        self._find(build)

    @property
    def function(self) -> casadi.Function:
        """The compiled function once it is ready, else the interpreted one. Cheap to poll."""
        return self._compiled if self.compiled else self.interpreted

    @property
    def compiled(self) -> bool:
        """Whether `function` is the compiled one."""
        job = self._job
        if job is not None and job.ended.is_set():
            self._collect()
        return self._compiled is not None

    def wait(self, timeout: float | None = None) -> bool:
        """Wait up to `timeout` [s] for the build, starting it if need be, and return `compiled`."""
        with self._lock:
            inherited = self._job is not None and self._job.asked_by != os.getpid()
            if self._compiled is None and (inherited or not self._build_asked):
                self._find(build=True)
            job = self._job
        if job is not None:
            job.ended.wait(timeout)
        return self.compiled

    def _find(self, build: bool) -> None:
        self._job, self._build_asked = None, build
        try:
            if compiling_is_off():
                raise BuildError("KINODYN_CC is none")
            serialized = self.interpreted.serialize().encode()
            name = cache.entry_name(serialized, casadi.__version__)
            folder = _trusted_cache()
            if folder is not None and cache.is_sound(folder / name):
                self._load(folder / name)
            elif build:
                compiler = find_compiler()
                if folder is None or not os.access(folder, os.W_OK):
                    folder = jobs.scratch_folder()
                self._job = jobs.submit(folder / name, serialized, compiler)
        except (BuildError, OSError, RuntimeError) as error:
            if build:
                _say_slower(str(error))

    def _collect(self) -> None:
        with self._lock:
            job = self._job
            if job is None:
                return
            try:
                if job.failure is not None:
                    raise BuildError(job.failure)
                if job.built:
                    self._load(job.entry)
            except BuildError as error:
                _say_slower(str(error))
            finally:
                self._job = None

    def _load(self, entry: Path) -> None:
        try:
            self._compiled = casadi.external(SYMBOL, str(entry))
        except RuntimeError:
            raise BuildError(
                f"a library in {entry.parent} could not be loaded; set KINODYN_CACHE to a folder that allows programs"
            ) from None
        cache.mark_used(entry)


def _trusted_cache() -> Path | None:
    folder = cache.cache_folder()
    if folder is None or cache.is_trusted(folder):
        return folder
    _say_once(
        f"Other users can write to the kernel cache {folder.parent}, so it is not used and every start is slower. "
        "Close it to them, or set KINODYN_CACHE to a folder of your own."
    )
    return None


def _say_slower(cause: str) -> None:
    _say_once(f"kinodyn is running without compiled kernels, which is several times slower: {cause}.")


def _say_once(message: str) -> None:
    if message not in _already_said:
        _already_said.add(message)
        warnings.warn(message, KinodynWarning, stacklevel=2)
