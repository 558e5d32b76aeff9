"""A planned cycle with all that a picture tells of it."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from kinodyn.arrays import Array
from kinodyn.cycles import Cycle, PlannedCycle, PlannedStep
from kinodyn.cycles.planned import loaded_state
from kinodyn.errors import InputError
from kinodyn.goal import Goal
from kinodyn.model import Robot
from kinodyn.motion import Motion
from kinodyn.simulation import Replay
from kinodyn.verification.cycles import checked_cycle
from kinodyn.viz.scenery import Scenery, moving_solids
from kinodyn.viz.subject import SHARES, Subject

_SAMPLES = 20_000  # of the whole cycle
_OF_A_MOVE = (20, 400)


def subject_of(
    robot: Robot, motion: Motion | PlannedCycle, goal: Goal | Cycle | None = None, replay: Replay | None = None
) -> Subject:
    """For a motion or a planned cycle."""
    if isinstance(motion, PlannedCycle):
        return CycleSubject(robot, motion, goal, replay)
    if not isinstance(motion, Motion):
        raise InputError(f"expected a Motion or a PlannedCycle; got {type(motion).__name__}", field="motion")
    if isinstance(goal, Cycle):
        raise InputError("a Cycle is for a planned cycle, and this is one motion", field="goal")
    return Subject(robot, motion, goal, replay)


class CycleSubject(Subject):
    """The cycle, verified afresh. `task`, `robot` and `limits` are those of its first step."""

    motion: PlannedCycle

    def __init__(self, robot: Robot, planned: PlannedCycle, cycle: Goal | Cycle | None, replay: Replay | None) -> None:
        self.motion = checked_cycle(robot, planned, cycle)
        self.report = self.motion.report
        self.objects = frozenset(self.motion.cycle.objects)
        self._take_replay(robot, replay)
        samples = int(np.clip(_SAMPLES // len(planned.steps), *_OF_A_MOVE))
        self.parts = [_Step(robot, step, samples, self.objects) for step in self.motion.steps]
        self._take_task(robot, self.parts[0].task)

    def at(self, time: float) -> Subject:
        return self.parts[self.motion.step_at(time)]

    def caption(self, time: float) -> str:
        index = int(self.motion.step_at(time))
        step = self.motion.report.steps[index]
        return f"step {index}: {step.kind} {step.what}".rstrip()

    @cached_property
    def times(self) -> Array:
        return np.concatenate([part.step.start + np.minimum(part.times, part.step.duration) for part in self.parts])

    @cached_property
    def curves(self) -> dict[str, Array]:
        return {kind: np.concatenate([part.curves[kind] for part in self.parts]) for kind in self.parts[0].curves}

    @cached_property
    def tip_path(self) -> Array:
        return np.concatenate([part.tip_path for part in self.parts])

    @cached_property
    def shares(self) -> dict[str, Array]:
        """In a step without that limit, a share is drawn as zero."""
        shares = {}
        for kind in (kind for kind in SHARES if any(kind in part.shares for part in self.parts)):
            values = np.concatenate([part.shares.get(kind, np.nan * part.curves["position"]) for part in self.parts])
            shares[kind] = np.where(np.isnan(values) & ~np.isnan(values).all(axis=0), 0.0, values)
        return shares

    @property
    def title(self) -> str:
        return f"{self.robot.name}: a cycle of {self.motion.duration:.3f} s, {self.verdict}"


class _Step(Subject):
    """One step that has been verified with its cycle. Its times count from its own start."""

    def __init__(self, robot: Robot, step: PlannedStep, samples: int, objects: frozenset[str]) -> None:
        self.step = step
        self.motion = step.motion
        self.report = step.motion.report
        self.objects = objects
        self.replay = None
        self.start = step.start
        self.samples = 2 if step.is_still else samples
        assert step.motion.goal is not None
        self._take_task(robot, step.motion.goal.resolve(robot))

    @cached_property
    def scenery(self) -> Scenery:
        assert self.task is not None
        state = loaded_state(self.step.before, self.step.flange)
        return replace(super().scenery, moving=moving_solids(self.task, state.moving_objects()))
