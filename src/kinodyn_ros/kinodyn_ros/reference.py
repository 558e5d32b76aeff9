"""A JointTrajectory as joint_trajectory_controller reads it: what it rejects, and the curve that it follows."""

from collections.abc import Callable

import numpy as np
from scipy.interpolate import CubicHermiteSpline, make_interp_spline
from trajectory_msgs.msg import JointTrajectory

from kinodyn.arrays import Array
from kinodyn.errors import InputError
from kinodyn.motion import Motion, State
from kinodyn_ros.motions import seconds_of

_RESTING_SPEED = float(np.finfo(np.float32).eps)
_COLUMNS = ("positions", "velocities", "accelerations", "effort")


class Reference:
    """The curve through a trajectory's points, in seconds from now and in the order of `joint_names`.

    It is quintic where the points have accelerations, cubic where they have only velocities, and else linear.
    The trajectory's time 0 is `delay` seconds from now. Up to its first point, the curve leads in from `current`.
    Raises `InputError` for a trajectory that the controller would reject.
    """

    def __init__(
        self, trajectory: JointTrajectory, joint_names: list[str], current: State, delay: float, *, takes_effort: bool
    ) -> None:
        columns = _columns(trajectory, joint_names)
        times = delay + np.array([seconds_of(point.time_from_start) for point in trajectory.points])
        if (np.diff(times) <= 0).any():
            raise InputError("the times of the points do not strictly increase", field="time_from_start")
        if times[-1] < 0:
            raise InputError(f"the trajectory ended {-times[-1]:.3f} s ago", field="header.stamp")
        if "velocities" in columns and np.abs(columns["velocities"][-1]).max() > _RESTING_SPEED:
            raise InputError("the last point is not at rest", field="velocities")
        if "effort" in columns and not takes_effort:
            raise InputError("is filled, but the parameter feedforward is not 'message'", field="effort")
        if times[0] > 0 or len(times) == 1:
            times = np.r_[min(0.0, times[0] - 1e-3), times]
            first = current._asdict()
            columns = {name: np.vstack([first.get(name, rows[0]), rows]) for name, rows in columns.items()}
        self.duration = float(times[-1])
        self._times = times
        self._effort = make_interp_spline(times, columns["effort"], k=1) if "effort" in columns else None
        self._curve = _curve(joint_names, times - times[0], columns)

    def sample(self, times: Array) -> State:
        """(K, n) states at K times. After the end, the arm is to rest at the last point."""
        positions, velocities, accelerations = self._curve(np.minimum(times, self.duration) - self._times[0])
        moving = (times < self.duration)[:, None]
        return State(positions, velocities * moving, accelerations * moving)

    def effort(self, time: float) -> Array | None:
        """The trajectory's own feedforward (n,), if it has one and has not ended."""
        return None if self._effort is None or time > self.duration else self._effort(time)


def _columns(trajectory: JointTrajectory, joint_names: list[str]) -> dict[str, Array]:
    """The fields that the points fill, each (N, n)."""
    names = list(trajectory.joint_names)
    if sorted(names) != sorted(joint_names):
        raise InputError(f"expected each of {', '.join(joint_names)}; got {', '.join(names)}", field="joint_names")
    if not trajectory.points:
        raise InputError("there are none", field="points")
    order = [names.index(name) for name in joint_names]
    columns = {}
    for field in _COLUMNS:
        rows = [getattr(point, field) for point in trajectory.points]
        if field == "positions" or any(rows):
            if any(len(row) != len(names) for row in rows) or not np.isfinite(rows).all():
                raise InputError(f"expected {len(names)} finite numbers in every point", field=field)
            columns[field] = np.array(rows)[:, order]
    return columns


def _curve(names: list[str], times: Array, columns: dict[str, Array]) -> Callable[[Array], tuple[Array, ...]]:
    positions, velocities, accelerations = (columns.get(field) for field in _COLUMNS[:3])
    assert positions is not None
    if velocities is None:
        spline = make_interp_spline(times, positions, k=1)
    elif accelerations is None:
        spline = CubicHermiteSpline(times, positions, velocities)
    else:
        return Motion.from_samples(names, times, positions, velocities, accelerations).sample
    return lambda at: (spline(at), spline(at, 1), spline(at, 2))
