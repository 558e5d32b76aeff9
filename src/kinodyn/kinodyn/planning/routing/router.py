"""Routes for a task: which posture meets each pose, judged by a quick estimate of the time that it costs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kinodyn.arrays import Array
from kinodyn.errors import PlanningError, Refusal
from kinodyn.goal import Task, Waypoint
from kinodyn.planning.cache import PlannerCache
from kinodyn.planning.diagnosis.states import check_posture, check_posture_is_free
from kinodyn.planning.route import Candidate, Leg, Route
from kinodyn.planning.routing.cartesian_paths import follow_line
from kinodyn.planning.routing.legs import finished_route, ik_target
from kinodyn.planning.seeds.time_estimate import least_times, usable_rates
from kinodyn.progress import Run
from kinodyn.spatial import make_pose, rotation_from_axis_angle

_ANSWERS = 24
_MORE_RESTARTS = 1000  # where the nearest answers are all refused
_BEAM = 8
_LOOSE_IK = 5e-6  # [m and rad] for an arm that cannot meet a pose exactly, as it was rounded


@dataclass(frozen=True)
class _Partial:
    legs: Route
    end: Array
    time: float


class Router:
    """Finds routes for one task."""

    def __init__(self, cache: PlannerCache, task: Task, run: Run) -> None:
        self._cache = cache
        self._task = task
        self._run = run
        self._rates = usable_rates(task)

    def routes(self, hint: Array | None = None) -> list[Candidate]:
        """Routes, the most promising first. A pose target is also tried near the posture `hint`.

        Raises `PlanningError` if there is none. Waypoints that ask for no move are left out, so a route may be empty.
        """
        task = self._task
        if all(point.joints is not None and point.line is None for point in task.waypoints):
            postures = np.array([task.start, *(point.joints for point in task.waypoints)])
            only = _Partial((), task.start, 0.0)
            for index, point in enumerate(task.waypoints):
                only = self._to(only, postures[index : index + 2], point)
            return [Candidate(finished_route(task, only.legs), only.time)]
        partials = [_Partial((), task.start, 0.0)]
        for index in range(len(task.waypoints)):
            self._run.check()
            partials = sorted(self._extended(partials, index, hint), key=lambda partial: partial.time)[:_BEAM]
        return [Candidate(finished_route(task, partial.legs), partial.time) for partial in partials]

    def _extended(self, partials: list[_Partial], index: int, hint: Array | None) -> list[_Partial]:
        waypoint = self._task.waypoints[index]
        if waypoint.line is not None:
            return _survivors(partials, lambda partial: self._along_line(partial, waypoint))
        if waypoint.joints is not None:
            joints = waypoint.joints
            return [self._to(p, np.array([p.end, self._unwrapped(joints, p.end)]), waypoint) for p in partials]
        seeds = [partials[0].end] + [hint] * (hint is not None and index == len(self._task.waypoints) - 1)
        postures = self._anchored(index) or self._postures(waypoint, seeds)
        extended = []
        for posture in postures:
            ends = [self._nearest_turns(posture, p.end) for p in partials] if index or len(seeds) > 1 else [posture]
            if self._anchored_by(index):
                ends = [posture] * len(partials)
            options = [self._to(p, np.array([p.end, end]), waypoint) for p, end in zip(partials, ends, strict=True)]
            extended.append(min(options, key=lambda option: option.time))
        return extended

    def _along_line(self, partial: _Partial, waypoint: Waypoint) -> _Partial:
        assert waypoint.line is not None
        end = None if waypoint.joints is None else self._unwrapped(waypoint.joints, partial.end)
        path = follow_line(self._cache.ik, self._task, waypoint.line, waypoint.field, partial.end, end)
        if end is None:
            self._check(path[-1], waypoint)
        return self._to(partial, path, waypoint)

    def _anchored_by(self, index: int) -> Sequence[Waypoint]:
        """The straight legs that lead from a pose on to a given posture, which then decides the pose's posture."""
        following = self._task.waypoints[index + 1 :]
        for count, waypoint in enumerate(following, 1):
            if waypoint.line is None:
                break
            if waypoint.joints is not None:
                return following[:count]
        return ()

    def _anchored(self, index: int) -> list[Array]:
        legs = self._anchored_by(index)
        if not legs:
            return []
        posture = legs[-1].joints
        for waypoint in reversed(legs):
            assert waypoint.line is not None and posture is not None
            line = waypoint.line
            back = replace(
                line,
                start_position=line.end_position,
                end_position=line.start_position,
                start_rotation=line.end_rotation,
                end_rotation=line.start_rotation,
            )
            posture = follow_line(self._cache.ik, self._task, back, waypoint.field, posture, None)[-1]
        assert posture is not None
        return [posture]

    def _postures(self, waypoint: Waypoint, seeds: Sequence[Any], restarts: int | None = None) -> list[Array]:
        ik, task = self._cache.ik, self._task
        target, options = ik_target(waypoint), dict[str, Any](limits=task.reachable)
        for tolerance in (1e-6, max(_LOOSE_IK, 0.9 * waypoint.tolerance)):
            options |= {"position_tolerance": tolerance, "orientation_tolerance": tolerance}
            answers = ik.solve_all(target, seeds[0], count=restarts or _ANSWERS, restarts=restarts, **options)
            answers += filter(None, (ik.solve(target, seed, restarts=0, **options) for seed in seeds[1:]))
            if answers:
                break
        else:
            failure = ik.solve(target, seeds[0], **options)
            if not failure:
                code = failure.code or Refusal.UNREACHABLE
                raise PlanningError(f"{waypoint.field}: {failure.reason}", code, joint=failure.joint)
            answers = [failure]
        postures = [answer.positions for answer in answers]
        if task.upright is not None and waypoint.rotation is None:
            postures = [self._righted(posture) for posture in postures]
        # Measuring how deep a posture collides is slow, and needed only to say why all of them fail.
        colliding = task.checker.collides(np.array(postures))
        if not colliding.all():
            postures = [posture for posture, collides in zip(postures, colliding, strict=True) if not collides]
        try:
            return _survivors(postures, lambda posture: self._check(posture, waypoint, colliding.all()), _ANSWERS)
        except PlanningError as refusal:
            if restarts or refusal.impossible:
                raise
        return self._postures(waypoint, seeds, _MORE_RESTARTS)

    def _righted(self, posture: Array) -> Array:
        """A posture for the same position with the upright axis inside its cone, if there is one near."""
        upright, pose = self._task.upright, self._task.robot.fk(posture)
        assert upright is not None
        axis = pose[:3, :3] @ upright.axis
        pivot = np.cross(axis, upright.direction)
        tilt = np.arctan2(np.linalg.norm(pivot), axis @ upright.direction)
        if tilt <= upright.angle or not pivot.any():
            return posture
        # A turn about the direction keeps the tilt, and an arm of five joints cannot choose it.
        weights = np.append(np.ones(3), np.abs(upright.direction) < 1 - 1e-9)
        for share in (0.0, 0.5, 0.95):
            turned = make_pose(
                pose[:3, 3], rotation_from_axis_angle(pivot, tilt - share * upright.angle) @ pose[:3, :3]
            )
            answer = self._cache.ik.solve(turned, posture, limits=self._task.reachable, weights=weights, restarts=0)
            if answer:
                return answer.positions
        return posture

    def _check(self, posture: Array, waypoint: Waypoint, may_collide: bool | np.bool_ = True) -> Array:
        check_posture(self._task, posture, waypoint)
        if may_collide:
            check_posture_is_free(self._task, posture, waypoint.field)
        return posture

    def _unwrapped(self, posture: Array, before: Array) -> Array:
        endless = np.isinf(self._task.limits.lower) & self._task.robot.continuous
        return np.where(endless, before + self._task.robot.short_way(posture - before), posture)

    def _nearest_turns(self, posture: Array, before: Array) -> Array:
        """`posture` with each turning joint at the equivalent angle within its range that is nearest to `before`."""
        limits, turn = self._task.limits, 2 * np.pi
        least, most = np.ceil((limits.lower - posture) / turn), np.floor((limits.upper - posture) / turn)
        turns = np.minimum(np.maximum(np.rint((before - posture) / turn), np.minimum(least, 0)), np.maximum(most, 0))
        return posture + turn * turns * ~self._task.robot.prismatic

    def _to(self, partial: _Partial, path: Array, waypoint: Waypoint) -> _Partial:
        """`partial` and one more leg, timed as if each joint went from rest to rest by itself."""
        moves = path[1:] - path[:-1]
        speed, rate = self._rates
        head_start: Array | float = 0.0
        if not partial.legs:
            velocity = self._task.start_velocity
            moves[0] -= velocity * np.abs(velocity) / (2 * rate)
            head_start = np.sign(moves[0]) * velocity / rate * np.where(moves[0] * velocity > 0, 0.5, 1.0)
        times = least_times(np.abs(moves).sum(axis=0), speed, rate) - head_start
        # The mean breaks ties in favour of less motion.
        return _Partial(
            (*partial.legs, Leg(path, waypoint)), path[-1], partial.time + times.max() + 0.05 * times.mean()
        )


def _survivors(options: Sequence[Any], attempt: Callable[[Any], Any], most: int | None = None) -> list[Any]:
    """What `attempt` makes of the first `most` options that it accepts. If it refuses all, the mildest refusal."""
    results, refusals = [], []
    for option in options:
        try:
            results.append(attempt(option))
            if len(results) == most:
                break
        except PlanningError as refusal:
            refusals.append(refusal)
    if results:
        return results
    alike = [refusal for refusal in refusals if refusal.code == refusals[0].code]
    raise min(alike, key=lambda r: (-(r.heaviest_payload or 0), r.needed / r.limit if r.needed and r.limit else 0))
