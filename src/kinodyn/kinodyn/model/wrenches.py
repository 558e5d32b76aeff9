"""A process force: what the world exerts on the tip, as a force [N] and a moment [N·m] on the root's axes."""

from dataclasses import replace
from typing import TypeAlias

import numpy as np

from kinodyn.arrays import Array
from kinodyn.model.robot import Robot

Wrench: TypeAlias = tuple[float, ...]
NO_WRENCH: Wrench = (0.0,) * 6


def pushed(robot: Robot, wrench: Wrench | None) -> Robot:
    """`robot` with `wrench` on its tip, so that its motors give Jᵀ·wrench less."""
    return robot if wrench == robot._wrench else replace(robot, _wrench=wrench)


def wrench_torques(robot: Robot, postures: Array, wrenches: Array) -> Array:
    """(K, n): what the motors must add in K `postures` (K, n) to hold `wrenches` (K, 6)."""
    torques, acts = np.zeros_like(postures), wrenches.any(axis=1)
    if acts.any():
        torques[acts] = -np.einsum("ki,kij->kj", wrenches[acts], robot.jacobian(postures[acts]))
    return torques
