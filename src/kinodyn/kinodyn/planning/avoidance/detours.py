"""The search for a way round, once the best motions in free space have turned out to collide."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from kinodyn.errors import KinodynError, PlanningError, Refusal
from kinodyn.planning.avoidance.bending import DEEP, Bender
from kinodyn.planning.nlp.spline import Mesh, Spline
from kinodyn.planning.repair import Answer, Optimiser
from kinodyn.planning.routing.route import Route, ends_of
from kinodyn.planning.sampling.free_space import levers_of
from kinodyn.planning.sampling.path_finder import PathFinder
from kinodyn.planning.slowing import can_slow
from kinodyn.progress import OutOfTime
from kinodyn.verification import verify_task

_FAIR = 1.1  # times the cost with nothing in the way; a bent answer within it needs no sampled path
_WORTH_A_DETOUR = 0.95  # of the best verified cost, which a colliding answer must come under
_TURN = 2_000  # tests of postures for one route, before the next has its turn
_MOST_TESTS = 100_000  # without a time limit; some seconds
_BENDS = 3
_ROUNDING = 0.02  # [rad or m] of a retimed path's corners, where that verifies
_RETIMED = "the optimiser found no motion, so this one follows a collision-free path as it is, and is not the best"

Hurry = Callable[[Route], Spline | None]
"""For least effort: the quickest motion on a route, slowed to the duration."""


def avoid(optimiser: Optimiser, answers: Sequence[Answer], routes: Sequence[Route], hurry: Hurry | None = None) -> None:
    """If the best of `answers` collide, look for a way round on `routes`. The result is `optimiser.best`."""
    colliding = [answer for answer in answers if "collision" in answer.fault_kinds]
    if not colliding:
        return
    free = min(colliding, key=lambda answer: (not answer.converged, answer.cost))
    if optimiser.best is None or free.cost < _WORTH_A_DETOUR * optimiser.best.cost:
        _Detours(optimiser, free, routes, hurry).search()


class _Detours:
    def __init__(self, optimiser: Optimiser, free: Answer, routes: Sequence[Route], hurry: Hurry | None) -> None:
        self._optimiser, self._task, self._free, self._hurry = optimiser, optimiser.task, free, hurry
        self._routes = [free.route, *(route for route in routes if route is not free.route)]
        self._finders: list[PathFinder] = []
        self._bender = Bender(optimiser, levers_of(self._task, ends_of(free.route)), free.cost)

    def search(self) -> None:
        optimiser, bender, free = self._optimiser, self._bender, self._free
        only_lines = all(leg.waypoint.line for leg in free.route)
        if self._only_grazes() and (model := bender.around(free.spline)).depth < DEEP:
            bender.bend(free.route, model, patient=only_lines)
            if self._is_within(_FAIR):
                return
        if only_lines:
            return
        for attempt in range(_BENDS):
            if (found := self._next_path()) is None:
                return
            finder, route = found
            try:
                model = bender.along(finder.evenly_spaced(route), min(attempt, 1))
                answer = bender.bend(route, model)
            except OutOfTime:
                if optimiser.best is None and self._is_proven(finder, route):
                    self._retime(route)
                raise
            if answer is None and optimiser.best is None and self._hurry is not None:
                hurry, self._hurry = self._hurry, None
                if (slower := hurry(route)) is not None:
                    bender.bend(route, bender.around(slower))
            # A motion that is slower than its own guess is stuck, and another path may do better.
            if optimiser.best is not None and optimiser.best.motion.duration < 1.05 * model.spline.mesh.duration:
                return
            # What the samples jumped may be what the optimiser failed on.
            finder.space.proving = finder.space.proving or not self._is_proven(finder, route)
        if optimiser.best is None and (found := found if self._is_proven(finder, route) else self._next_path()):
            self._retime(found[1])

    def _only_grazes(self) -> bool:
        faults = [fault for fault in self._free.verification.report.faults if fault.kind == "collision"]
        depth = max((fault.limit or 0.0) - (fault.value or 0.0) for fault in faults)
        return self._free.converged and depth < DEEP

    def _is_within(self, factor: float) -> bool:
        return self._optimiser.best is not None and self._optimiser.best.cost < factor * self._free.cost

    def _next_path(self) -> tuple[PathFinder, Route] | None:
        """The routes take turns, and the better ones longer turns. None if there is an answer and no quick path."""
        optimiser, limit = self._optimiser, self._task.method.time_limit
        most = 3 * _TURN if optimiser.best is not None else _MOST_TESTS if limit is None else math.inf
        spent = 0.0
        try:
            while spent < most:
                if len(self._finders) < len(self._routes):
                    self._finders.append(PathFinder(self._task, self._routes[len(self._finders)], optimiser.run))
                for rank, finder in enumerate(self._finders):
                    spent += _TURN / (1 + rank)
                    if (route := finder.search(_TURN / (1 + rank))) is not None:
                        return finder, route
        except OutOfTime:
            if optimiser.best is not None or not self._finders:
                raise
            raise self._not_found(f"within the time limit of {limit:g} s", Refusal.TIME_LIMIT) from None
        if optimiser.best is None:
            raise self._not_found("with the usual effort, which method.time_limit can raise", Refusal.NOT_FOUND)
        return None

    def _not_found(self, when: str, code: Refusal) -> PlanningError:
        fault = next(fault for fault in self._free.verification.report.faults if fault.kind == "collision")
        tight = self._finders[0].shut_in
        reason = f"A collision-free way was not found {when}. On the direct way {fault}. "
        reason += f"One may exist, but {tight} seems shut in." if tight else "One may still exist."
        return PlanningError(reason, code)

    def _is_proven(self, finder: PathFinder, route: Route) -> bool:
        return all(leg.waypoint.line or finder.space.is_proven(leg.path) for leg in route)

    def _retime(self, route: Route) -> None:
        """The last resort: the path itself, as fast as the limits allow."""
        from kinodyn.retiming import time_polyline

        optimiser, task = self._optimiser, self._task
        if not can_slow(task) and task.duration is None:
            return
        corners = np.vstack([task.start, *(leg.path[1:] for leg in route)])
        with optimiser.run.stage("retiming"):
            try:
                motion = time_polyline(task, corners, _ROUNDING, optimiser.run.cancel)
            except KinodynError as error:
                if isinstance(error, PlanningError) and error.code == Refusal.CANCELLED:
                    raise
                return
            steps = np.diff(motion.times)
            mesh = Mesh(steps, np.zeros_like(steps), (len(steps),))
            spline = Spline(mesh, motion.positions, motion.velocities, motion.accelerations)
            answer = Answer(route, spline, motion, verify_task(task, motion), notes=(_RETIMED,))
            optimiser.best = answer if answer.verified else None
