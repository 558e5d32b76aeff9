"""Least squared jerk in a given time."""

import casadi
import numpy as np

from kinodyn.goal import Task
from kinodyn.model import Robot
from kinodyn.planning.costs.cost import Cost
from kinodyn.planning.nlp.block import Block
from kinodyn.planning.nlp.spline import Spline
from kinodyn.planning.nlp.stage import Stage
from kinodyn.planning.nlp.terms import Term
from kinodyn.planning.nlp.transcription import Scaling


def jerk_term(robot: Robot) -> Term:
    """Cost: step·‖jerk‖², scaled. Parameter: its weight."""
    stage = Stage(robot.dof)
    weight = casadi.SX.sym("weight")
    return Term(stage, [weight], cost=weight * casadi.sumsqr(stage.next_a - stage.a) / stage.step)


class Smoothness(Cost):
    """∫‖jerk‖² dt, exactly, since jerk is constant on each interval."""

    factories = (jerk_term,)

    @staticmethod
    def scaling(task: Task, guess: Spline) -> Scaling:
        mesh = guess.mesh
        period = mesh.duration / len(mesh.ends)
        length = max(float(np.abs(guess.positions - task.start).max()), 1e-6)
        # That of a quintic from rest to rest. The guess's own may be a thousand times the least.
        quintic = 720 * length**2 / period**5
        return Scaling(task.start, length, period, quintic / (30 * len(mesh.steps)))

    def blocks(self, spline: Spline) -> list[Block]:
        scaling = self.setup.scaling
        weight = scaling.of_rates[3] ** 2 * scaling.period / scaling.cost
        return [Block(self.setup.cache.term(jerk_term), self.intervals, 0.0, np.array([weight]))]
