"""Least effort in a given time."""

import casadi
import numpy as np

from kinodyn.goal import Task
from kinodyn.model import Robot
from kinodyn.planning.cache import GEOMETRY_TOLERANCE
from kinodyn.planning.costs.cost import Cost
from kinodyn.planning.nlp.block import Block
from kinodyn.planning.nlp.spline import Spline
from kinodyn.planning.nlp.stage import Stage
from kinodyn.planning.nlp.terms import Term
from kinodyn.planning.nlp.transcription import Scaling
from kinodyn.planning.options import REGULARISATION
from kinodyn.symbolic.dynamics import PAYLOAD_SIZE, joint_torque, payload_parameters


def effort_term(robot: Robot) -> Term:
    """Cost: step·(τᵀRτ + w·‖a‖²). Parameters: the payload, R (n²) and w."""
    stage = Stage(robot.dof)
    (q, v, a, step), inner = stage.point(3, with_step=True)
    load = casadi.SX.sym("load", PAYLOAD_SIZE)
    weights = casadi.SX.sym("R", robot.dof, robot.dof)
    smoothing = casadi.SX.sym("w")
    torque = casadi.sqrt(step) * joint_torque(robot, q, v, a, load, GEOMETRY_TOLERANCE)
    cost = smoothing * step * casadi.sumsqr(a)
    return Term(stage, [load, weights, smoothing], cost=cost, squares=(torque, weights), inner=inner)


class Effort(Cost):
    """∫τᵀRτ dt by Simpson's rule, on the knots and the middle of each interval."""

    factories = (effort_term,)

    @staticmethod
    def scaling(task: Task, guess: Spline) -> Scaling:
        mesh = guess.mesh
        period = mesh.duration / len(mesh.ends)
        torque = task.robot.inverse_dynamics(guess.positions, guess.velocities, guess.accelerations)
        power = max(float(((torque @ task.effort_weights) * torque).sum(axis=1).mean()), 1e-20)
        return Scaling(task.start, 1.0, period, power * period / (3.6 * max(len(mesh.steps) / len(mesh.ends), 28)))

    def blocks(self, spline: Spline) -> list[Block]:
        task, scaling, mesh = self.setup.task, self.setup.scaling, spline.mesh
        # A knot within a leg serves the intervals on both its sides, whose steps keep their ratio.
        weights = np.full((len(mesh.steps), 2), 4.0)
        weights[1:, 0] = 1 + mesh.steps[:-1] / mesh.steps[1:]
        weights[[0, *mesh.ends[:-1]], 0] = 1
        closing = np.array(mesh.ends)[self.legs] - 1
        weights = np.append(weights[self.intervals], np.ones(len(closing))) / 6
        intervals = np.append(self.intervals.repeat(2), closing)
        fractions = np.append(np.arange(2 * len(self.intervals)) % 2 / 2, np.ones(len(closing)))
        smoothing = 10 * REGULARISATION.smoothing * scaling.period**3
        parameters = np.empty((len(intervals), PAYLOAD_SIZE + task.effort_weights.size + 1))
        parameters[:, :PAYLOAD_SIZE] = payload_parameters(self.setup.cache.chain, task.robot.payload)
        parameters[:, PAYLOAD_SIZE:] = np.outer(weights, np.append(task.effort_weights / scaling.cost, smoothing))
        return [Block(self.setup.cache.term(effort_term), intervals, fractions, parameters)]
