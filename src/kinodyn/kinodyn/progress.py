"""One call of the planner: its clock, its progress, and the ways to stop it."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from kinodyn.errors import PlanningError, Refusal


@dataclass(frozen=True)
class Progress:
    """Where planning stands: its `stage`, the solver iterations so far, and the latest cost (NaN before the first).

    In a cycle, `step` is the index of the step that is being planned.
    """

    stage: str
    iteration: int
    cost: float
    step: int | None = None


class OutOfTime(Exception):
    """The goal's time limit has passed. The planner answers with the best that it has."""


class Run:
    """One call's `time_limit` [s], its `cancel` event and its `progress` listener."""

    def __init__(
        self,
        time_limit: float | None = None,
        cancel: threading.Event | None = None,
        progress: Callable[[Progress], None] | None = None,
    ) -> None:
        self.began = time.perf_counter()
        self.deadline = self.began + (math.inf if time_limit is None else time_limit)
        self.iterations = 0
        self.cancel, self._progress = cancel, progress
        self._cost = math.nan
        self._stage, self._since = "preparing", self.began
        self._timings: dict[str, float] = {}

    def check(self) -> None:
        """Raise `PlanningError` after a cancel, and `OutOfTime` past the deadline."""
        if self.cancel is not None and self.cancel.is_set():
            raise PlanningError("Planning was cancelled.", Refusal.CANCELLED)
        if time.perf_counter() > self.deadline:
            raise OutOfTime

    def iterate(self, cost: float) -> None:
        """Count one iteration of a solver, and `check`."""
        self.iterations += 1
        self._cost = cost
        self._tell()
        self.check()

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """Book the time of a block under `name`, less that of the stages inside it."""
        outer = self._switch(name)
        self._tell()
        try:
            yield
        finally:
            self._switch(outer)

    def timings(self) -> dict[str, float]:
        """Seconds for each stage so far, and their total."""
        self._switch(self._stage)
        return self._timings | {"total": self._since - self.began}

    def _switch(self, name: str) -> str:
        now, before = time.perf_counter(), self._stage
        self._timings[before] = self._timings.get(before, 0.0) + now - self._since
        self._stage, self._since = name, now
        return before

    def _tell(self) -> None:
        if self._progress is not None:
            self._progress(Progress(self._stage, self.iterations, self._cost))
