"""`Export`: the rows of a fixed-rate table, and its file."""

import csv
import io
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from kinodyn.arrays import Array, Indices
from kinodyn.errors import InputError
from kinodyn.files import FilePath, number, write_atomically
from kinodyn.files.columns import aligned
from kinodyn.files.headings import CYCLE_HEADINGS, OTHER_JOINT, as_text, motion_headings
from kinodyn.model import Robot

RATES = (0.1, 100_000.0)  # [Hz]

_OTHER_CURVE = (
    "Quintics through the rows are another curve, which may overshoot a limit that the plan reaches. "
    "`kinodyn verify` on the table checks that one."
)


class Event(NamedTuple):
    """A grip or a release (`kind`) of `object`, which begins in `row`, at `time` [s]."""

    row: int
    time: float
    kind: str
    object: str


@dataclass(frozen=True, eq=False, repr=False)
class Export:
    """K rows at `rate` [Hz]. The states are (K, n), in the robot's joint order and in SI units."""

    robot: Robot
    rate: float
    times: Array
    """(K,) [s]: whole periods, to the nanosecond."""
    positions: Array
    velocities: Array
    accelerations: Array
    joint_departure: Array
    """(n,) [rad or m]: straight lines between the rows are never further from the verified curve."""
    tip_departure: float
    """[m] The same for the tip's origin, which is the TCP where there is one."""
    waiting: float
    """[s] by which the table outlasts the plan, because the arm stands still until the next row.

    Negative if the plan ends on a moving part, between two rows.
    """
    steps: Indices | None
    """(K,): for a cycle, the step that is under way from each row on."""
    events: tuple[Event, ...]
    other_joints: Mapping[str, Array]
    """(K,) by name: where the cycle last sent each joint off the chain."""

    def summary(self) -> str:
        """As text for people."""
        first = f"{len(self.times):,} rows at {self.rate:g} Hz over {self.times[-1]:.4f} s"
        first += f", with {len(self.events)} gripper events." if self.events else "."
        if self.waiting < 0:
            first += f" The last row is {-1e3 * self.waiting:.4g} ms before the end, since a moving part sets the time."
        elif self.waiting:
            first += f" Standing still until the next row adds {1e3 * self.waiting:.4g} ms."
        bounds = [
            f"{_rounded_up(bound)} {self.robot.unit(joint, 'position')}"
            for joint, bound in enumerate(self.joint_departure)
        ]
        bounds.append(f"{_rounded_up(self.tip_departure)} m")
        rows = aligned([*self.robot.joint_names, "the tip"], {"": [bound.ljust(12) for bound in bounds]})
        heading = "Straight lines between the rows depart from the verified curve by at most:"
        return "\n".join([first, heading, *rows[1:], _OTHER_CURVE])

    def to_dict(self) -> dict[str, Any]:
        """All but the rows, ready for JSON."""
        return {
            "rate": self.rate,
            "rows": len(self.times),
            "duration": float(self.times[-1]),
            "waiting": self.waiting,
            "joint_departure": dict(zip(self.robot.joint_names, self.joint_departure.tolist(), strict=True)),
            "tip_departure": self.tip_departure,
            "events": [event._asdict() for event in self.events],
        }

    def save(self, path: FilePath) -> None:
        """Write the rows as a .csv file, with every digit."""
        check_name(path)
        headings = motion_headings(("position", "velocity", "acceleration"), self.robot.joint_names)
        states = np.column_stack([self.times, self.positions, self.velocities, self.accelerations])
        columns: list[list[Any]] = (states.T + 0.0).tolist()
        if self.steps is not None:
            headings += [*CYCLE_HEADINGS, *(OTHER_JOINT + name for name in self.other_joints)]
            kinds = [""] * len(self.times)
            names = kinds.copy()
            for event in self.events:
                kinds[event.row] = event.kind
                names[event.row] = as_text(event.object)
            columns += [self.steps.tolist(), kinds, names, *(each.tolist() for each in self.other_joints.values())]
        text = io.StringIO()
        table = csv.writer(text, lineterminator="\n")
        table.writerow(headings)
        table.writerows(zip(*columns, strict=True))
        write_atomically(path, text.getvalue())

    def __repr__(self) -> str:
        return f"<Export of {len(self.times):,} rows at {self.rate:g} Hz>"


def read_rate(value: object, field: str) -> float:
    """[Hz]"""
    rate = number(value, field)
    if not RATES[0] <= rate <= RATES[1]:
        raise InputError(f"must be from {RATES[0]:g} to {RATES[1]:,.0f} rows a second; got {rate:g}", field=field)
    return rate


def check_name(path: FilePath) -> None:
    """Refuse a name under which a table would not be read back."""
    if Path(path).suffix.lower() != ".csv":
        raise InputError("a table is saved as .csv", file=path)


def _rounded_up(bound: float) -> str:
    """To three digits, so that what is printed is a bound too."""
    unit = 10.0 ** (np.floor(np.log10(bound)) - 2) if bound > 1e-300 else 1.0
    return f"{np.ceil(bound / unit) * unit:.2e}"
