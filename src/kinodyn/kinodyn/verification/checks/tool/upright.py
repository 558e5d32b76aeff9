"""`tool.upright`: an axis of the tip stays in a cone. It holds on the whole curve."""

from kinodyn.arrays import Array
from kinodyn.goal import Task
from kinodyn.verification.checks.tool.limit import ToolLimit
from kinodyn.verification.numerics.tip_path import angle_of_chord


class Tilt(ToolLimit):
    """The angle between R(q)·axis and the direction, from the chord between the two."""

    kind = "upright"
    key = "tool.upright"
    what = "the tool's tilt"
    unit = "rad"
    order = 0

    @staticmethod
    def limit_in(task: Task) -> float | None:
        return None if task.upright is None else task.upright.angle

    def vector(self, q: Array, v: Array, a: Array) -> Array:
        upright = self.task.upright
        assert upright is not None
        return self.task.robot.fk(q)[:, :3, :3] @ upright.axis - upright.direction

    def magnitude(self, lengths: Array) -> Array:
        return angle_of_chord(lengths)

    @property
    def resolution(self) -> float:
        # Towards half a turn the angle grows much faster than its chord.
        return min(self.limit, 1e-3)
