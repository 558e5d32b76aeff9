"""Jobs on Dask workers, in chunks that are large enough to hide the scheduler and small enough to lose little."""

import logging
import math
import os
import pickle
import queue
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from kinodyn.batch.jobs import Job
from kinodyn.batch.results import Result
from kinodyn.batch.worker import Answers, plan_jobs, release
from kinodyn.errors import InputError, KinodynError, KinodynWarning, missing_extra

_CHUNK_SECONDS = 1.0
_LARGEST_CHUNK = 100
_CONNECT_SECONDS = 10
_COUNT_SECONDS = 3.0  # between two counts of the workers, which may come and go
_SCHEDULER_LOST = "the scheduler no longer answers, or has cancelled the work. What is done is kept for a rerun"
# A terminal sends Ctrl-C to the workers too. The caller takes it, and closes them.
_IGNORE_CTRL_C = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)"
_LOCAL_SETTINGS = {
    "distributed.scheduler.allowed-failures": 0,  # the batch tries again itself, with more care than Dask can
    # Dask's watching of itself would take time from the planners.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "5s",
    "distributed.admin.system-monitor.gil.enabled": False,
}


def usable_cores() -> int:
    """How many cores this process may use."""
    from dask.system import CPU_COUNT  # it knows of affinity and of a container's quota

    return int(CPU_COUNT)


def require_dask() -> None:
    """Raise an `InputError` that says how to install Dask, if it is missing."""
    try:
        import distributed  # noqa: F401
    except ImportError:
        raise missing_extra("batch", "a batch needs Dask") from None


@contextmanager
def connected(scheduler: str | None, workers: int) -> Iterator[Any]:
    """A client of the scheduler at an address, or else of new local processes that listen on loopback alone."""
    import dask
    from distributed import Client, LocalCluster

    with ExitStack() as stack:
        # Dask would log tracebacks for what the batch explains in a sentence.
        log, level = (
            logging.getLogger("distributed"),
            logging.INFO if os.environ.get("KINODYN_DEBUG") else logging.CRITICAL,
        )
        for handler in log.handlers:
            stack.callback(handler.setLevel, handler.level)
            handler.setLevel(level)
        address: Any = scheduler
        if scheduler is None:
            stack.enter_context(dask.config.set(_LOCAL_SETTINGS))
            local = LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                host="127.0.0.1",
                scheduler_port=0,
                dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False},
                memory_limit=None,
                silence_logs=level,
                preload=[_IGNORE_CTRL_C],
            )
            address = stack.enter_context(local)
        try:
            client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {scheduler}: {error}", field="scheduler") from None
        yield stack.enter_context(client)


def answers(client: Any, pickled_robot: bytes, jobs: Sequence[Job]) -> Iterator[tuple[Result, str | None]]:
    """One answer for each job, as they finish.

    When a worker dies, Dask blames every chunk that it held. Their goals are tried again one by one and, if that fails
    too, with nothing else running, so that only a goal that kills its worker by itself is given up.
    """
    run = partial(_run, client, partial(plan_jobs, release(), pickled_robot))
    lost: list[Job] = []
    lost_again: list[Job] = []
    deadly: list[Job] = []
    yield from run(jobs, lost, largest_chunk=_LARGEST_CHUNK)
    yield from run(lost, lost_again, largest_chunk=1)
    for job in lost_again:
        yield from run([job], deadly, largest_chunk=1)
    for job in deadly:
        yield Result(job.name, "failed", "the worker died each time that it was given this goal"), None


def _run(
    client: Any, work: Callable[[bytes], Answers], jobs: Sequence[Job], lost: list[Job], *, largest_chunk: int
) -> Iterator[tuple[Result, str | None]]:
    """The answers for `jobs`. Those whose workers died are added to `lost` instead."""
    from distributed import KilledWorker

    waiting, running, ended = deque(jobs), dict[str, tuple[Any, list[Job]]](), queue.SimpleQueue[Any]()
    threads, counted_at, seconds_each, said = 0, -math.inf, _CHUNK_SECONDS, set[str]()
    while waiting or running:
        if time.monotonic() > counted_at + _COUNT_SECONDS:
            threads, counted_at = _threads(client), time.monotonic()
        # Two chunks for each thread keep it busy while the next is on its way.
        while waiting and len(running) < (slots := 2 * max(threads, 1)):
            size = min(int(_CHUNK_SECONDS / seconds_each), len(waiting) // (2 * slots), largest_chunk)
            chunk = [waiting.popleft() for _ in range(max(size, 1))]
            future = client.submit(work, pickle.dumps(chunk), pure=False)  # Dask would search a list for futures
            running[future.key] = future, chunk
            future.add_done_callback(ended.put)
        try:
            future, chunk = running.pop(ended.get(timeout=_COUNT_SECONDS).key)
        except queue.Empty:
            if not threads and not _threads(client):
                _warn_once("the scheduler has no workers; waiting for one", said)
            continue
        try:
            found: Answers = future.result()
        except KilledWorker:
            lost += chunk
            continue
        except CancelledError:
            raise KinodynError(_SCHEDULER_LOST) from None
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise KinodynError(f"the cluster cannot plan ({cause}). What is done is kept for a rerun") from None
        for message in found.warnings:
            _warn_once(message, said)
        seconds = sum(result.seconds or 0.0 for result, _ in found.results) / len(chunk)
        seconds_each = max(seconds, seconds_each / 2, 1e-3)
        yield from found.results


def _threads(client: Any) -> int:
    try:
        return sum(client.nthreads().values())
    except Exception:
        raise KinodynError(_SCHEDULER_LOST) from None


def _warn_once(message: str, said: set[str]) -> None:
    if message not in said:
        said.add(message)
        warnings.warn(message, KinodynWarning, stacklevel=2)
