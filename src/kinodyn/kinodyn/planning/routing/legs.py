"""How the optimiser holds the end of each leg: which waypoints need a knot, and how much freedom each leaves."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from kinodyn.arrays import Array
from kinodyn.goal import Task, Waypoint
from kinodyn.planning.cache import PlannerCache
from kinodyn.planning.route import Leg, Route
from kinodyn.spatial import so3_log

# Each is within half of what `verify` allows.
_SAME_TARGET = 5e-7  # [rad or m]
_SAME_VIA = 4e-4
_SINGULAR = 1e-3


def finished_route(task: Task, legs: Sequence[Leg]) -> Route:
    """`legs` without those that ask for no move, so possibly none, and with each end's freedom."""
    kept: list[Leg] = []
    before = Leg(task.start[None], Waypoint("start", task.start, None, None, 0.0, None))
    for leg, following in pairwise(legs):
        path = np.vstack([before.end, leg.path[1:-1], _inside_range(task, leg)])
        # Without its knot, the end of a straight leg would be lost.
        can_go = not (leg.waypoint.line or following.waypoint.line) or np.ptp(path, axis=0).max() < _SAME_VIA / 4
        if can_go and (
            _meets(task, before, leg.waypoint) or (following is legs[-1] and _meets(task, following, leg.waypoint))
        ):
            continue
        waypoint = leg.waypoint
        # So near the posture before, an exact via point would leave a moving arm just one way to pass it, if any.
        near = 0.2 if not kept and task.start_velocity.any() else 0.01
        if waypoint.joints is not None and not waypoint.tolerance and np.ptp(path, axis=0).max() < near:
            waypoint = replace(waypoint, tolerance=_SAME_VIA)
        before = Leg(path, waypoint, _held(task, path[-1], waypoint))
        kept.append(before)
    path, target = np.vstack([before.end, legs[-1].path[1:]]), legs[-1].waypoint
    if kept or task.duration is not None or not task.is_rest_to_rest or np.abs(path - task.start).max() > _SAME_TARGET:
        kept.append(Leg(path, target, _held(task, path[-1], target)))
    return tuple(kept)


def _meets(task: Task, leg: Leg, via: Waypoint) -> bool:
    """Whether the motion passes `via` wherever the optimiser ends `leg`."""
    own = leg.waypoint
    if via.joints is not None:
        miss = np.abs(task.robot.short_way(leg.end - via.joints)).max()
        comparable = own.joints is not None
    else:
        assert via.position is not None
        pose = task.robot.fk(leg.end)
        miss = np.linalg.norm(pose[:3, 3] - via.position)
        if via.rotation is not None:
            miss = max(miss, np.linalg.norm(so3_log(via.rotation.T @ pose[:3, :3])))
        turns_alike = via.rotation is None or own.rotation is not None
        comparable = turns_alike if own.joints is None else not own.tolerance
    return bool(comparable and miss + 0.999 * own.tolerance <= (via.tolerance or _SAME_VIA))


def _inside_range(task: Task, leg: Leg) -> Array:
    """A via point right on a limit would leave the optimiser no room, so it moves in by a part of its tolerance."""
    limits = task.reachable
    if leg.waypoint.joints is None or leg.waypoint.tolerance:
        return leg.end
    room = np.minimum(_SAME_VIA / 4, (limits.upper - limits.lower) / 2)
    return np.clip(leg.end, limits.lower + room, limits.upper - room)


def _held(task: Task, posture: Array, waypoint: Waypoint) -> Array | None:
    """The directions of the pose error for the optimiser to hold, or None if they leave the posture no freedom."""
    if waypoint.joints is not None:
        return None
    size, robot = 3 if waypoint.rotation is None else 6, task.robot
    if waypoint.tolerance:
        return np.eye(6)[:size] if waypoint.tolerance >= 1e-3 else None
    jacobian = robot.jacobian(posture)[:size]
    if waypoint.rotation is not None:
        jacobian[3:] = waypoint.rotation.T @ jacobian[3:]
    directions, gains, _ = np.linalg.svd(jacobian, full_matrices=False)
    # A direction in which the tip can never move, as out of a planar arm's plane, needs no holding.
    rank = int((gains > _SINGULAR).sum())
    if rank == robot.dof:
        return None
    if rank < size:
        elsewhere = robot.jacobian(posture + np.sin(np.arange(1.0, robot.dof + 1)))[:size]
        if rank < np.linalg.matrix_rank(elsewhere, 1e-9):
            return None
    held = np.zeros((rank, 6))
    held[:, :size] = directions.T[:rank]
    return held


def ik_target(waypoint: Waypoint) -> Array:
    """The pose (4, 4) or the position (3,) of a waypoint that is not given as joints."""
    assert waypoint.position is not None
    if waypoint.rotation is None:
        return waypoint.position
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = waypoint.rotation, waypoint.position
    return pose


def exact_postures(cache: PlannerCache, task: Task, route: Route, found: Array) -> Array:
    """The postures (legs, n) where a solve ended its legs, moved onto their waypoints from within its tolerance."""
    postures = found.copy()
    for index, leg in enumerate(route):
        waypoint = leg.waypoint
        if leg.held is None:
            room = waypoint.tolerance * (waypoint.joints is not None)
            postures[index] = np.clip(found[index], leg.end - room, leg.end + room) if room else leg.end
        elif not waypoint.tolerance and np.abs(found[index]).max() < 1e3:
            answer = cache.ik.solve(ik_target(waypoint), found[index], limits=task.reachable, restarts=0)
            postures[index] = answer.positions
    return postures
