"""Where and how fast an excitation may go. Its motion is a uniform cubic B-spline through control points (K, n)."""

import numpy as np

from kinodyn.arrays import Array
from kinodyn.collision.checker import ValidityTest
from kinodyn.goal import Task
from kinodyn.verification.checks.speed_envelope import allowed_speed
from kinodyn.verification.checks.tool import tool_limits

_BASIS = np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) / 6
_SLOPE = np.diag([1.0, 2, 3], 1)
_DENSE = np.arange(40) / 40  # of each span
_EDGE = 0.03  # of a joint's range, kept free at each end
_PADDINGS = (0.02, 0.005, 0.0)  # [m] beyond the goal's clearance: the first that the start has
_STRIDE = 0.04  # [rad or m] between postures that are tested for collisions


def spline_states(points: Array, span: float, shares: Array) -> Array:
    """Positions, velocities and accelerations (3, samples, n) at `shares` of each of the K − 3 spans."""
    windows = np.lib.stride_tricks.sliding_window_view(points, 4, axis=0).swapaxes(1, 2)
    powers = np.vander(shares, 4, increasing=True)
    weights = np.array([powers, powers @ _SLOPE / span, powers @ _SLOPE @ _SLOPE / span**2]) @ _BASIS
    return (weights[:, None] @ windows).reshape(3, -1, points.shape[1])


class ExcitationLimits:
    """Position and rate limits hold everywhere, by the control points. The rest is tested at samples.

    `span` [s] is the time between knots, and `share` how much of each rate limit may be used.
    """

    def __init__(self, task: Task, span: float, share: float) -> None:
        self.span = span
        self._task = task
        robot, limits, start = task.robot, task.limits, task.start
        farthest = np.where(robot.prismatic, 1.0, np.pi)
        lower, upper = np.maximum(limits.lower, start - farthest), np.minimum(limits.upper, start + farthest)
        edge = _EDGE * (upper - lower)
        speed = np.where(np.isfinite(limits.velocity), limits.velocity, np.where(robot.prismatic, 1.0, 3.0))
        rates = [
            share * limit * span**order for order, limit in enumerate((speed, limits.acceleration, limits.jerk), 1)
        ]
        self._bounds = [(np.minimum(lower + edge, start), np.maximum(upper - edge, start)), *((-r, r) for r in rates)]
        self._holding = np.abs(robot.gravity_torque(start)) if robot.has_masses else np.zeros(robot.dof)
        self._share = 0.98 * share
        self._collisions = _validity_test(task, np.abs(start) + farthest)

    def bump_sizes(self, points: Array, bump: Array) -> tuple[Array, Array]:
        """For each joint, the least and the most multiple of `bump` (K,) that may be added to `points`."""
        least, most = [], []
        for lower, upper in self._bounds:
            acts = np.abs(bump) > 1e-9
            ends = np.array([lower - points[acts], upper - points[acts]]) / bump[acts, None]
            least.append(ends.min(axis=0))
            most.append(ends.max(axis=0))
            points, bump = np.diff(points, axis=0), np.diff(bump)
        return 0.999 * np.vstack(least).max(axis=0), 0.999 * np.vstack(most).min(axis=0)

    def admits(self, points: Array) -> bool:
        """Whether speeds, the torque and its rate are within bounds, and nothing collides."""
        task, (q, v, a) = self._task, spline_states(points, self.span, _DENSE)
        if (np.abs(v) > 0.95 * allowed_speed(task.robot, q, v)).any():
            return False
        if task.robot.has_masses and not self._admits_torque(task.robot.inverse_dynamics(q, v, a), v):
            return False
        if any(limit.order and limit.share(q, v, a).max() > 0.98 for limit in tool_limits(task)):
            return False
        if self._collisions is None:
            return True
        travelled = np.cumsum(np.abs(v).max(axis=1)) * self.span / len(_DENSE)
        return not any(map(self._collisions.collides, q[np.unique(travelled // _STRIDE, return_index=True)[1]]))

    def _admits_torque(self, torque: Array, velocities: Array) -> bool:
        limits = self._task.limits

        def usable(limit: Array) -> Array:
            return np.minimum(self._holding + self._share * (limit - self._holding), limit)

        rate = np.diff(torque, axis=0) * len(_DENSE) / self.span
        return bool(
            (np.abs(torque) <= usable(limits.effort_at(velocities))).all()
            and (np.abs(rate) <= 0.9 * limits.effort_rate).all()
            and (np.sqrt(np.mean(torque**2, axis=0)) <= usable(limits.rms_effort)).all()
        )


def _validity_test(task: Task, extent: Array) -> ValidityTest | None:
    """With the most padding that the start has. None if no pair can collide."""
    if not task.checker.pairs.groups:
        return None
    for padding in _PADDINGS:
        test = task.checker.validity(extent, padding)
        if not test.collides(task.start):
            break
    return test
