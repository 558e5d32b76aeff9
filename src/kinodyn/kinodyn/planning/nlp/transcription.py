"""Blocks on a spline as a nonlinear program in stages, and the solver's result as a spline again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import casadi
import numpy as np

from kinodyn.arrays import Array
from kinodyn.planning.nlp.block import Block
from kinodyn.planning.nlp.layout import Layouts
from kinodyn.planning.nlp.spline import Spline
from kinodyn.planning.nlp.stage import Stage
from kinodyn.planning.nlp.terms import Term
from kinodyn.solver.program import Program, Result

_LEAST_TIME_SCALE = 1e-3
_PENALTY = 1e5  # of a hard row: far above any multiplier of a program that has an answer
_FREE_ROW = np.array([[-np.inf], [np.inf], [_PENALTY], [0.0]])  # its bounds, penalty and multiplier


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
        layouts: Layouts,
        equations: Term,
        blocks: Sequence[Block],
        guess: Spline,
        scaling: Scaling,
        multipliers: Sequence[Array | None],
    ) -> None:
        self._guess = guess
        self._scaling = scaling
        variables = self._variables()
        blocks = [*blocks, self._equations(equations)]
        sizes = [len(block.intervals) * block.term.row_count for block in blocks]
        rows = np.empty((4, sum(sizes)))
        rows[:] = _FREE_ROW
        first = 0
        for block, warm, size in zip(blocks, [*multipliers, None], sizes, strict=True):
            for own, given in zip(rows, (block.lower, block.upper, block.penalty, warm), strict=True):
                if given is not None:
                    own[first : first + size] = np.ravel(given)
            first += size
        present = (rows[0] > -np.inf) | (rows[1] < np.inf)
        lower, upper, penalty, warm = rows.compress(present, axis=1)
        layout = self._layout = layouts.get(blocks, present, len(variables), variables.shape[1] + 1)
        layout.set_parameters(blocks, self._places())
        metric, radius = _step_limits(len(scaling.origin), len(variables), len(guess.mesh.ends))
        self.program = Program(
            variables,
            metric,
            radius,
            layout.states,
            layout.stages,
            lower,
            upper,
            penalty,
            warm / scaling.cost,
            layout.inputs,
            layout.gather,
            layout.kernels,
            layout.outputs,
            layout.scatter,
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
        by_line = np.zeros(self._layout.first_cost + len(result.variables) + 1)
        by_line[: len(result.multipliers)] = result.multipliers * self._scaling.cost
        multipliers = [by_line[lines] for lines in self._layout.lines[:-1]]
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

    def _places(self) -> Array:
        """`Stage.place` of each interval, still without the point's fraction."""
        mesh, scaling = self._guess.mesh, self._scaling
        place = np.empty((len(mesh.steps), 5 + len(scaling.origin)))
        place[:, 0] = mesh.rigid / scaling.period
        place[:, 1] = (mesh.steps - mesh.rigid) / scaling.period
        place[:, 3:5] = scaling.length, scaling.period
        place[:, 5:] = scaling.origin
        return place


@lru_cache(maxsize=32)
def _step_limits(dof: int, intervals: int, legs: int) -> tuple[Array, Array]:
    """A program's `metric` and `radius`."""
    sizes = [dof, dof, dof, 1, 1, dof, 1]
    # A rate counts by what it does to the position in a few intervals. Accelerations are far above 1.
    square = (legs / intervals) ** 2
    metric = np.repeat([1.0, 30 * square, 300 * square**2, 1.0, 0.0, 300 * square**2, 0.0], sizes)
    # Unchecked, the first step may shorten a leg to nothing, where every rate jams against its limit.
    radius = np.repeat([2.0, np.inf, np.inf, 0.4, np.inf, np.inf, np.inf], sizes)
    return metric[None].repeat(intervals, axis=0), radius
