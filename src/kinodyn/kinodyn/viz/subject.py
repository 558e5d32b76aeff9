"""A motion with all that a picture tells of it."""

from functools import cached_property

import numpy as np

from kinodyn.arrays import Array
from kinodyn.errors import InputError
from kinodyn.goal import Goal
from kinodyn.model import Robot
from kinodyn.motion import Motion
from kinodyn.simulation import Replay
from kinodyn.verification import task_of, verify

PLAN, REPLAY, LIMIT, FAULT = "#1f5fa8", "#e08a1e", "#777777", "#c4262e"
INK, TARGET, OBSTACLE, PAYLOAD = "#26384d", "#1a8545", "#b5835a", "#f3c969"
_JOINT_COLOURS = ("#1f77b4", "#ff7f0e", "#2ca02c", "#9467bd", "#8c564b", "#e377c2", "#17becf", "#bcbd22", "#7f7f7f")
SHARES = {"effort": "Torque", "velocity": "Speed", "acceleration": "Acceleration"}
_MAX_CORNERS = 5000  # a motion with more points is smooth to the eye without them


def joint_colour(joint: int) -> str:
    return _JOINT_COLOURS[joint % len(_JOINT_COLOURS)]


class Subject:
    """`motion`, verified afresh. `goal`, by default its own, gives `robot` its payload and `limits` their values."""

    def __init__(self, robot: Robot, motion: Motion, goal: Goal | None = None, replay: Replay | None = None) -> None:
        self.motion = motion = motion.in_order(robot.joint_names)
        motion._require_finite()
        if replay is not None and replay.joint_names != robot.joint_names:
            raise InputError("it was made with another robot's joints", field="replay")
        self.replay = replay
        self.report, self.task = verify(robot, motion, goal), task_of(robot, motion, goal)
        self.robot, self.limits = (robot, robot.limits) if self.task is None else (self.task.robot, self.task.limits)

    @cached_property
    def times(self) -> Array:
        """An even grid, the points where the curves have corners, and the peaks, so that none is drawn too low."""
        corners = self.motion.times if len(self.motion.times) <= _MAX_CORNERS else np.empty(0)
        peaks = [usage.time for joints in self.report.usage.values() for usage in joints.values()]
        return np.unique(np.concatenate([np.linspace(0, self.motion.duration, 2001), corners, peaks]))

    @cached_property
    def curves(self) -> dict[str, Array]:
        """Position, velocity, acceleration and effort at `times`, each (K, n). There is no effort without masses."""
        q, v, a = self.motion.sample(self.times)
        curves = {"position": q, "velocity": v, "acceleration": a}
        return curves | {"effort": self.robot.inverse_dynamics(q, v, a)} if self.robot.has_masses else curves

    @cached_property
    def available_torque(self) -> Array:
        """(K, n): the most that each motor has at its speed at `times`."""
        return self.limits.effort_at(self.curves["velocity"])

    @cached_property
    def shares(self) -> dict[str, Array]:
        """Each curve of `SHARES` that has a limit, over that limit (K, n). NaN for a joint without one."""
        limits = {kind: getattr(self.limits, kind) for kind in SHARES if kind in self.curves}
        if "effort" in limits:
            limits["effort"] = self.available_torque
        return {
            kind: self.curves[kind] / np.where(np.isfinite(limit), limit, np.nan)
            for kind, limit in limits.items()
            if np.isfinite(limit).any()
        }

    @property
    def title(self) -> str:
        load = f" with {self.robot.payload.mass:g} kg" if self.robot.payload else ""
        kinds = ", ".join(dict.fromkeys(fault.kind for fault in self.report.faults))
        verdict = "verified" if self.report.verified else f"NOT verified ({kinds})"
        verdict += "" if self.robot.has_masses else "; torque not checked (no masses)"
        return f"{self.robot.name}{load}: {self.motion.duration:.3f} s, {verdict}"
