"""∫τᵀRτ dt, which least effort minimises and an RMS limit weighs."""

import casadi
import numpy as np

from kinodyn.arrays import Array
from kinodyn.model import Robot
from kinodyn.planning.constraints.constraint import Constraint
from kinodyn.planning.constraints.motors.loads import loaded_torque, term_and_loads
from kinodyn.planning.nlp.block import Block
from kinodyn.planning.nlp.spline import Spline
from kinodyn.planning.nlp.stage import Stage
from kinodyn.planning.nlp.terms import Term


def effort_term(robot: Robot, is_pushed: bool = False) -> Term:
    """Cost: step·(τᵀRτ + w·‖a‖²). Parameters: the load, R (n²) and w."""
    stage = Stage(robot.dof)
    (q, v, a, step), inner = stage.point(3, with_step=True)
    torque, load = loaded_torque(robot, q, v, a, is_pushed)
    weights = casadi.SX.sym("R", robot.dof, robot.dof)
    smoothing = casadi.SX.sym("w")
    torque = casadi.sqrt(step) * torque
    cost = smoothing * step * casadi.sumsqr(a)
    return Term(stage, [load, weights, smoothing], cost=cost, squares=(torque, weights), inner=inner)


def effort_block(owner: Constraint, spline: Spline, weights: Array, smoothing: float = 0.0) -> Block:
    """The cost ∫τᵀRτ dt on the legs of `owner`, for `weights` R (n, n). `smoothing` on ‖a‖² is in a solve's units."""
    setup, mesh = owner.setup, spline.mesh
    # A knot within a leg serves the intervals on both its sides, whose steps keep their ratio.
    rule = np.full((len(mesh.steps), 2), 4.0)
    rule[1:, 0] = 1 + mesh.steps[:-1] / mesh.steps[1:]
    rule[[0, *mesh.ends[:-1]], 0] = 1
    closing = np.array(mesh.ends)[owner.legs] - 1
    rule = np.append(rule[owner.intervals], np.ones(len(closing))) / 6
    intervals = np.append(owner.intervals.repeat(2), closing)
    fractions = np.append(np.arange(2 * len(owner.intervals)) % 2 / 2, np.ones(len(closing)))
    term, loads = term_and_loads(setup, effort_term, intervals)
    parameters = np.hstack([loads, np.outer(rule, np.append(weights / setup.scaling.cost, smoothing))])
    return Block(term, intervals, fractions, parameters)
