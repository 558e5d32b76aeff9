"""`tool.speed` and a leg's `speed`: that of the tip's origin. It holds at every instant."""

import numpy as np

from kinodyn.arrays import Array
from kinodyn.goal import Task, Waypoint
from kinodyn.verification.checks.tool.limit import ToolLimit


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

    @staticmethod
    def limit_on(leg: Waypoint) -> float | None:
        return leg.rules.speed

    def vector(self, q: Array, v: Array, a: Array) -> Array:
        return np.einsum("kij,kj->ki", self.task.robot.jacobian(q)[:, :3], v)
