"""The actuator model in CasADi. `model/actuators.py` is the same in NumPy, by which `verify` judges."""

import casadi
import numpy as np

from kinodyn.arrays import Array
from kinodyn.model import Limits
from kinodyn.model.actuators import FRICTION_SPEED, Actuators

_ROUNDING_LOSS = 0.005  # of the torque at a corner of a curve: the most that rounding it gives away
_WIDEST_ROUNDING = 0.02  # of the curve's last speed


def actuator_torque(actuators: Actuators, v: casadi.SX, a: casadi.SX) -> casadi.SX:
    """(n,) [N·m or N] that the drives spend on their own rotors and friction, at velocity `v` and acceleration `a`."""
    motors = actuators.motors
    gearing = casadi.sparsify(casadi.DM(motors.gearing))
    speed = gearing @ v
    coulomb = motors.friction * casadi.tanh(speed / FRICTION_SPEED)
    torque = motors.rotor_inertia * (gearing @ a) + motors.damping * speed + coulomb
    if motors.has_root_damping:
        torque += motors.root_damping * speed / casadi.sqrt(casadi.sqrt(speed**2 + FRICTION_SPEED**2))
    return gearing.T @ torque


def curve_parameters(limits: Limits) -> Array:
    """(n, 4K − 3), the `parameters` of `rounded_curves` for curves of K points. A joint without one gets zero torque.

    They are the torque at rest, then for each corner its speed, change of slope, width, and 1 if it is concave.
    """
    dof, count = limits.effort_at_speed.shape[:2]
    at_rest, corners = np.zeros(dof), np.tile([0.0, 0.0, 1.0, 0.0], (dof, count - 1, 1))
    for joint, points in limits.curves().items():
        speeds, torques = points.T
        bends = np.diff(np.diff(torques) / np.diff(speeds), prepend=0.0)
        widths = np.minimum(2 * _ROUNDING_LOSS * torques[:-1] / (np.abs(bends) + 1e-30), _WIDEST_ROUNDING * speeds[-1])
        at_rest[joint] = torques[0]
        corners[joint, : len(bends)] = np.column_stack([speeds[:-1], bends, widths, bends < 0])
    return np.column_stack([at_rest, corners.reshape(dof, -1)])


def rounded_curves(v: casadi.SX, parameters: casadi.SX) -> casadi.SX:
    """(n,) [N·m or N]: the most |torque| at velocity `v`. Corners are rounded off below the curve, so it is smooth."""
    allowed = parameters[:, 0]
    for first in range(1, parameters.shape[1], 4):
        speed, bend, width, is_concave = casadi.horzsplit(parameters[:, first : first + 4])
        for beyond in (v - speed, -v - speed):
            # Over the root, the square with the width is above |beyond|, and the square without it is below.
            size = (beyond**2 + is_concave * width**2) / casadi.sqrt(beyond**2 + width**2)
            allowed = allowed + bend * (beyond + size) / 2
    return allowed
