"""From a request's keys to a motion that is verified in the standing scene as it is now."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from kinodyn.arrays import Array
from kinodyn.errors import PlanningError
from kinodyn.execution.cell.contents import GOAL_KEYS, Contents
from kinodyn.execution.failures import Code, ExecutionError
from kinodyn.execution.given import with_goal
from kinodyn.execution.jobs import Job, Rank
from kinodyn.execution.options import ExecutionOptions
from kinodyn.execution.ports import Host
from kinodyn.execution.process.departure import Departure, Lead, StampedKeys, first_wait
from kinodyn.execution.process.places import moving_places
from kinodyn.execution.safeguards import ends_under_way, slowed
from kinodyn.execution.scene import StandingScene
from kinodyn.execution.workers import Workers
from kinodyn.goal import Goal
from kinodyn.goal.keys import conditions
from kinodyn.model import Payload, Robot
from kinodyn.model.payload import combined
from kinodyn.motion import Motion
from kinodyn.motion.implied_goal import completed
from kinodyn.planning.seeds.warm_start import remainder

START_KEYS = ("start", "start_velocity", "start_acceleration")
_FREE_CHECKS = 2  # after which changes of the scene wait for the motion


def own_load(robot: Robot, goal: Goal) -> Payload | None:
    """The tool and the payload of `goal` as one, in the tip's frame."""
    if goal.tcp is None:
        return goal.payload
    payload = goal.payload.moved(goal.tcp.pose) if goal.payload else robot.payload
    tool = Payload(goal.tcp.mass, goal.tcp.com, goal.tcp.inertia, goal.tcp.shape)
    return combined([tool, payload] if payload else [tool]) if goal.payload or tool.mass or tool.shape else None


async def stop_after(workers: Workers, job: Job, motion: Motion) -> Motion | None:
    """For a `motion` that ends on a moving target. None if it ends at rest all the same."""
    if not ends_under_way(motion):
        return None
    try:
        stop = await workers.brake(motion, motion.duration, job.interrupted)
    except PlanningError as error:
        message = f"No stop was found after the moving target, so nothing was sent. {error.reason}"
        raise ExecutionError(Code.NOT_EXECUTABLE, message) from None
    job.go_on()
    return stop


class Draft:
    """One job's goal, and the last `motion` that was planned for it. `speed_scale` gives the share of the limits."""

    motion: Motion
    departure: Departure | None = None
    """For a goal with a moving pose."""
    stop: Motion | None = None
    """That follows `motion`, if that ends with a moving target."""

    def __init__(
        self, job: Job, robot: Robot, scene: StandingScene, workers: Workers, speed_scale: Callable[[], float]
    ) -> None:
        self._job = job
        self._robot = robot
        self._scene = scene
        self._workers = workers
        self._speed_scale = speed_scale
        self._checks = 0
        self._planned_for = 0  # [ns] the departure's start
        self._watched: int | None = None

    @property
    def from_anywhere(self) -> bool:
        """The request says nothing of its start."""
        return self._given.keys().isdisjoint(START_KEYS)

    @property
    def load(self) -> Payload | None:
        """The request's own tool and payload as one, in the tip's frame. Attached objects are the scene's."""
        return own_load(self._robot, self._goal)

    @property
    def outdated(self) -> bool:
        """The scene has changed since `motion` was verified."""
        return self._version != self._scene.version

    async def read(self, patience: float) -> None:
        """Read and check the request, with the files that it names. A transform is waited for `patience` [s]."""
        self._patience = patience

        def work() -> None:
            keys = self._job.request.read_keys()
            # What is wrong with the goal itself is said first, whether or not the arm is there.
            self._goal = Goal.from_dict({"start": [0.0] * self._robot.dof} | keys)
            self._stamp = keys.stamp if isinstance(keys, StampedKeys) else 0
            self._given = {key: keys[key] for key in START_KEYS if key in keys}

        self._version, self._contents = await self._look()
        await self._compute(work, patience=patience)

    def schedule(self, asked: int, host: Host, options: ExecutionOptions, lead: Lead) -> None:
        """Once it is read. Poses without a stamp are of the time when it was `asked` [ns], if the arm is to run it."""
        places = moving_places(self._goal)
        if places and (self._stamp or self._job.request.rank is Rank.EXECUTE):
            self.departure = Departure(places, self._stamp or asked, host, options, lead)

    def goal(self, start: Callable[[], Sequence[Array]]) -> Goal:
        """The goal in the standing scene. Without a start of its own, it has `start()`: one to three rows (n,)."""
        changes: dict[str, Any] = {}
        if "start" not in self._given:
            changes = {key: row.tolist() for key, row in zip(START_KEYS, start(), strict=False)} | self._given
        if not self._job.request.adjust:  # which is slow, and left to `check_again`
            self._version = self._scene.version
            self._contents = self._scene.contents
        goal = self._contents.added_to(replace(self._goal, **changes), self._scene.other_joints())
        if self.departure:
            goal = self.departure.shifted(goal)
        return slowed(goal, self._robot, self._speed_scale())

    async def plan(
        self, goal: Goal, previous: tuple[Motion, float] | None = None, too_late: Callable[[], bool] = lambda: False
    ) -> None:
        """Find `motion` for the last `goal`. The other arguments are those of `Workers.plan`."""
        kept = await self._compute(lambda: self._with_less_wait(goal)) if self._planned_for else None
        self.motion = kept or await self._workers.plan(self._job, goal, previous, too_late)
        self._planned_for = self.departure.start if self.departure else 0

    async def plan_stop(self) -> None:
        """Find `stop` for `motion` as it was last verified. A controller rejects a trajectory that ends moving."""
        motion = self.motion
        self.stop = None
        if not (self.departure and motion.goal and motion.report.verified):
            return
        if any(place.moving is not None for _, place in motion.goal.target.places()):
            self.stop = await stop_after(self._workers, self._job, motion)

    async def check_again(self, too_late: Callable[[], bool] | None = None) -> None:
        """Verify `motion` in the present scene, which becomes its goal's, so that a stop keeps clear of it too."""
        self._checks += 1
        if self._checks > _FREE_CHECKS:
            self._scene.hold(self)
        motion = self.motion
        self._version, self._contents = await self._look(too_late)
        contents = self._contents

        def work() -> Motion:
            checked = self._verified_among(contents, motion)
            fields = ("verified", "faults", "checked", "not_checked", "clearance", "usage")
            return checked.with_report(
                replace(motion.report, **{name: getattr(checked.report, name) for name in fields})
            )

        self.motion = await self._compute(work, too_late)
        if not self.motion.report.verified:
            faults = " ".join(map(str, self.motion.report.faults))
            raise ExecutionError(Code.NOT_VERIFIED, f"The scene changed during planning, so nothing was sent. {faults}")

    @property
    def unwatched_change(self) -> bool:
        """The request watches the scene, and that has changed since the running motion was last looked at."""
        return self._job.request.watch_scene and self._scene.version not in (self._version, self._watched)

    async def check_rest(self, time: float) -> None:
        """Raise `ExecutionError` unless `motion`, from `time` [s] on, is verified in the present scene."""
        self._watched, contents = await self._look()
        rest = remainder(self._robot, self.motion, time)
        if rest is None:
            return
        assert self.motion.goal
        rest = replace(rest, goal=completed(conditions(self.motion.goal), self._robot, rest))
        report = (await self._compute(lambda: self._verified_among(contents, rest))).report
        if not report.verified:
            faults = "; ".join(map(str, report.faults))
            message = f"The scene changed while the arm was moving. In the rest of the motion, {faults}."
            raise ExecutionError(Code.SCENE_CHANGED, message)

    def begin_anew(self) -> None:
        """Before planning from rest. A motion for a start that has passed must not stay in the result."""
        self.release_scene()
        if self.departure:
            self._job.result.motion = None

    def release_scene(self) -> None:
        """Once `motion` has been sent, returned or given up."""
        self._scene.release(self)

    def _with_less_wait(self, goal: Goal) -> Motion | None:
        """`motion` from the departure's new start on, if it is still waiting then and verifies for `goal`."""
        assert self.departure and self.motion.goal
        delay = (self.departure.start - self._planned_for) / 1e9
        rest = remainder(self._robot, self.motion, delay) if 0 < delay < first_wait(self.motion) else None
        kept = rest and with_goal(self._robot, rest, replace(goal, start=self.motion.goal.start))
        return kept if kept and kept.report.verified else None

    async def _look(self, too_late: Callable[[], bool] | None = None) -> tuple[int, Contents]:
        """The scene's version, and its contents as this request has them."""
        version = self._scene.version
        contents = self._scene.contents
        adjust = self._job.request.adjust
        if adjust is None:
            return version, contents
        return version, await self._compute(lambda: adjust(contents), too_late, patience=self._patience)

    def _verified_among(self, contents: Contents, motion: Motion) -> Motion:
        assert motion.goal
        present = contents.added_to(self._goal, self._scene.other_joints())
        return with_goal(self._robot, motion, replace(motion.goal, **{key: getattr(present, key) for key in GOAL_KEYS}))

    async def _compute(
        self, work: Callable[[], Any], too_late: Callable[[], bool] | None = None, **options: Any
    ) -> Any:
        def give_up() -> bool:
            return self._job.interrupted() or bool(too_late and too_late())

        try:
            return await self._workers.compute(work, give_up, urgent=too_late is not None, **options)
        except PlanningError:
            self._job.go_on()
            raise
