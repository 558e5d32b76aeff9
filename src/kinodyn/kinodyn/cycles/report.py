"""`CycleReport`: what `verify` found of a whole cycle, and where its time goes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from kinodyn.errors import InputError
from kinodyn.motion import Report


@dataclass(frozen=True)
class StepReport:
    """One step: when it begins and how long it lasts [s], and the work [J] that the motors do in it."""

    kind: str
    start: float
    duration: float
    what: str = ""
    """The object that it handles or carries, and the target that it chose."""
    binds: str = ""
    """For a move, the limit that holds it back most. For another step, the moving pose if the tip follows one."""
    energy: float | None = None

    @property
    def is_under_way(self) -> bool:
        """Whether the arm moves in it."""
        return self.kind == "move" or bool(self.binds)


@dataclass(frozen=True)
class CycleReport(Report):
    """As a motion's, over all steps. Times count from the cycle's start, and `cost` is its duration."""

    steps: tuple[StepReport, ...] = ()
    rms_effort: Mapping[str, float] = field(default_factory=dict)
    """[N·m or N] by joint, over the whole cycle with its waits. Empty for an arm without masses."""
    energy: float | None = None
    """[J] The mechanical work of all motors, if braking returns nothing."""

    def summary(self) -> str:
        """The report as text for people, with a line for each step."""
        rows = [["Step", "", "Start [s]", "Time [s]", "Held back by"]]
        for index, step in enumerate(self.steps):
            rows.append([f"{index} {step.kind}", step.what, f"{step.start:.3f}", f"{step.duration:.3f}", step.binds])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = [
            "   ".join(
                cell.rjust(width) if 1 < column < 4 else cell.ljust(width)
                for column, (cell, width) in enumerate(zip(row, widths, strict=True))
            ).rstrip()
            for row in rows
        ]
        if self.cost is not None:
            moving = sum(step.duration for step in self.steps if step.is_under_way)
            lines.append(f"Cycle time: {self.cost:.3f} s, of which the arm moves for {moving:.3f} s.")
        if self.energy is not None:
            lines.append(f"Mechanical work: {self.energy:.4g} J.")
            lines.append("RMS effort: " + ", ".join(f"{name} {value:.4g}" for name, value in self.rms_effort.items()))
        whole = replace(Report(**{each.name: getattr(self, each.name) for each in fields(Report)}), cost=None)
        return "\n".join([*(lines if self.steps else ()), whole.summary()])

    @classmethod
    def from_dict(cls, document: Mapping[str, Any]) -> "CycleReport":
        """A stored report: a record of what was found then, never evidence."""
        own = ("steps", "rms_effort", "energy")
        whole = Report.from_dict(document)
        try:
            steps, rms, energy = (document.get(name) for name in own)
            return cls(
                **{each.name: getattr(whole, each.name) for each in fields(Report)},
                steps=tuple(_stored_step(step) for step in steps or ()),
                rms_effort={str(name): float(value) for name, value in (rms or {}).items()},
                energy=None if energy is None else float(energy),
            )
        except (AttributeError, KeyError, OverflowError, TypeError, ValueError):
            raise InputError("is damaged; remove this key to read the cycle without it", field="report") from None


def _stored_step(step: Mapping[str, Any]) -> StepReport:
    energy = None if step.get("energy") is None else float(step["energy"])
    texts = str(step.get("what", "")), str(step.get("binds", ""))
    return StepReport(str(step["kind"]), float(step["start"]), float(step["duration"]), *texts, energy)
