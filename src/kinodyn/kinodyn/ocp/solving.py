"""Solve, estimate the error, refine the mesh, and solve again from the last answer."""

import time
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kinodyn.arrays import Array
from kinodyn.errors import InputError, KinodynWarning
from kinodyn.ocp.failure import SolveError, check_guess, solve_error
from kinodyn.ocp.guess import InitialGuess
from kinodyn.ocp.mesh import Mesh
from kinodyn.ocp.model import Model
from kinodyn.ocp.program.scaling import SAMPLES, estimate_scales
from kinodyn.ocp.program.solver import Iterate, inside_bounds, run_solver
from kinodyn.ocp.program.transcription import Transcription
from kinodyn.ocp.progress import Listener, Progress
from kinodyn.ocp.refinement import MAX_NODES, refined
from kinodyn.ocp.results.solution import MeshPass, Solution
from kinodyn.ocp.schemes.scheme import Scheme, grid_of, rule_of

_SOLVER_TOLERANCE = 1e-9
_WARM_ITERATIONS = 150
_LARGEST = 20_000_000


@dataclass(frozen=True)
class Solving:
    """The checked arguments of one call to `Problem.solve`."""

    model: Model
    scheme: Scheme
    tolerance: float | None
    max_refinements: int
    options: Mapping[str, Any]
    listener: Listener | None

    def run(self, mesh: Mesh, guess: Solution | Mapping[str, Any] | None) -> Solution:
        """The solution on `mesh`, or on a finer one that meets the tolerance. Raises `SolveError`."""
        if self.scheme.order is not None:
            mesh = Mesh(mesh.breaks, np.full(len(mesh), rule_of(self.scheme, 1).degree))
        solution = self._on_mesh(mesh, guess, ())
        while self.tolerance is not None and solution.error > self.tolerance:
            if len(solution.history) > self.max_refinements:
                return self._short(solution, f"max_refinements is {self.max_refinements}")
            if _stalled(solution.history):
                return self._short(solution, "refining has stopped helping (as on a singular arc, where lgr does best)")
            if (finer := refined(solution._estimate, self.tolerance)) is None:
                return self._short(solution, f"a finer mesh would pass {MAX_NODES:,} nodes or the limit of round-off")
            try:
                solution = self._on_mesh(finer, solution, solution.history)
            except (SolveError, InputError) as error:
                return self._short(solution, f"the next mesh, of {len(finer)} intervals, failed. {error}")
        return solution

    def _on_mesh(self, mesh: Mesh, guess: Any, history: tuple[MeshPass, ...]) -> Solution:
        if self.model.point.numel() * ((mesh.degrees + 1) ** 2).sum() > _LARGEST:
            cause = f"variables × intervals × (degree + 1)² is more than the limit of {_LARGEST:,}"
            raise InputError(cause, field="intervals")
        began = time.perf_counter()
        start = InitialGuess(self.model, guess)
        scheme = self.scheme._on(mesh)
        earlier = guess._trajectory.scales if isinstance(guess, Solution) and guess._model is self.model else None
        scales = estimate_scales(self.model, start.points(SAMPLES), earlier)
        transcription = Transcription(self.model, scheme, grid_of(scheme, mesh), scales)
        iterate = self._attempts(
            transcription, start.unknowns(transcription), isinstance(guess, Solution), len(history)
        )
        solution = Solution(transcription, iterate)
        solution.history = history
        if not iterate.success:
            raise solve_error(transcription, iterate, solution)
        solution.tolerance = self.tolerance
        seconds = time.perf_counter() - began
        solution.history += (MeshPass(mesh, iterate.cost, iterate.iterations, seconds, solution._trajectory),)
        return solution

    def _attempts(self, transcription: Transcription, guess: Array, solved_before: bool, refinements: int) -> Iterate:
        """A warm start stays near its guess; if that leads nowhere, the guess gets the freedom of a cold one.

        A cold start that stalls outside the constraints is tried once more with IPOPT's other barrier strategy.
        """
        accuracy = max(min(_SOLVER_TOLERANCE, (self.tolerance or 1.0) / 100), 1e-13)
        listener, iterations = self.listener, 0

        def watch(iteration: int, cost: float, violation: float) -> None:
            if listener is not None:
                listener(Progress(refinements, transcription.grid.mesh, iterations + iteration, cost, violation))

        attempts = [(True, {"max_iter": _WARM_ITERATIONS})] * solved_before + [(False, {})]
        for warm, settings in attempts + [(False, {"mu_strategy": "adaptive"})] * ("mu_strategy" not in self.options):
            inside = inside_bounds(transcription, guess, warm)
            check_guess(transcription, inside)
            options = {"tol": accuracy, **settings, **self.options}
            iterate = run_solver(transcription, inside, warm, options, watch if listener else None)
            iterations += iterate.iterations
            stalled = iterate.status in ("Infeasible_Problem_Detected", "Restoration_Failed")
            if iterate.success or iterate.status.endswith("Time_Exceeded") or not (warm or stalled):
                break
        return replace(iterate, iterations=iterations)

    def _short(self, solution: Solution, reason: str) -> Solution:
        solution.converged = False
        message = f"the tolerance {self.tolerance:g} was not reached: the estimated error is {solution.error:.1e}"
        warnings.warn(f"{message}, and {reason}", KinodynWarning, stacklevel=4)
        return solution


def _stalled(history: tuple[MeshPass, ...]) -> bool:
    """Whether the error has not halved in six passes, or in three that made the mesh five times as large."""
    return any(
        min(each.error for each in history[-passes:]) >= min(each.error for each in history[:-passes]) / 2
        and len(history[-1].mesh) >= growth * len(history[-passes - 1].mesh)
        for passes, growth in ((6, 1), (3, 5))
        if len(history) > passes
    )
