"""Solving a problem on a mesh, with a solver that is built once for each structure."""

from collections import OrderedDict
from collections.abc import Hashable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace

import numpy as np

from kinodyn.arrays import Array
from kinodyn.planning.nlp.solver import Settings, Solver
from kinodyn.planning.nlp.spline import Spline
from kinodyn.planning.nlp.transcription import Layout, Problem
from kinodyn.progress import Run

_MOST_FOR_FATROP = 600  # intervals: CasADi sets fatrop up in a time that grows with their square
_QUICK_TO_BUILD = 50  # intervals: such a solver is replaced at once after a cancel, ready for the next goal
_KEPT_SOLVERS = 24
_KEPT_INTERVALS = 400  # of all kept solvers together; each takes about half a megabyte


@dataclass(frozen=True, eq=False)
class Solution:
    spline: Spline
    solver: str
    converged: bool
    cost: float
    multipliers: Sequence[Array]
    """For each block, (M, r): the cost that a unit more of each row's bound would save, signed as the bound is."""


class Transcriber:
    """Solves problems for one robot, and keeps the solvers of the latest structures. Not for two threads at once."""

    def __init__(self) -> None:
        self._kept: OrderedDict[Hashable, tuple[int, Future[tuple[Layout, Solver]]]] = OrderedDict()
        self.latest: Spline | None = None
        """Where the latest solve ended, even if it was stopped."""

    def solve(self, problem: Problem, settings: Settings, run: Run) -> Solution:
        if len(problem.guess.mesh.steps) > _MOST_FOR_FATROP:
            settings = replace(settings, solver="ipopt")
        self.latest, units = None, problem.units
        key = (settings, *_structure(problem))
        layout, solver = self._solver(key, problem, settings, run)
        outcome = None
        with run.stage("solving"):
            try:
                outcome = solver.solve(layout.numbers(problem), lambda cost: run.iterate(cost * units.cost))
            finally:
                self.latest = spline = layout.spline(problem, solver.latest)
                if settings.solver == "fatrop" and not (outcome is not None and outcome.converged):
                    # It may have a NaN left in its workspace, which would fail every later solve.
                    del self._kept[key]
                    if outcome is None and len(spline.mesh.steps) <= _QUICK_TO_BUILD:
                        self._order(key, problem, settings)
        multipliers = np.append(outcome.row_multipliers * units.cost, 0.0)
        by_block = [multipliers[rows] for rows in layout.own_rows]
        cost = spline.mesh.duration if problem.duration is None else outcome.cost * units.cost
        return Solution(spline, settings.solver, outcome.converged, cost, by_block)

    def _solver(self, key: Hashable, problem: Problem, settings: Settings, run: Run) -> tuple[Layout, Solver]:
        if key not in self._kept:
            self._order(key, problem, settings)
        self._kept.move_to_end(key)
        future = self._kept[key][1]
        if not future.done():
            with run.stage("building"):
                while not wait([future], timeout=0.02).done:
                    run.check()
        return future.result()

    def _order(self, key: Hashable, problem: Problem, settings: Settings) -> None:
        """Build a solver on a thread of its own, since a large one takes seconds and cannot be interrupted."""
        builder, kept = ThreadPoolExecutor(1, "kinodyn-solver"), self._kept
        kept[key] = len(problem.guess.mesh.steps), builder.submit(_built, problem, settings)
        builder.shutdown(wait=False)
        while len(kept) > _KEPT_SOLVERS or (len(kept) > 1 and sum(n for n, _ in kept.values()) > _KEPT_INTERVALS):
            kept.popitem(last=False)


def _built(problem: Problem, settings: Settings) -> tuple[Layout, Solver]:
    layout = Layout(problem)
    return layout, Solver(layout.program, settings)


def _structure(problem: Problem) -> list[Hashable]:
    def kinds(lower: Array, upper: Array) -> bytes:
        return (np.isfinite(lower) + np.isfinite(upper) * np.int8(2) + (lower == upper)).tobytes()

    parts: list[Hashable] = [problem.guess.mesh.ends, problem.duration is None, kinds(problem.lower, problem.upper)]
    for block in problem.blocks:
        into = None if block.into is None else block.into.tobytes()
        parts += [block.term, block.term.compiled, block.intervals.tobytes(), kinds(block.lower, block.upper), into]
    return parts
