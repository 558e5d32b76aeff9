"""The positions of all of a robot's joints, as MoveIt's `RobotState` has them."""

from collections.abc import Collection, Mapping

import numpy as np

from kinodyn.arrays import Array
from kinodyn.errors import InputError
from kinodyn.execution.cell.links import position_of
from kinodyn.model import Robot
from kinodyn.motion import Motion

# [rad or m] Each new position makes a new model, with shapes and kernels of its own. So a position is rounded to three
# digits, and kept for as long as it is this near.
_STILL = 6e-4
_MISREAD = 2e-3  # [rad or m]


def independent_joints(robot: Robot) -> list[str]:
    """Those that move, and mimic no other."""
    return [name for name, joint in robot.tree.joints.items() if joint.movable and not joint.mimic]


def all_positions(robot: Robot, positions: Mapping[str, float]) -> dict[str, float]:
    """Of every movable joint: those that mimic others follow them, and those that are not given rest."""
    return {name: float(position_of(robot, name, positions)) for name in robot.resting_positions}


def with_posture(robot: Robot, positions: Mapping[str, float], posture: Array) -> dict:
    """`positions` with the chain at `posture`: (n,), or (K, n) for K states."""
    return {**positions, **dict(zip(robot.joint_names, np.asarray(posture).T, strict=True))}


def arm_motion(robot: Robot, motion: Motion, positions: Mapping[str, float]) -> Motion:
    """`motion` in the chain's joints. Those that it lacks stay at `positions`, and any others must do so."""
    for name, column in zip(motion.joint_names, motion.positions.T, strict=True):
        if name not in robot.joint_names and np.abs(column - positions[name]).max() > 4 * _STILL:
            raise InputError(
                f"it moves {name}, which is not the arm's; a gripper needs a trajectory of its own", field="trajectory"
            )
    columns = []
    for values, rest in ((motion.positions, positions), (motion.velocities, {}), (motion.accelerations, {})):
        named = dict(zip(motion.joint_names, values.T, strict=True))
        columns.append(
            np.column_stack([named.get(name, np.full(len(values), rest.get(name, 0.0))) for name in robot.joint_names])
        )
    return Motion.from_samples(robot.joint_names, motion.times, *columns)


def beyond_range(robot: Robot, positions: Mapping[str, float]) -> str:
    """Which joint off the chain is further outside its range than a sensor reads, if any."""
    for name in independent_joints(robot):
        joint = robot.tree.joints[name]
        if name not in robot.joint_names and not joint.lower - _MISREAD <= positions[name] <= joint.upper + _MISREAD:
            return f"{name} is at {positions[name]:.6g}, outside its range of {joint.lower:.6g} to {joint.upper:.6g}"
    return ""


class OtherJoints:
    """Turns measured positions into a goal's `other_joints`. The `locked` joints stay where the user has put them."""

    def __init__(self, robot: Robot, locked: Collection[str]) -> None:
        self._robot = robot
        held = {robot.tree.leader_of(name).joint for name in locked if robot.tree.joints[name].movable}
        self._last = {
            name: robot.resting_positions[name]
            for name in independent_joints(robot)
            if name not in robot.joint_names and name not in held
        }

    def of(self, positions: Mapping[str, float], *, whole: bool = False) -> dict[str, float]:
        """Each within its range. Unless the `whole` set is asked for, those that rest are left out."""
        last = dict(self._last)
        for name in last.keys() & positions.keys():
            joint = self._robot.tree.joints[name]
            position = min(max(positions[name], joint.lower), joint.upper)
            if abs(position - self._robot.resting_positions[name]) <= _STILL:
                last[name] = self._robot.resting_positions[name]
            elif abs(position - last[name]) > _STILL:
                last[name] = min(max(round(position, 3), joint.lower), joint.upper)
        self._last = last
        return {name: value for name, value in last.items() if whole or value != self._robot.resting_positions[name]}
