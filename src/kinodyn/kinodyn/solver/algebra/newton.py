"""The arithmetic of an iteration. It runs as it stands, and Numba compiles it as it stands.

Every row has two sides, each written c(z) ≤ 0, and each is elastic: c + slack − excess = 0, with both positive and
the excess charged at the row's penalty. So there is always a step, and no restoration phase. An equality is two sides.
"""

from typing import NamedTuple

import numpy as np

from kinodyn.arrays import Array, Indices
from kinodyn.solver.algebra.riccati import (
    add_up,
    condense,
    factorise,
    gradients,
    largest,
    slopes,
    substitute,
    take,
    total,
)

_COMPLIANCE = 1e-8  # of each side, which bounds its weight in the Hessians
_LEAST_SLACK = 0.07  # at the start, of a side without a warm multiplier
_LEAST_SHIFT = 1e-9
_FIRST_SHIFT = 0.03
_ABSORBED = 0.3  # of a slack: more would take it far off the central path
_LARGEST_SHIFT = 1e10


class Work(NamedTuple):
    """The arrays of one solve. Those by side are (2R,): the upper sides, then the lower ones."""

    bounds: Array
    """By side, with the lower ones negated."""
    penalty: Array
    """By side."""
    stages: Indices
    """Of each line of the table."""
    point: Array
    """The variables (N, width), padded with a zero; then each line's multiplier."""
    sides: Array
    """(3, 2R): slack, excess and multiplier."""
    sums: Array
    """The table, then the Hessians."""
    stage_count: int
    states: int
    width: int


def unpack(work: Work) -> tuple[Array, Array, Array, Array]:
    """The table, the Hessians, the sides' values c, and the gaps (N, states) in the stage equations."""
    count, states, width = work.stage_count, work.states, work.width
    rows = len(work.bounds) // 2
    lines = len(work.stages) + 1
    table = work.sums[: lines * width].reshape((lines, width))
    hessians = work.sums[lines * width :].reshape((count, width, width))
    values = table[:, width - 1].copy()
    gaps = np.zeros((count, states))
    following = values[rows : rows + count * states].reshape((count, states))
    variables = work.point[: count * width].reshape((count, width))
    for stage in range(count - 1):
        np.subtract(following[stage], variables[stage + 1, :states], gaps[stage])
    return table, hessians, both_sides(values[:rows]) - work.bounds, gaps


def both_sides(values: Array) -> Array:
    """From rows to sides."""
    return np.concatenate((values, -values))


def net(by_side: Array) -> Array:
    """From sides to rows."""
    rows = len(by_side) // 2
    return by_side[:rows] - by_side[rows:]


def assess(work: Work, outputs: Array, scatter: Indices) -> tuple[float, float, float, float, float]:
    """Take in the kernels' `outputs`, and `measure`."""
    add_up(outputs, scatter, work.sums)
    return measure(work)


def centre(
    work: Work, outputs: Array, scatter: Indices, multipliers: Array, barrier: float
) -> tuple[float, float, float, float, float]:
    """`assess` for a start: the sides are put near the central path, given the rows' warm `multipliers`."""
    add_up(outputs, scatter, work.sums)
    warm = np.maximum(both_sides(multipliers), 0.0)
    slack = np.maximum(-unpack(work)[2], barrier / np.maximum(warm, barrier / _LEAST_SLACK))
    multiplier = np.minimum(np.maximum(barrier / slack, warm), work.penalty / 2)
    # The two sides of an equality press against each other, and its multiplier is their difference.
    rows = len(multipliers)
    is_equality = work.bounds[:rows] + work.bounds[rows:] == 0
    is_equality = np.concatenate((is_equality, is_equality))
    multiplier = np.where(is_equality, work.penalty / 2 + np.minimum(warm, work.penalty / 4), multiplier)
    np.multiply(np.where(is_equality, barrier / multiplier, slack), 1.0, work.sides[0])
    np.divide(barrier, work.penalty - multiplier, work.sides[1])
    np.multiply(multiplier, 1.0, work.sides[2])
    np.subtract(multiplier[:rows], multiplier[rows:], work.point[work.stage_count * work.width :][:rows])
    return measure(work)


def measure(work: Work) -> tuple[float, float, float, float, float]:
    """The cost, its penalty, the sum of the logarithms in the barrier, and the residuals' sum and largest."""
    table, _, values, gaps = unpack(work)
    slack, excess = work.sides[0], work.sides[1]
    # Where a side has room, what its linearisation was off by is no reason to refuse a step.
    off = excess - values - slack
    np.add(slack, off * ((off > -0.5 * slack) & (off < _ABSORBED * slack)), slack)
    residuals = np.abs(np.concatenate((values + slack - excess, gaps.ravel())))
    cost = table[len(work.stages) - work.stage_count : len(work.stages), work.width - 1].sum()
    products = slack * excess
    rows = len(products) // 2
    logarithms = np.log(products[:rows] * products[rows:]).sum()
    return cost, total(work.penalty * excess), logarithms, total(residuals), largest(residuals)


def optimality(work: Work) -> tuple[float, float]:
    """The largest entry of the Lagrangian's gradient, and the mean complementarity."""
    count, states, width = work.stage_count, work.states, work.width
    table = work.sums[: len(work.stages) * width].reshape((len(work.stages), width))
    multipliers = work.point[count * width :]
    gradient = gradients(table, work.stages, multipliers[: len(work.stages)], count)
    rows = len(work.bounds) // 2
    for stage in range(count):
        gradient[stage, width - 1] = 0.0
        if stage:
            costate = multipliers[rows + (stage - 1) * states : rows + stage * states]
            np.subtract(gradient[stage, :states], costate, gradient[stage, :states])
    return largest(np.abs(gradient).ravel()), total(work.sides[0] * work.sides[2]) / (2 * rows)


def direction(
    work: Work, metric: Array, radius: Array, least: float, most: float, shift: float
) -> tuple[Array, Array, float, float, float, float]:
    """The Newton step for a barrier parameter from `least` to `most`, chosen by Mehrotra's predictor.

    Returns the changes of `point` and of `sides`, the longest primal and dual steps that stay inside, the barrier
    parameter, and the multiple of `metric` that made the model convex. `shift` is the latest that was needed.
    """
    table, hessians, values, gaps = unpack(work)
    count, states, width = work.stage_count, work.states, work.width
    rows = len(values) // 2
    slack, excess, multiplier = work.sides[0], work.sides[1], work.sides[2]
    spare = work.penalty - multiplier
    over_multiplier = 1 / multiplier
    over_spare = 1 / spare
    stiffness = 1 / (slack * over_multiplier + excess * over_spare + _COMPLIANCE)
    whole = condense(table, work.stages[:rows], stiffness[:rows] + stiffness[rows:], hessians)
    transitions = table[rows : rows + count * states].reshape((count, states, width))
    factors = np.zeros(whole.shape)
    used = 0.0
    while not factorise(whole, transitions, used * metric, factors) and used < _LARGEST_SHIFT:
        used = 4 * used if used else max(shift / 4, _LEAST_SHIFT) if shift else _FIRST_SHIFT

    weights = np.zeros(len(work.stages))
    weights[len(weights) - count :] = 1.0
    barrier = 0.0  # for the predictor, which the corrector then follows
    for_slack = np.full(2 * rows, barrier)
    for_excess = np.full(2 * rows, barrier)
    while True:
        residuals = values + for_slack * over_multiplier - for_excess * over_spare
        np.add(net(multiplier), net(stiffness * residuals), weights[:rows])
        step, costates = substitute(factors, transitions, gradients(table, work.stages, weights, count), gaps)
        d_multiplier = stiffness * (both_sides(slopes(table, work.stages[:rows], step)) + residuals)
        d_slack = (for_slack - slack * d_multiplier) * over_multiplier - slack
        d_excess = (for_excess + excess * d_multiplier) * over_spare - excess
        primal = 1 / max(largest(np.maximum(-d_slack / slack, -d_excess / excess)), 1e-3)
        dual = 1 / max(largest(np.maximum(-d_multiplier * over_multiplier, d_multiplier * over_spare)), 1e-3)
        if barrier:
            break
        primal, dual = min(primal, 1.0), min(dual, 1.0)
        now = total(slack * multiplier) / (2 * rows)
        reached = total((slack + primal * d_slack) * (multiplier + dual * d_multiplier)) / (2 * rows)
        barrier = min(max(now * (reached / now) ** 2, least), most)
        # The corrector overshoots where the predictor was cut short.
        trust = (primal * dual) ** 0.75
        for_slack = barrier - trust * d_slack * d_multiplier
        for_excess = barrier + trust * d_excess * d_multiplier

    for variable in range(len(radius)):
        if radius[variable] < np.inf:
            primal = min(primal, radius[variable] / (np.abs(step[:, variable]).max() + 1e-300))
    held = work.point[count * width + rows : count * width + rows + count * states]
    d_point = np.concatenate((step.ravel(), net(d_multiplier), costates.ravel() - held, np.zeros(count + 1)))
    return (
        d_point,
        np.concatenate((d_slack, d_excess, d_multiplier)).reshape((3, 2 * rows)),
        primal,
        dual,
        barrier,
        used,
    )


def move(
    work: Work, d_point: Array, d_sides: Array, primal: float, dual: float, gather: Indices, inputs: Array
) -> None:
    """Go along a `direction` by these steps, and give the kernels their `inputs`."""
    size = work.stage_count * work.width
    np.add(work.point[:size], primal * d_point[:size], work.point[:size])
    np.add(work.point[size:], dual * d_point[size:], work.point[size:])
    for index in range(3):
        np.add(work.sides[index], (primal if index < 2 else dual) * d_sides[index], work.sides[index])
    take(work.point, gather, inputs)
