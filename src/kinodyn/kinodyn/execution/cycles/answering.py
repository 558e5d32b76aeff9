"""`CycleAnswer`: from a request's document to a planned cycle and, if it asks for that, to the arm."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from kinodyn.arrays import Array
from kinodyn.cycles import Cycle, PlannedCycle
from kinodyn.cycles.steps import Move, Release, Step
from kinodyn.errors import InputError, PlanningError
from kinodyn.execution.cycles.performance import CycleResult, Means, Performance
from kinodyn.execution.cycles.ports import Workcell
from kinodyn.execution.cycles.setting import Setting
from kinodyn.execution.failures import Code, ExecutionError
from kinodyn.execution.jobs import Job, Rank

Start = Callable[[], Sequence[Array]]


class CycleAnswer:
    """Files that the cycle names are in `folder`. `speed_scale` gives the share of the limits."""

    def __init__(self, means: Means, cell: Workcell, job: Job, folder: Path, speed_scale: Callable[[], float]) -> None:
        assert isinstance(job.result, CycleResult)
        self._means = means
        self._cell = cell
        self._job = job
        self._result = job.result
        self._folder = folder
        self._speed_scale = speed_scale

    async def read(self) -> None:
        """Raise what is wrong with the cycle itself, whether or not the arm is there."""
        self._document = await self._means.workers.compute(self._job.request.read_keys)
        setting = await self._set(lambda: [np.zeros(self._means.robot.dof)])
        if self._job.request.rank is Rank.EXECUTE:
            _require_nothing_moving(setting.cycle)

    async def plan(self, start: Start) -> str:
        """From `start()`, unless it has its own. Says what was done."""
        await self._set(start)
        planned = await self._plan()
        if self._version != self._means.scene.version:
            raise ExecutionError(Code.SCENE_CHANGED, "The scene changed while the cycle was planned. Ask again.")
        return f"Planned a verified cycle of {planned.duration:.3f} s."

    async def run(self, start: Start) -> str:
        """The same, and have the arm run it. It is taken for the whole cycle."""
        means = self._means
        async with means.runner.taken(self._job):
            await means.runner.come_to_rest(self._job)
            setting = await self._set(start)
            await self._require_at_start(setting)
            planned = await self._plan()
            await Performance(means, self._cell, self._job, setting, self._contents, self._version).run(planned)
        words = [f"Ran a verified cycle of {planned.duration:.3f} s, which took {self._result.elapsed:.3f} s."]
        if self._cell.gripper is None and any(isinstance(step, Release) for step in planned.cycle.steps):
            words.append("No gripper was commanded: its grips and releases only waited.")
        if self._job.prelude:
            words.append(f"Before it: {self._job.prelude}")
        return " ".join(words)

    async def _require_at_start(self, setting: Setting) -> None:
        """Before planning too, since that may take minutes."""
        try:
            await self._means.safeguards.require_at(setting.start, np.zeros(self._means.robot.dof))
        except ExecutionError as error:
            field = f"steps[0].{setting.cycle.steps[0].kind}"
            raise ExecutionError(error.code, f"{field}: {error}", field=field, **error.details) from None

    async def _set(self, start: Start) -> Setting:
        means = self._means
        rows: Sequence[Array] = ()
        if self._document.get("start") is None:
            rows = await means.host.waiter.retry(start, means.options.input_timeout)
        self._version = means.scene.version
        self._contents = means.scene.contents
        surroundings = (self._contents, means.scene.other_joints(), rows, self._speed_scale())

        def work() -> Setting:
            return Setting(self._document, self._folder, *surroundings)

        try:
            self._setting = await means.workers.compute(work, self._job.interrupted)
        except PlanningError:
            self._job.go_on()
            raise
        return self._setting

    async def _plan(self) -> PlannedCycle:
        cycle = self._setting.cycle
        self._job.about = {"steps": len(cycle.steps)}
        self._result.planned = await self._means.workers.plan_cycle(self._job, cycle)
        return self._result.planned


def _require_nothing_moving(cycle: Cycle) -> None:
    """Each step begins when the one before is seen to be done, so no step has a definite time."""
    fields = [f"steps[{index}].move" for index, step in enumerate(cycle.steps) if _has_moving_pose(cycle, step)]
    fields += [f"objects.{name}" for name, each in cycle.objects.items() if each.moving and any(each.moving)]
    if fields:
        message = (
            f"{fields[0]} has `moving`, so nothing was sent. A cycle on the arm waits for rest and for the gripper, "
            "and would miss the part. Send the pick as one goal, with the pose's stamp and `track`."
        )
        raise ExecutionError(Code.NOT_EXECUTABLE, message, field=fields[0])


def _has_moving_pose(cycle: Cycle, step: Step) -> bool:
    keys = cycle.keys_of(step) if isinstance(step, Move) else {}
    target = keys.get("target", {})
    return any("moving" in place for place in (*keys.get("via", ()), target, *target.get("any_of", ())))


def step_of(error: Exception) -> int | None:
    """The index of the step that `error` names."""
    if isinstance(error, PlanningError):
        return error.step
    field = error.field if isinstance(error, InputError) else getattr(error, "details", {}).get("field")
    found = re.match(r"steps\[(\d+)\]", field or "")
    return int(found[1]) if found else None
