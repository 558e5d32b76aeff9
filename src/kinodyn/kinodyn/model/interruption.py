"""Lets a time limit or a cancel end the preparation of a large mesh, wherever that happens to be asked for."""

import contextvars
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

POLL_PERIOD = 0.02  # [s]

_Result = TypeVar("_Result")
_check: contextvars.ContextVar[Callable[[], None] | None] = contextvars.ContextVar("check", default=None)


@contextmanager
def interruptible(check: Callable[[], None]) -> Iterator[None]:
    """Within this block, long work on meshes calls `check` often. It ends that work by raising."""
    token = _check.set(check)
    try:
        yield
    finally:
        _check.reset(token)


def checkpoint() -> None:
    """Raise what the enclosing `interruptible` block's check raises, if there is one."""
    check = _check.get()
    if check is not None:
        check()


def in_background(work: Callable[[], _Result], *, if_long: bool = True) -> _Result:
    """The result of `work`, whose long calls release the GIL but have no checkpoints, as NumPy's and Qhull's do.

    An interrupted caller leaves at once. The work goes on to its own next checkpoint, and is dropped.
    """
    if not if_long or _check.get() is None:
        return work()
    checkpoint()
    pool = ThreadPoolExecutor(1, thread_name_prefix="kinodyn-mesh")
    future = pool.submit(contextvars.copy_context().run, work)
    pool.shutdown(wait=False)
    while not wait([future], timeout=POLL_PERIOD).done:
        checkpoint()
    return future.result()
