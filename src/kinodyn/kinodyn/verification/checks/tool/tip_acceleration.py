"""`tool.acceleration`: the acceleration of the tip's origin, without gravity. It holds on the whole curve."""

import numpy as np

from kinodyn.arrays import Array
from kinodyn.goal import Task
from kinodyn.verification.checks.tool.limit import ToolLimit


class TipAcceleration(ToolLimit):
    """‖J(q)·a + J̇(q, v)·v‖ ≤ limit, with the linear rows of the tip's Jacobian."""

    kind = "tip_acceleration"
    key = "tool.acceleration"
    what = "the tip's acceleration"
    unit = "m/s²"
    order = 2

    @staticmethod
    def limit_in(task: Task) -> float | None:
        return task.goal.tool.acceleration

    def vector(self, q: Array, v: Array, a: Array) -> Array:
        import pinocchio as pin

        model = self.task.robot.pinocchio
        data, tip = model.createData(), model.getBodyId(self.task.robot.tip)
        found = np.empty((len(q), 3))
        for row, state in enumerate(np.stack(self.task.robot.mechanism.states(q, v, a), axis=1)):
            pin.forwardKinematics(model, data, *state)
            found[row] = pin.getFrameClassicalAcceleration(model, data, tip, pin.LOCAL_WORLD_ALIGNED).linear
        return found
