"""Conservative advancement along a piecewise polynomial.

No point of a link moves further than its motion bounds times the joints' travel. So an item that is d beyond its due
stays clear until it can have closed in by d, and is measured again by then.
"""

import math
from typing import NamedTuple

import numpy as np

from kinodyn.arrays import Array, Indices
from kinodyn.collision.compiled.core.layout import (
    Model,
)
from kinodyn.collision.compiled.core.postures import item_distance, new_scratch
from kinodyn.collision.compiled.core.traversal import Detail, Scratch, place_arm
from kinodyn.collision.compiled.core.vectors import (
    inlined,
    lean,
)

UNFINISHED = -2.0

_HORIZON = 0.3  # [m] beyond the required distance; further off, only the samples count
_TRUE_SHAPES = 1e-3  # [m] this near to the required distance, meshes count and not their hulls
_AHEAD = 0.04  # [m] an item that shows this much to spare is not looked into
_FAR = 1e9
_GRAZING = 1e-6  # [m] an item with no more to spare is left to Coal
_MOST_MEASUREMENTS = 200_000


class Curve(NamedTuple):
    """A path by its place, which rises by 1 for each row of `travel`."""

    polynomials: Array
    """(powers, n, intervals), each from 0 to 1."""
    travel: Array
    """(G, n): see `Path`. Each interval has the same number of its rows."""


class Outcome(NamedTuple):
    """`doubt` is the place at which an item could not be shown clear; else −1, or `UNFINISHED`.

    The rest is the nearest that was seen.
    """

    doubt: float
    may_be_inside: bool
    distance: float
    pair: int
    place: float


@lean
def place_on(model: Model, curve: Curve, place: float, posture: Array, scratch: Scratch) -> None:
    powers, dof, intervals = curve.polynomials.shape
    along = place * intervals / (len(curve.travel) - 1)
    interval = min(int(along), intervals - 1)
    for joint in range(dof):
        value = 0.0
        for power in range(powers - 1, -1, -1):
            value = value * (along - interval) + curve.polynomials[power, joint, interval]
        posture[joint] = value
    place_arm(model, posture, scratch)


@inlined
def closed_by(closing: Array, item: int, place: float) -> float:
    row = min(int(place), closing.shape[1] - 2)
    return closing[item, row] + (place - row) * (closing[item, row + 1] - closing[item, row])


@inlined
def clear_until(closing: Array, item: int, place: float, spare: float) -> float:
    """The place by which an item can have closed in by `spare` [m]; infinite if it cannot before the end."""
    limit = closed_by(closing, item, place) + spare
    for row in range(int(place), closing.shape[1] - 1):
        if closing[item, row + 1] > limit:
            return row + (limit - closing[item, row]) / (closing[item, row + 1] - closing[item, row])
    return math.inf


def advance(
    model: Model, curve: Curve, items: Indices, bounds: Array, share: float, tolerance: float, most_work: Indices
) -> Outcome:
    """Prove `items` clear, given the motion `bounds` (I, n) of all.

    The least distance is searched until no place can be nearer by both `share` of it and `tolerance` [m]. An infinite
    tolerance asks for the proof alone. It is `UNFINISHED` past `most_work[0]` pairs of nodes, which another thread may
    lower meanwhile.
    """
    scratch, posture = new_scratch(model), np.empty(bounds.shape[1])
    end = len(curve.travel) - 1.0
    closing = np.zeros((len(items), len(curve.travel)))
    for index in range(len(items)):
        for row in range(len(curve.travel)):
            for joint in range(bounds.shape[1]):
                closing[index, row] += bounds[items[index], joint] * curve.travel[row, joint]
    required = model.required[items[0]]
    fine = required + _TRUE_SHAPES
    searches = tolerance < math.inf
    least, pair, nearest, nearest_place, stride = _FAR, -1, 0, 0.0, 1.0
    level = required  # what every place must show; it falls as nearer ones are found
    due = np.zeros(len(items))
    may_be_inside, measurements = False, 0
    # The least distance is often at the end, and knowing it early saves many steps.
    is_preview, place = searches, end if searches else 0.0
    while place < math.inf:
        place_on(model, curve, place, posture, scratch)
        scratch.inside[0] = 0
        following = math.inf
        for index in range(len(items)):
            if due[index] <= place:
                need = least if searches else required
                left = closing[index, -1] - closed_by(closing, index, place)
                detail = Detail(required, need, max(need, level + min(left, _AHEAD) + 2 * _GRAZING), 0.3, fine, fine)
                found, found_pair = item_distance(model, items[index], detail, scratch)
                measurements += 1
                if scratch.work[0] > most_work[0]:
                    return Outcome(UNFINISHED, False, found, found_pair, place)
                if found < required + _GRAZING or measurements > _MOST_MEASUREMENTS:
                    return Outcome(place, may_be_inside, found, found_pair, place)
                is_nearest = found < least and found_pair >= 0
                if is_nearest:
                    least, pair, nearest, nearest_place = found, found_pair, index, place
                    level = min(max(required, least - max(tolerance, share * least)), required + _HORIZON)
                if not is_preview:
                    due[index] = on_grid(place, clear_until(closing, index, place, found - level))
                    if is_nearest:
                        stride = min(due[index], end) - place
            following = min(following, due[index])
        may_be_inside |= place == 0 and scratch.inside[0] != 0
        is_preview, place = False, following

    for _ in range(12 if searches else 0):
        for trial in (max(nearest_place - stride, 0.0), min(nearest_place + stride, end)):
            if scratch.work[0] > most_work[0]:
                return Outcome(UNFINISHED, False, least, pair, nearest_place)
            place_on(model, curve, trial, posture, scratch)
            found, found_pair = item_distance(
                model, items[nearest], Detail(required, least, least, 0.0, fine, fine), scratch
            )
            if found < least:
                least, pair, nearest_place = found, found_pair, trial
        stride *= 0.6
    if searches:
        place_on(model, curve, nearest_place, posture, scratch)
        everything = Detail(required, 2 * _FAR, _FAR, 0.0, _FAR, _FAR)
        least, pair = item_distance(model, items[nearest], everything, scratch)
    return Outcome(-1.0, may_be_inside, least, pair, nearest_place)


@inlined
def on_grid(place: float, until: float) -> float:
    """A little before `until`, on a grid of halves, so that items share their postures."""
    if until == math.inf:
        return until
    spacing = 2.0 ** math.floor(math.log2((until - place) / 2 + 1e-300))
    return max(math.floor(until / spacing) * spacing, place)
