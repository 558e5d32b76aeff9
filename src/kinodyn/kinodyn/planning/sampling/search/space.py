"""Joint space as the sampling planner sees it: its bounds, its metric, and which straight edges are free."""

import math
from typing import Any, NamedTuple

import numpy as np

from kinodyn.arrays import Array, Indices

_TILT_STEP = 0.15  # [rad] of the fastest joint between two tests of the tilt


class Space(NamedTuple):
    """Arrays are (n,) unless they say otherwise."""

    test: Any
    """A `ValidityTest`."""
    lower: Array
    upper: Array
    weights: Array
    """Of each joint in the metric of the trees."""
    speeds: Array
    """[rad/s or m/s], finite, as are `rates` [rad/s² or m/s²]."""
    rates: Array
    turns: Array
    """(m + 2, 3): each joint's axis in the zero posture, or zeros; the upright axis there; and its direction."""
    leaders: Indices
    """(m,): a joint has turned by this entry of a posture, times its entry of `multipliers`."""
    multipliers: Array
    cone: float
    """[rad] that the upright axis may lean; infinite if there is none."""
    slack: float
    """[rad] by which an edge may lean further. The optimiser rights it."""


def free_share(test: Any, start: Array, end: Array, exact: bool) -> float:
    """`ValidityTest.free_share`, as a function that the compiled core can take over."""
    return test.free_share(start, end, exact)


def reach(space: Space, start: Array, end: Array, exact: bool) -> float:
    """`free_share` of an edge on which the tool must also stay upright."""
    share = 1.0
    if space.cone < math.pi:
        count = int(np.abs(end - start).max() / _TILT_STEP) + 1
        for step in range(count):
            if tilt(space, start + (step + 1) / count * (end - start))[0] > space.cone + space.slack:
                share = step / count
                break
    if share == 1:
        return free_share(space.test, start, end, exact)
    return share * free_share(space.test, start, start + share * (end - start), exact) if exact and share else 0.0


def righted(space: Space, posture: Array) -> Array:
    """A posture near `posture` that keeps the tool as upright as the goal asks."""
    for _ in range(3 if space.cone < math.pi else 0):
        angle, slope = tilt(space, posture)
        if angle <= space.cone:
            break
        posture = posture - slope * ((angle - space.cone) / ((slope * slope).sum() + 1e-3))
        posture = np.minimum(np.maximum(posture, space.lower), space.upper)
    return posture


def tilt(space: Space, posture: Array) -> tuple[float, Array]:
    """The angle [rad] by which the tool leans, and its gradient, by the product of exponentials."""
    count = len(space.leaders)
    axis = (space.turns[count, 0], space.turns[count, 1], space.turns[count, 2])
    for joint in range(count - 1, -1, -1):
        axis = turned(axis, space.turns[joint], space.multipliers[joint] * posture[space.leaders[joint]])
    direction = space.turns[count + 1]
    pivot = crossed(direction, axis)
    sine = math.sqrt(pivot[0] ** 2 + pivot[1] ** 2 + pivot[2] ** 2)
    slope = np.zeros(len(posture))
    for joint in range(count):
        leader, multiplier = space.leaders[joint], space.multipliers[joint]
        slope[leader] += multiplier * along(space.turns[joint], pivot) / (sine + 1e-12)
        pivot = turned(pivot, space.turns[joint], -multiplier * posture[leader])
    return math.atan2(sine, along(direction, axis)), slope


def turned(vector: Any, axis: Array, angle: float) -> tuple[float, float, float]:
    """`vector` turned about a unit `axis`; as it is, about a zero one."""
    once = crossed(axis, vector)
    twice = crossed(axis, once)
    sine, versine = math.sin(angle), 1 - math.cos(angle)
    return (
        vector[0] + sine * once[0] + versine * twice[0],
        vector[1] + sine * once[1] + versine * twice[1],
        vector[2] + sine * once[2] + versine * twice[2],
    )


def crossed(a: Array, b: Any) -> tuple[float, float, float]:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def along(a: Array, b: Any) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
