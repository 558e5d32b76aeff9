"""Starting from a motion that is already running."""

import numpy as np

from kinodyn.errors import InputError
from kinodyn.files import number
from kinodyn.goal import Task
from kinodyn.goal.sections import TICK
from kinodyn.model import Robot
from kinodyn.motion import Motion
from kinodyn.planning.nlp.spline import SHORTEST_STEP, Mesh, Spline
from kinodyn.planning.route import Route, ends_of
from kinodyn.planning.seeds.meshing import interval_counts

_NEAR = 0.25  # of a leg's length: a waypoint that has moved further is better guessed afresh


def remainder(robot: Robot, motion: Motion, time: float) -> Motion | None:
    """`motion` from `time` [s] on, unverified and starting at 0; None if it is over by then."""
    if not isinstance(motion, Motion):
        raise InputError(f"expected a Motion; got {type(motion).__name__}", field="motion")
    time = number(time, "time")
    if time < 0:
        raise InputError(f"must not be negative, but is {time:g}", field="time")
    motion = motion.in_order(robot.joint_names)
    later = motion.times > time + SHORTEST_STEP
    if not later.any():
        return None
    columns = (motion.positions, motion.velocities, motion.accelerations)
    states = [np.vstack([now, column[later]]) for now, column in zip(motion.sample(time), columns, strict=True)]
    return Motion.from_samples(robot.joint_names, np.append(0.0, motion.times[later] - time), *states)


def warm_start(task: Task, route: Route, rest: Motion) -> Spline | None:
    """`rest`, bent to meet the route's waypoints, on its own knots; None if it goes elsewhere."""
    counts, duration = interval_counts(task, route), task.duration or rest.duration
    if len(rest.times) > 2 * sum(counts) or abs(duration - rest.duration) > _NEAR * duration:
        return None
    knots = [0]
    for leg in route:
        distances = np.abs(rest.positions - leg.end).max(axis=1)
        distances[: knots[-1] + 1] = np.inf
        knots.append(len(distances) - 1 if leg is route[-1] else int(distances.argmin()))
        if distances[knots[-1]] > _NEAR * np.abs(leg.path - leg.end).max() + 3 * leg.waypoint.tolerance:
            return None

    steps = np.diff(rest.times) * duration / rest.duration
    parts = np.ones(len(steps), dtype=np.intp)
    for first, last, count in zip(knots[:-1], knots[1:], counts, strict=True):
        for _ in range(count - (last - first)):
            longest = first + (steps[first:last] / parts[first:last]).argmax()
            parts[longest] += steps[longest] > TICK * (parts[longest] + 1)
    rigid = np.minimum(0.8 * steps, TICK * parts) * (task.duration is None)
    if parts.sum() < 3:
        return None
    if task.duration is None and len(steps) > 2 and knots[1] > 1:
        rigid[[0, -1]] = steps[0], 0.9 * steps[-1]
    old = Spline(Mesh(steps, rigid, tuple(knots[1:])), rest.positions, rest.velocities, rest.accelerations).split(parts)
    slack = np.array([[0.0 if leg.is_fixed else 0.99 * leg.waypoint.tolerance] for leg in route])
    postures = np.clip(old.postures, ends_of(route) - slack, ends_of(route) + slack)
    return Spline.through(task, old.mesh, old.accelerations, postures)
