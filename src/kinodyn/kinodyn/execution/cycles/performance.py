"""`Performance`: a planned cycle's steps, one after the other, while the scene and the load follow them."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from kinodyn.cycles import PlannedCycle, PlannedStep
from kinodyn.cycles.steps import Move, Release, Take
from kinodyn.execution.cell.bodies import Body
from kinodyn.execution.cell.contents import Contents
from kinodyn.execution.cycles.gripping import Gripping
from kinodyn.execution.cycles.moves import MoveDraft
from kinodyn.execution.cycles.ports import Workcell
from kinodyn.execution.cycles.setting import Setting
from kinodyn.execution.drafting import own_load
from kinodyn.execution.failures import Code, ExecutionError
from kinodyn.execution.jobs import Job, Result
from kinodyn.execution.options import ExecutionOptions
from kinodyn.execution.ports import Host
from kinodyn.execution.runner import Runner
from kinodyn.execution.safeguards import Safeguards
from kinodyn.execution.scene import StandingScene
from kinodyn.execution.workers import Workers
from kinodyn.goal import Goal
from kinodyn.model import Payload, Robot

_STAGES = {"move": "executing", "grip": "gripping", "release": "releasing", "wait": "waiting"}


@dataclass
class CycleResult(Result):
    """`motion` is the last move that was begun."""

    planned: PlannedCycle | None = None
    step: int | None = None
    """The one that an error is about."""
    steps_done: int = 0
    elapsed: float = 0.0
    """[s] On the host's clock, from the first step's start to the end of the last that was done."""


@dataclass(frozen=True)
class Means:
    """The parts of a server that run a cycle."""

    robot: Robot
    host: Host
    scene: StandingScene
    workers: Workers
    runner: Runner
    safeguards: Safeguards
    options: ExecutionOptions


class Performance:
    """Of a job that has the arm, at rest. The `setting` was made of the scene's `contents` at `version`."""

    def __init__(
        self, means: Means, cell: Workcell, job: Job, setting: Setting, contents: Contents, version: int
    ) -> None:
        assert isinstance(job.result, CycleResult)
        self._means = means
        self._cell = cell
        self._job = job
        self._result = job.result
        self._setting = setting
        self._gripping = Gripping(means.robot, means.host.waiter, cell, means.options)
        self._version = version  # that the scene has, unless another has changed it
        self._bodies = {body.name: body for body in contents.attached}  # and the objects, as the cycle has left them
        self._own = setting.own
        self._told: list[Payload | None] = []

    async def run(self, planned: PlannedCycle) -> None:
        """Raises, with the step named, unless every step is done."""
        host = self._means.host
        await self._require_runnable(planned)
        self._job.go_on()
        await self._put_objects()
        began = host.nanoseconds()
        for step in planned.steps:
            with self._within(step):
                self._job.go_on()
                name = step.step.object if isinstance(step.step, Release) else ""
                self._job.about |= {"step": step.before.index, "kind": step.kind, "object": name}
                self._job.tell(_STAGES[step.kind])
                await (self._move(step) if isinstance(step.step, Move) else self._pause(step))
            self._result.steps_done += 1
            self._result.elapsed = (host.nanoseconds() - began) / 1e9

    async def _require_runnable(self, planned: PlannedCycle) -> None:
        """Whatever can be known beforehand must not strand the arm in the middle of a cycle."""
        means = self._means
        await means.runner.require_controller()
        for step in planned.steps:
            with self._within(step):
                if isinstance(step.step, Release):
                    await self._gripping.require(step.step)
        await means.workers.compute(lambda: self._require_sendable(planned))
        with self._within(planned.steps[0]):
            self._gripping.require_fingers(planned.steps[0].before.other_joints)
            await means.safeguards.require_at_start(planned.steps[0].motion)

    def _require_sendable(self, planned: PlannedCycle) -> None:
        safeguards = self._means.safeguards
        for step in planned.steps:
            if isinstance(step.step, Move):
                assert step.motion.goal
                with self._within(step):
                    safeguards.require_sendable(step.motion)
                    safeguards.require_allowed(step.motion.goal)
                    safeguards.require_scene(planned.cycle.keys_of(step.step).get("obstacles") or ())

    async def _put_objects(self) -> None:
        setting = self._setting
        if setting.cycle.objects:
            bodies = await self._means.workers.compute(lambda: list(map(setting.standing, setting.cycle.objects)))
            await self._change(lambda contents: contents.with_bodies(bodies))
            self._bodies |= {body.name: body for body in bodies}

    async def _move(self, step: PlannedStep) -> None:
        means = self._means
        assert step.motion.goal
        self._own = self._setting.own_goal(step)
        await self._tell_load()
        strays = self._strays(step.motion.goal)
        draft = MoveDraft(
            self._job,
            means.robot,
            means.scene,
            means.workers,
            step.motion,
            self._own,
            self._version,
            strays,
            self._require_load,
        )
        await means.runner.move(self._job, draft)

    async def _pause(self, step: PlannedStep) -> None:
        """It lasts the step's time, or as long as the gripper needs."""
        host = self._means.host
        began = host.nanoseconds()
        if isinstance(step.step, Release):
            await self._handle(step, step.step)

        def over() -> bool:
            share = abs(host.nanoseconds() - began) / (1e9 * step.duration) if step.duration else 1.0
            self._job.tell(_STAGES[step.kind], progress=min(share, 1.0))
            return share >= 1

        await host.waiter.until(lambda: over() or self._job.interrupted())
        if not over():
            raise self._job.interruption("The arm is at rest.")

    async def _handle(self, step: PlannedStep, handling: Release) -> None:
        name = handling.object
        await self._means.safeguards.require_at_start(step.motion)
        if not _alike(self._means.scene.contents, self._bodies, name):
            message = f"{name} has been moved or removed in the scene since the cycle began, so it was left alone."
            raise ExecutionError(Code.SCENE_CHANGED, message)
        self._job.go_on()
        self._result.sent |= self._cell.gripper is not None
        await self._gripping.command(self._job, handling)
        if isinstance(handling, Take):
            held = self._setting.held(name, step.after.poses[name])
            contents = await self._change(lambda contents: contents.with_attached(held))
        else:
            posture = dict(zip(step.motion.joint_names, step.motion.positions[0], strict=True))
            positions = {**step.before.other_joints, **posture}
            contents = await self._change(lambda now: now.with_detached(name, positions) if name in now.bodies else now)
        if name in contents.bodies:
            self._bodies[name] = contents.bodies[name]
        await self._tell_load()

    async def _change(self, edit: Callable[[Contents], Contents]) -> Contents:
        contents = await self._cell.change_scene(edit)
        self._version += 1
        return contents

    async def _tell_load(self) -> None:
        means = self._means
        load = means.scene.contents.whole_load(own_load(means.robot, self._own))
        if self._told != [load]:
            await self._cell.tell_load(load)
            self._told = [load]

    def _strays(self, goal: Goal) -> dict[str, float]:
        """The measured joints off the chain that are not where `goal` has them."""
        means = self._means
        planned = goal.other_joints or {}
        heard = self._cell.heard()
        measured = {**means.scene.other_joints(), **{name: heard[name] for name in planned if name in heard}}
        return {
            name: position
            for name, position in measured.items()
            if abs(position - planned.get(name, means.robot.resting_positions[name])) > means.options.start_tolerance
        }

    def _require_load(self, contents: Contents) -> None:
        held = [name for name, body in self._bodies.items() if body.link]
        for name in (*held, *(body.name for body in contents.attached)):
            if not _alike(contents, self._bodies, name):
                message = f"{name} has been attached, detached or changed since the cycle was planned."
                raise ExecutionError(Code.SCENE_CHANGED, message)

    @contextmanager
    def _within(self, step: PlannedStep) -> Iterator[None]:
        """Name the step in whatever goes wrong."""
        field = step.before.field
        try:
            yield
        except Exception as error:
            self._result.step = step.before.index
            if isinstance(error, ExecutionError):
                raise ExecutionError(error.code, f"{field}: {error}", **{"field": field} | error.details) from None
            raise


def _alike(contents: Contents, bodies: Mapping[str, Body], name: str) -> bool:
    """The scene has the body of this name as `bodies` have it."""
    found = contents.bodies.get(name)
    known = bodies.get(name)
    return bool(found and known and (found.shapes, found.link, found.mass) == (known.shapes, known.link, known.mass))
