"""Between a mesh and a much coarser one, on which least effort is solved first.

The least-effort path lies far from the straight line, and most iterations are spent on getting there.
"""

from dataclasses import replace

import numpy as np

from kinodyn.goal import Task
from kinodyn.planning.nlp.spline import Mesh, Spline, mean_accelerations
from kinodyn.planning.options import MESH
from kinodyn.planning.route import Route


def coarsened(task: Task, route: Route, guess: Spline) -> Spline | None:
    """A curve near `guess` on the coarse mesh; None where that mesh could not hold the task."""
    mesh = guess.mesh
    counts = np.diff(mesh.ends, prepend=0)
    if counts.min() < 3 * MESH.merged or mesh.rigid.any() or any(leg.waypoint.line for leg in route):
        return None
    legs = zip(mesh.ends, counts.tolist(), strict=True)
    knots = np.concatenate([np.linspace(end - count, end, count // MESH.merged + 1) for end, count in legs])
    kept = np.unique(knots.round().astype(np.intp))
    times = mesh.times[kept]
    coarse = Mesh(np.diff(times), np.zeros(len(kept) - 1), tuple(np.searchsorted(kept, mesh.ends).tolist()))
    return Spline.through(task, coarse, mean_accelerations(times, guess.positions[kept]), guess.postures)


def interpolated(solved: Spline, coarse: Mesh, fine: Mesh) -> Spline:
    """The curve that was `solved` from the mesh `coarse`, on the knots of the `fine` mesh that this came from."""
    within = coarse.interval_at(fine.times)
    states = solved.at(within, (fine.times - coarse.times[within]) / coarse.steps[within])
    return Spline(replace(fine, steps=fine.steps * (solved.mesh.steps / coarse.steps)[within[:-1]]), *states)
