"""The optimiser's term for distances. All that depends on the scene is a parameter, so no scene compiles anything."""

import casadi

from kinodyn.model import Robot
from kinodyn.planning.nlp.stage import Stage
from kinodyn.planning.nlp.terms import Term

SLOTS = 5
_BLUR = 0.2  # of the comfortable value: how widely the cost's kink is rounded


def clearance_term(robot: Robot) -> Term:
    """Rows, at the point only: room + slope·(q − anchor), one for each slot.

    Its cost rises as a row falls below a comfortable value, and as q leaves the anchor. Parameters: the anchor (n),
    its weights (n), the comfortable value and its weight; then each slot's room and slope (1 + n).
    """
    n, stage = robot.dof, Stage(robot.dof)
    (q,), inner = stage.point(1)
    anchor, weights, comfort = casadi.SX.sym("anchor", n), casadi.SX.sym("w", n), casadi.SX.sym("comfort", 2)
    slots = casadi.SX.sym("slot", 1 + n, SLOTS)
    rows = slots.T @ casadi.vertcat(1, q - anchor)
    lack = 1 - rows / comfort[0]
    cost = comfort[1] * casadi.sumsqr((lack + casadi.sqrt(lack**2 + _BLUR**2)) / 2)
    parameters = casadi.vertcat(stage.place, anchor, weights, comfort, casadi.vec(slots))
    return Term(stage.z, parameters, rows, cost=cost + casadi.dot(weights, (q - anchor) ** 2), inner=inner)
