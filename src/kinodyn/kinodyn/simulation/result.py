"""`Replay`: what a simulated arm did with a motion."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from kinodyn.arrays import Array
from kinodyn.dynamics import kinetic_energy, potential_energy
from kinodyn.files import FilePath
from kinodyn.files.columns import aligned
from kinodyn.files.joint_table import write_joint_table
from kinodyn.model import Limits, Robot
from kinodyn.simulation.audit import Audit
from kinodyn.simulation.control import SATURATION

TOLERANCE = 1e-3  # [rad or m]
TORQUES_ALONE = "torques"  # the mode of `replay_torques`


class Span(NamedTuple):
    """The `rows` of a cycle's replay that belong to the step `name`, with its arm and its limits."""

    rows: slice
    robot: Robot
    limits: Limits
    name: str


@dataclass(frozen=True, eq=False, repr=False)
class Replay:
    """The simulated states at the ends of K steps of at most 1 ms. Arrays are (K, n) unless they say otherwise."""

    mode: str
    robot: Robot
    """The simulated arm, with its true payload. In a cycle, that of the first step."""
    times: Array
    """(K,) [s]"""
    positions: Array
    velocities: Array
    errors: Array
    """Simulated minus planned position; NaN for torques without a plan."""
    planned_torque: Array
    demand: Array
    """The torque asked of the motors: the planned torque, plus any feedback."""
    torque: Array
    """The torque applied: under feedback, the demand clipped at the limits."""
    external_torque: Array
    """What the disturbances and the goal's wrench do to the joints."""
    works: Array
    """(K, 4) [J]: the work so far by the motors, the disturbances with any wrench, friction and the stops."""
    effort_limit: Array
    """(n,)"""
    audit: Audit
    diverged: bool = False
    """Whether the replay ended early, because the arm came to spin too fast to simulate."""
    limits: Limits | None = None
    """Those that the motors were held to, with any speed-torque curves and RMS limits."""
    _planned_velocities: Array | None = None
    _spans: tuple[Span, ...] = ()

    @property
    def available_torque(self) -> Array:
        """The most that each motor has at its simulated speed."""
        return self._available(self.velocities)

    def _available(self, velocities: Array) -> Array:
        if self._spans:
            return np.concatenate([span.limits.effort_at(velocities[span.rows]) for span in self._spans])
        if self.limits is None or not self.limits.curves():
            return np.broadcast_to(self.effort_limit, velocities.shape)
        return self.limits.effort_at(velocities)

    @property
    def rms_share(self) -> Array:
        """(n,): the RMS torque as a share of its limit; 0 where there is no limit."""
        return self.audit.rms_torque / (np.inf if self.limits is None else self.limits.rms_effort)

    @property
    def joint_names(self) -> list[str]:
        """The order of every array's columns."""
        return self.robot.joint_names

    @property
    def position_units(self) -> list[str]:
        """For each joint, "rad" or "m"."""
        return [self.robot.unit(joint, "position") for joint in range(self.robot.dof)]

    @property
    def energy(self) -> Array:
        """(K,) [J]: kinetic plus potential. What a load brings or takes as it is gripped or released is left out."""
        parts: list[Array] = []
        for rows, robot in [span[:2] for span in self._spans] or [(slice(0, None), self.robot)]:
            with_last = slice(max(rows.start - 1, 0), rows.stop)
            q, v = self.positions[with_last], self.velocities[with_last]
            energy = kinetic_energy(robot, q, v) + potential_energy(robot, q)
            parts.append(energy[1:] - energy[0] + parts[-1][-1] if parts else energy)
        return np.concatenate(parts)

    @property
    def error_by_joint(self) -> Array:
        """(n,): the largest distance from the plan [rad or m]."""
        return np.abs(self.errors).max(axis=0)

    @property
    def max_error(self) -> float:
        """[rad or m] The largest tracking error of any joint at any time."""
        return float(self.error_by_joint.max())

    @property
    def peak_planned(self) -> Array:
        """(n,): the largest planned torque as a share of the limit; 0 where there is no limit."""
        velocities = self.velocities if self._planned_velocities is None else self._planned_velocities
        return (np.abs(self.planned_torque) / self._available(velocities)).max(axis=0)

    @property
    def peak_demand(self) -> Array:
        """(n,): the largest demand as a share of the limit; 0 where there is no limit."""
        return (np.abs(self.demand) / self.available_torque).max(axis=0)

    @property
    def saturated_time(self) -> Array:
        """(n,): seconds for which the demand was more than 0.1% above the limit."""
        half_steps = np.diff(self.times) / 2
        is_saturated = np.abs(self.demand) > SATURATION * self.available_torque
        return (np.r_[half_steps, 0] + np.r_[0, half_steps]) @ is_saturated

    @property
    def saturated(self) -> bool:
        """Whether the controller asked any motor for more than its limit."""
        return bool((self.peak_demand > SATURATION).any())

    @property
    def passed(self) -> bool:
        """Whether the arm stayed within 1e-3 rad (or m) of the plan, and no motor saturated or overheated."""
        return not self.causes

    @property
    def causes(self) -> list[str]:
        """Why the replay did not pass, in words."""
        causes = []
        if self.saturated:
            # Once the arm lags, feedback asks for any amount. The planned torque tells where that began.
            joint = int(np.where(self.peak_demand > SATURATION, self.peak_planned, -1).argmax())
            asker = "the table asks for" if self.mode == TORQUES_ALONE else "the plan needs"
            needs = f"{asker} {self.peak_planned[joint]:.1%} of its torque"
            if self.limits is not None and joint in self.limits.curves():
                needs += " at that speed"
            if self.peak_planned[joint] <= SATURATION:
                needs += f", and {self.peak_demand[joint]:.1%} is demanded"
            row = (np.abs(self.demand[:, joint]) > SATURATION * self.available_torque[:, joint]).argmax()
            causes.append(f"{self.joint_names[joint]} saturates{self._step_of(row)} ({needs})")
        if self.rms_share.max() > SATURATION:
            name = self.joint_names[self.rms_share.argmax()]
            causes.append(f"{name} overheats (its RMS torque is {self.rms_share.max():.1%} of the limit)")
        if self.mode != TORQUES_ALONE and not self.max_error <= TOLERANCE:
            name, row = self.joint_names[self.error_by_joint.argmax()], np.abs(self.errors).max(axis=1).argmax()
            causes.append(f"{name} strays from the plan by {self._distance}{self._step_of(row)}")
        if self.diverged:
            causes.append(f"the arm spins out of control at {self.times[-1]:.3f} s")
        return causes

    def _step_of(self, row: np.intp) -> str:
        return next((f" in {span.name}" for span in self._spans if row < span.rows.stop), "")

    @property
    def _distance(self) -> str:
        return f"{self.max_error:.2g} {self.position_units[self.error_by_joint.argmax()]}"

    def summary(self) -> str:
        """The outcome as text for people."""
        robot, audit, has_plan = self.robot, self.audit, self.mode != TORQUES_ALONE
        verdict = f"passed: within {self._distance} of the plan, no saturation" if has_plan else "passed: no saturation"
        if causes := self.causes:
            verdict = f"FAILED: {'; '.join(causes)}"
        joints = range(robot.dof)

        def shares(values: Array) -> list[str]:
            return [f"{values[j]:.1%}" if np.isfinite(self.effort_limit[j]) else "-" for j in joints]

        def amounts(values: Array, form: str, kind: str) -> list[str]:
            return [f"{value:{form}} {robot.unit(j, kind)}" for j, value in enumerate(values)]

        columns = {"ends at": amounts(self.positions[-1], ".4f", "position")}
        if has_plan:
            columns = {"largest error": amounts(self.error_by_joint, ".1e", "position")}
            columns["planned"] = shares(self.peak_planned)
        columns |= {
            "demanded": shares(self.peak_demand),
            "saturated": [f"{seconds:.3f} s" for seconds in self.saturated_time],
            "peak torque": amounts(audit.peak_torque, ".2f", "effort"),
            "RMS torque": amounts(audit.rms_torque, ".2f", "effort"),
        }
        if self.rms_share.any():
            columns["of its limit"] = [f"{share:.1%}" if share else "-" for share in self.rms_share]
        columns["peak power"] = [f"{watts:.1f} W" for watts in audit.peak_power]
        lines = [f"Replay ({self.mode}) {verdict}.", *aligned(self.joint_names, columns), audit.summary()]
        if hit := [name for name, hit in zip(self.joint_names, audit.hit_stop, strict=True) if hit]:
            lines.append(f"Hit a stop: {', '.join(hit)}.")
        if self.mode == "open_loop" and self.max_error > TOLERANCE:
            lines.append("Note: without feedback an arm under gravity drifts even on exact torques; try windowed mode.")
        return "\n".join(lines)

    def to_dict(self) -> dict[str, Any]:
        """The outcome without the time series, ready for JSON."""
        has_plan = self.mode != TORQUES_ALONE
        columns: dict[str, Any] = {"max_error": self.error_by_joint} if has_plan else {}
        columns |= {
            "final_position": self.positions[-1],
            "peak_planned": self.peak_planned,
            "peak_demand": self.peak_demand,
            "saturated_time": self.saturated_time,
            "rms_share": self.rms_share,
            **{key: getattr(self.audit, key) for key in ("peak_torque", "rms_torque", "peak_power", "hit_stop")},
        }
        return {
            "mode": self.mode,
            "passed": self.passed,
            "max_error": self.max_error if has_plan else None,
            "saturated": self.saturated,
            "diverged": self.diverged,
            "duration": float(self.times[-1]),
            "audit": self.audit.to_dict(),
            "joints": {
                name: {key: values[joint].item() for key, values in columns.items()}
                for joint, name in enumerate(self.joint_names)
            },
        }

    def save(self, path: FilePath) -> None:
        """Write the simulated positions, velocities and motor torques as a CSV log, which `identify` reads."""
        columns = {"position": self.positions, "velocity": self.velocities, "effort": self.torque}
        write_joint_table(path, self.joint_names, self.times, columns)

    def __repr__(self) -> str:
        return f"<{self.summary().splitlines()[0].rstrip('.')}>"
