"""`Task`: a goal applied to one robot, as plain arrays in joint order."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from kinodyn.arrays import Array, frozen
from kinodyn.collision import Scene
from kinodyn.collision.world import World
from kinodyn.errors import InputError
from kinodyn.goal import schema
from kinodyn.goal.fields import GoalFields
from kinodyn.goal.sections import GoalLimits, Method
from kinodyn.goal.waypoints import Upright, Waypoint, posture_of, upright_of, waypoints_of
from kinodyn.model import Limits, Robot

if TYPE_CHECKING:
    from kinodyn.collision.checker import CollisionChecker

SYMMETRIC_LIMITS = ("velocity", "acceleration", "jerk", "effort", "effort_rate")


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
    limits = _tightened(robot, goal.limits)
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
        effort_weights=frozen(_effort_weights(robot, goal.effort_weights, limits.effort)),
        method=goal.method,
        scene=goal.scene,
    )


def _entries(robot: Robot, value: Any, name: str) -> Iterator[tuple[int, Any]]:
    """(joint index, entry) for each joint that one value for all, a list or a partial map speaks of."""
    names = robot.joint_names
    if isinstance(value, Mapping):
        for joint, entry in value.items():
            if joint not in names:
                raise schema.unknown("joint", joint, names, name)
            yield names.index(joint), entry
    elif isinstance(value, tuple):
        if len(value) != robot.dof:
            raise InputError(f"expected {robot.dof} values ({', '.join(names)}); got {len(value)}", field=name)
        yield from enumerate(value)
    elif value is not None:
        yield from enumerate([value] * robot.dof)


def _looser(robot: Robot, joint: int, kind: str, asked: str, own: str) -> InputError:
    unit = robot.unit(joint, kind)
    return InputError(
        f"{asked} {unit} is looser than the {own} {unit} that {robot.joint_names[joint]} has. A goal can only "
        "tighten limits; the robot's own are set when it is loaded",
        field=f"limits.{kind}",
    )


def _tightened(robot: Robot, asked: GoalLimits) -> Limits:
    changed: dict[str, Array] = {}
    if asked.position is not None:
        lower, upper = np.array(robot.limits.lower), np.array(robot.limits.upper)
        for joint, entry in _entries(robot, asked.position, "limits.position"):
            low, high = entry if isinstance(entry, tuple) else (-entry, entry)
            if low < lower[joint] or high > upper[joint]:
                own = f"[{lower[joint]:.12g}, {upper[joint]:.12g}]"
                raise _looser(robot, joint, "position", f"[{low:.12g}, {high:.12g}]", own)
            lower[joint], upper[joint] = low, high
        changed.update(lower=frozen(lower), upper=frozen(upper))
    for kind in SYMMETRIC_LIMITS:
        bounds, shares = getattr(asked, kind), getattr(asked.scale, kind)
        if bounds is None and shares is None:
            continue
        limit = getattr(robot.limits, kind).tolist()
        for joint, bound in _entries(robot, bounds, f"limits.{kind}"):
            if bound > limit[joint]:
                raise _looser(robot, joint, kind, f"{bound:.12g}", f"{limit[joint]:.12g}")
            limit[joint] = bound
        for joint, share in _entries(robot, shares, f"limits.scale.{kind}"):
            limit[joint] *= share
        changed[kind] = frozen(limit)
    return replace(robot.limits, **changed) if changed else robot.limits


def _effort_weights(robot: Robot, asked: Any, effort_limit: Array) -> Array:
    if isinstance(asked, tuple) and asked and isinstance(asked[0], tuple):
        weights = _weight_matrix(robot, np.array(asked))
    else:
        # A joint without a limit is weighted like the strongest that has one, so that its torque is never free.
        limited = np.isfinite(effort_limit)
        diagonal = np.where(limited, effort_limit, effort_limit[limited].max() if limited.any() else 1.0) ** -2.0
        for joint, weight in _entries(robot, asked, "effort_weights"):
            diagonal[joint] = weight
        weights = np.diag(diagonal)
    if not weights.any():
        raise InputError("at least one weight must be above zero", field="effort_weights")
    return weights


def _weight_matrix(robot: Robot, matrix: Array) -> Array:
    if len(matrix) != robot.dof:
        size = len(matrix)
        raise InputError(f"expected a {robot.dof}×{robot.dof} matrix; got {size}×{size}", field="effort_weights")
    round_off = 1e-9 * np.abs(matrix).max()
    if np.abs(matrix - matrix.T).max() > round_off:
        raise InputError("the matrix must be symmetric", field="effort_weights")
    if (least := np.linalg.eigvalsh(matrix)[0]) < -round_off:
        raise InputError(f"the matrix has a negative eigenvalue, {least:g}", field="effort_weights")
    return (matrix + matrix.T) / 2
