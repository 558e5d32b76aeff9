"""Least time."""

import casadi
import numpy as np

from kinodyn.goal import Task
from kinodyn.model import Robot
from kinodyn.planning.costs.cost import Cost
from kinodyn.planning.nlp.block import Block
from kinodyn.planning.nlp.spline import Spline
from kinodyn.planning.nlp.stage import Stage
from kinodyn.planning.nlp.terms import Term
from kinodyn.planning.nlp.transcription import Scaling, Solution
from kinodyn.planning.options import REGULARISATION


def duration_term(robot: Robot) -> Term:
    """Cost: the step, the length of each joint's path, and the square of the acceleration, all scaled.

    Parameters: their three weights, and the pace below which the length counts as a square.
    """
    stage = Stage(robot.dof)
    weights = casadi.SX.sym("weights", 3)
    rounding = casadi.SX.sym("rounding")
    moves = stage.step * (stage.v + stage.step / 2 * stage.a)
    length = casadi.sum1(casadi.sqrt(moves**2 + rounding**2) - rounding)
    roughness = stage.step / 2 * (casadi.sumsqr(stage.a) + casadi.sumsqr(stage.next_a))
    return Term(stage, [weights, rounding], cost=casadi.dot(weights, casadi.vertcat(stage.step, length, roughness)))


class Duration(Cost):
    """The duration [s]. Two terms that are too small to slow a motion keep joints with time to spare from wandering."""

    factories = (duration_term,)

    @staticmethod
    def scaling(task: Task, guess: Spline) -> Scaling:
        mesh = guess.mesh
        firsts = guess.positions[[0, *mesh.ends[:-1]]]
        length = float(np.abs(guess.positions[1:] - firsts[mesh.legs]).max())
        period = mesh.duration / len(mesh.ends)
        # The solver's tolerance is on each variable's slope, which shrinks with the intervals.
        return Scaling(
            task.start, max(length, 1e-9), period, period / (3.3 * max(len(mesh.steps) / len(mesh.ends), 12))
        )

    @staticmethod
    def value(solution: Solution) -> float:
        return solution.spline.mesh.duration

    def blocks(self, spline: Spline) -> list[Block]:
        scaling = self.setup.scaling
        worth = scaling.period / scaling.cost
        parameters = np.empty((len(self.intervals), 4))
        parameters[:, :3] = worth, REGULARISATION.path_length * worth, REGULARISATION.smoothing * worth
        parameters[:, 3] = REGULARISATION.rounding / scaling.period * spline.mesh.steps[self.intervals]
        return [Block(self.setup.cache.term(duration_term), self.intervals, 0.0, parameters)]
