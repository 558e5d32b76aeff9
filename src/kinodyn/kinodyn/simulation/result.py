"""`Replay`: what a simulated arm did with a motion."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from kinodyn.arrays import Array
from kinodyn.simulation.tracking import SATURATION

TOLERANCE = 1e-3  # [rad or m]


@dataclass(frozen=True, eq=False, repr=False)
class Replay:
    """The simulated states at the ends of K steps of at most 1 ms. Arrays are (K, n) unless they say otherwise."""

    mode: str
    joint_names: list[str]
    position_units: list[str]
    times: Array
    """(K,) [s]"""
    positions: Array
    velocities: Array
    errors: Array
    """Simulated minus planned position."""
    planned_torque: Array
    demand: Array
    """The torque asked of the motors: the planned torque, plus feedback in tracking mode."""
    torque: Array
    """The torque applied: in tracking mode, the demand clipped at the limits."""
    effort_limit: Array
    """(n,)"""
    diverged: bool = False
    """Whether the replay ended early, because the arm came to spin too fast to simulate."""

    @property
    def error_by_joint(self) -> Array:
        """(n,): the largest distance from the plan [rad or m]."""
        return np.abs(self.errors).max(axis=0)

    @property
    def max_error(self) -> float:
        return float(self.error_by_joint.max())

    @property
    def peak_planned(self) -> Array:
        """(n,): the largest planned torque as a share of the limit; 0 where there is no limit."""
        return np.abs(self.planned_torque).max(axis=0) / self.effort_limit

    @property
    def peak_demand(self) -> Array:
        """(n,): the largest demand as a share of the limit; 0 where there is no limit."""
        return np.abs(self.demand).max(axis=0) / self.effort_limit

    @property
    def saturated_time(self) -> Array:
        """(n,): seconds for which the demand was more than 0.1% above the limit."""
        half_steps = np.diff(self.times) / 2
        return (np.r_[half_steps, 0] + np.r_[0, half_steps]) @ (np.abs(self.demand) > SATURATION * self.effort_limit)

    @property
    def saturated(self) -> bool:
        return bool((self.peak_demand > SATURATION).any())

    @property
    def passed(self) -> bool:
        """Whether the arm stayed within 1e-3 rad (or m) of the plan to the end, and no motor saturated."""
        return not self.causes

    @property
    def causes(self) -> list[str]:
        """Why the replay did not pass, in words."""
        causes = []
        if self.saturated:
            # Once the arm lags, feedback asks for any amount. The planned torque tells where that began.
            joint = int(np.where(self.peak_demand > SATURATION, self.peak_planned, -1).argmax())
            needs = f"the plan needs {self.peak_planned[joint]:.1%} of its torque"
            causes.append(f"{self.joint_names[joint]} saturates ({needs})")
        if not self.max_error <= TOLERANCE:
            causes.append(f"{self.joint_names[self.error_by_joint.argmax()]} strays from the plan by {self._distance}")
        if self.diverged:
            causes.append(f"the arm spins out of control at {self.times[-1]:.3f} s")
        return causes

    @property
    def _distance(self) -> str:
        return f"{self.max_error:.2g} {self.position_units[self.error_by_joint.argmax()]}"

    def summary(self) -> str:
        """The outcome as text for people."""
        errors, planned, demands, seconds = (
            self.error_by_joint,
            self.peak_planned,
            self.peak_demand,
            self.saturated_time,
        )
        verdict = f"passed: within {self._distance} of the plan, no saturation"
        if causes := self.causes:
            verdict = f"FAILED: {'; '.join(causes)}"
        width = max(map(len, self.joint_names))
        lines = [
            f"Replay ({self.mode}) {verdict}.",
            f"  {'':{width}}   largest error   planned torque   demanded   saturated",
        ]
        for joint, name in enumerate(self.joint_names):
            error = f"{errors[joint]:.1e} {self.position_units[joint]}"
            limited = np.isfinite(self.effort_limit[joint])
            plan, demand = (f"{shares[joint]:.1%}" if limited else "-" for shares in (planned, demands))
            lines.append(f"  {name:{width}}   {error:>13}   {plan:>14}   {demand:>8}   {seconds[joint]:7.3f} s")
        if self.mode == "open_loop" and self.max_error > TOLERANCE:
            lines.append("Note: without feedback an arm under gravity drifts even on exact torques; try windowed mode.")
        return "\n".join(lines)

    def to_dict(self) -> dict[str, Any]:
        """The outcome without the time series, ready for JSON."""
        columns = {
            "max_error": self.error_by_joint,
            "peak_planned": self.peak_planned,
            "peak_demand": self.peak_demand,
            "saturated_time": self.saturated_time,
        }
        return {
            "mode": self.mode,
            "passed": self.passed,
            "max_error": self.max_error,
            "saturated": self.saturated,
            "diverged": self.diverged,
            "duration": float(self.times[-1]),
            "joints": {
                name: {key: float(values[joint]) for key, values in columns.items()}
                for joint, name in enumerate(self.joint_names)
            },
        }

    def __repr__(self) -> str:
        return f"<{self.summary().splitlines()[0].rstrip('.')}>"
