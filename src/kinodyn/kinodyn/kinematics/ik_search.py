"""Runs of the search kernel: one, many, towards a posture, or step by step."""

import threading
from typing import Any, TypeAlias

import numpy as np

from kinodyn.arrays import Array
from kinodyn.kernels import Kernel
from kinodyn.kinematics.evaluation import BoundCall, evaluate_rows
from kinodyn.kinematics.ik_answers import (
    ITERATIONS,
    ORIENTATION_ERROR,
    POSE,
    POSITION_ERROR,
    POSITIONS,
    SOLVED,
    STATUS,
    IKTrace,
)
from kinodyn.kinematics.ik_kernel import SearchKernel
from kinodyn.kinematics.ik_options import MAX_ITERATIONS
from kinodyn.model import Robot

Settings: TypeAlias = dict[str, Any]
"""The kernel's settings by name. A value with a leading N differs from row to row."""

LOCAL: Settings = {"restarts": 0, "first_attempt": 0}
PATIENT: Settings = LOCAL | {"max_iterations": MAX_ITERATIONS, "patience": MAX_ITERATIONS}
_PULLS = (0.5, 0.1)  # The weaker pull settles where the stronger one overshoots.


class _Caller:
    """One thread's arrays for calling a kernel."""

    __slots__ = ("_call", "_compiled", "_kernel", "_seed", "_settings", "_target")

    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._bind()

    def _bind(self) -> None:
        self._compiled = self._kernel.compiled
        self._call = BoundCall(self._kernel.function)
        self._target, self._seed = self._call.inputs[0].reshape(4, 4), self._call.inputs[1]
        self._settings: Array | None = None

    def solve(self, target: Array, seed: Array, settings: Array) -> Array:
        if not self._compiled and self._kernel.compiled:
            self._bind()
        call = self._call
        if settings is not self._settings:
            call.inputs[2][...] = self._settings = settings
        self._target[...] = target
        self._seed[...] = seed
        call.run()
        return call.output.copy()


class Search(threading.local):
    """A robot's kernel, which all threads share.

    `one(target (4, 4), seed (n,), packed settings)` gives one result, through arrays of the calling thread's own.
    """

    def __init__(self, parts: SearchKernel, kernel: Kernel) -> None:
        self.robot: Robot = parts.robot
        self.parts, self.kernel = parts, kernel
        self.one = _Caller(kernel).solve

    def many(self, targets: Array, seeds: Array, settings: Settings) -> Array:
        """A row of results for each row of targets (N, 4, 4), seeds (N, n) or settings. The others may be single."""
        flat = targets.reshape(*targets.shape[:-2], 16)
        return evaluate_rows(self.kernel.function, flat, seeds, self.pack(settings))

    def pack(self, settings: Settings) -> Array:
        """`settings` as the kernel's vector, or as one for each row."""
        layout = self.parts.settings
        rows = [len(value) for value in settings.values() if isinstance(value, np.ndarray) and value.ndim == 2]
        packed = np.empty((*rows[:1], layout.size))
        for name, where in layout.slices.items():
            packed[..., where] = settings[name]
        return packed

    def spread(self, target: Array, seed: Array, settings: Settings) -> Array:
        """The results of those attempts that succeed, of the one from the seed and of every restart."""
        attempts = np.arange(settings["restarts"] + 1.0)[:, None]
        results = self.many(target, seed, settings | {"restarts": 0, "first_attempt": attempts})
        return results[results[:, STATUS] == SOLVED]

    def settled(self, target: Array, result: Array, settings: Settings) -> Array:
        """A failure moved to where the error is least.

        The usual step overshoots when a large error remains, since it ignores the curvature that comes with it.
        """
        closer = self.one(target, result[POSITIONS], self.pack(settings | PATIENT | {"settling": 0.5}))
        closer[ITERATIONS] += result[ITERATIONS]
        return closer

    def towards_posture(self, targets: Array, results: Array, settings: Settings) -> Array:
        """Solved `results` (N, size), each moved as near to the preferred posture as it can go with its tip held."""
        if not settings["preferred"] or not len(results):
            return results
        start = results[:, POSITIONS]
        posture = start + self.robot.short_way(settings["posture"] - start)
        moved, iterations = results, results[:, ITERATIONS].copy()
        for stage in (*(PATIENT | {"posture": posture, "pull": pull} for pull in _PULLS), LOCAL):
            moved = self.many(targets, moved[:, POSITIONS], settings | stage)
            iterations += moved[:, ITERATIONS]
        nearer = np.linalg.norm(moved[:, POSITIONS] - posture, axis=1) < np.linalg.norm(start - posture, axis=1)
        chosen = np.where((nearer & (moved[:, STATUS] == SOLVED))[:, None], moved, results)
        chosen[:, ITERATIONS] = iterations
        return chosen

    def trace(self, target: Array, seed: Array, settings: Settings) -> IKTrace:
        """Every posture of a search, from the kernel's own step called one iteration at a time."""
        layout = self.parts.state
        state, problem = (part.full().ravel() for part in self.parts.begin(target.ravel(), seed, self.pack(settings)))
        step = BoundCall(self.parts.step)
        step.inputs[1][:] = problem
        visited = []
        while not state[0]:
            visited.append(state)
            step.inputs[0][:] = state
            step.run()
            state = step.output.copy()
        states = np.array(visited)
        states[:, layout["best"]] = states[:, layout["q"]]
        results = evaluate_rows(self.parts.finish, states, problem)
        poses, attempts = results[:, POSE].reshape(-1, 4, 4), states[:, layout["attempt"].start].astype(np.int64)
        return IKTrace(
            results[:, POSITIONS], poses, results[:, POSITION_ERROR], results[:, ORIENTATION_ERROR], attempts
        )
