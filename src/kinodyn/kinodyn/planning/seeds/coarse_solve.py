"""A better guess for least effort, from a rough solve on a third of the intervals.

The least-effort path lies far from the straight line, and most iterations are spent on getting there.
"""

from dataclasses import replace

import numpy as np

from kinodyn.planning.nlp.solver import Settings
from kinodyn.planning.nlp.spline import Mesh, Spline, mean_accelerations
from kinodyn.planning.repair import Optimiser
from kinodyn.planning.routing.route import Route

_ROUGH = Settings(tolerance=0.03, feasibility=0.1, iterations=60)
_MERGED = 3


def sketched(optimiser: Optimiser, route: Route, guess: Spline) -> Spline | None:
    """A spline on the mesh of `guess` that is nearly the answer, or None if the rough solve fails."""
    mesh = guess.mesh
    counts = np.diff(mesh.ends, prepend=0)
    if counts.min() < 3 * _MERGED or mesh.rigid.any() or any(leg.waypoint.line for leg in route):
        return None
    legs = zip(mesh.ends, counts.tolist(), strict=True)
    kept = np.unique(np.concatenate([np.linspace(end - n, end, n // _MERGED + 1).round() for end, n in legs])).astype(
        int
    )
    times = mesh.times[kept]
    coarse = Mesh(np.diff(times), np.zeros(len(kept) - 1), tuple(np.searchsorted(kept, mesh.ends).tolist()))
    start = Spline.through(optimiser.task, coarse, mean_accelerations(times, guess.positions[kept]), guess.postures)
    units = optimiser.units(start)
    solution, _ = optimiser.transcribe(route, start, optimiser.constraints(route, coarse, units), units, _ROUGH)
    if not solution.converged:
        return None
    within = coarse.interval_at(mesh.times)
    states = solution.spline.at(within, (mesh.times - times[within]) / coarse.steps[within])
    return Spline(replace(mesh, steps=mesh.steps * (solution.spline.mesh.steps / coarse.steps)[within[:-1]]), *states)
