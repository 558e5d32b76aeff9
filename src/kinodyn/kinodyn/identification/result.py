"""`Identification`: a fitted robot, and how far to trust it."""

import textwrap
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from kinodyn.arrays import Array
from kinodyn.files import FilePath, to_yaml, write_atomically
from kinodyn.files.columns import aligned
from kinodyn.model import Robot
from kinodyn.model.loading.dynamics_file import rounded

_HEADER = """\
# Written by `kinodyn identify`. Use it with --dynamics, or load_robot(..., dynamics=...). Units are SI.
# A log shows only sums of the links' figures, so trust the torque that they give, not each mass alone.
# torque_offset and fit are for information: nothing plans with them.
"""


class Estimate(NamedTuple):
    """One base parameter, as the log gives it."""

    name: str
    formula: str
    """The sum of link parameters that it stands for."""
    unit: str
    value: float
    deviation: float
    """One standard deviation."""
    before: float
    """By the robot that was given."""
    excited: bool
    """Whether the log told much about it. If not, it is near `before`."""


def relative_error(model: Array, measured: Array) -> float:
    """‖model − measured‖ / ‖measured‖, over all entries of two arrays of one shape."""
    return float(np.linalg.norm(model - measured) / max(float(np.linalg.norm(measured)), 1e-12))


@dataclass(frozen=True, eq=False, repr=False)
class Identification:
    """Torques are (K, n), at K `times` of the filtered log. An error is ‖model − log‖ / ‖log‖."""

    robot: Robot
    """Ready to plan with."""
    fitted_payload: bool
    estimates: tuple[Estimate, ...]
    """The base parameters; or the payload's ten, in the tip frame. Each joint's torque offset is among them."""
    torque_offset: Array
    """(n,): fitted, but not part of `robot`, nor of any torque or error here."""
    cutoff: float
    times: Array
    measured: Array
    before: Array
    """By the robot that was given."""
    fitted: Array
    held_out: Array
    """At the last times alone, by a fit to the times before them."""
    notes: tuple[str, ...]
    _document: dict[str, Any]

    @property
    def error(self) -> float:
        """The fitted model's RMS torque error on the whole log, as a share of the RMS torque."""
        return relative_error(self.fitted, self.measured)

    @property
    def error_before(self) -> float:
        """`error`, for the model as it was given."""
        return relative_error(self.before, self.measured)

    @property
    def held_out_error(self) -> float | None:
        """`error` on the log's end, for a fit to the rest alone. None if nothing was held out."""
        return relative_error(self.held_out, self.measured[-len(self.held_out) :]) if len(self.held_out) else None

    @property
    def not_excited(self) -> list[str]:
        """The parameters that the log told little about."""
        return [e.name for e in self.estimates if not e.excited and not e.name.startswith("offset")]

    def summary(self, *, parameters: bool = False) -> str:
        """The outcome as text for people; with `parameters`, every estimate too."""
        robot, what = self.robot, "the payload of " if self.fitted_payload else ""
        seconds = len(self.times) * np.median(np.diff(self.times))
        lines = [
            f"Fitted {what}{robot.name} to {seconds:.1f} s of log, filtered at {self.cutoff:.3g} Hz.",
            f"Torque error: {self.error:.1%}, from {self.error_before:.1%} before.",
        ]
        if count := len(self.held_out):
            before, share = relative_error(self.before[-count:], self.measured[-count:]), count / len(self.times)
            lines.append(
                f"On the last {share:.0%}, held out of a trial fit: {self.held_out_error:.1%}, from {before:.1%}."
            )
        if self.fitted_payload and robot.payload:
            centre = ", ".join(f"{round(x, 4) + 0:.4f}" for x in robot.payload.com)
            lines.append(f"Payload: {_amount(self.estimates[0])}, with its centre at ({centre}) m in {robot.tip}.")
        lines += aligned(self._motor_names(), self._motor_columns())
        if self.not_excited:
            listed = f"Not excited, so left near the model's values: {', '.join(self.not_excited)}."
            lines += textwrap.wrap(listed, 110, subsequent_indent="  ")
        if parameters:
            columns = {"fitted": [*map(_amount, self.estimates)], "before": [f"{e.before:.4g}" for e in self.estimates]}
            table = aligned([estimate.name for estimate in self.estimates], columns)
            sums = ["", *("" if e.formula == e.name else f"   = {e.formula}" for e in self.estimates)]
            lines += [row + formula for row, formula in zip(table, sums, strict=True)]
        return "\n".join([*lines, *(f"Note: {note}." for note in self.notes)])

    def _motor_names(self) -> list[str]:
        """Each joint's, then a sum such as "joint_5 + joint_6" for each coupled motor that was fitted."""
        names, sums = self.robot.joint_names, []
        for row in () if self.fitted_payload else self.robot.actuators.motors.gearing[len(names) :]:
            terms = [
                f"{'-' if factor < 0 else '+'} " + f"{abs(factor):g} {name}".removeprefix("1 ")
                for name, factor in zip(names, row, strict=True)
                if factor
            ]
            sums.append(" ".join(terms).removeprefix("+ "))
        return names + sums

    def _motor_columns(self) -> dict[str, list[str]]:
        count, by_name = len(self._motor_names()), {estimate.name: estimate for estimate in self.estimates}
        misses = [f"{miss:.3g} {self.robot.unit(j, 'effort')}" for j, miss in enumerate(self._misses())]
        columns = {"RMS error": misses + ["-"] * (count - len(misses))}
        kinds = {"rotor": "rotor inertia", "damping": "damping", "friction": "friction"}
        kinds |= {"root_damping": "root damping"} if "root_damping1" in by_name else {}
        kinds |= {"offset": "offset, not used"}
        for kind in ["offset"] if self.fitted_payload else kinds:
            # A rotor on one of the first joints cannot be told from its link.
            absent = "with the link" if kind == "rotor" else "-"
            cells = [by_name.get(f"{kind}{motor + 1}") for motor in range(count)]
            columns[kinds[kind]] = [absent if cell is None else _amount(cell) for cell in cells]
        return columns

    def _misses(self) -> Array:
        return np.sqrt(np.mean((self.fitted - self.measured) ** 2, axis=0))

    def to_dict(self) -> dict[str, Any]:
        """The content of the dynamics file, with the errors and the estimates under `fit`."""
        estimates = {
            e.name: {key: rounded(getattr(e, key), 6) for key in ("value", "deviation", "before")}
            | ({} if e.formula == e.name else {"formula": e.formula})
            for e in self.estimates
        }
        report = {
            "error": rounded(self.error, 4),
            "error_before": rounded(self.error_before, 4),
            "held_out_error": None if self.held_out_error is None else rounded(self.held_out_error, 4),
            "rms_error": [rounded(miss, 4) for miss in self._misses()],
            "cutoff": rounded(self.cutoff, 4),
            "not_excited": self.not_excited,
            "notes": list(self.notes),
            "parameters": estimates,
        }
        return self._document | {"fit": report}

    def save(self, path: FilePath) -> None:
        """Write the dynamics file that `load_robot` takes."""
        text = to_yaml(self.to_dict(), width=200)
        write_atomically(path, _HEADER + text)

    def __repr__(self) -> str:
        return f"<Identification of {self.robot.name}: torque error {self.error:.1%}, from {self.error_before:.1%}>"


def _amount(estimate: Estimate) -> str:
    """The value, to the digits that its deviation supports."""
    digits = int(np.clip(1 - np.floor(np.log10(max(estimate.deviation, 1e-12))), 0, 8))
    return f"{round(estimate.value, digits) + 0:.{digits}f} ± {estimate.deviation:.{digits}f} {estimate.unit}"
