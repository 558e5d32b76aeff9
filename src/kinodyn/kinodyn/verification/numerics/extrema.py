"""The extremes of position, velocity, acceleration and jerk on a whole curve, to round-off.

A polynomial lies below its largest Bernstein coefficient, and passes through its first and last. So the pieces
whose bound beats the best value seen are subdivided until none is left. Nothing rests on sampling.
"""

from typing import NamedTuple

import numpy as np

from kinodyn import loaded
from kinodyn.arrays import Array
from kinodyn.motion.quintic import POWERS_TO_BERNSTEIN, Curve, bernstein_of_parts

COMPILED = "kinodyn.verification.numerics.compiled.native"

_PARTS = 32  # a round of subdivision closes the gap between bound and value by this, squared
_TOLERANCE = 1e-13  # relative to a polynomial's coefficients
_BLOCK = 1024  # intervals at a time, to bound the memory

_SUBDIVISION = bernstein_of_parts(_PARTS) @ np.linalg.inv(POWERS_TO_BERNSTEIN)  # from Bernstein coefficients


class Extrema(NamedTuple):
    """Each array is (4 derivatives, n joints). Times are in seconds."""

    highest: Array
    highest_at: Array
    lowest: Array
    lowest_at: Array


def extrema(curve: Curve) -> Extrema:
    joints = curve.positions.shape[1]
    best, when = np.full(8 * joints, -np.inf), np.zeros(8 * joints)
    raising = getattr(loaded.MODULES.get(COMPILED), "raise_maxima", raise_maxima)
    for first in range(0, len(curve.steps), _BLOCK):
        block = slice(first, first + _BLOCK)
        powers = curve.polynomials(block).transpose(1, 0, 2, 3).reshape(6, -1)
        bernstein = (POWERS_TO_BERNSTEIN @ powers).reshape(6, 4 * joints, -1)
        both = np.concatenate([bernstein, -bernstein], 1)
        raising(best, when, both, curve.times[:-1][block], curve.steps[block], _TOLERANCE)
    values, times = best.reshape(2, 4, joints), when.reshape(2, 4, joints)
    return Extrema(values[0], times[0], -values[1], times[1])


def raise_maxima(best: Array, when: Array, bernstein: Array, starts: Array, steps: Array, tolerance: float) -> None:
    """Update `best` and `when`, (groups,), from piecewise polynomials with coefficients (6, groups, intervals)."""
    groups = np.arange(len(best))
    ends = np.maximum(bernstein[0], bernstein[5])
    interval = ends.argmax(axis=1)
    value = ends[groups, interval]
    time = starts[interval] + steps[interval] * (value > bernstein[0, groups, interval])
    np.copyto(when, time, where=value > best)
    np.maximum(best, value, out=best)

    bounds = bernstein.max(axis=0)
    half = np.abs(bernstein[:, : len(best) // 2]).max(axis=0)  # the second half of the groups mirrors the first
    slack = tolerance * np.concatenate([half, half])
    group, interval = np.nonzero(bounds > best[:, None] + slack)
    pieces, start, step, slack = (
        bernstein[:, group, interval],
        starts[interval],
        steps[interval],
        slack[group, interval],
    )
    while len(group):
        parts = (_SUBDIVISION @ pieces).reshape(6, _PARTS, -1)
        step = step / _PARTS
        value = parts[0].max(axis=0)
        np.maximum.at(best, group, value)
        leading = best[group]
        found = value == leading
        when[group[found]] = (start + step * parts[0].argmax(axis=0))[found]
        part, piece = np.nonzero(parts.max(axis=0) > leading + slack)
        pieces, group, step, slack = parts[:, part, piece], group[piece], step[piece], slack[piece]
        start = start[piece] + part * step
