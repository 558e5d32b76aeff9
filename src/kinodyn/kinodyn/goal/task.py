"""`Task`: a goal applied to one robot, as plain arrays in joint order."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from kinodyn.arrays import Array, frozen
from kinodyn.collision import Scene
from kinodyn.collision.world import World
from kinodyn.goal.fields import GoalFields
from kinodyn.goal.sections import Method
from kinodyn.goal.task_limits import effort_weights, tightened
from kinodyn.goal.waypoints import Upright, Waypoint, posture_of, upright_of, waypoints_of
from kinodyn.model import Limits, Robot

if TYPE_CHECKING:
    from kinodyn.collision.checker import CollisionChecker


@dataclass(frozen=True, eq=False)
class Task:
    """Everything that the planner and `verify` need. Arrays are read-only and (n,); a rate of None is free.

    A state outside the limits is left as it is: that is a reason for no motion, not bad input.
    """

    goal: Any
    """The `Goal` that it was resolved from."""
    robot: Robot
    """Carries the goal's payload, or its own where the goal names none."""
    limits: Limits
    start: Array
    start_velocity: Array
    start_acceleration: Array | None
    waypoints: tuple[Waypoint, ...]
    """The via points, then the target. Continuous joints are unwrapped the short way from the posture before."""
    target: Array | None
    """The last waypoint's joints; None for a pose."""
    target_velocity: Array | None
    target_acceleration: Array | None
    tip_speed: float
    """[m/s]; infinite without a limit."""
    upright: Upright | None
    objective: Literal["time", "effort"]
    duration: float | None
    """[s], in whole nanoseconds; None for least time."""
    effort_weights: Array
    """R in ∫τᵀRτ dt, n×n and symmetric."""
    method: Method
    scene: Scene
    world: World = field(default=None, repr=False)  # type: ignore[assignment]
    """Keeps what is prepared of the shapes. By default the task has one of its own."""

    def __post_init__(self) -> None:
        if self.world is None:
            vars(self)["world"] = World(self.robot, self.scene)

    @cached_property
    def checker(self) -> "CollisionChecker":
        """For the robot, its payload and the scene. Raises `InputError` if the scene does not fit the robot."""
        return self.world.checker_for(self.robot, self.scene)

    @property
    def is_rest_to_rest(self) -> bool:
        """Whether no velocity or acceleration other than zero is given at either end."""
        rates = (self.start_velocity, self.start_acceleration, self.target_velocity, self.target_acceleration)
        return not any(rate is not None and rate.any() for rate in rates)

    @cached_property
    def reachable(self) -> Limits:
        """`limits`, with each range cut to what the joint can move into from the start, for inverse kinematics."""
        stops = self.robot.speed_envelope.stops
        lower = np.maximum(self.limits.lower, np.minimum(stops[0], self.start))
        upper = np.minimum(self.limits.upper, np.maximum(stops[1], self.start))
        return replace(self.limits, lower=np.minimum(lower, upper), upper=upper)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "checker"}


def resolve(goal: GoalFields, robot: Robot) -> Task:
    """`goal` as arrays in `robot`'s joint order. Raises `InputError` on a misfit."""
    rest = frozen(np.zeros(robot.dof))

    def rate(value: Any, name: str) -> Any:
        if value is None:
            return rest
        return None if value == "free" else robot.joint_vector(value, name, default=0.0)

    start = posture_of(robot, goal.start, "start")
    limits = tightened(robot, goal.limits)
    waypoints = waypoints_of(goal, robot, start, limits)
    return Task(
        goal=goal,
        robot=robot if goal.payload is None else robot.with_payload(goal.payload),
        limits=limits,
        start=start,
        start_velocity=rate(goal.start_velocity, "start_velocity"),
        start_acceleration=rate(goal.start_acceleration, "start_acceleration"),
        waypoints=waypoints,
        target=waypoints[-1].joints,
        target_velocity=rate(goal.target.velocity, "target.velocity"),
        target_acceleration=rate(goal.target.acceleration, "target.acceleration"),
        tip_speed=goal.tool.speed or np.inf,
        upright=upright_of(goal.tool.upright, robot, start),
        objective="time" if goal.duration is None else "effort",
        duration=None if goal.duration is None else round(goal.duration * 1e9) / 1e9,
        effort_weights=frozen(effort_weights(robot, goal, limits)),
        method=goal.method,
        scene=goal.scene,
    )
