"""Waiting inside a callback without blocking the node.

Each node runs its callbacks on one thread, so they share state without locks. One that must wait is a coroutine.
"""

import contextlib
import math
import time
from collections.abc import Callable
from concurrent.futures import Future as ThreadFuture
from typing import TypeVar

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import InvalidHandle
from rclpy.node import Node
from rclpy.task import Future

from kinodyn.execution.failures import Unavailable

Result = TypeVar("Result")

STEADY_CLOCK = Clock(clock_type=ClockType.STEADY_TIME)
_POLL_PERIOD = 0.01


class Waiter:
    """Resumes coroutines when their conditions hold. Timeouts are in seconds of wall time."""

    def __init__(self, node: Node) -> None:
        self._sleepers: list[Future] = []
        group = ReentrantCallbackGroup()
        self._guard = node.create_guard_condition(self._resume, group)
        self._timer = node.create_timer(_POLL_PERIOD, self._resume, group, STEADY_CLOCK)
        self._timer.cancel()

    def wake(self, *_: object) -> None:
        """Have the conditions looked at now. Safe from any thread."""
        with contextlib.suppress(InvalidHandle):  # a coroutine that is left at the exit ends after its node
            self._guard.trigger()

    async def until(self, condition: Callable[[], object], timeout: float = math.inf) -> bool:
        """Whether `condition` came to hold in time."""
        deadline = time.monotonic() + timeout
        while not condition():
            if time.monotonic() > deadline:
                return False
            await self._nap()
        return True

    async def done(
        self, future: Future | ThreadFuture, give_up: Callable[[], object] = lambda: False, timeout: float = math.inf
    ) -> bool:
        """Whether `future` was done before `give_up` held or the time ran out."""
        future.add_done_callback(self.wake)
        await self.until(lambda: future.done() or give_up(), timeout)
        return future.done()

    async def retry(self, attempt: Callable[[], Result], timeout: float) -> Result:
        """The result of `attempt`, tried again for as long as it raises `Unavailable` and there is time."""
        deadline = time.monotonic() + timeout
        while True:
            try:
                return attempt()
            except Unavailable:
                if time.monotonic() > deadline:
                    raise
            await self._nap()

    async def _nap(self) -> None:
        sleeper = Future()
        self._sleepers.append(sleeper)
        if self._timer.is_canceled():
            self._timer.reset()
        await sleeper

    def _resume(self) -> None:
        sleepers, self._sleepers = self._sleepers, []
        for sleeper in sleepers:
            sleeper.set_result(None)
        if not sleepers:
            self._timer.cancel()
