"""The spline's own block: limits on position and its rates, which hold always, and the costs that need no robot."""

import numpy as np

from kinodyn.arrays import Array
from kinodyn.goal import Task
from kinodyn.model import FRICTION_SPEED
from kinodyn.planning.nlp.block import Block
from kinodyn.planning.nlp.spline import Mesh, Spline
from kinodyn.planning.nlp.terms import Term
from kinodyn.planning.nlp.transcription import Units
from kinodyn.planning.routing.route import Route, ends_of

RATES = ("velocity", "acceleration", "jerk")
_PATH_WEIGHT = 0.01  # the share of the duration that is worth sparing one joint a move as long as the longest
_ROUNDING = 0.3  # of the mean pace, below which that length counts as a square
_SMOOTHING = 1e-7
_FRICTION_SHARE = 0.7  # of the limit on the rate of torque
_LEAST_RANGE = 2e-7  # [rad or m] an interior-point method needs an interior
_START_SLACK = 1 + 5e-5  # a start may be right at a limit; `verify` allows twice this


def knot_bounds(task: Task, route: Route, mesh: Mesh) -> tuple[Array, Array]:
    """Lower and upper bounds (N + 1, 3, n) on q, v and a: the start, the waypoints and the final rates."""
    upper = np.full((len(mesh.steps) + 1, 3, task.robot.dof), np.inf)
    lower = -upper
    for knot, leg in zip(mesh.ends, route, strict=True):
        if leg.waypoint.joints is not None:
            room = leg.waypoint.tolerance * 0.999
            lower[knot, 0], upper[knot, 0] = leg.end - room, leg.end + room
        elif leg.held is None:
            lower[knot, 0] = upper[knot, 0] = leg.end
    limits = task.limits
    for knot, order, fixed, limit in (
        (0, 0, task.start, np.inf),
        (0, 1, task.start_velocity, np.inf),
        (0, 2, task.start_acceleration, limits.acceleration),
        (-1, 1, task.target_velocity, limits.velocity),
        (-1, 2, task.target_acceleration, np.inf),
    ):
        lower[knot, order], upper[knot, order] = (-limit, limit) if fixed is None else (fixed, fixed)
    return lower, upper


def spline_block(term: Term, task: Task, route: Route, guess: Spline, units: Units) -> Block:
    """`interval_term` on every interval, and once more on a leg's last where its final control point needs a row."""
    mesh, limits, n = guess.mesh, task.limits, task.robot.dof
    count, ends = len(mesh.steps), np.array(mesh.ends)
    starts_still = _is_zero(task.start_velocity) and _is_zero(task.start_acceleration)
    ends_still = _is_zero(task.target_velocity) and _is_zero(task.target_acceleration)
    closing = ends[: len(ends) - ends_still] - 1
    intervals = np.concatenate([np.arange(count), closing])

    postures = np.vstack([task.start, ends_of(route)[-1]])
    lowest, highest = np.minimum(limits.lower, postures.min(axis=0)), np.maximum(limits.upper, postures.max(axis=0))
    padding = np.where(highest - lowest < _LEAST_RANGE, _LEAST_RANGE, 0.0)
    half_range = np.clip((highest - lowest) / 2, 1e-3, 1e3)
    rates = np.array([getattr(limits, kind) for kind in RATES]) * (1.0 if starts_still else _START_SLACK)
    # Where a joint reverses, friction's rate is its slope times the acceleration: a spike that no checkpoint sees.
    with np.errstate(divide="ignore"):
        rates[1] = np.minimum(rates[1], _FRICTION_SHARE * limits.effort_rate * FRICTION_SPEED / task.robot.friction)
    scales = units.of_rates[:, None] / np.vstack([half_range, rates])

    upper = np.full((len(intervals), 4, n), np.inf)
    lower = -upper
    lower[:, 0], upper[:, 0] = ((x - units.origin) / half_range for x in (lowest - padding, highest + padding))
    upper[:count, 1:] = np.where(np.isfinite(rates), 1.0, np.inf)
    lower[:count, 1:] = -upper[:count, 1:]
    # A row that the ends already fix could only make the problem degenerate.
    settled = np.zeros((len(intervals), 4), dtype=bool)
    settled[:2, 0] = starts_still
    settled[0, 1] = task.start_acceleration is not None and (
        mesh.rigid[0] == mesh.steps[0] or not task.start_acceleration.any()
    )
    settled[count - 1, 0] = ends_still and route[-1].is_fixed
    settled[count - 1, 1] = task.target_velocity is not None and _is_zero(task.target_acceleration)
    settled[count - 1, 2] = task.target_acceleration is not None
    lower[settled], upper[settled] = -np.inf, np.inf

    parameters = np.zeros((len(intervals), 6 + 4 * n))
    parts = np.column_stack([mesh.rigid, mesh.steps - mesh.rigid]) / units.period
    parameters[1:count, :2] = parts[:-1]
    parameters[ends[:-1], :2] = 0.0
    parameters[count:, :2] = -parts[closing]
    parameters[:count, 2:6], parameters[count:, 5] = _weights(task, mesh, units), 1.0
    parameters[:, 6:] = scales.ravel()
    equations = np.full((len(intervals), 2 * n + 1), np.inf)
    bounds = np.hstack([-equations, lower.reshape(-1, 4 * n)]), np.hstack([equations, upper.reshape(-1, 4 * n)])
    return Block(term, intervals, np.zeros(len(intervals)), parameters, *bounds)


def rates_worth(multipliers: Array, dof: int) -> dict[str, Array]:
    """From the multipliers of `spline_block`, what `Constraint.worth` gives."""
    return dict(zip(RATES, np.abs(multipliers[:, -3 * dof :]).sum(axis=0).reshape(3, dof), strict=True))


def _weights(task: Task, mesh: Mesh, units: Units) -> Array:
    """(N, 4): of time, of the path's length and of acceleration, and the rounding of that length.

    The second and third are too small to slow a motion. They keep joints that have time to spare from wandering.
    """
    weights = np.zeros((len(mesh.steps), 4))
    weights[:, 3] = (_ROUNDING * mesh.steps / units.period) ** 2
    if task.duration is None:
        worth = units.period / units.cost
        weights[:, 0] = worth
        weights[:, 1] = _PATH_WEIGHT * worth
        weights[:, 2] = _SMOOTHING * worth / 2
    else:
        weights[:, 2] = 5 * _SMOOTHING
    return weights


def _is_zero(rate: Array | None) -> bool:
    return rate is not None and not rate.any()
