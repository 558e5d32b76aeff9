"""Whether a log can be this robot's, in SI units. Each refusal names the likely cause."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from kinodyn.arrays import Array
from kinodyn.errors import InputError
from kinodyn.identification.log import Log
from kinodyn.identification.samples import Samples
from kinodyn.model import Robot

_LARGEST = 1e12
_LEAST_MOVE = (0.01, 0.002)  # [rad], [m]
_FASTEST = 40.0  # [rad/s or m/s] for a joint that has no limit
_USUAL_RATIO, _POSSIBLE_RATIO = (0.6, 1.7), (0.35, 4.0)  # of the logged gravity torque to the model's


def require_values(robot: Robot, log: Log) -> None:
    """Raise `InputError` unless `log` has usable positions and efforts for every joint of `robot`."""
    if log.positions.shape[1:] != (robot.dof,):
        cause = f"expected a column for each of {', '.join(robot.joint_names)}; got the shape {log.positions.shape}"
        raise InputError(cause, field="positions")
    if not len(log.times):
        raise InputError("it has no samples")
    for kind, table in (("position", log.positions), ("effort", log.efforts)):
        for name, column in zip(robot.joint_names, table.T, strict=True):
            values = column[np.isfinite(column)]
            if not len(values):
                raise InputError(f"it has no {kind} for {name}; the driver must report it")
            if (largest := np.abs(values).max()) > _LARGEST:
                raise InputError(f"no arm measures {largest:g}", field=f"{name}/{kind}")
    if np.nanmin(log.efforts) == np.nanmax(log.efforts):
        raise InputError(f"every effort is {np.nanmax(log.efforts) + 0:g}; the driver must report torque or current")


def require_si_positions(robot: Robot, joint: int, values: Array, step: float) -> None:
    """Raise `InputError` if a joint's `values` (K,), `step` [s] apart, cannot be in rad or m."""
    limits, sliding, unit = robot.limits, bool(robot.prismatic[joint]), robot.unit(joint, "position")
    lower, upper = limits.lower[joint], limits.upper[joint]
    low, high = np.percentile(values, [0.1, 99.9])
    lag = min(max(1, round(0.02 / step)), len(values) // 4)
    speed = np.percentile(np.abs(values[lag:] - values[:-lag]), 90) / (lag * step)
    slack, fastest = 0.1 if sliding else 0.5, min(5 * limits.velocity[joint], _FASTEST)
    if low < lower - slack or high > upper + slack:
        finding = (
            f"it reaches {low if low < lower - slack else high:.4g}, but its range is {lower:.4g} to {upper:.4g} {unit}"
        )
        if not sliding and max(-low, high) <= 2 * np.pi + 0.01:
            raise InputError(
                f"{finding}; its zero is not the robot's, or the log is in degrees", field=_column(robot, joint)
            )
    elif speed > max(fastest, 5.0):
        finding = f"it moves at {speed:.4g} {unit}/s, which this joint cannot"
    else:
        return
    other, heading = ("millimetres", "[mm]") if sliding else ("degrees", "[deg]")
    cause = f"{finding}. The log seems to be in {other}: convert it, or end those headings in {heading}"
    raise InputError(cause, field=_column(robot, joint))


def _column(robot: Robot, joint: int) -> str:
    return f"{robot.joint_names[joint]}/position"


def require_motion(robot: Robot, positions: Sequence[Array], noises: Sequence[float]) -> NDArray[np.bool_]:
    """Which joints move by more than their noise."""
    spans = np.array([np.ptp(values) for values in positions])
    moving = spans > np.where(robot.prismatic, _LEAST_MOVE[1], _LEAST_MOVE[0]) + 12 * np.array(noises)
    if not moving.any():
        most = f"{spans.max():.2g} {robot.unit(int(spans.argmax()), 'position')}"
        raise InputError(
            f"the arm stood still: no joint moves by more than {most}. `kinodyn excite` makes a motion to log"
        )
    return moving


def compare_gravity(robot: Robot, samples: Samples, *, insist: bool, loaded: bool) -> list[str]:
    """Refuse torques far from the model's on the joints that gravity loads, or with `insist` only warn of them.

    An arm that is `loaded` with an unknown payload may need any amount more.
    """
    part = samples.part(slice(None, None, len(samples.times) // 3000 + 1))
    q, v, a = part.positions, part.velocities, part.accelerations
    gravity = robot.gravity_torque(q)
    inertial = robot.inverse_dynamics(q, v, a) - robot.friction_torque(v) - gravity
    loads = np.sqrt(np.mean(gravity**2, axis=0))
    ratios = {}
    for joint in np.flatnonzero(loads > max(0.2 * loads.max(), 1e-6)):
        columns = np.column_stack([values[:, joint] for values in (gravity, inertial, a, v, part.friction_signs)])
        # Only what inertia and friction cannot mimic tells of the scale.
        own = columns[:, 0] - columns[:, 1:] @ np.linalg.lstsq(columns[:, 1:], columns[:, 0], rcond=None)[0]
        if np.sqrt(np.mean(own**2)) > 0.3 * loads[joint]:
            ratios[int(joint)] = float(own @ part.torques[:, joint] / (own @ own))
    if not ratios:
        return [] if insist else ["gravity hardly loads the joints here, so the unit of the efforts is not checked"]

    def outside(bounds: tuple[float, float]) -> list[int]:
        odd = [j for j, ratio in ratios.items() if ratio < bounds[0] or (ratio > bounds[1] * (10 if loaded else 1))]
        return sorted(odd, key=lambda joint: -loads[joint])

    if not (odd := outside(_POSSIBLE_RATIO) or outside(_USUAL_RATIO)):
        return []
    ratio = ratios[odd[0]]
    finding = f"the logged torque of {robot.joint_names[odd[0]]} is {ratio:.2g} times what gravity needs by the model"
    if insist or not outside(_POSSIBLE_RATIO):
        return [f"{finding}; check the unit of the efforts, and the payload"]
    if abs(ratio) < 0.01:
        cause = "The driver may report torque without gravity, or a motor's own torque before its gear"
    elif ratio < 0:
        cause = (
            "Its effort may have the other sign (give a negative effort scale), or the arm is mounted another way up"
        )
    else:
        cause = f"The efforts may be in amperes: give the effort scale in N·m/A, for this joint about {1 / ratio:.3g}"
    others = "Positions in degrees, or mixed-up joints, would also do this"
    raise InputError(f"{finding}. {cause}. {others}. If the model is at fault, give an effort scale of 1")
