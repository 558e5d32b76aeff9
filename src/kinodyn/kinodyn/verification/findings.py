"""What a check is given, and where it writes."""

from dataclasses import dataclass, field

from kinodyn.collision import Clearance
from kinodyn.goal.task import Task
from kinodyn.model import Limits, Robot
from kinodyn.motion.motion import Motion
from kinodyn.motion.quintic import Curve
from kinodyn.motion.report import Fault, Usage
from kinodyn.verification.numerics.peaks import Peaks


@dataclass(frozen=True)
class Subject:
    """A motion with finite values, in the joint order of a robot that carries the payload."""

    robot: Robot
    limits: Limits
    motion: Motion
    curve: Curve
    task: Task | None


@dataclass
class Findings:
    faults: list[Fault] = field(default_factory=list)
    checked: list[str] = field(default_factory=list)
    not_checked: list[str] = field(default_factory=list)
    usage: dict[str, dict[str, Usage]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    clearance: Clearance | None = None
    cost: float | None = None
    peaks: dict[str, Peaks] = field(default_factory=dict)
    via_times: tuple[float, ...] = ()

    def add_peaks(self, kind: str, peaks: Peaks) -> None:
        self.peaks[kind] = Peaks.joined([self.peaks[kind], peaks]) if kind in self.peaks else peaks
