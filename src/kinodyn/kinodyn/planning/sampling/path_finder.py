"""Free paths for the legs of a route."""

from dataclasses import replace

import numpy as np

from kinodyn.arrays import Array
from kinodyn.collision.path import interpolate
from kinodyn.goal import Task
from kinodyn.planning.routing.route import Route, ends_of
from kinodyn.planning.sampling.free_space import FreeSpace
from kinodyn.planning.sampling.rrt_connect import Connection
from kinodyn.planning.sampling.shortcuts import lengths, shortened
from kinodyn.planning.seeds.default import time_to_stop
from kinodyn.progress import Run

_POSTURES_A_LEG = 24
_DETOUR = 1.35  # times the straight line's length, from which on other paths are tried
_RIVALS, _TESTS_FOR_RIVALS = 3, 3000


class PathFinder:
    """Each call of `search` goes on where the last stopped or, after a success, looks for other paths."""

    def __init__(self, task: Task, route: Route, run: Run) -> None:
        self.route, self._run = route, run
        self._starts = [leg.path[0] for leg in route]
        self._lead_in = np.empty((0, task.robot.dof))
        ends = np.vstack([task.start, ends_of(route)])
        # A moving start cannot turn at once, so the search begins where it could have stopped.
        if task.start_velocity.any() and not task.checker.deepest(stop := _stopping_point(task)):
            self._lead_in, self._starts[0], ends = task.start[None], stop, np.vstack([ends, stop])
        self.space = FreeSpace(task, ends)
        limits = task.limits
        speeds = np.minimum(limits.velocity, 2 * np.sqrt(limits.acceleration))
        self._speeds = np.minimum(speeds, speeds[np.isfinite(speeds)].max(initial=1.0) * 2)
        self._random = np.random.default_rng(0)
        self._paths: list[Array] = []
        self._connection: Connection | None = None

    @property
    def shut_in(self) -> str | None:
        """The posture of the goal from which the search hardly gets away, if there is one."""
        if self._connection is None or (end := self._connection.shut_in) is None:
            return None
        return ["the start", *(_named(leg.waypoint.field) for leg in self.route)][len(self._paths) + end]

    def search(self, tests: float) -> Route | None:
        """The route with a free path on each leg, or None if about `tests` more tests of postures found none."""
        with self._run.stage("sampling"):
            for index in range(len(self._paths), len(self.route)):
                leg = self.route[index]
                path = leg.path if leg.waypoint.line else self._path(self._starts[index], leg.end, tests)
                if path is None:
                    return None
                self._paths.append(path if index or leg.waypoint.line else np.vstack([self._lead_in, path]))
        paths, self._paths = self._paths, []
        return tuple(replace(leg, path=path) for leg, path in zip(self.route, paths, strict=True))

    def evenly_spaced(self, route: Route) -> Route:
        """`route` with so many postures on each path that a curve through them stays near it."""
        legs = []
        for leg in route:
            along = lengths(leg.path, self._speeds)
            path = interpolate(np.linspace(0, along[-1], _POSTURES_A_LEG), along, leg.path)
            legs.append(leg if leg.waypoint.line else replace(leg, path=path))
        return tuple(legs)

    def _path(self, start: Array, end: Array, tests: float) -> Array | None:
        space, random, check = self.space, self._random, self._run.check
        self._connection = self._connection or Connection(space, start, end, random)
        if (path := self._connection.search(tests, check)) is None:
            return None
        self._connection = None
        path = shortened(space, path, self._speeds, random, check)
        # A long way round may be the wrong way round, and another search costs less than a solve.
        direct, last = self._length(path[[0, -1]]), space.tests + _TESTS_FOR_RIVALS
        for _ in range(_RIVALS):
            if self._length(path) < _DETOUR * direct:
                break
            if (rival := Connection(space, start, end, random).search(last - space.tests, check)) is not None:
                path = min(path, shortened(space, rival, self._speeds, random, check), key=self._length)
        return path

    def _length(self, path: Array) -> float:
        return float(lengths(path, self._speeds)[-1])


def _stopping_point(task: Task) -> Array:
    time = time_to_stop(task, task.start, task.start_velocity, task.start_acceleration)
    return np.clip(task.start + task.start_velocity * time / 2, task.limits.lower, task.limits.upper)


def _named(field: str) -> str:
    return "the target" if field.startswith("target") else field
