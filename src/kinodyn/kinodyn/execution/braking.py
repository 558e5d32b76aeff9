"""Bringing a moving arm to rest: by a verified stop where the controller can take one, else by its own means."""

import contextlib
from collections.abc import Callable

from kinodyn.errors import PlanningError
from kinodyn.execution.control.controller import Controller
from kinodyn.execution.control.timeline import MILLISECOND
from kinodyn.execution.jobs import Job
from kinodyn.execution.ports import Host
from kinodyn.execution.safeguards import Safeguards
from kinodyn.execution.workers import Workers
from kinodyn.motion import Motion

_LEAST_WORK = 30 * MILLISECOND  # that is allowed for working out a stop
_MOST_WORK = 500 * MILLISECOND
_TIMEOUT = 1000 * MILLISECOND  # after which an abrupt stop is better than none
_ATTEMPTS = 4
_PACE_TIMEOUT = 400 * MILLISECOND  # for three messages of feedback at 20 Hz, after a slider has moved
_UNHEARD = 200 * MILLISECOND  # a controller that has told nothing for this long is not waited for


async def await_steerable(controller: Controller, host: Host, give_up: Callable[[], bool] = lambda: False) -> bool:
    """Whether a motion can be spliced in, by a state that arrives from now on: the slider may just have moved."""
    began = host.nanoseconds()
    known = controller.tracker.stamp
    timeout = _PACE_TIMEOUT if known else _PACE_TIMEOUT + controller.delay

    def decided() -> bool:
        if controller.steerable and controller.tracker.stamp > known:
            return True
        hopeless = controller.ended or controller.at_end or controller.paused or controller.unheard_for > _UNHEARD
        return hopeless or give_up() or abs(host.nanoseconds() - began) > timeout

    await host.waiter.until(decided)
    return controller.steerable and controller.tracker.stamp > known


class Brakes:
    """`stop` is the last stop that a controller accepted."""

    def __init__(self, host: Host, controller: Controller, safeguards: Safeguards, workers: Workers) -> None:
        self.stop: Motion | None = None
        self._host = host
        self._controller = controller
        self._safeguards = safeguards
        self._workers = workers
        self._work = _LEAST_WORK
        self._rehearsed = False

    async def rehearse(self, job: Job, motion: Motion) -> None:
        """The first stop takes far longer to work out than later ones, so it is done before the arm first moves."""
        if not self._rehearsed:
            self._rehearsed = True
            with contextlib.suppress(PlanningError):
                await self._workers.brake(motion, motion.duration / 4, job.interrupted)

    async def apply(self) -> str:
        """Have the arm stop, without waiting for that. Gives why that was left to the controller, if it was."""
        if self._controller.timeline.last is self.stop:
            return ""
        with self._workers.right_of_way(stopping=True):
            hindrance = await self._splice_stop()
        if self._controller.ended:
            return ""
        if hindrance:
            self._host.warn(f"the controller is left to stop the arm, since {hindrance}")
            self._controller.hold()
        return hindrance

    async def _splice_stop(self) -> str:
        """Unless the motion ends as soon by itself. Gives what prevented that, if anything did."""
        controller = self._controller
        asked = self._host.nanoseconds()
        hindrance = f"no stop was ready within {_TIMEOUT / 1e9:g} s"

        def overdue() -> bool:
            return controller.ended or abs(self._host.nanoseconds() - asked) > _TIMEOUT

        if controller.awaits_start:
            return "the motion had not begun"
        for _ in range(_ATTEMPTS):
            if not await await_steerable(controller, self._host):
                if controller.at_end:
                    return ""
                if controller.paused:
                    return "its speed slider has the arm standing"
                return "its feedback does not show it following the motion at a steady pace"
            began = self._host.nanoseconds()
            seam = controller.timeline.seam_near(controller.arrival().seam_after(self._work))
            if seam >= controller.timeline.end:
                return ""
            try:
                stop = await self._workers.brake(*controller.timeline.at(seam), overdue)
                if stop is None:
                    break
                self._safeguards.require_sendable(stop)
            except Exception as error:  # a little further on there may be one, and the arm must stop in any case
                hindrance = f"no stop was found ({error})"
                continue
            self._work = min(max(2 * (self._host.nanoseconds() - began), _LEAST_WORK), _MOST_WORK)
            await controller.await_moment(seam, stop)
            if await controller.splice(seam, stop):
                self.stop = stop
                return ""
            hindrance = "the stop came too late for it, or it rejected the stop"
        return hindrance
