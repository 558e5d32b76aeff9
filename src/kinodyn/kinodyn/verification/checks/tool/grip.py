"""`payload.grip`: the force and the moment with which the tip holds its payload. They hold on the whole curve."""

from typing import ClassVar

import numpy as np

from kinodyn.arrays import Array
from kinodyn.goal import Task
from kinodyn.model.rigid_bodies import spatial_inertia
from kinodyn.verification.checks.tool.limit import ToolLimit


class GripLimit(ToolLimit):
    """Some `rows` of the payload's wrench, by Newton and Euler, on the tip's axes and about its origin."""

    order = 2
    has_weight = True
    rows: ClassVar[slice]

    @classmethod
    def limit_in(cls, task: Task) -> float | None:
        payload = task.robot.payload
        return (
            None if payload is None or payload.grip is None else getattr(payload.grip, cls.kind.removeprefix("grip_"))
        )

    def vector(self, q: Array, v: Array, a: Array) -> Array:
        import pinocchio as pin

        robot = self.task.robot
        model, payload = robot.pinocchio, robot.payload
        assert payload is not None
        data, tip = model.createData(), model.getBodyId(robot.tip)
        body = spatial_inertia(payload.mass, payload.com, payload.inertia)
        wrenches = np.empty((len(q), 6))
        for row, state in enumerate(np.stack(robot.mechanism.states(q, v, a), axis=1)):
            pin.forwardKinematics(model, data, *state)
            twist = pin.getFrameVelocity(model, data, tip)
            felt = pin.getFrameAcceleration(model, data, tip) - pin.updateFramePlacement(model, data, tip).actInv(
                model.gravity
            )
            wrenches[row] = (body * felt + twist.cross(body * twist)).vector
        counted = np.zeros((len(q), 6))
        counted[:, self.rows] = wrenches[:, self.rows]
        return counted[:, :3] + counted[:, 3:]


class Pull(GripLimit):
    """The force along the tip's z."""

    kind = "grip_pull"
    key = "payload.grip.pull"
    what = "the pull on the grip"
    unit = "N"
    rows = slice(2, 3)


class Shear(GripLimit):
    """The force across the tip's z."""

    kind = "grip_shear"
    key = "payload.grip.shear"
    what = "the shear on the grip"
    unit = "N"
    rows = slice(0, 2)


class Moment(GripLimit):
    """The moment about the tip's origin."""

    kind = "grip_moment"
    key = "payload.grip.moment"
    what = "the moment on the grip"
    unit = "N·m"
    rows = slice(3, 6)
