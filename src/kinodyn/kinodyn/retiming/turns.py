"""Which way, and how far, a continuous joint turns between points whose angles may be written wrapped."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from kinodyn.arrays import Array
from kinodyn.model import Robot
from kinodyn.motion.trajectory import Trajectory

TURN = 2 * np.pi

_AGREEMENT = 0.1  # [rad] how well steady velocities must foretell a step, to vouch for turns that are not written
_COINCIDENCE = 0.003  # the most likely that it may be for wrong velocities to fit such turns as well
_SPIKE = 4.0  # a speed of this many times both its neighbours' is an outlier


def unwrapped(robot: Robot, points: Trajectory, *, only_as_written: bool = False) -> Array:
    """The positions (N, n) of `points`, in `robot`'s order, with whole turns added so that no joint jumps.

    Each step of a continuous joint goes the short way, unless the velocities speak for the step as it is written or
    for one with further turns. `only_as_written` rules out the latter, for velocities that cannot be trusted.
    """
    written = np.diff(points.positions, axis=0)
    steps = robot.short_way(written)
    if points.velocities is not None and points.times is None:
        is_along = (points.velocities[:-1] * written > 0) & (points.velocities[1:] * written > 0)
        is_meant = is_along & (steps * written < 0)
        steps = np.where(is_meant, written, steps)
    elif points.velocities is not None and points.times is not None:
        durations = np.diff(points.times)[:, None]
        steps = np.where(_is_meant(robot, points, durations), written, steps)
        if not only_as_written:
            steps = _with_foretold_turns(robot, points, durations, steps)
    turns = np.cumsum(np.rint((steps - written) / TURN), axis=0)
    return np.vstack([points.positions[:1], points.positions[1:] + TURN * turns])


def _is_meant(robot: Robot, points: Trajectory, durations: Array) -> NDArray[np.bool_]:
    """(N − 1, n): whether each step is meant as it is written, though it may be the long way."""
    assert points.velocities is not None
    written = np.diff(points.positions, axis=0)
    short = robot.short_way(written)
    foretold = _foretold(points, durations)
    by_velocities = _foretold(replace(points, accelerations=None), durations)
    speeds = np.maximum(np.abs(points.velocities[:-1]), np.abs(points.velocities[1:]))
    is_nearer = np.abs(foretold - written) < np.abs(foretold - short)
    # An outlier must not be the only witness for the long way.
    needs_accelerations = np.abs(by_velocities - written) >= np.abs(by_velocities - short)
    is_wild = _has_spike(points) & (needs_accelerations | (speeds > robot.limits.velocity))
    is_wild |= np.abs(foretold) > 2 * np.abs(written)
    is_wild |= _misses_plain_steps(written, by_velocities)
    # From rest to rest the velocities say nothing, but wrapping never makes a step of a whole turn or more.
    is_whole_turn = (speeds == 0) & (np.abs(written) >= TURN) & (np.abs(written) <= robot.limits.velocity * durations)
    return np.asarray((is_nearer & ~is_wild) | is_whole_turn)


def _misses_plain_steps(written: Array, foretold: Array) -> NDArray[np.bool_]:
    """(n,): whether a joint's velocities miss most of its steps that are shorter than half a turn."""
    is_plain = np.abs(written) < np.pi
    is_missed = np.abs(foretold - written) > _AGREEMENT + np.abs(written)
    return np.asarray(2 * (is_plain & is_missed).sum(axis=0) > is_plain.sum(axis=0))


def _with_foretold_turns(robot: Robot, points: Trajectory, durations: Array, steps: Array) -> Array:
    """`steps`, with the turns that the velocities foretell for each joint whose every step they foretell well."""
    assert points.velocities is not None
    foretold = _foretold(_with_accelerations(points), durations)
    nearest = foretold + robot.short_way(steps - foretold)
    # The more a velocity changes within a step, the less its two ends say.
    doubt = _AGREEMENT + 0.2 * durations * np.abs(np.diff(points.velocities, axis=0)).max(axis=0)
    misses = np.abs(nearest - foretold)
    agrees = misses <= np.minimum(doubt, TURN / 4)
    is_changed = np.abs(nearest - steps) > np.pi
    is_unfounded = is_changed & (_has_spike(points) | (np.abs(foretold) < TURN / 4))
    # Any velocity is within half a turn of some count of turns. A symmetric move has only half as many witnesses.
    witnesses = np.ceil((np.abs(foretold) > TURN / 4).sum(axis=0) / 2)
    is_no_coincidence = (misses.max(axis=0) / np.pi) ** witnesses <= _COINCIDENCE
    return np.where((agrees & ~is_unfounded).all(axis=0) & is_no_coincidence, nearest, steps)


def _with_accelerations(points: Trajectory) -> Trajectory:
    """Accelerations that are missing are taken from a spline through the velocities."""
    from scipy.interpolate import CubicSpline

    if points.accelerations is not None:
        return points
    return replace(points, accelerations=CubicSpline(points.times, points.velocities)(points.times, 1))


def _foretold(points: Trajectory, durations: Array) -> Array:
    """(N − 1, n): the integral of the velocity over each step, by the trapezoid rule with its end correction."""
    assert points.velocities is not None
    steps = durations * (points.velocities[:-1] + points.velocities[1:]) / 2
    if points.accelerations is None:
        return steps
    return steps - durations**2 * np.diff(points.accelerations, axis=0) / 12


def _has_spike(points: Trajectory) -> NDArray[np.bool_]:
    """(N − 1, n): whether a velocity or acceleration at either end of each step is an outlier."""
    spikes = np.zeros(points.positions.shape, bool)
    for rates in (points.velocities, points.accelerations):
        if rates is not None and len(rates) > 3:  # fewer points have no pattern to lie outside of
            sizes = np.pad(np.abs(rates), ((1, 1), (0, 0)))
            spikes |= sizes[1:-1] > _SPIKE * np.maximum(sizes[:-2], sizes[2:])
    return spikes[:-1] | spikes[1:]
