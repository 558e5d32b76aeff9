"""`tool.speed`: the speed of the tip's origin. It holds on the whole curve."""

import numpy as np

from kinodyn.arrays import Array
from kinodyn.goal import Task
from kinodyn.verification.checks.tool_limit import ToolLimit


class TipSpeed(ToolLimit):
    """‖J(q)·v‖ ≤ limit, with the linear rows of the tip's Jacobian."""

    kind = "tip_speed"
    key = "tool.speed"
    what = "the tip's speed"
    unit = "m/s"
    order = 1

    @staticmethod
    def limit_in(task: Task) -> float | None:
        return task.goal.tool.speed

    def vector(self, q: Array, v: Array, a: Array) -> Array:
        return np.einsum("kij,kj->ki", self.task.robot.jacobian(q)[:, :3], v)
