"""`FittedRobot`: a robot as a goal fits it into a cell."""

from dataclasses import dataclass, field

from kinodyn.model.obstacles import Obstacle
from kinodyn.model.robot import Robot


@dataclass(frozen=True, eq=False, repr=False)
class FittedRobot(Robot):
    """With a tool, another direction of gravity, or other joints elsewhere. With a tool, its `tip` is the TCP."""

    unfitted: Robot = field(kw_only=True)
    """The robot as it was loaded."""
    tool_shapes: tuple[Obstacle, ...] = field(default=(), kw_only=True)
    """In the frame of `tip`."""


def unfitted(robot: Robot) -> Robot:
    """`robot` as it was loaded."""
    return robot.unfitted if isinstance(robot, FittedRobot) else robot


def tool_shapes(robot: Robot) -> tuple[Obstacle, ...]:
    """Those of a goal's `tcp`, in the frame of `robot.tip`."""
    return robot.tool_shapes if isinstance(robot, FittedRobot) else ()


def carried_shapes(robot: Robot) -> tuple[Obstacle, ...]:
    """The shapes of the tool and of the payload, in the frame of `robot.tip`."""
    return tool_shapes(robot) + (robot.payload.shape if robot.payload else ())
