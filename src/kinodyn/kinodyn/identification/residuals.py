"""What a fit's residuals say that its model lacks."""

from itertools import combinations

import numpy as np

from kinodyn.arrays import Array
from kinodyn.identification.samples import Samples
from kinodyn.model import Robot
from kinodyn.model.actuators import smooth_sign

_MOST_SAMPLES = 4000
_NEGLIGIBLE = 0.005  # of a joint's torque: a residual this small points to nothing
_ROOT_GAIN = 0.1  # of a joint's squared residual, from which friction by the root of speed is tried
_COUPLING_GAIN = 0.25  # of two joints' squared residuals, from which a coupling is named


def suggests_root_damping(samples: Samples, errors: Array) -> bool:
    """Whether such friction would explain a good part of any joint's `errors` (K, n)."""
    samples, errors = _thinned(samples, errors)
    for joint, error in enumerate(errors.T):
        own = _own_columns(samples, joint)
        before = _left(own[:, :-1], error)
        if before - _left(own, error) > _ROOT_GAIN * (before + _floor(samples, joint)):
            return True
    return False


def suspected_couplings(robot: Robot, samples: Samples, errors: Array) -> list[str]:
    """Notes on the pairs of joints whose `errors` (K, n) a motor that turns with both would explain."""
    samples, errors = _thinned(samples, errors)
    known = robot.actuators.motors.gearing[robot.dof :] != 0
    gains = {
        (first, second, sign): _coupling_gain(samples, errors, first, second, sign)
        for first, second in combinations(range(robot.dof), 2)
        for sign in (1, -1)
        if not known[:, [first, second]].all(axis=1).any()
    }
    notes, named = [], set[int]()
    for (first, second, sign), gain in sorted(gains.items(), key=lambda item: -item[1]):
        if gain > _COUPLING_GAIN and named.isdisjoint((first, second)):
            named.update((first, second))
            one, other = robot.joint_names[first], robot.joint_names[second]
            notes.append(
                f"the residuals point to a coupling: a motor that turns with {one} {'+' if sign > 0 else '-'} {other} "
                f"would explain {gain:.0%} of their squared error. Try --couple {one},{'-' * (sign < 0)}{other}"
            )
    return notes


def _coupling_gain(samples: Samples, errors: Array, first: int, second: int, sign: int) -> float:
    """The share of the two joints' squared errors that a motor with no negative figure explains."""
    from scipy.optimize import nnls

    speed = samples.velocities[:, first] + sign * samples.velocities[:, second]
    acceleration = samples.accelerations[:, first] + sign * samples.accelerations[:, second]
    motor = np.column_stack([acceleration, speed, smooth_sign(speed)])
    rows, floor = [], 0.0
    for joint, factor in ((first, 1), (second, sign)):
        own, columns = _own_columns(samples, joint), np.column_stack([factor * motor, errors[:, joint]])
        rows.append(columns - own @ np.linalg.lstsq(own, columns, rcond=None)[0])
        floor += _floor(samples, joint)
    stacked = np.vstack(rows)
    before = float(stacked[:, -1] @ stacked[:, -1])
    return float(before - nnls(stacked[:, :-1], stacked[:, -1])[1] ** 2) / (before + floor)


def _thinned(samples: Samples, errors: Array) -> tuple[Samples, Array]:
    rows = slice(None, None, len(errors) // _MOST_SAMPLES + 1)
    return samples.part(rows), errors[rows]


def _own_columns(samples: Samples, joint: int) -> Array:
    """(K, 5): what a joint's own drive can explain, with the root of its speed last."""
    laws = (samples.accelerations, samples.velocities, samples.friction_signs, samples.friction_roots)
    return np.column_stack([np.ones(len(samples.times)), *(law[:, joint] for law in laws)])


def _left(columns: Array, error: Array) -> float:
    return float(np.sum((error - columns @ np.linalg.lstsq(columns, error, rcond=None)[0]) ** 2))


def _floor(samples: Samples, joint: int) -> float:
    return _NEGLIGIBLE**2 * float(np.sum(samples.torques[:, joint] ** 2)) + 1e-18
