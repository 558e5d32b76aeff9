"""The peaks of joint torque and of its rate along a curve, and the integrated cost.

Coulomb friction, which switches sharply where a velocity changes sign, is never interpolated. It follows from the
velocity polynomial wherever it is wanted.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kinodyn.arrays import Array, Indices
from kinodyn.model import Limits, Robot
from kinodyn.model.actuators import FRICTION_SPEED, smooth_sign, smooth_sign_slope
from kinodyn.motion.quintic import Curve
from kinodyn.verification.numerics.peaks import CELLS, PeakSearch
from kinodyn.verification.numerics.pieces import FIT_TOLERANCE, SLOPE_ERROR, Pieces, fit

_FRICTION_BAND = 8 * FRICTION_SPEED  # beyond this speed, friction is constant to 2e-7
_SIMPSON = np.r_[1.0, np.tile([4.0, 2.0], CELLS // 2)[:-1], 1.0] / (3 * CELLS)


class TorqueProfile(NamedTuple):
    torque: PeakSearch
    rate: PeakSearch
    """All zero if no joint has a limit on it."""
    cost: float
    """∫τᵀRτ dt, or 0 without weights."""


def torque_profile(robot: Robot, curve: Curve, limits: Limits, weights: Array | None) -> TorqueProfile:
    """Locate the peaks on `curve`. Raises `TooWild` where that would take unbounded work."""
    torque, rate, cost = PeakSearch(limits.effort), PeakSearch(limits.effort_rate, jumps=True), 0.0
    smooth = _SmoothTorque(robot, limits)

    def torque_formula(values: Array, joint: Indices) -> Array:
        return values[0] + robot.friction[joint] * smooth_sign(values[1]) if smooth.has_friction else values[0]

    def rate_formula(values: Array, _: Indices) -> Array:
        return values[0] + values[2] * smooth_sign_slope(values[1]) if smooth.has_friction else values[0]

    for pieces in fit(robot, curve, smooth):
        speed, acceleration = pieces.states[1:]
        nodes = np.array([pieces.values, speed]) if smooth.has_friction else pieces.values[None]
        grid = torque.add(pieces, nodes, torque_formula)
        if weights is not None:
            flat = grid.reshape(robot.dof, -1)
            cost += float(((weights @ flat) * flat).sum(axis=0).reshape(-1, CELLS + 1) @ _SIMPSON @ pieces.steps)
        if smooth.has_rate_limit:
            friction = [speed, robot.friction[:, None, None] * acceleration] if smooth.has_friction else []
            rate.add(pieces, np.array([pieces.slopes(), *friction]), rate_formula)
    return TorqueProfile(torque, rate, cost)


class _SmoothTorque:
    """Joint torque without Coulomb friction."""

    def __init__(self, robot: Robot, limits: Limits) -> None:
        self._robot, self._limits = robot, limits
        self.size = robot.dof
        self.has_friction = bool(robot.friction.any())
        self.has_rate_limit = bool(np.isfinite(limits.effort_rate).any())

    def __call__(self, states: Array) -> Array:
        q, v, a = states
        torque = self._robot.inverse_dynamics(q.T, v.T, a.T).T
        return torque - self._robot.actuators.coulomb_torque(v.T).T if self.has_friction else torque

    def too_long(self, pieces: Pieces) -> NDArray[np.bool_] | bool:
        """Where friction switches too quickly for the search grid."""
        if not self.has_friction:
            return False
        quickly = _largest(pieces.states[2]) * pieces.steps > CELLS * FRICTION_SPEED
        if not quickly.any():
            return False
        high, low = pieces.states[1].max(axis=2), pieces.states[1].min(axis=2)
        # Between these nodes a quartic leaves the range of its values by under a quarter of that range.
        switches = np.maximum(low, -high) - (high - low) / 4 < _FRICTION_BAND
        return (switches & quickly)[self._robot.friction != 0].any(axis=0)

    def allowed_error(self, pieces: Pieces) -> Array:
        # The fit must serve the verdict (the limit) and the cost (the torques that occur), and stay above round-off.
        size = _largest(pieces.values)
        largest = size.max()
        allowed = FIT_TOLERANCE * np.maximum(size, np.minimum(self._limits.effort, largest)[:, None])
        if self.has_rate_limit:
            steepest_friction = self._robot.friction[:, None] / FRICTION_SPEED * _largest(pieces.states[2])
            rate, limit = _largest(pieces.slopes()), self._limits.effort_rate[:, None]
            # Where the rate stays far below its limit, a hundredth of the room that is left will do.
            room = limit - 2 * (rate + steepest_friction)
            rate_error = np.maximum(FIT_TOLERANCE * np.maximum(rate, limit), room / 100)
            allowed = np.minimum(allowed, rate_error * pieces.steps / SLOPE_ERROR)
        return allowed + 1e-13 * (1 + largest)


def _largest(nodes: Array) -> Array:
    return np.abs(nodes.transpose(2, 0, 1), order="C").max(axis=0)  # NumPy reduces a leading axis faster
