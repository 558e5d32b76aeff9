"""Linear algebra on one core."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def on_one_core() -> Iterator[None]:
    """The matrices here are small. BLAS threads gain nothing on them, and on a busy machine take ten times as long."""
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1, "blas"):
        yield
