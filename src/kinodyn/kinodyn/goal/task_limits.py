"""A goal's `limits` and `effort_weights`, applied to one robot."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from kinodyn.arrays import Array, frozen
from kinodyn.errors import InputError
from kinodyn.goal import schema
from kinodyn.goal.fields import GoalFields
from kinodyn.goal.sections import GoalLimits
from kinodyn.model import Limits, Robot
from kinodyn.model.limits import ROUNDED_LIMIT

SYMMETRIC_LIMITS = ("velocity", "acceleration", "jerk", "effort", "effort_rate")

_ROUNDED_RATE = 1e-4  # a share of a limit: 3.1416 rad/s means a limit of π


def _entries(robot: Robot, value: Any, name: str) -> Iterator[tuple[int, Any]]:
    """(joint index, entry) for each joint that one value for all, a list or a partial map speaks of."""
    names = robot.joint_names
    if isinstance(value, Mapping):
        for joint, entry in value.items():
            if joint not in names:
                raise schema.unknown("joint", joint, names, name)
            yield names.index(joint), entry
    elif isinstance(value, tuple):
        if len(value) != robot.dof:
            raise InputError(f"expected {robot.dof} values ({', '.join(names)}); got {len(value)}", field=name)
        yield from enumerate(value)
    elif value is not None:
        yield from enumerate([value] * robot.dof)


def _looser(robot: Robot, joint: int, kind: str, asked: str, own: str) -> InputError:
    unit = robot.unit(joint, kind)
    return InputError(
        f"{asked} {unit} is looser than the {own} {unit} that {robot.joint_names[joint]} has. A goal can only "
        "tighten limits; the robot's own are set when it is loaded",
        field=f"limits.{kind}",
    )


def tightened(robot: Robot, asked: GoalLimits) -> Limits:
    """The robot's limits under a goal's. Raises `InputError` for one that is looser by more than rounding.

    `effort` caps the torque at every speed, and `scale.effort` is a reserve on the curve and the RMS limit too. A robot
    without masses gets no limit on torque, since none can be held.
    """
    changed: dict[str, Array] = {}
    for kind in ("effort", "effort_rate"):
        if getattr(asked, kind) is not None:
            robot.require_masses("this limit", f"limits.{kind}")
    if asked.position is not None:
        lower, upper = np.array(robot.limits.lower), np.array(robot.limits.upper)
        for joint, entry in _entries(robot, asked.position, "limits.position"):
            low, high = entry if isinstance(entry, tuple) else (-entry, entry)
            if low < lower[joint] - ROUNDED_LIMIT or high > upper[joint] + ROUNDED_LIMIT:
                own = f"[{lower[joint]:.12g}, {upper[joint]:.12g}]"
                raise _looser(robot, joint, "position", f"[{low:.12g}, {high:.12g}]", own)
            lower[joint], upper[joint] = np.clip([low, high], lower[joint], upper[joint])
        changed.update(lower=frozen(lower), upper=frozen(upper))
    for kind in SYMMETRIC_LIMITS:
        bounds, shares = getattr(asked, kind), getattr(asked.scale, kind)
        if bounds is None and shares is None:
            continue
        limit = getattr(robot.limits, kind).tolist()
        for joint, bound in _entries(robot, bounds, f"limits.{kind}"):
            if bound > limit[joint] * (1 + _ROUNDED_RATE):
                raise _looser(robot, joint, kind, f"{bound:.12g}", f"{limit[joint]:.12g}")
            limit[joint] = min(bound, limit[joint])
        for joint, share in _entries(robot, shares, f"limits.scale.{kind}"):
            limit[joint] *= share
        changed[kind] = frozen(limit)
    if asked.scale.effort is not None:
        rms, curves = np.array(robot.limits.rms_effort), np.array(robot.limits.effort_at_speed)
        for joint, share in _entries(robot, asked.scale.effort, "limits.scale.effort"):
            rms[joint] *= share
            curves[joint, :, 1] *= share
        changed.update(rms_effort=rms, effort_at_speed=curves)
    limits = replace(robot.limits, **changed) if changed else robot.limits
    return limits if robot.has_masses else limits._without_torque()


def effort_weights(robot: Robot, goal: GoalFields, limits: Limits) -> Array:
    """R in ∫τᵀRτ dt, n×n. By default each joint counts by the share of its limit."""
    asked: Any = goal.effort_weights
    effort_limit = limits.effort
    if isinstance(asked, tuple) and asked and isinstance(asked[0], tuple):
        weights = _weight_matrix(robot, np.array(asked))
    else:
        # A joint without a limit is weighted like the strongest that has one, so that its torque is never free.
        limited = np.isfinite(effort_limit)
        diagonal = np.where(limited, effort_limit, effort_limit[limited].max() if limited.any() else 1.0) ** -2.0
        for joint, weight in _entries(robot, asked, "effort_weights"):
            diagonal[joint] = weight
        weights = np.diag(diagonal)
    if not weights.any():
        raise InputError("at least one weight must be above zero", field="effort_weights")
    return weights


def _weight_matrix(robot: Robot, matrix: Array) -> Array:
    if len(matrix) != robot.dof:
        size = len(matrix)
        raise InputError(f"expected a {robot.dof}×{robot.dof} matrix; got {size}×{size}", field="effort_weights")
    round_off = 1e-9 * np.abs(matrix).max()
    if np.abs(matrix - matrix.T).max() > round_off:
        raise InputError("the matrix must be symmetric", field="effort_weights")
    if (least := np.linalg.eigvalsh(matrix)[0]) < -round_off:
        raise InputError(f"the matrix has a negative eigenvalue, {least:g}", field="effort_weights")
    return (matrix + matrix.T) / 2
