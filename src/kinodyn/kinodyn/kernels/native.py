"""Modules that Numba compiles, in another process, so that no caller ever waits for the compiler."""

import importlib
import importlib.metadata
import os
import sys
import tempfile
import threading
import zipfile
from pathlib import Path
from types import ModuleType

from kinodyn import loaded
from kinodyn.kernels.artefact import Artefact
from kinodyn.kernels.toolchain import BuildError, compiling_is_off, processor

_ROOT = Path(__file__).resolve().parents[2]
_importing = threading.RLock()
# A child must not be born in the middle of an import.
os.register_at_fork(before=_importing.acquire, after_in_parent=_importing.release, after_in_child=_importing.release)


class NativeModule:
    """The module `name`, whose import compiles its entry points with `cache=True`.

    It takes code from its own package, and from the packages in `uses`. Once loaded, it serves the whole process.
    """

    def __init__(self, name: str, uses: tuple[str, ...] = ()) -> None:
        self._name = name
        self._packages = (name.rpartition(".")[0], *uses)
        self.artefact: _Compilation | None = None

    @property
    def module(self) -> ModuleType | None:
        """The module if it was requested and is ready, else None. Cheap to poll."""
        return loaded.MODULES.get(self._name)

    def take_up(self) -> None:
        """Load a build that has ended, beside the caller, so that a stop or a cancel never waits for that."""
        if self.artefact is not None:
            self.artefact.take_up()

    def request(self) -> None:
        """Load it from the cache, which takes about a second for the first, or else start its build."""
        with _importing:
            if not compiling_is_off() and (self.artefact is None or self.artefact.was_stopped):
                self.artefact = _Compilation(self._name, self._packages)


class _Compilation(Artefact[ModuleType]):
    """Its entry in the cache is Numba's own cache of the module, zipped."""

    recipe = "numba"

    def __init__(self, name: str, packages: tuple[str, ...]) -> None:
        self._name = name
        self._packages = packages
        self._loader: threading.Thread | None = None
        super().__init__()

    def take_up(self) -> None:
        if self._loader is None and self._job is not None and not self.pending:
            self._loader = threading.Thread(target=self._collect, name="kinodyn-loader")
            self._loader.start()

    @property
    def was_stopped(self) -> bool:
        job = self._job
        return self._built is None and (job is None or job.asked_by != os.getpid() or not (self.pending or job.built))

    def _order(self) -> tuple[bytes, object]:
        # Numba would compile anew, in this process, if any of these differed from what it cached.
        files = sorted(path for name in self._packages for path in _ROOT.joinpath(*name.split(".")).glob("*.py"))
        sources = [(str(path), path.stat().st_mtime, path.read_bytes()) for path in files]
        versions = [sys.version, *(_version(name) for name in ("numba", "llvmlite", "numpy"))]
        settings = sorted(item for item in os.environ.items() if item[0].startswith("NUMBA_"))
        return self._name.encode(), (sources, versions, settings, processor())

    def _command(self) -> list[str]:
        return [sys.executable]

    def _open(self, entry: Path) -> ModuleType:
        with _importing, tempfile.TemporaryDirectory(prefix="kinodyn-") as folder, zipfile.ZipFile(entry) as archive:
            archive.extractall(folder)
            try:
                return loaded.MODULES.setdefault(self._name, import_with_cache(self._name, folder))
            except Exception as error:  # Whatever Numba has against it costs only time.
                raise BuildError(f"{self._name} could not be loaded ({error})") from None


def _version(distribution: str) -> str:
    try:
        return importlib.metadata.version(distribution)
    except importlib.metadata.PackageNotFoundError:
        raise BuildError(f"{distribution} is not installed") from None


def import_with_cache(name: str, folder: str) -> ModuleType:
    """Import a module while Numba keeps its cache in `folder`."""
    from numba.core import config

    before = config.CACHE_DIR
    config.CACHE_DIR = folder
    try:
        return importlib.import_module(name)
    finally:
        config.CACHE_DIR = before
