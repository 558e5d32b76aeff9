"""Blocks on a spline as a nonlinear program in stages, and the solver's result as a spline again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import casadi
import numpy as np

from kinodyn.arrays import Array, Indices
from kinodyn.kernels.lanes import LANES
from kinodyn.planning.nlp.block import Block
from kinodyn.planning.nlp.spline import Spline
from kinodyn.planning.nlp.stage import Stage
from kinodyn.planning.nlp.terms import Term
from kinodyn.solver.program import Program, Result

_LEAST_TIME_SCALE = 1e-3
_PENALTY = 1e5  # of a hard row: far above any multiplier of a program that has an answer


@dataclass(frozen=True)
class Scaling:
    """What a solve's variables stand for: positions are from `origin` in `length`, and times in `period` [s]."""

    origin: Array
    length: float
    period: float
    cost: float

    @cached_property
    def of_rates(self) -> Array:
        """(4,): of position, velocity, acceleration and jerk."""
        return self.length / self.period ** np.arange(4.0)


@dataclass(frozen=True, eq=False)
class Solution:
    """Where a solve ended. It has `converged` at an optimum that keeps every hard row."""

    spline: Spline
    converged: bool
    cost: float
    multipliers: Sequence[Array] = ()
    """For each block, (M, r): the cost that a unit more of each row's bound would save, signed as the bound is."""
    solver: str = "riccati"


def spline_term(dof: int) -> Term:
    """Rows: the states of the next stage, which are exact; then the time scale. Parameter: 1 where a leg ends."""
    stage = Stage(dof)
    ends_leg = casadi.SX.sym("ends_leg")
    q, v, _, clock = stage.state(1.0)
    rows = casadi.vertcat(q, v, stage.next_a, stage.time_scale + ends_leg * stage.rescaling, clock, stage.time_scale)
    # Within a leg the control does nothing, and this cost holds it at zero.
    return Term(stage, [ends_leg], rows, cost=(1 - ends_leg) * stage.rescaling**2)


class Transcription:
    """The `program` for `blocks` on the mesh of `guess`. `equations` is the `spline_term`.

    `multipliers` has for each block those of an earlier solve, or None.
    """

    def __init__(
        self,
        equations: Term,
        blocks: Sequence[Block],
        guess: Spline,
        scaling: Scaling,
        multipliers: Sequence[Array | None],
    ) -> None:
        self._guess = guess
        self._scaling = scaling
        count = len(guess.mesh.steps)
        states = equations.row_count - 1
        self._width = 4 * guess.positions.shape[1] + 4
        blocks = [*blocks, self._equations(equations)]
        lower = np.concatenate([_bounds(block, block.lower, -np.inf) for block in blocks])
        upper = np.concatenate([_bounds(block, block.upper, np.inf) for block in blocks])
        present = np.isfinite(lower) | np.isfinite(upper)
        rows = np.count_nonzero(present)
        self._first_cost = rows + count * states

        sizes = [len(block.intervals) * block.term.row_count for block in blocks]
        ends = np.cumsum(sizes).tolist()
        numbers = np.where(present, np.cumsum(present) - 1, self._first_cost + count)
        self._lines = [
            numbers[end - size : end].reshape(len(block.intervals), -1)
            for block, size, end in zip(blocks, sizes, ends, strict=True)
        ]
        self._lines[-1][:, :states] = np.arange(rows, self._first_cost).reshape(count, states)

        warm = [np.zeros(size) if m is None else m.ravel() for m, size in zip([*multipliers, None], sizes, strict=True)]
        metric, radius = self._step_limits()
        self.program = Program(
            self._variables(),
            metric,
            radius,
            states,
            np.concatenate([np.repeat(block.intervals, block.term.row_count) for block in blocks])[present],
            lower[present],
            upper[present],
            np.repeat([block.penalty or _PENALTY for block in blocks], sizes)[present],
            np.concatenate(warm)[present] / scaling.cost,
            *self._evaluation(blocks),
        )

    def spline(self, variables: Array) -> Spline:
        """The curve that the program's `variables` stand for."""
        mesh, scaling = self._guess.mesh, self._scaling
        dof = len(scaling.origin)
        elastic = (mesh.steps - mesh.rigid) * np.maximum(variables[:, 3 * dof], _LEAST_TIME_SCALE)
        mesh = replace(mesh, steps=mesh.rigid + elastic)
        states = np.empty((3, len(variables) + 1, dof))
        states[:, :-1] = variables[:, : 3 * dof].reshape(-1, 3, dof).swapaxes(0, 1)
        q, v, a = states[:, -2]
        last = variables[-1, -1 - dof : -1]
        step = mesh.steps[-1] / scaling.period
        states[:, -1] = q + step * (v + step / 6 * (2 * a + last)), v + step / 2 * (a + last), last
        states *= scaling.of_rates[:3, None, None]
        return Spline(mesh, states[0] + scaling.origin, states[1], states[2])

    def solution(self, result: Result, feasibility: float) -> Solution:
        """`result` in SI units. It has converged only if no hard row is broken by more than `feasibility`."""
        broken = result.violations[self.program.penalty == _PENALTY].max() > feasibility
        by_line = np.zeros(self._first_cost + len(result.variables) + 1)
        by_line[: len(result.multipliers)] = result.multipliers * self._scaling.cost
        multipliers = [by_line[lines] for lines in self._lines[:-1]]
        cost = result.cost * self._scaling.cost
        return Solution(self.spline(result.variables), result.converged and not broken, cost, multipliers)

    def _equations(self, term: Term) -> Block:
        mesh = self._guess.mesh
        inner_ends = list(mesh.ends[:-1])
        ends_leg = np.zeros((len(mesh.steps) + 1, 1))
        ends_leg[inner_ends] = 1.0
        lower = np.full((len(mesh.steps), term.row_count), -np.inf)
        lower[[0, *inner_ends], -1] = _LEAST_TIME_SCALE
        return Block(term, np.arange(len(mesh.steps)), 0.0, ends_leg[1:], lower)

    def _variables(self) -> Array:
        guess, scaling = self._guess, self._scaling
        length, speed, rate, _ = scaling.of_rates.tolist()
        ones = np.ones((len(guess.mesh.steps), 1))
        states = [(guess.positions[:-1] - scaling.origin) / length, guess.velocities[:-1] / speed]
        rates = guess.accelerations / rate
        clock = guess.mesh.times[:-1, None] / scaling.period
        return np.concatenate([*states, rates[:-1], ones, clock, rates[1:], 0 * ones], axis=1)

    def _step_limits(self) -> tuple[Array, Array]:
        """The program's `metric` and `radius`."""
        dof, mesh = len(self._scaling.origin), self._guess.mesh
        sizes = [dof, dof, dof, 1, 1, dof, 1]
        # A rate counts by what it does to the position in a few intervals. Accelerations are far above 1.
        square = (len(mesh.ends) / len(mesh.steps)) ** 2
        metric = np.repeat([1.0, 30 * square, 300 * square**2, 1.0, 0.0, 300 * square**2, 0.0], sizes)
        # Unchecked, the first step may shorten a leg to nothing, where every rate jams against its limit.
        radius = np.repeat([2.0, np.inf, np.inf, 0.4, np.inf, np.inf, np.inf], sizes)
        return metric[None].repeat(len(mesh.steps), axis=0), radius

    def _evaluation(self, blocks: Sequence[Block]) -> tuple[Array, Indices, list, Array, Indices]:
        """The program's last five fields."""
        indices = [self._indices(block, lines) for block, lines in zip(blocks, self._lines, strict=True)]
        gather = np.concatenate([own.ravel() for own, _ in indices])
        scatter = np.concatenate([own.ravel() for _, own in indices])
        inputs, outputs = np.empty(len(gather)), np.empty(len(scatter))
        mesh, scaling = self._guess.mesh, self._scaling
        place = np.empty((len(mesh.steps), 5 + len(scaling.origin)))
        place[:, 0] = mesh.rigid / scaling.period
        place[:, 1] = (mesh.steps - mesh.rigid) / scaling.period
        place[:, 3:] = scaling.length, scaling.period, *scaling.origin
        kernels = []
        first = last = 0
        for block, (taken, given) in zip(blocks, indices, strict=True):
            points = len(block.intervals)
            parameters = np.empty((LANES * len(taken), block.term.parameter_count))
            parameters[:points, : place.shape[1]] = place[block.intervals]
            parameters[:points, 2] = block.fractions
            parameters[:points, place.shape[1] :] = block.parameters
            parameters[points:] = parameters[points - 1]
            own_inputs = inputs[first : first + taken.size].reshape(taken.shape)
            own_outputs = outputs[last : last + given.size].reshape(given.shape)
            kernels.append(block.term.kernel.bind(own_inputs, _in_lanes(parameters).copy(), own_outputs))
            first += taken.size
            last += given.size
        return inputs, gather, kernels, outputs, scatter

    def _indices(self, block: Block, lines: Indices) -> tuple[Indices, Indices]:
        """Where a block's kernel gathers its inputs from, and where its outputs are added, both in lanes."""
        term, width = block.term, self._width
        points, count = len(block.intervals), len(self._guess.mesh.steps)
        unwanted = self._first_cost + count
        # The variables of each point, then its lines. Spare lanes repeat the last point, with no multipliers.
        places = np.full((-(-points // LANES) * LANES, width + term.row_count), unwanted)
        places[:points, : width - 1] = block.intervals[:, None] * width + np.arange(width - 1)
        places[points:, : width - 1] = places[points - 1, : width - 1]
        places[:points, width - 1 : -1] = lines if block.into is None else lines.ravel()[block.into]
        places[:points, -1] = self._first_cost + block.intervals
        gather = _in_lanes(places).copy()
        starts = width * np.concatenate([gather[:, width - 1 :], unwanted + 1 + gather[:, : width - 1]], axis=1)
        gather[:, width - 1 :] += count * width
        scatter = starts.take(term.lines, axis=1)
        scatter += term.columns[:, None]
        return gather, scatter


def _bounds(block: Block, given: Array | None, absent: float) -> Array:
    return np.full(len(block.intervals) * block.term.row_count, absent) if given is None else given.ravel()


def _in_lanes(by_point: np.ndarray) -> np.ndarray:
    return by_point.reshape(-1, LANES, by_point.shape[1]).swapaxes(1, 2)
