"""`PlannedCycle`: a motion for each step of a cycle, and its file."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kinodyn.arrays import Array
from kinodyn.cycles.cell_state import CellState
from kinodyn.cycles.cycle import Cycle, within
from kinodyn.cycles.report import CycleReport
from kinodyn.cycles.steps import Move, Release, Step, Take
from kinodyn.errors import InputError
from kinodyn.files import FilePath, blame, number, read_document, read_text, shown, write_atomically
from kinodyn.files.kinds import kinds_by_look
from kinodyn.goal import Goal, schema
from kinodyn.goal.keys import has_leg_key
from kinodyn.motion import Motion, State
from kinodyn.spatial import as_pose

FORMAT = "kinodyn.planned_cycle"
VERSION = 1

INSTANT = 1e-3
"""[s] The duration of the motion of a step that takes no time."""


@dataclass(frozen=True, eq=False)
class PlannedStep:
    """A `step` of the cycle, which begins at `start` and lasts `duration` [s].

    Its `motion` has the goal for it: the objects that stand are its obstacles, and those that are held its payload.
    For a grip, release or wait it stands still, with the object held, and lasts `INSTANT` if the step takes no time.
    After a move to a moving target, it follows that instead.
    """

    step: Step
    start: float
    duration: float
    motion: Motion
    before: CellState
    flange: Array | None = None
    """For a grip or a release, the pose (4×4) in the cell of the robot's own tip."""

    @property
    def kind(self) -> str:
        """move, grip, release or wait."""
        return self.step.kind

    @property
    def is_still(self) -> bool:
        """Whether it is a grip, a release or a wait in which the tip follows nothing."""
        return not isinstance(self.step, Move) and not self.before.riding

    @cached_property
    def after(self) -> CellState:
        """The cell once the step is done."""
        if isinstance(self.step, Move):
            return self.before.after_move(self.motion)
        state = self.before.after_pause(np.eye(4) if self.flange is None else self.flange)
        return state.after(self.duration, None if self.is_still else self.motion)


def loaded_state(before: CellState, flange: Array | None) -> CellState:
    """The state in which a step that is no move holds its object."""
    is_grip = isinstance(before.cycle.steps[before.index], Take)
    return before.after_pause(flange) if is_grip and flange is not None else before


def pause_goal(before: CellState, flange: Array | None) -> Goal:
    """Of the step that is no move."""
    step = before.cycle.steps[before.index]
    assert not isinstance(step, Move)
    return loaded_state(before, flange).hold_goal(step.time)


def next_step(steps: Sequence[PlannedStep], before: CellState, motion: Motion, flange: Array | None) -> PlannedStep:
    """The step that follows `steps` in the state `before`."""
    step = before.cycle.steps[before.index]
    start = round(1e9 * (steps[-1].start + steps[-1].duration)) / 1e9 if steps else 0.0
    duration = motion.duration if isinstance(step, Move) or before.riding else step.time
    return PlannedStep(step, start, duration, motion, before, flange)


@dataclass(frozen=True, eq=False, repr=False)
class PlannedCycle:
    """What `Planner.plan_cycle` returns: the `cycle`, its `steps` in time, and the `report` on the whole."""

    cycle: Cycle
    steps: tuple[PlannedStep, ...]
    report: CycleReport = field(default_factory=CycleReport)

    @property
    def duration(self) -> float:
        """[s] The cycle time."""
        return round(1e9 * (self.steps[-1].start + self.steps[-1].duration)) / 1e9

    @property
    def motions(self) -> list[Motion]:
        """One for each move."""
        return [step.motion for step in self.steps if step.kind == "move"]

    @property
    def timed_steps(self) -> int:
        """How many steps, from the first on, must keep their times, because the tip meets something that moves."""
        goals = [step.motion.goal for step in self.steps]
        return max((index + 1 for index, goal in enumerate(goals) if goal and has_leg_key(goal, "moving")), default=0)

    @property
    def joint_names(self) -> list[str]:
        """Of every motion."""
        return list(self.steps[0].motion.joint_names)

    def step_at(self, time: ArrayLike) -> Any:
        """The index of the step that is under way at a time, or at each of an array of times [s]."""
        return np.maximum(np.searchsorted([step.start for step in self.steps], time, side="right") - 1, 0)

    def sample(self, time: ArrayLike) -> State:
        """Positions, velocities and accelerations at one time or an array of times [s], as `Motion.sample` gives."""
        times = np.asarray(time, dtype=float)
        indices = np.ravel(self.step_at(times))
        values = np.empty((3, times.size, len(self.joint_names)))
        order = np.argsort(indices, kind="stable")
        for own in np.split(order, np.flatnonzero(np.diff(indices[order])) + 1) if times.size else ():
            step = self.steps[indices[own[0]]]
            values[:, own] = step.motion.sample(times.ravel()[own] - step.start)
        return State(*values.reshape(3, *times.shape, -1))

    def with_report(self, report: CycleReport) -> "PlannedCycle":
        """The same cycle with another report."""
        return replace(self, report=report)

    def to_dict(self) -> dict[str, Any]:
        """The content of its file. The motions' goals follow from the cycle, and are left out."""
        steps = [
            {"motion": replace(step.motion, goal=None).to_dict()}
            | ({} if step.flange is None else {"flange": step.flange.tolist()})
            for step in self.steps
        ]
        return {
            "format": FORMAT,
            "version": VERSION,
            "cycle": self.cycle.to_dict(),
            "steps": steps,
            "report": self.report.to_dict(),
        }

    def save(self, path: FilePath) -> None:
        """Write a .json file with everything."""
        check_name(path)
        write_atomically(path, self.to_json())

    def to_json(self) -> str:
        """The text of its file, with one step a line."""
        document = self.to_dict()
        texts = {key: json.dumps(value) for key, value in document.items() if key != "steps"}
        texts["steps"] = "[\n  " + ",\n  ".join(map(json.dumps, document["steps"])) + "\n ]"
        return "{\n" + ",\n".join(f' "{key}": {texts[key]}' for key in document) + "\n}\n"

    @classmethod
    def from_dict(cls, document: Mapping[str, Any]) -> "PlannedCycle":
        """What a parsed file describes. Its stored report is not checked."""
        if not isinstance(document, Mapping) or document.get("format") != FORMAT:
            raise InputError(f'not a planned cycle: those hold "format": "{FORMAT}"', field="format")
        version = number(document.get("version", VERSION), "version")
        if version != VERSION:
            raise InputError(f"this release reads version {VERSION}, not {version:g}", field="version")
        schema.refuse_unknown(document, ("format", "version", "cycle", "steps", "report"), "")
        with within("cycle"):
            cycle = Cycle.from_dict(document.get("cycle"))  # type: ignore[arg-type]
        report = CycleReport.from_dict(schema.a_map(document.get("report") or {}, "report"))
        return cls(cycle, tuple(_stored_steps(cycle, document.get("steps"))), report)

    @classmethod
    def load(cls, path: FilePath) -> "PlannedCycle":
        """Read what `save` wrote."""
        try:
            return cls.from_dict(read_document(path, "planned cycle"))
        except InputError as error:
            raise blame(error, path, "planned cycle") from None

    def __reduce__(self) -> tuple[Any, ...]:
        return PlannedCycle.from_dict, (self.to_dict(),)

    def __repr__(self) -> str:
        state = "verified" if self.report.verified else "not verified"
        return f"<PlannedCycle of {len(self.steps)} steps: {self.duration:g} s, {state}>"


def check_name(path: FilePath) -> None:
    """Refuse a name under which a planned cycle cannot be saved."""
    if Path(path).suffix.lower() != ".json":
        raise InputError("a planned cycle is saved as .json; `kinodyn export` makes a table of it", file=path)


def is_planned_cycle(path: FilePath) -> bool:
    """Whether the file looks like a planned cycle's. A pipe is left unread."""
    kinds, file = kinds_by_look(path), Path(path).expanduser()
    if kinds or file.suffix.lower() != ".json" or not file.is_file():
        return kinds == ["planned cycle"]
    # Another program may have put the keys in any order.
    return re.search(rf'"format":\s*"{re.escape(FORMAT)}"', read_text(file)) is not None


def load_planned(path: FilePath) -> Motion | PlannedCycle:
    """Whichever of the two the file holds."""
    return PlannedCycle.load(path) if is_planned_cycle(path) else Motion.load(path)


def _stored_steps(cycle: Cycle, stored: Any) -> Iterator[PlannedStep]:
    if not isinstance(stored, list) or len(stored) != len(cycle.steps):
        raise InputError(
            f"expected one for each of the cycle's {len(cycle.steps)} steps; got {shown(stored)}", field="steps"
        )
    state = CellState.first(cycle)
    latest: list[PlannedStep] = []
    for index, (step, entry) in enumerate(zip(cycle.steps, stored, strict=True)):
        where = f"steps[{index}]"
        schema.refuse_unknown(schema.a_map(entry, where), ("motion", "flange"), f"{where}.")
        with within(f"{where}.motion"):
            motion = Motion.from_dict(entry.get("motion"))
            motion = motion.in_order(latest[0].motion.joint_names) if latest else motion
        flange = as_pose(entry.get("flange"), f"{where}.flange") if isinstance(step, Release) else None
        goal = state.move_goal() if isinstance(step, Move) else pause_goal(state, flange)
        latest = [next_step(latest, state, replace(motion, goal=goal), flange)]
        yield latest[0]
        state = latest[0].after
