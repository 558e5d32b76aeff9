"""Running a goal on the arm. Whatever happens to the goal, the controller is sent verified motions without a jump."""

import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence

from kinodyn.errors import KinodynError
from kinodyn.execution.braking import Brakes, await_steerable
from kinodyn.execution.control.controller import Controller
from kinodyn.execution.control.timeline import Timeline
from kinodyn.execution.drafting import Draft
from kinodyn.execution.failures import Code, ExecutionError
from kinodyn.execution.jobs import Job
from kinodyn.execution.options import ExecutionOptions
from kinodyn.execution.ports import Arm, Host
from kinodyn.execution.process.departure import Departure, Prepared
from kinodyn.execution.process.places import places_of
from kinodyn.execution.safeguards import Safeguards, require_verified
from kinodyn.execution.timed import TimedRun
from kinodyn.execution.workers import Workers
from kinodyn.model import Payload
from kinodyn.motion import Motion, State


class Runner:
    """One job at a time has the arm. A displaced one leaves it, moving or not, to the job that displaced it."""

    def __init__(
        self,
        host: Host,
        arm: Arm,
        controller: Controller,
        safeguards: Safeguards,
        workers: Workers,
        options: ExecutionOptions,
    ) -> None:
        self._host = host
        self._arm = arm
        self._controller = controller
        self._safeguards = safeguards
        self._workers = workers
        self._options = options
        self._brakes = Brakes(host, controller, safeguards, workers)
        self._taken = False
        self._running: Draft | TimedRun | None = None  # the last whose motion was sent

    @property
    def destination(self) -> State | None:
        """Where the arm will come to rest, while it is being moved."""
        return self._controller.timeline.state(self._controller.timeline.end) if self._controller.busy else None

    @property
    def load(self) -> Payload | None:
        """`Draft.load` of the last motion that was sent."""
        return self._running.load if self._running else None

    async def run(self, job: Job, draft: Draft) -> None:
        """Plan and run the draft's motion. Returns once the arm rests at its end, and raises if it does not."""
        async with self.taken(job):
            await self.move(job, draft)

    @contextlib.asynccontextmanager
    async def taken(self, job: Job) -> AsyncIterator[None]:
        """Within this block `job` has the arm. That may be moving, so `move` or `come_to_rest` must come first."""
        await self._host.waiter.until(lambda: not self._taken or job.displaced)
        if job.displaced:
            raise job.interruption()
        self._taken = True
        try:
            yield
        finally:
            self._taken = False
            self._host.waiter.wake()

    async def move(self, job: Job, draft: Draft) -> None:
        """`run`, for a job that has the arm."""
        try:
            if not await self._splice(job, draft):
                await self._start(job, draft)
            await self._finish(job, draft)
            await self._safeguards.require_at_end(draft.stop or draft.motion)
            self._require_feeds_held([draft.motion])
        except Exception as error:
            draft.release_scene()
            if self._controller.busy and not job.displaced:
                how = await self._halt(job)
                if job.cancelled:
                    raise job.interruption(how) from None
                if isinstance(error, ExecutionError) and error.code == Code.SCENE_CHANGED:
                    raise ExecutionError(error.code, f"{error} {how}") from None
            raise

    async def move_on_time(self, job: Job, passage: TimedRun) -> None:
        """The same for a `passage` that has just been prepared.

        It brakes even for a job that displaces it, which could not tell what the arm will be carrying.
        """
        controller = self._controller

        def must_stop() -> bool:
            return job.interrupted() or bool(controller.tracker.fault or passage.hindrance())

        job.go_on()
        if passage.outdated:
            raise ExecutionError(Code.SCENE_CHANGED, "The scene changed while the cycle was planned. Ask again.")
        job.result.sent = True
        self._running = passage
        try:
            await controller.start(passage.timeline, passage.departure)
            passage.begin(controller)
            await self._host.waiter.until(lambda: controller.ended or must_stop())
            if controller.ended:
                controller.conclude()
            else:
                job.go_on()
                fault = controller.tracker.fault
                raise _not_followed(fault) if fault else passage.hindrance() or job.interruption()
            self._require_followed()
            await self._safeguards.require_at_end(passage.timeline.last)
            self._require_feeds_held(passage.motions)
            await passage.finish()
        except Exception as error:
            passage.call_off()
            if not controller.busy:
                raise
            how = await self._halt(job)
            if isinstance(error, ExecutionError):
                raise ExecutionError(error.code, f"{error} {how}", **error.details) from None
            raise
        finally:
            await passage.settled()

    async def prepare_on_time(self, job: Job, departure: Departure, work: Callable[[], Awaitable[Prepared]]) -> None:
        """`Departure.prepare`, for a controller that can keep a definite start."""
        await self._controller.require()
        await self._controller.require_punctual(job.interrupted)
        await departure.prepare(work, self._controller.start_delay)

    async def rehearse(self, job: Job, motion: Motion) -> None:
        """Before the arm first moves, so that its first stop is quick."""
        await self._brakes.rehearse(job, motion)

    async def require_controller(self) -> None:
        """Wait for it to be there."""
        await self._controller.require()

    async def come_to_rest(self, job: Job) -> None:
        """Brake the arm, if a displaced job has left it moving."""
        if self._controller.busy:
            how = await self._halt(job)
            if job.interrupted():
                raise job.interruption(how)
            job.prelude = how

    async def _start(self, job: Job, draft: Draft) -> None:
        job.go_on()
        await self.come_to_rest(job)
        if draft.departure:
            await self.prepare_on_time(job, draft.departure, lambda: self._prepare(job, draft))
        else:
            await self._prepare(job, draft)
        job.go_on()
        job.result.sent = True
        job.result.stop = draft.stop
        job.result.start = draft.departure.start if draft.departure else 0
        self._running = draft
        draft.release_scene()
        motions = [draft.motion, draft.stop] if draft.stop else [draft.motion]
        await self._controller.start(Timeline.through(motions), draft.departure)

    async def _prepare(self, job: Job, draft: Draft) -> Prepared:
        """Returns once the draft has a motion from rest that can be sent."""
        draft.begin_anew()
        goal = await self._host.waiter.retry(
            lambda: draft.goal(lambda: [self._arm.positions()]), self._options.input_timeout
        )
        await draft.plan(goal)
        job.show(draft.motion)
        await draft.plan_stop()
        self._require_sendable(draft)
        await self._controller.require()
        await self.rehearse(job, draft.motion)
        await self._safeguards.require_at_start(draft.motion)
        while draft.outdated:  # nothing is awaited between the last look at the scene and the sending
            try:
                await draft.check_again()
            finally:
                job.show(draft.motion)
            await draft.plan_stop()
            self._require_sendable(draft)
            await self._safeguards.require_at_start(draft.motion)
        return Prepared.of(draft.motion)

    async def _splice(self, job: Job, draft: Draft) -> bool:
        """Whether the job's motion was planned from a state that the moving arm will soon be in, and sent."""
        controller = self._controller
        if not (controller.busy and draft.from_anywhere and self._options.replan_time) or controller.tracker.fault:
            return False
        if draft.departure:  # a seam has no definite instant, since a slider may move it
            return False
        if not await await_steerable(controller, self._host, job.interrupted):
            return False
        work = round(1e9 * self._options.replan_time)
        seam = controller.timeline.seam_near(controller.arrival().seam_after(work))
        if seam >= controller.timeline.end:
            return False

        def too_late() -> bool:
            return controller.ended or controller.arrival().earliest_seam > seam

        with contextlib.ExitStack() as stack:
            stack.callback(draft.release_scene)
            try:
                goal = draft.goal(lambda: controller.timeline.state(seam))
                await draft.plan(goal, controller.timeline.at(seam), too_late)
                stack.enter_context(self._workers.right_of_way(stopping=False))
                await self._await_splice(job, draft, seam, too_late)
            except KinodynError as error:  # what cannot be done at speed may still be done from rest
                job.go_on()
                self._host.warn(f"braking first, as no motion was found from the running one: {error}")
                return False
            job.go_on()
            job.result.sent = True  # it stays so if the controller does not answer
            job.result.sent = await controller.splice(seam, draft.motion)
        if job.result.sent:
            self._running = draft
            job.show(draft.motion)
        return job.result.sent

    async def _await_splice(self, job: Job, draft: Draft, seam: int, too_late: Callable[[], bool]) -> None:
        """Returns at a good moment for the splice, with a motion that is verified in the present scene."""
        while True:
            self._require_sendable(draft)
            await self._controller.await_moment(seam, draft.motion, job.interrupted)
            if not draft.outdated:
                return
            await draft.check_again(too_late)

    def _require_sendable(self, draft: Draft) -> None:
        require_verified(draft.motion)
        self._safeguards.require_sendable(draft.stop or draft.motion)
        assert draft.motion.goal
        self._safeguards.require_allowed(draft.motion.goal)  # the scene may have been emptied meanwhile

    def _require_feeds_held(self, motions: Sequence[Motion]) -> None:
        """A speed slider keeps the path, which is enough for any other leg."""
        slowest = self._controller.tracker.slowest
        for place in (place for motion in motions if motion.goal for place in places_of(motion.goal)):
            if place.feed and slowest < 1 - place.feed.within:
                message = (
                    f"The arm has finished the path, but the controller ran as slowly as {slowest:.0%} of the "
                    f"planned speed, so the feed of {place.feed.speed:g} m/s cannot count as held."
                )
                raise ExecutionError(Code.PATH_TOLERANCE_VIOLATED, message)

    async def _finish(self, job: Job, draft: Draft) -> None:
        """Follow the job's motion to its end."""
        controller = self._controller

        def must_stop() -> bool:
            # A controller that is off the curve is left to go on, since a cancel would stop the arm dead.
            return job.interrupted() or bool(controller.tracker.fault and controller.steerable)

        while True:
            await self._follow(job, "executing", lambda: must_stop() or draft.unwatched_change)
            if controller.ended or must_stop():
                break
            await draft.check_rest(controller.progress * draft.motion.duration)
        if controller.ended:
            controller.conclude()
        else:
            job.go_on()
        self._require_followed()

    def _require_followed(self) -> None:
        fault = self._controller.tracker.verdict()
        if fault:
            raise _not_followed(fault)

    async def _halt(self, job: Job) -> str:
        """Bring the arm to rest, unless a newer job takes it over first. Says how it went."""
        controller = self._controller
        hindrance = await self._brakes.apply()
        # A stop waits for nothing, so it knows only the scene of the motion that it ends.
        scene_changed = self._running is not None and self._running.outdated
        await self._follow(job, "braking", lambda: job.displaced)
        if not controller.ended:
            return "A newer goal took over while the arm was braking."
        how = self._account(controller.conclude(), hindrance, scene_changed)
        try:
            await self._safeguards.require_at_rest()
        except ExecutionError as error:
            return f"The arm was told to stop, but may be moving. {error}"
        return how

    def _account(self, finished: bool, hindrance: str, scene_changed: bool) -> str:
        if not finished:
            return f"The controller stopped the arm in its own way{hindrance and ', since '}{hindrance}."
        fault = self._controller.tracker.verdict()
        if fault:
            self._host.warn(f"the controller did not stop the arm as planned: {fault}")
            return f"The arm is at rest, but the controller did not stop it as planned: {fault}."
        stop = self._brakes.stop
        if stop is self._controller.timeline.last:
            if scene_changed:
                return f"The arm was braked in {stop.duration:.3f} s, but not checked against the changed scene."
            return f"The arm was braked by a verified motion of {stop.duration:.3f} s."
        return "The motion was all but over, and the arm has finished it."

    async def _follow(self, job: Job, stage: str, leave: Callable[[], bool]) -> None:
        def over() -> bool:
            job.tell(stage, progress=self._controller.progress)
            return self._controller.ended or leave()

        await self._host.waiter.until(over)


def _not_followed(fault: str) -> ExecutionError:
    message = f"The controller did not follow the motion as it was planned: {fault}."
    return ExecutionError(Code.PATH_TOLERANCE_VIOLATED, message)
