"""A task on a mesh as a nonlinear program in stages."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kinodyn.arrays import Array, Indices
from kinodyn.planning.nlp.block import Block
from kinodyn.planning.nlp.program import Program
from kinodyn.planning.nlp.solver import Numbers
from kinodyn.planning.nlp.spline import Mesh, Spline
from kinodyn.planning.nlp.terms import ABSENT


@dataclass(frozen=True)
class Units:
    """What one of a solve's variables stands for: positions are from `origin` in `length`, and times in `period`."""

    origin: Array
    length: float
    period: float
    cost: float

    @property
    def of_rates(self) -> Array:
        """(4,): of position, velocity, acceleration and jerk."""
        return self.length / self.period ** np.arange(4.0)


@dataclass(frozen=True, eq=False)
class Problem:
    guess: Spline
    units: Units
    lower: Array
    """(N + 1, 3, n) in SI units, as is `upper`: bounds on q, v and a at the knots."""
    upper: Array
    duration: float | None
    blocks: Sequence[Block]
    """The first is of `interval_term`, and starts with every interval in order."""


class Layout:
    """Where a problem's variables and rows lie in its program.

    A stage is an interval. Its states are q, v and a at its first knot and the stretch of its leg; its control is the
    next acceleration and, at the end of a leg, the next leg's stretch. Legs that share a duration also count the time.
    """

    def __init__(self, problem: Problem) -> None:
        mesh, n = problem.guess.mesh, problem.lower.shape[2]
        intervals, junctions = np.arange(len(mesh.steps)), np.array(mesh.ends[:-1], dtype=np.intp)
        program = self.program = Program()
        knots = self.knots = program.states(np.arange(len(intervals) + 1), 3 * n).reshape(-1, 3, n)
        stretches = self._stretches = program.states(intervals, 1)[:, 0]
        next_a = self._next_a = program.controls(intervals, n)
        new_stretches = program.controls(junctions - 1, 1)[:, 0]
        self._leg_stretches = np.append(stretches[0], new_stretches)
        carried = stretches[:-1].copy()
        carried[junctions - 1] = new_stretches
        program.add_linear(program.gap(stretches[1:]), carried, -1.0)
        program.add_linear(program.gap(knots[1:, 2]), next_a, -1.0)
        self._clock: Indices | None = None
        if problem.duration is not None and len(junctions):
            self._clock = program.states(np.arange(len(knots)), 1)[:, 0]
            program.add_linear(program.gap(self._clock[1:]), self._clock[:-1], -1.0)

        variables = np.column_stack([knots[:-1].reshape(-1, 3 * n), stretches, next_a])
        self.own_rows = [program.rows(b.intervals, b.lower.shape[1], b.present) for b in problem.blocks]
        for block, own in zip(problem.blocks, self.own_rows, strict=True):
            rows = own.copy() if block.into is None else own.ravel()[block.into]
            if block is problem.blocks[0]:
                rows[intervals, : 2 * n] = program.gap(knots[1:, :2]).reshape(-1, 2 * n)
                rows[intervals, 2 * n] = ABSENT if self._clock is None else program.gap(self._clock[1:])
            program.use(block.term, variables[block.intervals], rows)

    def numbers(self, problem: Problem) -> Numbers:
        spline, mesh, units = problem.guess, problem.guess.mesh, problem.units
        offset, scale = np.outer([1.0, 0.0, 0.0], units.origin), units.of_rates[:3, None]
        guess = np.ones(self.program.variable_count)
        lower, upper = np.full_like(guess, -np.inf), np.full_like(guess, np.inf)
        states = np.stack([spline.positions, spline.velocities, spline.accelerations], axis=1)
        for values, given in ((guess, states), (lower, problem.lower), (upper, problem.upper)):
            values[self.knots] = (given - offset) / scale
        guess[self._next_a] = guess[self.knots[1:, 2]]
        lower[self._leg_stretches] = 1e-3
        if self._clock is not None:
            guess[self._clock] = mesh.times / units.period
            ends = self._clock[[0, -1]]
            lower[ends] = upper[ends] = guess[ends]
        elif problem.duration is not None:
            lower[self._leg_stretches] = upper[self._leg_stretches] = 1.0

        # The extra entry takes the bounds of absent rows.
        row_lower, row_upper = np.zeros((2, self.program.row_count + 1))
        shared = np.concatenate([[units.length, units.period], units.origin])
        steps = np.column_stack([mesh.rigid, mesh.steps - mesh.rigid]) / units.period
        parameters = []
        for block, rows in zip(problem.blocks, self.own_rows, strict=True):
            row_lower[rows], row_upper[rows] = block.lower, block.upper
            values = np.empty((len(rows), block.term.parameter_count))
            values[:, :2], values[:, 2] = steps[block.intervals], block.fractions
            values[:, 3 : 3 + len(shared)], values[:, 3 + len(shared) :] = shared, block.parameters
            parameters.append(values)
        return Numbers(guess, lower, upper, row_lower[:-1], row_upper[:-1], parameters)

    def spline(self, problem: Problem, variables: Array) -> Spline:
        mesh, units = problem.guess.mesh, problem.units
        stretches = np.maximum(variables[self._leg_stretches], 1e-3)[mesh.legs]
        stretched: Mesh = replace(mesh, steps=mesh.rigid + (mesh.steps - mesh.rigid) * stretches)
        q, v, a = (variables[self.knots] * units.of_rates[:3, None]).transpose(1, 0, 2)
        return Spline(stretched, q + units.origin, v, a)
