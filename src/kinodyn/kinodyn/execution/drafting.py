"""From a request's keys to a motion that is verified in the standing scene as it is now."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from kinodyn.arrays import Array
from kinodyn.errors import PlanningError
from kinodyn.execution.failures import Code, ExecutionError
from kinodyn.execution.jobs import Job
from kinodyn.execution.safeguards import slowed
from kinodyn.execution.scene import StandingScene
from kinodyn.execution.workers import Workers
from kinodyn.goal import Goal
from kinodyn.model import Robot
from kinodyn.motion import Motion
from kinodyn.verification import verify

START_KEYS = ("start", "start_velocity", "start_acceleration")
_FREE_CHECKS = 2  # after which changes of the scene wait for the motion


class Draft:
    """One job's goal, and the last `motion` that was planned for it. `speed_scale` gives the share of the limits."""

    motion: Motion

    def __init__(
        self, job: Job, robot: Robot, scene: StandingScene, workers: Workers, speed_scale: Callable[[], float]
    ) -> None:
        self._job = job
        self._robot = robot
        self._scene = scene
        self._workers = workers
        self._speed_scale = speed_scale
        self._checks = 0

    @property
    def from_anywhere(self) -> bool:
        """The request says nothing of its start."""
        return self._given.keys().isdisjoint(START_KEYS)

    @property
    def outdated(self) -> bool:
        """The scene has changed since `motion` was verified."""
        return self._version != self._scene.version

    async def read(self, patience: float) -> None:
        """Read and check the request, with the files that it names. A transform is waited for `patience` [s]."""

        def work() -> None:
            keys = self._job.request.read_keys()
            # What is wrong with the goal itself is said first, whether or not the arm is there.
            self._goal = Goal.from_dict({"start": [0.0] * self._robot.dof} | keys)
            self._given = {key: keys[key] for key in START_KEYS if key in keys}

        await self._compute(work, patience=patience)

    def goal(self, start: Callable[[], Sequence[Array]]) -> Goal:
        """The goal in the standing scene. Without a start of its own, it has `start()`: one to three rows (n,)."""
        changes: dict[str, Any] = {}
        if "start" not in self._given:
            changes = {key: row.tolist() for key, row in zip(START_KEYS, start(), strict=False)} | self._given
        goal = replace(self._goal, obstacles=self._obstacles(), **changes)
        return slowed(goal, self._robot, self._speed_scale())

    async def plan(
        self, goal: Goal, previous: tuple[Motion, float] | None = None, too_late: Callable[[], bool] = lambda: False
    ) -> None:
        """Find `motion` for the last `goal`. The other arguments are those of `Workers.plan`."""
        self.motion = await self._workers.plan(self._job, goal, previous, too_late)

    async def check_again(self, too_late: Callable[[], bool] | None = None) -> None:
        """Verify `motion` in the present scene, which becomes its goal's, so that a stop keeps clear of it too."""
        self._checks += 1
        if self._checks > _FREE_CHECKS:
            self._scene.hold(self)
        motion = self.motion
        obstacles = self._obstacles()

        def work() -> Motion:
            assert motion.goal
            goal = replace(motion.goal, obstacles=obstacles)
            found = verify(self._robot, motion, goal)
            fields = ("verified", "faults", "checked", "not_checked", "clearance")
            report = replace(motion.report, **{name: getattr(found, name) for name in fields})
            return replace(motion, goal=goal, report=report)

        self.motion = await self._compute(work, too_late)
        if not self.motion.report.verified:
            faults = " ".join(map(str, self.motion.report.faults))
            raise ExecutionError(Code.NOT_VERIFIED, f"The scene changed during planning, so nothing was sent. {faults}")

    def release_scene(self) -> None:
        """Once `motion` has been sent, returned or given up."""
        self._scene.release(self)

    def _obstacles(self) -> Any:
        self._version = self._scene.version
        return (*self._goal.obstacles, *self._scene.obstacles)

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
