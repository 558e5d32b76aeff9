"""MoveIt's `GetCartesianPath`: straight lines through waypoints, as far as they can be followed."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from kinodyn.arrays import Array
from kinodyn.errors import InputError, PlanningError
from kinodyn.execution.moveit.conditions import Conditions
from kinodyn.execution.moveit.postures import solver_for
from kinodyn.goal import Goal, Task
from kinodyn.goal.keys import conditions as conditions_of
from kinodyn.motion import Motion
from kinodyn.retiming import retime
from kinodyn.spatial import interpolate_poses, so3_log

MAX_SAMPLES = 20_000
_LONGEST_STEP = 0.005  # [m] the joints move straight between samples, and the tip in an arc
_WIDEST_TURN = 0.02  # [rad]
_OFF_PATH = 2e-4  # [rad or m] by which the timing may round the path of the joints
_STILL = 1e-6  # [rad or m]


@dataclass(frozen=True)
class JumpThresholds:
    """The most that the joints may move between two samples. 0 is no bound."""

    relative: float = 0.0
    """A multiple of the mean step."""
    revolute: float = 0.0
    """[rad]"""
    prismatic: float = 0.0
    """[m]"""


class CartesianRequest:
    """The frame `offset` (4, 4) in `link` passes `waypoints` (K, 4, 4), in steps of up to `max_step` [m].

    After `find`, `fraction` is the share that the motion covers, with each waypoint counting alike as in MoveIt, and
    `hindrance` says why that is not all.
    """

    def __init__(
        self, conditions: Conditions, link: str, offset: Array, waypoints: Array, max_step: float, jumps: JumpThresholds
    ) -> None:
        if not 0 < max_step < np.inf:
            raise InputError(f"must be above 0 m, not {max_step:g}", field="max_step")
        if not len(waypoints):
            raise InputError("there are none", field="waypoints")
        if not all(0 <= bound < np.inf for bound in vars(jumps).values()):
            raise InputError("must be 0 or more", field="jump_threshold")
        self.fraction = 0.0
        self.hindrance = ""
        self._conditions = conditions
        self._tool = conditions.tool()
        self._frame = np.linalg.inv(self._tool) @ conditions.in_tip(link, offset)
        self._waypoints = waypoints
        self._max_step = max_step
        self._jumps = jumps

    def keys(self) -> dict[str, Any]:
        """Of a goal that stays at the start. `find` gives it its path."""
        start = [self._conditions.positions[name] for name in self._conditions.robot.joint_names]
        return self._conditions.keys(self._tool) | {"start": start, "target": {"joints": start}}

    def find(self, goal: Goal, plan: Callable[[Goal], Motion], cancel: threading.Event) -> Motion:
        """A `Finder`."""
        conditions = self._conditions
        task = goal.resolve(conditions.robot)
        conditions.require_valid_start(task)
        poses, shares, steps = self._samples(task.robot.fk(task.start) @ self._frame)
        targets = poses @ np.linalg.inv(self._frame)
        path = solver_for(task.robot).solve_path(targets, task.start, limits=conditions.ranges(task.start))
        postures = np.vstack([task.start, path.positions[1:]])
        ends = [
            None if path else (len(postures), path.reason),
            self._jump(postures, steps),
            self._contact(task, postures),
            self._breach(postures),
        ]
        count, self.hindrance = min(filter(None, ends), default=(len(postures), ""))
        postures = postures[: max(count, 1)]
        self.fraction = float(shares[len(postures) - 1])
        if np.ptp(postures, axis=0).max() < _STILL:
            return plan(goal)
        motion = retime(conditions.robot, postures, conditions_of(goal), tolerance=_OFF_PATH, cancel=cancel)
        breach = conditions.breach_on(motion)
        if breach:
            raise PlanningError(f"Between two of its samples, the path breaks {breach}.")
        return motion

    def _samples(self, first: Array) -> tuple[Array, Array, Array]:
        """Poses (N, 4, 4), the share of the path at each, and by what the step to each is finer than `max_step`."""
        poses = [first[None]]
        shares = [np.zeros(1)]
        finer = [np.ones(1)]
        total = 0
        for index, (start, end) in enumerate(zip([first, *self._waypoints], self._waypoints, strict=False)):
            length = np.linalg.norm(end[:3, 3] - start[:3, 3])
            angle = np.linalg.norm(so3_log(start[:3, :3].T @ end[:3, :3]))
            steps = max(np.ceil(length / min(self._max_step, _LONGEST_STEP)), np.ceil(angle / _WIDEST_TURN), 1)
            total += steps
            if total > MAX_SAMPLES:
                raise InputError(f"the path takes more than {MAX_SAMPLES:,} steps", field="waypoints")
            along = np.arange(1, steps + 1) / steps
            poses.append(interpolate_poses(start, end, along))
            shares.append((index + along) / len(self._waypoints))
            finer.append(np.full(len(along), steps / max(np.ceil(length / self._max_step), 1)))
        return np.concatenate(poses), np.concatenate(shares), np.concatenate(finer)

    def _jump(self, postures: Array, finer: Array) -> tuple[int, str] | None:
        robot = self._conditions.robot
        steps = np.abs(np.diff(postures, axis=0)) * finer[1 : len(postures), None]
        bounds = np.where(robot.prismatic, self._jumps.prismatic or np.inf, self._jumps.revolute or np.inf)
        jumps = (steps > bounds).any(axis=1)
        if self._jumps.relative and len(steps):
            jumps |= steps.sum(axis=1) > self._jumps.relative * steps.sum(axis=1).mean()
        if not jumps.any():
            return None
        step = int(jumps.argmax())
        joint = int(steps[step].argmax())
        size = f"{steps[step, joint]:.3g} {robot.unit(joint, 'position')}"
        return step + 1, f"{robot.joint_names[joint]} would move by {size} in one step, past a jump threshold"

    def _contact(self, task: Task, postures: Array) -> tuple[int, str] | None:
        for index in np.flatnonzero(task.checker.collides(postures)):
            contact = task.checker.deepest(postures[index])
            if contact:
                # The sample before may be so near that the timing's rounding would touch.
                return int(index) - 1, str(contact)
        return None

    def _breach(self, postures: Array) -> tuple[int, str] | None:
        breach = self._conditions.breach_at(postures)
        return breach and (breach[0], f"it would break {breach[1]}")
