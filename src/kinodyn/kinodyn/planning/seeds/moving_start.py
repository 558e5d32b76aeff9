"""A guess for a moving start whose next waypoints lie ahead within its stopping distance.

The usual guess brakes first. From there the optimiser would overshoot such a waypoint and come back to it in a loop.
"""

from dataclasses import replace

import numpy as np

from kinodyn.goal import Task
from kinodyn.goal.sections import TICK
from kinodyn.planning.nlp.spline import SHORTEST_STEP, Mesh, Spline
from kinodyn.planning.route import Route, ends_of
from kinodyn.planning.seeds.default import DefaultSeed
from kinodyn.planning.seeds.time_estimate import time_to_stop


def moving_start_seed(task: Task, route: Route) -> Spline | None:
    """On through those waypoints at the start's acceleration, then the usual guess; None if there are none."""
    if not task.start_velocity.any():
        return None
    q, v, limits = task.start, task.start_velocity, task.limits
    a = np.zeros_like(v) if task.start_acceleration is None else task.start_acceleration
    horizon, postures = time_to_stop(task, q, v, a), ends_of(route)
    steps, ends = list[float](), list[int]()
    for index, leg in enumerate(route):
        final = task.target_velocity if leg is route[-1] else None
        if final is not None and not final.any():
            break
        # The time, near that of the closest approach, at which the least steering meets the waypoint.
        move, slack = leg.end - q, leg.waypoint.tolerance * (1 if leg.held is None else 3)
        pace, bend = (v, a) if final is None else ((v + final) / 2, 0 * a)
        times = np.arange(1, 301)[:, None] / 100 * float(move @ pace) / (float(pace @ pace) + 1e-20)
        moves = times * (pace + bend * times / 2)
        misses = np.maximum(np.abs(move - moves) - slack, 0.0)
        best = int((misses.max(axis=1) + 1e-3 * np.abs(move - moves).max(axis=1)).argmin())
        time = float(times[best, 0])
        if not 0 < time < horizon:
            break
        steering = np.minimum(limits.acceleration * time**2, limits.jerk * time**3 / 3)
        if (misses[best] > steering + 0.01 * np.abs(moves[best])).any():
            break
        if leg.held is None and not leg.is_fixed:
            postures[index] = np.clip(q + moves[best], leg.end - 0.99 * slack, leg.end + 0.99 * slack)
        count = int(np.clip(time / (2 * TICK), *((3, 12) if leg is route[-1] else (1, 6))))
        steps += [max(time / count, 1.25 * SHORTEST_STEP)] * count
        ends.append(len(steps))
        q, v = postures[index], np.clip(v + a * time, -limits.velocity, limits.velocity)
    left = None if task.duration is None else task.duration - sum(steps)
    if not ends or (left is not None and (left <= 0 if len(ends) < len(route) else abs(left) > sum(steps))):
        return None

    rigid = np.clip(np.array(steps) / 4, SHORTEST_STEP, TICK) * (left is None)
    mesh, accelerations = Mesh(np.array(steps), rigid, tuple(ends)), np.tile(a, (len(steps) + 1, 1))
    if len(ends) < len(route):
        onward = replace(task, start=q, start_velocity=v, start_acceleration=a, duration=left)
        rest = DefaultSeed(onward, route[len(ends) :]).spline()
        all_ends = (*ends, *(len(steps) + end for end in rest.mesh.ends))
        mesh = Mesh(np.append(steps, rest.mesh.steps), np.append(rigid, rest.mesh.rigid), all_ends)
        accelerations = np.vstack([accelerations[:-1], rest.accelerations])
    elif task.duration is not None:
        mesh = mesh.scaled(task.duration / mesh.duration)
    return Spline.through(task, mesh, accelerations, postures)
