"""This process's queue of builds, and the builder process that serves it."""

import atexit
import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path

from kinodyn.kernels.builder import INTERRUPTED

# A signal that arrives before the builder has set its handlers ends it just as well.
_STOPPED = (0, INTERRUPTED, -signal.SIGINT, -signal.SIGTERM, -signal.SIGHUP)
_START = "import sys; sys.path[:] = sys.argv[2:]; from kinodyn.kernels.builder import main; main(int(sys.argv[1]))"


@dataclass
class Job:
    """One build. Once it has `ended`, it was `built`, or has a `failure`, or (neither) was stopped."""

    entry: Path
    built: bool = False
    failure: str | None = None
    ended: threading.Event = field(default_factory=threading.Event)
    asked_by: int = field(default_factory=os.getpid)


class _Builder:
    """A builder process and its unanswered jobs. It is sent home when it has none, which frees its memory."""

    def __init__(self, folder: Path) -> None:
        self.jobs: deque[Job] = deque()
        self.accepting = True
        self.spool = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        search_path = [str(Path(place).absolute()) for place in (*sys.path, str(Path(__file__).parents[2]))]
        # It stays in the caller's process group, where Ctrl-C reaches it, and holds none of the caller's pipes.
        self.process = subprocess.Popen(
            [sys.executable, "-c", _START, str(self.spool.fileno()), *search_path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            pass_fds=[self.spool.fileno()],
            cwd="/",
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            bufsize=0,
        )
        assert self.process.stdin and self.process.stdout
        self.requests, self.answers = self.process.stdin, self.process.stdout
        self.listener = threading.Thread(target=self._listen, name="kinodyn-kernels", daemon=True)
        self.listener.start()

    def add(self, job: Job, recipe: str, serialized: bytes, compiler: list[str]) -> None:
        offset = self.spool.tell()
        length = self.spool.write(json.dumps([str(job.entry), recipe, compiler]).encode() + b"\n" + serialized)
        self.spool.flush()
        self.jobs.append(job)
        with contextlib.suppress(BrokenPipeError):  # The listener ends the jobs of a builder that has died.
            self.requests.write(f"{offset} {length}\n".encode())

    def _listen(self) -> None:
        for line in self.answers:
            try:
                failure = json.loads(line)
            except ValueError:  # Something else in the builder printed.
                continue
            with _lock:
                job = self.jobs.popleft()
                if not self.jobs:
                    self.accepting = False
                    self.requests.close()
            job.built, job.failure = failure is None, failure
            job.ended.set()
        status = self.process.wait()
        with _lock:
            self.accepting = False
            _builders.remove(self)
        for job in self.jobs:
            if status not in _STOPPED:
                job.failure = f"the build process ended with status {status}"
            job.ended.set()
        for file in (self.requests, self.answers, self.spool):
            file.close()


_lock = threading.Lock()
_builders: list[_Builder] = []
_scratch: Path | None = None


def submit(entry: Path, recipe: str, serialized: bytes, compiler: list[str]) -> Job:
    """Queue the build of `entry`, unless it is queued already."""
    with _lock:
        if not _builders or not _builders[-1].accepting:
            _builders.append(_Builder(entry.parent))
        builder = _builders[-1]
        job = next((queued for queued in builder.jobs if queued.entry == entry), None)
        if job is None:
            job = Job(entry)
            builder.add(job, recipe, serialized, compiler)
        return job


def stop_builds() -> None:
    """End this process's running and queued builds, and wait until they are gone. Their kernels stay interpreted."""
    with _lock:
        builders = list(_builders)
        for builder in builders:
            builder.accepting = False
            builder.requests.close()
            builder.process.terminate()
    for builder in builders:
        builder.listener.join(timeout=10)
        builder.process.kill()


def scratch_folder() -> Path:
    """A private folder that lasts as long as this process, for when the cache cannot be used."""
    global _scratch
    with _lock:
        if _scratch is None:
            _scratch = Path(tempfile.mkdtemp(prefix="kinodyn-"))
        return _scratch


def _at_exit() -> None:
    if _scratch is not None or isinstance(getattr(sys, "last_value", None), KeyboardInterrupt):
        stop_builds()
    if _scratch is not None:
        shutil.rmtree(_scratch, ignore_errors=True)


def _after_fork() -> None:
    global _lock, _scratch
    for builder in _builders:
        builder.requests.close()
    _builders.clear()
    _lock, _scratch = threading.Lock(), None


atexit.register(_at_exit)
os.register_at_fork(after_in_child=_after_fork)
