"""Forward kinematics of many postures at once."""

from functools import cached_property

import casadi
import numpy as np
from numpy.typing import ArrayLike

from kinodyn.arrays import Array
from kinodyn.kernels import Kernel
from kinodyn.kinematics.evaluation import evaluate_rows
from kinodyn.model import Robot
from kinodyn.spatial.checks import finite_array
from kinodyn.symbolic.kinematics import flat_pose, mechanism_kinematics

# Postures to a kernel call. Entering compiled code costs about as much as one pose.
_BLOCK = 16


class BatchFK:
    """`robot.fk` and `robot.jacobian` for `link`, by default the tip, compiled for large batches. Thread-safe."""

    def __init__(self, robot: Robot, link: str | None = None) -> None:
        self.robot, self.link = robot, robot.tip if link is None else link
        self._q = casadi.SX.sym("q", len(robot.mechanism.names))
        rotation, position, self._jacobian = mechanism_kinematics(robot, self._q, link, turn=_turn_by_half_tangent)
        self._poses = self._kernel(flat_pose(rotation, position))

    def __reduce__(self) -> tuple[type, tuple[Robot, str]]:
        return BatchFK, (self.robot, self.link)

    def warm_up(self, timeout: float | None = None) -> bool:
        """Wait up to `timeout` [s] for each compiled kernel, and return whether they are ready."""
        return all(kernel.wait(timeout) for kernel in (self._poses, self._jacobians))

    def poses(self, q: ArrayLike) -> Array:
        """(..., 4, 4) in the root link's frame, for postures (..., n)."""
        return self._evaluate(self._poses, q, (4, 4))

    def jacobians(self, q: ArrayLike) -> Array:
        """(..., 6, n), linear rows first, on the root's axes."""
        return self._evaluate(self._jacobians, q, (6, self.robot.dof))

    @cached_property
    def _jacobians(self) -> Kernel:
        return self._kernel(casadi.vec(self._jacobian.T))

    def _kernel(self, values: casadi.SX) -> Kernel:
        one = casadi.Function("forward_kinematics", [self._q], [casadi.densify(values)], {"cse": True})
        return Kernel(one.map(_BLOCK))

    def _evaluate(self, kernel: Kernel, q: ArrayLike, shape: tuple[int, int]) -> Array:
        postures = finite_array(q, "q", (self.robot.dof,))
        prismatic = self.robot.mechanism.prismatic
        rows = self.robot.mechanism.positions(postures.reshape(-1, self.robot.dof))
        padded = np.zeros((len(rows) + -len(rows) % _BLOCK, len(prismatic)))
        # Sines and cosines would take most of the time. One tangent gives both, and NumPy takes many at once.
        np.tan(np.multiply(rows, 0.5, out=padded[: len(rows)]), out=padded[: len(rows)])
        padded[: len(rows), prismatic] = rows[:, prismatic]
        values = evaluate_rows(kernel.function, padded.reshape(-1, _BLOCK * len(prismatic)))
        return values.reshape(-1, *shape)[: len(rows)].reshape(*postures.shape[:-1], *shape)


def _turn_by_half_tangent(tangent: casadi.SX) -> casadi.SX:
    """The rotation about z by the angle 2·atan(`tangent`)."""
    twice_inverse = 2 / (1 + tangent**2)
    cos, sin = twice_inverse - 1, twice_inverse * tangent
    return casadi.blockcat([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
