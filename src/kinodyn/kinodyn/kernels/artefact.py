"""Something compiled, which comes from the cache or from a build in the background."""

import os
import threading
import warnings
from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar, Generic, TypeVar

from kinodyn.errors import KinodynWarning
from kinodyn.kernels import cache, jobs
from kinodyn.kernels.toolchain import BuildError, compiling_is_off, find_compiler

_Built = TypeVar("_Built")
_already_said: set[str] = set()


class Artefact(ABC, Generic[_Built]):
    """Nothing waits for it: a subclass has a slower way to do the same until it is `compiled`.

    With `build=False` only the cache is looked at, until `wait` is called. `KINODYN_CC=none` turns both off.
    """

    recipe: ClassVar[str]
    """Its key in `builder.RECIPES`."""

    def __init__(self, *, build: bool = True) -> None:
        self._built: _Built | None = None
        self._job: jobs.Job | None = None
        self._build_asked = False
        self._lock = threading.Lock()
        self._find(build)

    @property
    def compiled(self) -> bool:
        """Whether it is ready. Cheap to poll."""
        job = self._job
        if job is not None and job.ended.is_set():
            self._collect()
        return self._built is not None

    @property
    def pending(self) -> bool:
        """Whether its build is queued or running."""
        job = self._job
        return job is not None and not job.ended.is_set()

    def wait(self, timeout: float | None = None) -> bool:
        """Wait up to `timeout` [s] for the build, starting it if need be, and return `compiled`."""
        with self._lock:
            inherited = self._job is not None and self._job.asked_by != os.getpid()
            if self._built is None and (inherited or not self._build_asked):
                self._find(build=True)
            job = self._job
        if job is not None:
            job.ended.wait(timeout)
        return self.compiled

    @abstractmethod
    def _order(self) -> tuple[bytes, object]:
        """What the recipe is given, and whatever else decides its result."""

    @abstractmethod
    def _open(self, entry: Path) -> _Built:
        """Load a sound entry of the cache."""

    def _command(self) -> list[str]:
        return find_compiler()

    def _find(self, build: bool) -> None:
        self._job = None
        self._build_asked = build
        try:
            if compiling_is_off():
                raise BuildError("KINODYN_CC is none")
            order, context = self._order()
            name = cache.entry_name(order, context)
            folder = _trusted_cache()
            if folder is not None and cache.is_sound(folder / name):
                self._load(folder / name)
            elif build:
                command = self._command()
                if folder is None or not os.access(folder, os.W_OK):
                    folder = jobs.scratch_folder()
                self._job = jobs.submit(folder / name, self.recipe, order, command)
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
            self._built = self._open(entry)
        except (OSError, RuntimeError):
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
