"""A gripper's motions: straight in joint space, within its limits, and clear of the scene at a row of postures."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from pathlib import Path

import numpy as np
from numpy.polynomial import Polynomial

from kinodyn.arrays import Array
from kinodyn.execution.failures import ExecutionError
from kinodyn.execution.moveit.codes import MoveItCode
from kinodyn.execution.moveit.conditions import Conditions
from kinodyn.execution.moveit.constraints import Constraints, is_breach
from kinodyn.execution.moveit.groups import is_grippers
from kinodyn.execution.moveit.postures import contacts
from kinodyn.execution.moveit.states import independent_joints
from kinodyn.goal import Task
from kinodyn.model import Limits, Robot
from kinodyn.model.loading.limit_sources import LimitTable
from kinodyn.model.loading.limits_file import Substitutions
from kinodyn.motion import Motion

_SHAPE = Polynomial([0, 0, 0, 10, -15, 6])  # least jerk, from 0 to 1
_PEAKS = {"velocity": 15 / 8, "acceleration": 10 / 3**0.5, "jerk": 60.0}  # of its derivatives
_POINTS = 11
_SHORTEST = 0.1  # [s]
_MOST_LOOKS = 9
_LOOK_STEP = {"prismatic": 0.005, "revolute": 0.1}  # [m, rad] between two postures that are checked for collisions
_NEAR = 2e-3  # [rad or m] by which a gripper that stands at an end of its range may read beyond it
_SAMPLES = 500


class GripperMotions:
    """`task_at` gives the robot in the scene, for positions of all of its joints."""

    def __init__(self, robot: Robot, limit_files: Sequence[Path], xacro_args: Mapping[str, object]) -> None:
        """The files are the robot's joint_limits.yaml, which the robot itself keeps only for its chain."""
        self._robot = robot
        fingers = [name for name in independent_joints(robot) if is_grippers(robot, name)]
        self._names = [*fingers, *robot.joint_names]  # the chain's too, since a file need not name a gripper's
        table = LimitTable(robot.tree, [robot.tree.joints[name] for name in self._names])
        table.read_files(limit_files, Substitutions(xacro_args))
        self._all_limits = table.limits()

    def plan(
        self, conditions: Conditions, goals: Sequence[Constraints], task_at: Callable[[Mapping[str, float]], Task]
    ) -> Motion:
        """The quickest rest-to-rest quintic to the first of `goals` that can be reached."""
        if conditions.path or conditions.speed or any(goal.positions or goal.orientations for goal in goals):
            message = f"The group {conditions.group.name!r} is a gripper, which takes only a goal of joint constraints."
            raise ExecutionError(MoveItCode.UNRECOGNIZED_GOAL_TYPE, message)
        if not goals or not all(goals):
            raise ExecutionError(
                MoveItCode.INVALID_GOAL_CONSTRAINTS, "The request has no goal, or one without constraints."
            )
        failures = []
        for goal in goals:
            try:
                motion = self._motion(conditions, goal)
                self._require_clear(motion, conditions.positions, task_at, MoveItCode.GOAL_IN_COLLISION)
                return motion
            except ExecutionError as error:
                failures.append(error)
        raise failures[0]

    def require_runnable(
        self, motion: Motion, positions: Mapping[str, float], task_at: Callable[[Mapping[str, float]], Task]
    ) -> None:
        """For a motion from anywhere, of joints that mimic no other. `positions` are the robot's now."""
        limits = self._limits(motion.joint_names)
        states = motion.sample(np.union1d(np.linspace(0, motion.duration, _SAMPLES), motion.times))
        for index, name in enumerate(motion.joint_names):
            column = states.positions[:, index]
            faults = {
                "leaves its range": column.min() < limits.lower[index] - _NEAR
                or column.max() > limits.upper[index] + _NEAR,
                "passes its velocity limit": np.abs(states.velocities[:, index]).max() > 1.001 * limits.velocity[index],
                "passes its acceleration limit": (
                    np.abs(states.accelerations[:, index]).max() > 1.001 * limits.acceleration[index]
                ),
                "does not start at rest": motion.velocities[0, index] != 0,
                "does not end at rest": motion.velocities[-1, index] != 0,
            }
            for fault in filter(faults.get, faults):
                raise ExecutionError(
                    MoveItCode.INVALID_MOTION_PLAN, f"{name} {fault}, so nothing was sent.", joint=name
                )
            if abs(column[0] - positions[name]) > self._look_step(name):
                message = f"{name} is at {positions[name]:.4g}, and the trajectory starts at {column[0]:.4g}."
                raise ExecutionError(MoveItCode.START_STATE_INVALID, message, joint=name)
        self._require_clear(motion, positions, task_at, MoveItCode.INVALID_MOTION_PLAN)

    def shortfall(self, motion: Motion, positions: Mapping[str, float]) -> str:
        """Which joint of `positions` is not at the end of `motion`, if any."""
        for name, end in zip(motion.joint_names, motion.positions[-1], strict=True):
            if abs(positions[name] - end) > self._look_step(name):
                return f"{name} is at {positions[name]:.4g}, and not at {end:.4g}"
        return ""

    def _motion(self, conditions: Conditions, goal: Constraints) -> Motion:
        names = list(conditions.group.joints)
        limits = self._limits(names)
        start = np.clip([conditions.positions[name] for name in names], limits.lower, limits.upper)
        move = self._end(conditions, goal, limits, start) - start
        scales = {"velocity": conditions.velocity_scale or 1, "acceleration": conditions.acceleration_scale or 1}
        duration = _SHORTEST
        for order, (kind, peak) in enumerate(_PEAKS.items(), 1):
            needed = peak * np.abs(move) / (getattr(limits, kind) * scales.get(kind, 1))
            duration = max(duration, needed.max() ** (1 / order))
        along = np.linspace(0, 1, _POINTS)
        q, v, a = (np.outer(_SHAPE.deriv(order)(along), move) / duration**order for order in range(3))
        return Motion.from_samples(names, duration * along, start + q, v, a)

    def _end(self, conditions: Conditions, goal: Constraints, limits: Limits, start: Array) -> Array:
        names = conditions.group.joints
        end = start.copy()
        for constraint in goal.joints:
            rule = self._robot.tree.leader_of(constraint.joint)
            if rule.joint in names and rule.multiplier:
                end[names.index(rule.joint)] = (constraint.position - rule.offset) / rule.multiplier
        end = np.clip(end, limits.lower, limits.upper)
        reached = {**conditions.positions, **dict(zip(names, end, strict=True))}
        for constraint in goal.joints:
            if is_breach(constraint.miss(self._robot, reached).excess):
                raise ExecutionError(
                    MoveItCode.GOAL_STATE_INVALID,
                    f"{constraint.joint} cannot be at {constraint.position:g}: that is outside its range, or the "
                    f"group {conditions.group.name!r} does not move it there together with the other joints.",
                    joint=constraint.joint,
                )
        return end

    def _require_clear(
        self,
        motion: Motion,
        positions: Mapping[str, float],
        task_at: Callable[[Mapping[str, float]], Task],
        code: MoveItCode,
    ) -> None:
        tree = self._robot.tree
        moved = [name for name in self._robot.resting_positions if tree.leader_of(name).joint in motion.joint_names]
        links = {link for name in moved for link in tree.links_from(tree.joints[name].child)}
        postures = motion.sample(np.linspace(0, motion.duration, _SAMPLES)).positions
        steps = np.abs(np.diff(postures, axis=0)) / [self._look_step(name) for name in motion.joint_names]
        travel = np.append(0.0, steps.max(axis=1).cumsum())
        # The start is left out, so that a gripper can let go of what it touches.
        looks = np.linspace(0, travel[-1], min(int(np.ceil(travel[-1])), _MOST_LOOKS) + 1)[1:]
        touching = contacts(task_at(positions), links) if len(looks) else []
        start = {(each.first, each.second): each.distance for each in touching}
        for posture in postures[np.minimum(np.searchsorted(travel, looks), _SAMPLES - 1)][::-1]:
            named = dict(zip(motion.joint_names, posture.tolist(), strict=True))
            for contact in contacts(task_at({**positions, **named}), links):
                if contact.distance < start.get((contact.first, contact.second), np.inf) - 1e-6:
                    where = ", ".join(f"{name} at {value:.4g}" for name, value in named.items())
                    message = f"With {where}, {contact}. To grip an object, allow that collision or attach it."
                    raise ExecutionError(code, message, link=contact.first)

    def _look_step(self, joint: str) -> float:
        return _LOOK_STEP.get(self._robot.tree.joints[joint].type, _LOOK_STEP["revolute"])

    def _limits(self, names: Sequence[str]) -> Limits:
        chosen = [self._names.index(name) for name in names]
        return Limits(**{each.name: getattr(self._all_limits, each.name)[chosen] for each in fields(Limits)})
