"""Running a goal on the arm. Whatever happens to the goal, the controller follows verified motions without a jump."""

import contextlib
from collections.abc import Awaitable, Callable
from typing import Protocol

from kinodyn.errors import KinodynError, PlanningError
from kinodyn.motion import Motion, State
from kinodyn_ros.execution.controller import DELIVERY, Controller
from kinodyn_ros.execution.jobs import Job
from kinodyn_ros.execution.planning_thread import PlanningThread
from kinodyn_ros.execution.safeguards import Safeguards
from kinodyn_ros.runtime.node import RobotNode

_BRAKE_TIMES = 50 * 10**6, 500 * 10**6  # [ns] the least and the most that is allowed for working out a stop
_BRAKE_TIMEOUT = 1.0  # [s] after which an abrupt stop is better than none
_BRAKE_ATTEMPTS = 4
_PACE_TIMEOUT = 0.2  # [s] for the first two messages of feedback, which come at 20 Hz


class Plan(Protocol):
    """Plans a job's goal, from `start` where that is given."""

    def __call__(
        self,
        start: State | None = None,
        previous: tuple[Motion, float] | None = None,
        too_late: Callable[[], bool] = ...,
    ) -> Awaitable[Motion]: ...


class Execution:
    """One job at a time has the arm. A displaced one leaves it, moving or not, to the job that displaced it."""

    def __init__(self, node: RobotNode, controller: Controller, safeguards: Safeguards, thread: PlanningThread) -> None:
        self._node, self._controller, self._safeguards, self._thread = node, controller, safeguards, thread
        self._replan_time = round(1e9 * node.settings["replan_time"])
        self._brake_time = _BRAKE_TIMES[0]
        self._taken = self._rehearsed = False
        self._stop: Motion | None = None

    @property
    def destination(self) -> State | None:
        """Where the arm will come to rest, while it is being moved."""
        return self._controller.timeline.state(self._controller.timeline.end) if self._controller.busy else None

    async def run(self, job: Job, plan: Plan, show: Callable[[Motion], None], *, from_anywhere: bool) -> Motion:
        """Plan and run a motion, and return it once the arm is at its end. `show` gets it as soon as there is time."""
        await self._node.waiter.until(lambda: not self._taken or job.displaced)
        if job.displaced:
            raise job.interruption()
        self._taken = True
        try:
            motion = await self._splice(job, plan) if from_anywhere and self._controller.busy else None
            if motion:
                show(motion)
            else:
                motion = await self._start(job, plan, show)
            await self._follow(job, "executing", job.interrupted)
            if not self._controller.ended:
                raise job.interruption()
            self._controller.conclude()
            await self._safeguards.require_at_end(motion)
            return motion
        except Exception:
            if self._controller.busy and not job.displaced:
                how = await self._halt(job)
                if job.cancelled:
                    raise job.interruption(how) from None
            raise
        finally:
            self._taken = False
            self._node.waiter.wake()

    async def _start(self, job: Job, plan: Plan, show: Callable[[Motion], None]) -> Motion:
        job.go_on()
        if self._controller.busy:
            how = await self._halt(job)
            if job.interrupted():
                raise job.interruption(how)
            await self._safeguards.require_at_rest()
        motion = await plan()
        show(motion)
        self._safeguards.require_sendable(motion)
        await self._controller.require()
        if not self._rehearsed:
            await self._rehearse_braking(job, motion)
        await self._safeguards.require_at_start(motion)
        job.go_on()
        job.result.sent = True
        await self._controller.start(motion)
        return motion

    async def _splice(self, job: Job, plan: Plan) -> Motion | None:
        """The job's motion, planned from a state that the arm will soon be in and sent; None if that did not work."""
        controller = self._controller
        if not self._replan_time or not await self._steerable():
            return None
        seam = controller.timeline.seam_near(controller.time + self._replan_time)
        if seam >= controller.timeline.end:
            return None

        def too_late() -> bool:
            return not controller.steerable or controller.time + DELIVERY > seam

        try:
            motion = await plan(controller.timeline.state(seam), controller.timeline.at(seam), too_late)
            self._safeguards.require_sendable(motion)
        except KinodynError as error:  # what cannot be done at speed may still be done from rest
            job.go_on()
            self._node.get_logger().info(f"braking first, as no motion was found from the running one: {error}")
            return None
        job.result.sent = True  # it stays so if the controller does not answer
        job.result.sent = await controller.splice(seam, motion)
        return motion if job.result.sent else None

    async def _halt(self, job: Job) -> str:
        """Bring the arm to rest, unless a newer job takes it over first. Says how it went."""
        controller = self._controller
        hindrance = "" if controller.timeline.last is self._stop else await self._brake()
        if hindrance:
            self._node.get_logger().warning(f"the controller is left to stop the arm, since {hindrance}")
            controller.hold()
        await self._follow(job, "braking", lambda: job.displaced)
        if not controller.ended:
            return "A newer goal took over while the arm was braking."
        if not controller.conclude():
            return f"The controller stopped the arm in its own way{hindrance and ', since '}{hindrance}."
        if controller.timeline.last is self._stop:
            return f"The arm was braked by a verified motion of {self._stop.duration:.3f} s."
        return "The motion was all but over, and the arm has finished it."

    async def _brake(self) -> str:
        """Splice in a stop, unless the motion ends as soon by itself. Gives what prevented that, if anything did."""
        controller, asked = self._controller, self._node.now()
        hindrance = f"no verified stop was ready within {_BRAKE_TIMEOUT:g} s"

        def overdue() -> bool:
            return controller.ended or abs(self._node.now() - asked) > _BRAKE_TIMEOUT

        for _ in range(_BRAKE_ATTEMPTS):
            if not await self._steerable():
                hindrance = "its feedback does not show it following the motion at full speed"
                break
            began = self._node.nanoseconds()
            seam = controller.timeline.seam_near(controller.time + self._brake_time + DELIVERY)
            if seam >= controller.timeline.end:
                return ""
            try:
                if not (stop := await self._thread.brake(*controller.timeline.at(seam), overdue)):
                    break
                self._safeguards.require_sendable(stop)
            except Exception as error:  # a little further on there may be one, and the arm must stop in any case
                hindrance = f"no verified stop was found ({self._node.explain(error).message})"
                continue
            self._brake_time = min(max(2 * (self._node.nanoseconds() - began), _BRAKE_TIMES[0]), _BRAKE_TIMES[1])
            if await controller.splice(seam, stop):
                self._stop = stop
                return ""
            hindrance = "the stop came too late for it, or it rejected the stop"
        return "" if controller.ended else hindrance

    async def _rehearse_braking(self, job: Job, motion: Motion) -> None:
        """The first stop takes far longer to work out than later ones, so it is done before the arm first moves."""
        self._rehearsed = True
        with contextlib.suppress(PlanningError):
            await self._thread.brake(motion, motion.duration / 4, job.interrupted)

    async def _steerable(self) -> bool:
        controller, began = self._controller, self._node.now()
        await self._node.waiter.until(
            lambda: controller.steerable or controller.ended or abs(self._node.now() - began) > _PACE_TIMEOUT
        )
        return controller.steerable

    async def _follow(self, job: Job, stage: str, leave: Callable[[], bool]) -> None:
        def over() -> bool:
            job.tell(stage, progress=self._controller.timeline.share_done(self._controller.time))
            return self._controller.ended or leave()

        await self._node.waiter.until(over)
