"""The peaks of joint torque and of its rate along a curve, and its integrals.

The part of friction that changes sharply where a motor reverses is never interpolated. It follows from the
velocity polynomial wherever it is wanted.
"""

from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kinodyn.arrays import Array, Indices
from kinodyn.model import Limits, Robot
from kinodyn.model.actuators import FRICTION_SPEED
from kinodyn.model.limits import torque_on_curve
from kinodyn.motion.quintic import Curve
from kinodyn.verification.numerics.peaks import CELLS, GRID, PeakSearch
from kinodyn.verification.numerics.pieces import FIT_TOLERANCE, SLOPE_ERROR, Pieces, fit, interpolation
from kinodyn.verification.wrenches import Wrenches

_FRICTION_BAND = 8 * FRICTION_SPEED  # beyond this speed, Coulomb friction is constant to 2e-7
_BISECTIONS = 24  # of a cell
_SIMPSON = np.r_[1.0, np.tile([4.0, 2.0], CELLS // 2)[:-1], 1.0] / (3 * CELLS)


class TorqueProfile(NamedTuple):
    torque: PeakSearch
    rate: PeakSearch
    """All zero if no joint has a limit on it."""
    at_speed: PeakSearch
    """Of torque as a share of what the speed-torque curve allows; zero for a joint without one."""
    cost: float
    """∫τᵀRτ dt, or 0 without weights."""
    squares: Array
    """(n,) ∫τ² dt, as `work` is ∫max(τ·v, 0) dt. Both are zero unless `integrals` are asked for."""
    work: Array


def torque_profile(
    robot: Robot,
    curve: Curve,
    limits: Limits,
    weights: Array | None,
    *,
    integrals: bool = False,
    wrenches: Wrenches | None = None,
) -> TorqueProfile:
    """Locate the peaks on `curve`, under `wrenches`. Raises `TooWild` where that would take unbounded work."""
    torque, rate, cost = PeakSearch(limits.effort), PeakSearch(limits.effort_rate, jumps=True), 0.0
    at_speed, curves = PeakSearch(np.ones(robot.dof)), limits.curves()
    squares, work = np.zeros((2, robot.dof))
    smooth = _SmoothTorque(robot, limits)

    def share_formula(values: Array, joint: Indices) -> Array:
        allowed = np.full(values.shape[1:], np.inf)
        for index, points in curves.items():
            own = joint[:, 0] == index
            allowed[own] = torque_on_curve(points, values[1, own])
        return smooth.torque_formula(values, joint) / allowed

    stretches = [(robot, curve)] if wrenches is None else wrenches.stretches(robot, curve)
    fits = (fit(robot, part, smooth if each is robot else _SmoothTorque(each, limits)) for each, part in stretches)
    for pieces in chain.from_iterable(fits):
        speed, acceleration = pieces.states[1:]
        nodes = pieces.values[None]
        if smooth.has_friction or curves:
            nodes = np.array([pieces.values, *smooth.by_motor(speed)])
        grid = torque.add(pieces, nodes, smooth.torque_formula)
        if weights is not None:
            flat = grid.reshape(robot.dof, -1)
            cost += float(((weights @ flat) * flat).sum(axis=0).reshape(-1, CELLS + 1) @ _SIMPSON @ pieces.steps)
        if integrals:
            squares += grid**2 @ _SIMPSON @ pieces.steps
            work += np.maximum(grid * (speed @ GRID), 0.0) @ _SIMPSON @ pieces.steps
        if smooth.has_rate_limit:
            friction = [*smooth.by_motor(speed), *smooth.by_motor(acceleration)] if smooth.has_friction else []
            rate.add(pieces, np.array([pieces.slopes(), *friction]), smooth.rate_formula)
        if curves:
            at_speed.add(pieces, nodes, share_formula)
            for joint, points in curves.items():
                at_speed.add_places(pieces, nodes, share_formula, joint, *_crossings(speed[joint], _corners(points)))
    return TorqueProfile(torque, rate, at_speed, cost, squares, work)


def _corners(points: Array) -> Array:
    """The signed speeds at which a curve bends upwards. There the share can peak in a cusp, which no grid finds."""
    slopes = np.diff(points[:, 1]) / np.diff(points[:, 0])
    speeds = points[np.diff(slopes, prepend=0.0, append=0.0) > 0, 0]
    return np.concatenate([speeds, -speeds])


def _crossings(speed: Array, levels: Array) -> tuple[Indices, Array]:
    """The pieces, and the fractions of them, at which the polynomials `speed` (P, nodes) pass any of `levels`."""
    is_above = (speed @ GRID)[None] > levels[:, None, None]
    level, piece, cell = np.nonzero(is_above[..., 1:] != is_above[..., :-1])
    fraction, step = (cell + 0.5) / CELLS, 0.25 / CELLS
    for _ in range(_BISECTIONS if len(cell) else 0):
        found = np.einsum("kp,kp->k", speed[piece], interpolation(fraction[:, None])[..., 0])
        fraction += np.where((found > levels[level]) == is_above[level, piece, cell], step, -step)
        step /= 2
    return piece, fraction


class _SmoothTorque:
    """Joint torque without the sharp part of friction, and the formulas that add that part again."""

    def __init__(self, robot: Robot, limits: Limits) -> None:
        self._robot, self._limits, self._motors = robot, limits, robot.actuators.motors
        self.size = robot.dof
        self.has_friction = bool(self._motors.steepest.any())
        self.has_rate_limit = bool(np.isfinite(limits.effort_rate).any())
        self._coupled = range(robot.dof, len(self._motors.gearing))
        self._least_limit = np.minimum(limits.effort, limits.rms_effort)
        for joint, points in limits.curves().items():
            self._least_limit[joint] = min(self._least_limit[joint], points[:, 1].min())

    def __call__(self, states: Array) -> Array:
        q, v, a = states
        torque = self._robot.inverse_dynamics(q.T, v.T, a.T).T
        return torque - self._robot.actuators.sharp_torque(v.T).T if self.has_friction else torque

    def by_motor(self, rates: Array) -> list[Array]:
        """The joints' `rates` (n, P, nodes), then that of each coupled motor, repeated for every joint."""
        coupled = [np.tensordot(self._motors.gearing[motor], rates, 1) for motor in self._coupled]
        return [rates, *(np.broadcast_to(each, rates.shape) for each in coupled)]

    def torque_formula(self, values: Array, joint: Indices) -> Array:
        """From the smooth torque and the speeds `by_motor`."""
        if not self.has_friction:
            return values[0]
        torque = values[0] + self._motors.sharp_torque(values[1], joint)
        for motor, speed in zip(self._coupled, values[2:], strict=True):
            torque += self._motors.gearing[motor, joint] * self._motors.sharp_torque(speed, motor)
        return torque

    def rate_formula(self, values: Array, joint: Indices) -> Array:
        """From the smooth torque's rate, then the speeds and the accelerations `by_motor`."""
        if not self.has_friction:
            return values[0]
        speeds, accelerations = np.split(values[1:], 2)
        rate = values[0] + self._motors.sharp_slope(speeds[0], joint) * accelerations[0]
        for motor, speed, acceleration in zip(self._coupled, speeds[1:], accelerations[1:], strict=True):
            rate += self._motors.gearing[motor, joint] * self._motors.sharp_slope(speed, motor) * acceleration
        return rate

    def too_long(self, pieces: Pieces) -> NDArray[np.bool_] | bool:
        """Where friction switches too quickly for the search grid."""
        if not self.has_friction:
            return False
        speed, acceleration = self._of_motors(pieces.states[1]), self._of_motors(pieces.states[2])
        quickly = _largest(acceleration) * pieces.steps > CELLS * FRICTION_SPEED
        if not quickly.any():
            return False
        high, low = speed.max(axis=2), speed.min(axis=2)
        # Between these nodes a quartic leaves the range of its values by under a quarter of that range.
        switches = np.maximum(low, -high) - (high - low) / 4 < _FRICTION_BAND
        return (switches & quickly)[self._motors.steepest != 0].any(axis=0)

    def allowed_error(self, pieces: Pieces) -> Array:
        # The fit must serve the verdict (the limit) and the cost (the torques that occur), and stay above round-off.
        size = _largest(pieces.values)
        largest = size.max()
        allowed = FIT_TOLERANCE * np.maximum(size, np.minimum(self._least_limit, largest)[:, None])
        if self.has_rate_limit:
            of_motors = self._motors.steepest[:, None] * _largest(self._of_motors(pieces.states[2]))
            steepest_friction = np.abs(self._motors.gearing.T) @ of_motors
            rate, limit = _largest(pieces.slopes()), self._limits.effort_rate[:, None]
            # Where the rate stays far below its limit, a hundredth of the room that is left will do.
            room = limit - 2 * (rate + steepest_friction)
            rate_error = np.maximum(FIT_TOLERANCE * np.maximum(rate, limit), room / 100)
            allowed = np.minimum(allowed, rate_error * pieces.steps / SLOPE_ERROR)
        return allowed + 1e-13 * (1 + largest)

    def _of_motors(self, rates: Array) -> Array:
        return self._motors.from_joints(rates.T).T


def _largest(nodes: Array) -> Array:
    return np.abs(nodes.transpose(2, 0, 1), order="C").max(axis=0)  # NumPy reduces a leading axis faster
