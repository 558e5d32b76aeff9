"""Where the knots go.

A quickest motion jumps to full acceleration and back at its ends, so each end gets one interval that is as long as
the jerk limit makes that jump. From there the intervals grow, slowly enough to resolve the rise of the speed.
"""

import numpy as np

from kinodyn.arrays import Array
from kinodyn.motion import Task
from kinodyn.planning.route import Route
from kinodyn.planning.spline import TICK, Mesh

T = dict(single=14, effort=24, outer=9, inner=6, line=16, grade=0.5, egrade=1.0, power=1.0)

_GRID = (1 - np.cos(np.pi * (1 - np.cos(np.linspace(0, np.pi, 101))) / 2)) / 2


def interval_counts(task: Task, route: Route) -> list[int]:
    """For each leg. They depend on the kind of goal alone, so that goals of a kind share a solver."""
    last = len(route) - 1
    counts = [T["single"] if last == 0 else T["outer"] if leg in (0, last) else T["inner"] for leg in range(last + 1)]
    if task.duration is not None:
        counts = [round(count * T["effort"] / T["single"]) for count in counts]
    counts = [max(count, T["line"] * (leg.waypoint.line is not None)) for count, leg in zip(counts, route, strict=True)]
    wanted = task.method.intervals if task.method.scheme == "spline" else None
    if wanted is None and task.duration is not None:
        wanted = min(sum(counts), int(task.duration / TICK))
    if wanted is not None:
        totals = np.rint(np.cumsum([0, *counts]) * wanted / sum(counts))
        counts = np.maximum(np.diff(totals), 3).astype(int).tolist()
    return counts


def graded_mesh(
    counts: list[int], durations: Array, rises: tuple[float, float], ramps: tuple[float, float] | None
) -> Mesh:
    """Legs of `counts` intervals that last `durations` [s], finest where the speed takes `rises` [s] to change.

    With `ramps` [s], for least time, the first and last intervals are that long and no interval is below a tick.
    """
    steps, rigid, last = [], [], len(counts) - 1
    for leg, (count, duration) in enumerate(zip(counts, durations.tolist(), strict=True)):
        open_ends = [end for end, is_open in enumerate((leg == 0, leg == last)) if is_open]
        floor = 0.0 if ramps is None else TICK
        fixed = {} if ramps is None or count < 6 else {end: ramps[end] for end in open_ends}
        duration = max(duration, 1.25 * count * floor)
        fixed = {end: min(max(ramp, floor), 1.5 * duration / count) for end, ramp in fixed.items()}
        count, duration = count - len(fixed), duration - sum(fixed.values())
        shares = _shares(count, {end: rises[end] / duration for end in open_ends})
        inner = floor + shares * max(duration - count * floor, 0.1 * floor)
        before, after = ([fixed[end]] if end in fixed else [] for end in (0, 1))
        steps += [*before, *inner.tolist(), *after]
        # A ramp may be an overestimate, so a little of it follows the leg.
        rigid += [*(max(floor, 0.9 * x) for x in before), *[floor] * count, *(max(floor, 0.9 * x) for x in after)]
    return Mesh(np.array(steps), np.array(rigid), tuple(np.cumsum(counts).tolist()))


def _shares(count: int, rises: dict[int, float]) -> Array:
    """`count` shares of 1, each in proportion to its distance from an end in `rises` plus a part of that rise."""
    if not rises:
        return np.full(count, 1 / count)
    knots = np.zeros_like(_GRID)
    for end, rise in rises.items():
        scale = T["grade"] * max(rise, 1e-4)
        p = T["power"]
        f = (lambda x: np.log(x + scale)) if p == 1 else (lambda x: (x + scale) ** (1 - p))
        knots += -f(1 - _GRID) if end else f(_GRID)
    return np.diff(np.interp(np.linspace(knots[0], knots[-1], count + 1), knots, _GRID))
