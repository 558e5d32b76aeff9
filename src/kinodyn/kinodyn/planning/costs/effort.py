"""Least effort in a given time."""

from kinodyn.goal import Task
from kinodyn.planning.constraints.motors.squared_torque import effort_block, effort_term
from kinodyn.planning.costs.cost import Cost
from kinodyn.planning.nlp.block import Block
from kinodyn.planning.nlp.spline import Spline
from kinodyn.planning.nlp.transcription import Scaling
from kinodyn.planning.options import REGULARISATION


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
        smoothing = 10 * REGULARISATION.smoothing * self.setup.scaling.period**3
        return [effort_block(self, spline, self.setup.task.effort_weights, smoothing)]
