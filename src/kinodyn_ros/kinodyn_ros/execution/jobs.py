"""The requests that the optimiser is working on, and which of them displaces which."""

import contextlib
import itertools
import time
from collections.abc import Iterator
from enum import IntEnum

from kinodyn_msgs.action import OptimizeTrajectory
from kinodyn_msgs.msg import Outcome
from rclpy.action.server import ServerGoalHandle

from kinodyn_ros.conversions.outcomes import Failure

_FEEDBACK_PERIOD = 0.05  # [s]


class Rank(IntEnum):
    """A request displaces older ones of its rank or below, so that no mere plan disturbs a moving arm."""

    PREVIEW = 0
    PLAN = 1
    EXECUTE = 2


class Job:
    """One request: an action's goal with its `handle`, or a preview without."""

    _numbers = itertools.count()

    def __init__(self, request: OptimizeTrajectory.Goal, handle: ServerGoalHandle | None) -> None:
        self.request, self._handle = request, handle
        self.rank = Rank.PREVIEW if handle is None else Rank.EXECUTE if request.execute else Rank.PLAN
        self.number = next(self._numbers)
        self.result = OptimizeTrajectory.Result()
        self.displaced = self.shutting_down = False
        self._told = ("", 0.0)

    @property
    def cancelled(self) -> bool:
        return self.shutting_down or bool(self._handle and self._handle.is_cancel_requested)

    def interrupted(self) -> bool:
        return self.displaced or self.cancelled

    def interruption(self, detail: str = "") -> Failure:
        """How an interrupted job ends."""
        if self.cancelled:
            cause = "The node is shutting down." if self.shutting_down else "Cancelled."
            return Failure(Outcome.CANCELLED, f"{cause} {detail}".strip())
        return Failure(Outcome.PREEMPTED, f"A newer goal took the place of this one. {detail}".strip())

    def go_on(self) -> None:
        """Raise if it is interrupted."""
        if self.interrupted():
            raise self.interruption()

    def tell(self, stage: str, **fields: float) -> None:
        """Give feedback at each new stage, and otherwise now and then."""
        now = time.monotonic()
        if self._handle and (stage != self._told[0] or now - self._told[1] >= _FEEDBACK_PERIOD):
            self._told = stage, now
            self._handle.publish_feedback(OptimizeTrajectory.Feedback(stage=stage, **fields))


class Jobs:
    def __init__(self) -> None:
        self._admitted: list[Job] = []
        self._shutting_down = False

    def __bool__(self) -> bool:
        return bool(self._admitted)

    @contextlib.contextmanager
    def admitted(self, job: Job) -> Iterator[None]:
        """Let a job that has been found valid displace others."""
        job.shutting_down = self._shutting_down
        job.go_on()
        for other in self._admitted:
            older, newer = sorted((job, other), key=lambda each: each.number)
            older.displaced |= newer.rank >= older.rank
        job.go_on()
        self._admitted.append(job)
        try:
            yield
        finally:
            self._admitted.remove(job)

    def shut_down(self) -> None:
        self._shutting_down = True
        for job in self._admitted:
            job.shutting_down = True
