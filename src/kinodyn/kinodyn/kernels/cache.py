"""The folder of compiled kernels: where it is, what is in it, and how it stays small.

An entry is one file, a shared library or an archive followed by a checksum, so that one rename publishes it whole.
"""

import contextlib
import fcntl
import hashlib
import os
import platform
import shutil
import stat
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from kinodyn.kernels.toolchain import compiler_flags

MAX_BYTES = 256 * 2**20
WORK_PREFIX = "build-"
_FORMAT = 1  # Raise it when the same function would be turned into a different library.
_CHECKSUM_BYTES = 32
_ABANDONED_AFTER = 24 * 3600.0


def entry_name(serialized: bytes, built_by: object) -> str:
    """The file name for a serialised function on this platform. `built_by` says what else decides the build."""
    context = (_FORMAT, built_by, compiler_flags(), sys.platform, platform.machine(), platform.libc_ver())
    digest = hashlib.sha256(repr(context).encode())
    digest.update(serialized)
    return f"{digest.hexdigest()[:40]}.so"


def cache_folder() -> Path | None:
    """The folder of entries, made if it can be. None where there is none."""
    try:
        if chosen := os.environ.get("KINODYN_CACHE"):
            root = Path(chosen).expanduser().absolute()
        else:
            base = Path(os.environ.get("XDG_CACHE_HOME", ""))
            root = (base if base.is_absolute() else Path.home() / ".cache") / "kinodyn"
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        (root / "kernels").mkdir(mode=0o700, exist_ok=True)
    except (OSError, RuntimeError):
        return None
    return root / "kernels"


def is_private(path: Path) -> bool:
    """Whether only this user (or root) can change `path`. Entries are code that this process runs."""
    status = path.stat()
    return status.st_uid in (os.geteuid(), 0) and not status.st_mode & 0o022


def is_trusted(folder: Path) -> bool:
    """Whether `folder` is private, and no stranger can put another in its place."""
    above = folder.parent.stat()
    open_to_all = above.st_mode & stat.S_IWOTH and not above.st_mode & stat.S_ISVTX
    return is_private(folder) and above.st_uid in (os.geteuid(), 0) and not open_to_all


def is_sound(entry: Path) -> bool:
    """Whether `entry` exists, is this user's, and is whole."""
    try:
        content = entry.read_bytes()
        return is_private(entry) and content[-_CHECKSUM_BYTES:] == _checksum(entry, content[:-_CHECKSUM_BYTES])
    except OSError:
        return False


def mark_used(entry: Path) -> None:
    """Put `entry` last in line for removal."""
    with contextlib.suppress(OSError):
        os.utime(entry)


def publish(library: Path, entry: Path) -> None:
    """Turn a freshly compiled `library`, on the same file system, into `entry`."""
    checksum = _checksum(entry, library.read_bytes())
    with library.open("ab") as file:
        file.write(checksum)
    library.chmod(0o755)
    library.replace(entry)


@contextlib.contextmanager
def sole_builder(entry: Path) -> Iterator[None]:
    """Wait until no other process is building `entry`. The system frees the lock of a process that dies."""
    lock = entry.with_suffix(".lock")
    with lock.open("a") as file:
        with contextlib.suppress(OSError):  # On a file system without locks, building twice is only slower.
            fcntl.flock(file, fcntl.LOCK_EX)
        try:
            yield
        finally:
            lock.unlink(missing_ok=True)


def prune(folder: Path, max_bytes: int = MAX_BYTES) -> None:
    """Remove the least recently used entries beyond `max_bytes`, and what killed builds left behind."""
    entries = []
    for path in folder.iterdir():
        with contextlib.suppress(OSError):  # Another process may be pruning too.
            status = path.stat()
            abandoned = time.time() - status.st_mtime > _ABANDONED_AFTER
            if path.suffix == ".so" and len(path.stem) == 40:
                entries.append((status.st_mtime, status.st_size, path))
            elif abandoned and path.suffix == ".lock":
                path.unlink()
            elif abandoned and path.name.startswith(WORK_PREFIX):
                shutil.rmtree(path)
    total = 0
    for rank, (_, size, path) in enumerate(sorted(entries, reverse=True)):
        total += size
        if rank > 0 and total > max_bytes:
            path.unlink(missing_ok=True)


def _checksum(entry: Path, library: bytes) -> bytes:
    return hashlib.sha256(entry.name.encode() + library).digest()
