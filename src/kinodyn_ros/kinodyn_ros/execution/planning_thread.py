"""The planner on a thread of its own, so that the node goes on answering during a solve."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

from kinodyn.errors import PlanningError, Refusal
from kinodyn.goal import Goal
from kinodyn.model import Robot
from kinodyn.motion import Motion, Report
from kinodyn.planning import Planner, Progress
from kinodyn.verification import verify
from kinodyn_ros.execution.jobs import Job
from kinodyn_ros.runtime.waiting import Waiter

# [s] Most solves end within this. The node stands still meanwhile, since its callbacks would contend for the GIL.
_HEAD_START = 0.025


class PlanningThread:
    """Solves run one at a time, in the order of asking. Braking goes first."""

    def __init__(self, robot: Robot, waiter: Waiter) -> None:
        self._robot, self._waiter = robot, waiter
        self._planner = Planner(robot)
        self._thread = ThreadPoolExecutor(1, "planner")
        self._thread.submit(self._planner.warm_up, timeout=0)  # what is wrong with the robot, the first goal will say
        self._cancels: set[threading.Event] = set()

    async def plan(
        self,
        job: Job,
        goal: Goal,
        previous: tuple[Motion, float] | None = None,
        too_late: Callable[[], bool] = lambda: False,
    ) -> Motion:
        """Raises `PlanningError` also once it is `too_late`, and the job's interruption as soon as there is one."""
        news = deque([Progress("planning", 0, 0.0)], maxlen=1)

        def give_up() -> bool:
            job.tell(news[0].stage, iteration=int(news[0].iteration), cost=float(news[0].cost))
            return job.interrupted() or too_late()

        while not give_up():
            self._cancels.add(cancel := threading.Event())
            solve = self._thread.submit(
                self._planner.plan, goal, cancel=cancel, progress=news.append, previous=previous
            )
            wait([solve], _HEAD_START)
            done = await self._waiter.done(solve, give_up)
            self._cancels.remove(cancel)
            # A solve that made way for braking starts again.
            if done and not (cancel.is_set() and solve.exception()):
                job.go_on()
                return solve.result()
            cancel.set()
            solve.cancel()
        job.go_on()
        raise PlanningError("The time for planning ran out.", Refusal.TIME_LIMIT)

    async def brake(self, motion: Motion, time: float, give_up: Callable[[], bool] = lambda: False) -> Motion | None:
        """A stop from `motion` at `time` [s]; None if `give_up` holds first."""
        self._cancel_solves()
        stop = self._thread.submit(self._planner.brake, motion, time)
        return stop.result() if await self._waiter.done(stop, give_up) else None

    async def verify(self, motion: Motion, goal: Goal) -> Report:
        await self._waiter.done(report := self._thread.submit(verify, self._robot, motion, goal))
        return report.result()

    def stop(self) -> None:
        self._cancel_solves()
        self._thread.shutdown(cancel_futures=True)

    def _cancel_solves(self) -> None:
        for cancel in self._cancels:
            cancel.set()
