"""Near pairs in many postures, each distance as a linear function of the joints: the optimiser's model."""

from typing import NamedTuple

import numpy as np

from kinodyn.arrays import Array, Indices
from kinodyn.collision.exact.broad_phase import Pairs
from kinodyn.collision.exact.distance_query import Gauge
from kinodyn.collision.exact.solids import Solid
from kinodyn.collision.exact.surface import SIDES

_BY_PIECES = 0.015  # [m] with less room than this between two hulls, their pieces count


class Contacts(NamedTuple):
    """Row i: in posture `sample[i]`, a pair is `room[i]` [m] further apart than it must be, and a small move
    δ of the joints adds `slope[i]`·δ to that. Rows of the same two surfaces have the same `label`.
    """

    sample: Indices
    label: Indices
    room: Array
    slope: Array


def contacts(pairs: Pairs, gauge: Gauge, among: Indices, within: float) -> Contacts:
    """Those of `among` that have less room than `within` [m] in the postures of `gauge`."""
    reach, linkage, result = pairs.required + within, pairs.arm.linkage, gauge.result
    samples, candidates, _ = pairs.near(gauge.poses, among, reach)
    solids = {pair: pairs.solids(pair) for pair in np.unique(candidates).tolist()}
    found, points, normals = [], [], []

    def keep(k: int, label: int, a: Solid, b: Solid, distance: float) -> None:
        if distance < reach:
            found.append((k, label, b.frame, a.frame, distance))
            points.append(result.getNearestPoint1())
            normals.append(result.normal.copy())

    for k, pair in zip(samples.tolist(), candidates.tolist(), strict=True):
        a, b = solids[pair]
        distance = gauge.between(k, a, a.hull, b, b.hull)
        if distance < pairs.required + _BY_PIECES and not (a.is_hull and b.is_hull):
            distance = gauge.nearest_pieces(k, a, b, b.pieces)
        if distance >= pairs.required + _BY_PIECES or b.pieces_enclose:
            keep(k, SIDES * pair, a, b, distance)
            continue
        # In a slot of a concave mesh, the wall that is not the nearest matters too.
        for number, side in enumerate(b.sides):
            keep(k, SIDES * pair + number, a, b, gauge.nearest_pieces(k, a, b, side))
    table, point, normal = np.reshape(found, (-1, 5)), np.reshape(points, (-1, 3)), np.reshape(normals, (-1, 3))
    usable = np.isfinite(point + normal).all(axis=1)  # Coal has no normal for some overlaps
    sample, label, first, last = table[usable, :4].T.astype(np.intp)
    joints = np.arange(len(linkage.axes))
    slope = linkage.speeds_along(gauge.poses, sample, point[usable], -normal[usable])
    slope *= (joints >= first[:, None]) & (joints < last[:, None])
    return Contacts(sample, label, table[usable, 4] - pairs.required, slope)
