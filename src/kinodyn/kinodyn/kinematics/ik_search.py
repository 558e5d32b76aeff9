"""Runs of the search kernel: one, many, towards a posture, or step by step."""

import threading
from typing import Any, TypeAlias

import numpy as np

from kinodyn.arrays import Array
from kinodyn.kernels import Kernel
from kinodyn.kinematics.evaluation import BoundCall, evaluate_rows
from kinodyn.kinematics.ik_answers import IKAnswer, IKTrace
from kinodyn.kinematics.ik_kernel import SOLVED, SearchKernel
from kinodyn.kinematics.ik_options import MAX_ITERATIONS
from kinodyn.model import Robot

Settings: TypeAlias = dict[str, Any]
"""The kernel's settings by name. A value with a leading N differs from row to row."""

LOCAL: Settings = {"restarts": 0, "first_attempt": 0}
PATIENT: Settings = LOCAL | {"max_iterations": MAX_ITERATIONS, "patience": MAX_ITERATIONS}
_PULLS = (0.5, 0.1)  # The weaker pull settles where the stronger one overshoots.


class Search(threading.local):
    """A robot's kernel, shared by all threads, and each thread's own arrays for calling it."""

    def __init__(self, parts: SearchKernel, kernel: Kernel) -> None:
        self.robot: Robot = parts.robot
        self.parts, self.kernel = parts, kernel
        self.q, self._pose, self.cost = parts.result["q"], parts.result["pose"], parts.result["cost"].start
        self._bind()

    def _bind(self) -> None:
        self._compiled = self.kernel.compiled
        self._call = BoundCall(self.kernel.function)
        target, self._seed, self._settings = self._call.inputs
        self._target = target.reshape(4, 4)

    def one(self, target: Array, seed: Array, settings: Array) -> Array:
        """The result for a target (4, 4), a seed (n,) and packed settings."""
        if not self._compiled and self.kernel.compiled:
            self._bind()
        self._target[...] = target
        self._seed[...] = seed
        self._settings[...] = settings
        call = self._call
        call.run()
        return call.output.copy()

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

    def answer(self, result: Array) -> IKAnswer:
        """A result as the user sees it, without a reason."""
        status, position_error, orientation_error, iterations = result[:4].tolist()
        pose = result[self._pose].reshape(4, 4)
        return IKAnswer(status == SOLVED, result[self.q], pose, position_error, orientation_error, int(iterations))

    def spread(self, target: Array, seed: Array, settings: Settings) -> Array:
        """The results of those attempts that succeed, of the one from the seed and of every restart."""
        attempts = np.arange(settings["restarts"] + 1.0)[:, None]
        results = self.many(target, seed, settings | {"restarts": 0, "first_attempt": attempts})
        return results[results[:, 0] == SOLVED]

    def settled(self, target: Array, result: Array, settings: Settings) -> Array:
        """A failure moved to where the error is least.

        The usual step overshoots when a large error remains, since it ignores the curvature that comes with it.
        """
        closer = self.one(target, result[self.q], self.pack(settings | PATIENT | {"settling": 0.5}))
        closer[3] += result[3]
        return closer

    def towards_posture(self, targets: Array, results: Array, settings: Settings) -> Array:
        """Solved `results` (N, size), each moved as near to the preferred posture as it can go with its tip held."""
        if not settings["preferred"] or not len(results):
            return results
        start = results[:, self.q]
        posture = start + self.robot.short_way(settings["posture"] - start)
        moved, iterations = results, results[:, 3].copy()
        for stage in (*(PATIENT | {"posture": posture, "pull": pull} for pull in _PULLS), LOCAL):
            moved = self.many(targets, moved[:, self.q], settings | stage)
            iterations += moved[:, 3]
        nearer = np.linalg.norm(moved[:, self.q] - posture, axis=1) < np.linalg.norm(start - posture, axis=1)
        chosen = np.where((nearer & (moved[:, 0] == SOLVED))[:, None], moved, results)
        chosen[:, 3] = iterations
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
        poses, attempts = results[:, self._pose].reshape(-1, 4, 4), states[:, layout["attempt"].start].astype(np.int64)
        return IKTrace(results[:, self.q], poses, results[:, 1], results[:, 2], attempts)
