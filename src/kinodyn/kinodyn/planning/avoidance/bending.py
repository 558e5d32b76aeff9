"""Bending a guess into a verified motion: solve with the distances linearised, look again, and repeat."""

from dataclasses import replace

import numpy as np

from kinodyn.arrays import Array
from kinodyn.planning.avoidance.term import clearance_term
from kinodyn.planning.constraints.clearance import KeepingClear
from kinodyn.planning.nlp.solver import Settings
from kinodyn.planning.nlp.spline import Spline
from kinodyn.planning.repair import Answer, Optimiser
from kinodyn.planning.routing.route import Route
from kinodyn.planning.seeds.default import Guesser

DEEP = 0.03
"""[m] In an overlap deeper than this, the nearest way out may be on the wrong side of the obstacle."""

_INTERVALS = (22, 36, 60)  # for a leg; few sizes, so that goals share their solvers
_ROUNDS, _FAILURES = 12, 3
_SETTINGS = Settings(feasibility=1e-4, iterations=50)
_GOOD_ENOUGH = 1.03  # times the cost with nothing in the way
_WORTH_A_ROUND = 0.015  # of the cost
_STIFFER, _SOFTER = 2.5, 0.4  # the tether, after a collision and after a success
_CRAWLING = 1.25  # times the duration that a solve started from


class Bender:
    """Works on the task of `optimiser`, whose cost with nothing in the way is `ideal`."""

    def __init__(self, optimiser: Optimiser, levers: Array, ideal: float) -> None:
        self._optimiser, self._levers, self._ideal = optimiser, levers, ideal

    def around(self, spline: Spline) -> KeepingClear:
        """The model for a start from `spline`, on the mesh that bending usually has."""
        return self._model(self._refined(spline, _INTERVALS[0]))

    def along(self, route: Route, fineness: int) -> KeepingClear:
        """The model for a start along `route`, on the coarsest mesh from `fineness` on that follows its paths."""
        with self._optimiser.run.stage("guessing"):
            guesser = Guesser(self._optimiser.task, route)
            coarse = guesser.spline()
        for count in _INTERVALS[fineness:]:
            model = self._model(guesser.on(self._refined(coarse, count).mesh))
            if model.depth < DEEP:
                break
        return model

    def bend(self, route: Route, model: KeepingClear, patient: bool = True) -> Answer | None:
        """The best verified answer that is found from the spline of `model`. Unless `patient`, one failure ends it."""
        optimiser, best = self._optimiser, None
        stiffness, collisions, failures, hard = 1.0, 0, 0, model.depth < DEEP
        units = optimiser.units(model.spline)
        limits = optimiser.constraints(route, model.spline.mesh, units)
        for _ in range(_ROUNDS):
            # The costs of keeping near and clear are shares of the motion's own, which may have fallen far.
            model.weight = min(optimiser.units(model.spline).cost / units.cost, 1.0)
            model.stiffness, model.hard = stiffness, hard
            answer = optimiser.solve(route, model.spline, [*limits, model], units, _SETTINGS)
            # Rows that contradict each other can be met, in a way, by crawling.
            crawls = hard and answer.motion.duration > _CRAWLING * model.spline.mesh.duration and not answer.verified
            if crawls or not (answer.verified or answer.converged):
                failures += 1
                if not (hard and patient) or failures > _FAILURES:
                    break
                hard = False
                continue
            if not answer.verified:
                for limit in limits:
                    limit.repair(answer.spline, answer.verification)
                answer = optimiser.slowed(answer, np.inf)
            stalled = best is not None and stiffness < 1 and answer.cost > (1 - _WORTH_A_ROUND) * best.cost
            if answer.verified and (best is None or answer.cost < best.cost):
                best = answer
            if best is not None and (stalled or best.cost < _GOOD_ENOUGH * self._ideal):
                break
            if answer.verified:
                stiffness, collisions = min(stiffness, 1.0) * _SOFTER, 0
            elif "collision" in answer.fault_kinds:
                stiffness, collisions = stiffness * _STIFFER, collisions + 1
            model = self._next_model(model, answer.spline, collisions)
            hard = model.depth < DEEP
        return best

    def _next_model(self, model: KeepingClear, spline: Spline, collisions: int) -> KeepingClear:
        """Around `spline`, or part of the way there if it lies so deep in something that the way out is in doubt."""
        for _ in range(3):
            nearer = self._model(spline, looks=2 + min(max(collisions - 1, 0), 3))
            if nearer.depth <= max(DEEP, model.depth):
                return nearer
            spline = _between(model.spline, spline)
        return model

    def _model(self, spline: Spline, looks: int = 2) -> KeepingClear:
        optimiser = self._optimiser
        with optimiser.run.stage("measuring"):
            optimiser.run.check()
            return KeepingClear(optimiser.workshop.terms[clearance_term], optimiser.task, spline, self._levers, looks)

    def _refined(self, spline: Spline, count: int) -> Spline:
        """The same curve with its longest intervals split until each leg has `count`, unless the goal says how many."""
        mesh, parts = spline.mesh, np.ones(len(spline.mesh.steps), dtype=np.intp)
        legs = len(mesh.ends)
        for leg in range(legs if self._optimiser.task.method.intervals is None else 0):
            own = np.flatnonzero(mesh.legs == leg)
            for _ in range((count if legs < 3 else count // 2) - len(own)):
                parts[own[(mesh.steps[own] / parts[own]).argmax()]] += 1
        return spline.split(parts)


def _between(a: Spline, b: Spline) -> Spline:
    """Half way from one curve to another with as many intervals."""
    mesh = replace(a.mesh, steps=(a.mesh.steps + b.mesh.steps) / 2)
    a, b = a.slowed(mesh.duration / a.mesh.duration), b.slowed(mesh.duration / b.mesh.duration)
    states = ((getattr(a, name) + getattr(b, name)) / 2 for name in ("positions", "velocities", "accelerations"))
    return Spline(mesh, *states)
