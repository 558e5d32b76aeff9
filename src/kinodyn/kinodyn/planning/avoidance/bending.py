"""Bending a guess into a verified motion: solve with the distances linearised, look again, and repeat."""

from dataclasses import replace

import numpy as np

from kinodyn.arrays import Array
from kinodyn.planning.avoidance.keeping_clear import KeepingClear
from kinodyn.planning.avoidance.term import clearance_term
from kinodyn.planning.optimiser import Answer, Optimiser
from kinodyn.planning.route import Route
from kinodyn.planning.solver import Settings
from kinodyn.planning.spline import Spline

T = dict(rounds=12, refine=1.55, deep=0.03, good=1.03, gain=0.01, stiffer=2.5, softer=0.4, S=Settings(iterations=50, feasibility=1e-4), log=False)


class Bender:
    """Works on the task of `optimiser`, whose cost with nothing in the way is `ideal`."""

    def __init__(self, optimiser: Optimiser, levers: Array, ideal: float) -> None:
        self._optimiser, self._levers, self._ideal = optimiser, levers, ideal

    def model(self, spline: Spline) -> KeepingClear:
        optimiser = self._optimiser
        with optimiser.run.stage("measuring"):
            optimiser.run.check()
            return KeepingClear(optimiser.workshop.terms[clearance_term], optimiser.task, spline, self._levers)

    def refined(self, spline: Spline, times: int = 1) -> Spline:
        """The same curve with its longest intervals split, unless the goal says how many there are."""
        mesh, parts = spline.mesh, np.ones(len(spline.mesh.steps), dtype=np.intp)
        for leg in range(len(mesh.ends) if self._optimiser.task.method.intervals is None else 0):
            own = np.flatnonzero(mesh.legs == leg)
            for _ in range(round(min(len(own), 14) * (times * T["refine"] - 1))):
                parts[own[(mesh.steps[own] / parts[own]).argmax()]] += 1
        return spline.split(parts)

    def bend(self, route: Route, model: KeepingClear) -> Answer | None:
        """The best verified answer that is found from the spline of `model`."""
        optimiser, stiffness, best = self._optimiser, 1.0, None
        units = optimiser.units(model.spline)
        limits = optimiser.constraints(route, model.spline.mesh, units)
        if T["log"]: print("   guess", round(model.spline.mesh.duration / self._ideal, 3), round(model.depth, 4))
        failures = 0
        for _ in range(T["rounds"]):
            model.stiffness = stiffness
            before = optimiser.run.iterations
            answer = optimiser.solve(route, model.spline, [*limits, model], units, T["S"])
            if T["log"]: print("   ", round(stiffness, 2), model.hard, answer.converged, optimiser.run.iterations - before, round(answer.cost / self._ideal, 3), answer.fault_kinds, answer.verification.report.clearance, np.abs(answer.spline.positions - model.spline.positions).max().round(2))
            if not answer.verified:
                if not answer.converged:
                    failures += 1
                    if not model.hard or failures > 2:
                        break
                    model.hard = False
                    continue
                for limit in limits:
                    limit.repair(answer.spline, answer.verification)
                answer = optimiser.slowed(answer, np.inf)
            if best is not None and answer.cost > (1 - T["gain"]) * best.cost and stiffness < 1:
                return answer if answer.verified and answer.cost < best.cost else best
            if answer.verified:
                best = answer if best is None or answer.cost < best.cost else best
                if best.cost < T["good"] * self._ideal:
                    break
                stiffness = min(stiffness, 1.0) * T["softer"]
            elif "collision" in answer.fault_kinds:
                stiffness *= T["stiffer"]
            deepest = max(T["deep"], model.depth)
            nearer = self.model(answer.spline)
            if nearer.depth > deepest:
                nearer = self.model(_between(model.spline, answer.spline))
            if nearer.depth <= deepest:
                model = nearer
        return best


def _between(a: Spline, b: Spline) -> Spline:
    """Half way from one curve to another with as many intervals."""
    mesh = replace(a.mesh, steps=(a.mesh.steps + b.mesh.steps) / 2)
    a, b = a.slowed(mesh.duration / a.mesh.duration), b.slowed(mesh.duration / b.mesh.duration)
    states = ((getattr(a, name) + getattr(b, name)) / 2 for name in ("positions", "velocities", "accelerations"))
    return Spline(mesh, *states)
