"""The path that a list of points means: the curve through them if their derivatives fit, else straight lines."""

from dataclasses import dataclass, replace

import numpy as np

from kinodyn.arrays import Array, Indices
from kinodyn.errors import InputError
from kinodyn.goal.sections import MAX_DURATION
from kinodyn.model import Robot
from kinodyn.motion import Motion
from kinodyn.motion.motion import order_of
from kinodyn.motion.quintic import Curve
from kinodyn.motion.trajectory import Trajectory
from kinodyn.retiming.swings import Swing, unfounded_swing
from kinodyn.retiming.turns import unwrapped

_NEGLIGIBLE = 0.05  # the share of the tolerance below which a swing needs no reason
_REPEATED = 1e-6  # [rad or m] two points at one time and this close are one
_LARGEST_RATE = 1e100  # beyond it the curve's polynomials could overflow


@dataclass(frozen=True, eq=False)
class Reading:
    """`postures` (N, n) in the robot's order, joined by `curve` or, without one, by straight lines."""

    postures: Array
    curve: Curve | None = None
    disregarded: str | None = None
    """What of the input was not followed, and why."""
    wrapped: tuple[str, ...] = ()
    """The continuous joints to which whole turns were added."""


def read_path(robot: Robot, points: Motion | Trajectory, tolerance: float) -> Reading:
    """The path of `points`, which is to be followed within `tolerance` [rad or m]."""
    given = _in_order(robot, points)
    with np.errstate(over="ignore", invalid="ignore"):
        reading = _reading(robot, given, _NEGLIGIBLE * tolerance)
    is_wrapped = np.abs(_travel(reading.postures) - _travel(given.positions)) > 1e-3
    is_wrapped |= np.abs(reading.postures[-1] - given.positions[-1]) > np.pi
    names = [name for name, wrapped in zip(robot.joint_names, is_wrapped & robot.continuous, strict=True) if wrapped]
    return replace(reading, wrapped=tuple(names))


def _travel(postures: Array) -> Array:
    return np.asarray(np.abs(np.diff(postures, axis=0)).sum(axis=0))


def _reading(robot: Robot, given: Trajectory, negligible: float) -> Reading:
    if given.times is None or given.velocities is None:
        return Reading(unwrapped(robot, given))
    numbers = _without_repeats(robot, given)
    points = _rows(given, numbers)
    if (cause := _unusable_times(points, numbers)) is not None:
        postures = unwrapped(robot, replace(given, velocities=None))
        return Reading(postures, None, f"{cause}, so the points are joined by straight lines")

    curve, swing = _curve(robot, points, negligible)
    if swing is None:
        return Reading(curve.positions, curve)
    if points.accelerations is not None:
        cause = _contradiction(robot, points, numbers, swing, "acceleration")
        points = replace(points, accelerations=None)
        curve, swing = _curve(robot, points, negligible)
        if swing is None:
            return Reading(curve.positions, curve, f"{cause}. The path is drawn from the velocities alone")
    cause = _contradiction(robot, points, numbers, swing, "velocity")
    postures = unwrapped(robot, points, only_as_written=True)
    return Reading(postures, None, f"{cause}. The points are joined by straight lines")


def _in_order(robot: Robot, points: Motion | Trajectory) -> Trajectory:
    """Only what shapes the path, in `robot`'s order. Times that are all zero count as none."""
    file = points.file if isinstance(points, Trajectory) else None
    try:
        order = order_of(points.joint_names, robot.joint_names)
    except InputError as error:
        raise error.in_file(file) from None
    times = points.times if isinstance(points, Motion) or points.is_timed else None
    rates = [None if rate is None else rate[:, order] for rate in (points.velocities, points.accelerations)]
    return Trajectory(robot.joint_names, times, points.positions[:, order], rates[0], rates[1], file=file)


def _without_repeats(robot: Robot, points: Trajectory) -> Indices:
    """The numbers of the points that do not repeat the one before, as planners do at the ends of a segment."""
    assert points.times is not None
    is_same_time = np.diff(np.rint((points.times - points.times[0]) * 1e9)) == 0
    is_same_place = np.abs(robot.short_way(np.diff(points.positions, axis=0))).max(axis=1) <= _REPEATED
    numbers = np.flatnonzero(np.append(True, ~(is_same_time & is_same_place)))
    return numbers if len(numbers) > 1 else np.array([0, len(points.times) - 1])


def _rows(points: Trajectory, numbers: Indices) -> Trajectory:
    columns = {name: getattr(points, name) for name in ("times", "positions", "velocities", "accelerations")}
    return replace(points, **{name: values[numbers] for name, values in columns.items() if values is not None})


def _unusable_times(points: Trajectory, numbers: Indices) -> str | None:
    assert points.times is not None
    times = points.times - points.times[0]
    is_rising = np.diff(np.rint(times * 1e9)) > 0
    if not is_rising.all():
        return f"the time of point {numbers[is_rising.argmin() + 1]} is not later than that of the point before"
    if times[-1] > MAX_DURATION:
        return f"the times span {times[-1]:.3g} s, more than a motion may last"
    return None


def _curve(robot: Robot, points: Trajectory, negligible: float) -> tuple[Curve, Swing | None]:
    """The curve that a controller would draw through the unwrapped points, and its worst unfounded swing."""
    rates = [
        None if rate is None else np.nan_to_num(rate, nan=_LARGEST_RATE).clip(-_LARGEST_RATE, _LARGEST_RATE)
        for rate in (points.velocities, points.accelerations)
    ]
    points = replace(points, velocities=rates[0], accelerations=rates[1])
    curve = replace(points, positions=unwrapped(robot, points)).as_followed(robot)[1]
    return curve, unfounded_swing(curve, negligible, is_cubic=points.accelerations is None)


def _contradiction(robot: Robot, points: Trajectory, numbers: Indices, swing: Swing, kind: str) -> str:
    rates = points.velocities if kind == "velocity" else points.accelerations
    assert rates is not None
    ends = slice(swing.interval, swing.interval + 2)
    first, second = rates[ends, swing.joint]
    return (
        f"the {kind} of {robot.joint_names[swing.joint]} contradicts the positions and times: {first:.4g} and "
        f"{second:.4g} {robot.unit(swing.joint, kind)} at points {numbers[ends][0]} and {numbers[ends][1]} would swing "
        f"it {swing.size:.3g} {robot.unit(swing.joint, 'position')} off them"
    )
