"""A binary tree of boxes over many small things: a mesh's triangles, or a scene's obstacles."""

import math

import numpy as np
from numpy.typing import NDArray

from kinodyn.arrays import Array, Indices
from kinodyn.collision.compiled.core.layout import (
    AXES,
    BOX_COLUMNS,
    CENTRE,
    CHILD,
    CHILDREN,
    COUNT,
    FIRST,
    FIT,
    HALF,
    KIND,
    LINK_COLUMNS,
    OWNER,
    POINTS,
    RADIUS,
    TIGHT,
)
from kinodyn.collision.compiled.core.vectors import (
    Pose,
    Vector,
    cross,
    dot,
    inlined,
    lean,
    minus,
    moved,
    scaled,
    store,
    turned,
    turned_back,
)

_THIN = 5e-4  # [m] the half thickness up to which a leaf may hold several things


def hierarchy(corners: Array, most_a_leaf: int, oriented: bool) -> tuple[Array, NDArray[np.int32], Array, Indices]:
    """For T things, each the hull of its `corners` (T, k, 3): a `Tree`'s boxes, links and points, and an order.

    Leaves are `POINTS`, over a run of the things in that order. Unless `oriented`, every box is on the given axes.
    """
    count, each, _ = corners.shape
    boxes = np.zeros((2 * count, BOX_COLUMNS))
    links = np.zeros((2 * count, LINK_COLUMNS), np.int32)
    points = np.empty((count * each, 3))
    order = np.arange(count)
    keys = np.empty(count)
    links[0, COUNT] = count
    size, node = 1, 0
    while node < size:
        first, last = links[node, FIRST], links[node, FIRST] + links[node, COUNT]
        frame, half = fitted(corners, order, first, last, oriented)
        radius = 0.0
        longest = 0 if half[0] >= max(half[1], half[2]) else 1 if half[1] >= half[2] else 2
        for place in range(first, last):
            keys[place] = 0.0
            for corner in range(each):
                point = turned_back(frame, minus(corner_of(corners, order[place], corner), frame[3]))
                store(points, place * each + corner, 0, point)
                radius = max(radius, dot(point, point))
                keys[place] += point[longest]
        for part, column in enumerate((AXES, AXES + 3, AXES + 6, CENTRE)):
            store(boxes, node, column, frame[part])
        store(boxes, node, HALF, half)
        boxes[node, RADIUS] = math.sqrt(radius)
        links[node, OWNER] = -1
        if last - first == 1 or (last - first <= most_a_leaf and min(half[0], half[1], half[2]) < _THIN):
            links[node, KIND], links[node, FIT] = POINTS, TIGHT
            links[node, FIRST], links[node, COUNT] = first * each, (last - first) * each
        else:
            middle = split(keys, order, first, last)
            links[node, CHILD], links[node, CHILDREN] = size, 2
            links[size, FIRST], links[size, COUNT] = first, middle - first
            links[size + 1, FIRST], links[size + 1, COUNT] = middle, last - middle
            size += 2
        node += 1
    return boxes[:size].copy(), links[:size].copy(), points, order


@inlined
def corner_of(corners: Array, thing: int, corner: int) -> Vector:
    return corners[thing, corner, 0], corners[thing, corner, 1], corners[thing, corner, 2]


@lean
def split(keys: Array, order: Indices, first: int, last: int) -> int:
    """Put the things whose key is below the mean first, and return where the rest begin: within the middle 3/4."""
    mean = 0.0
    for place in range(first, last):
        mean += keys[place] / (last - first)
    middle = first
    for place in range(first, last):
        if keys[place] < mean:
            order[place], order[middle] = order[middle], order[place]
            middle += 1
    least = max((last - first) // 8, 1)
    return min(max(middle, first + least), last - least)


@lean
def fitted(corners: Array, order: Indices, first: int, last: int, oriented: bool) -> tuple[Pose, Vector]:
    """The smaller of two boxes round some things: on the given axes, or along the largest triangle."""
    given = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0), (0.0, 0.0, 0.0))
    frame, half = boxed(corners, order, first, last, given)
    normal, side = given[3], given[3]
    for place in range(first, last if oriented else first):
        a, b, c = (
            corner_of(corners, order[place], 0),
            corner_of(corners, order[place], 1),
            corner_of(corners, order[place], 2),
        )
        area = cross(minus(b, a), minus(c, a))
        if dot(area, area) > dot(normal, normal):
            normal, side = area, minus(b, a)
            for other in (minus(c, a), minus(c, b)):
                if dot(other, other) > dot(side, side):
                    side = other
    # A sliver's normal is mostly round-off, and would not be square to its side.
    if not dot(normal, normal) > 1e-8 * dot(side, side) ** 2:
        return frame, half
    side = scaled(side, 1 / math.sqrt(dot(side, side)))
    normal = moved(normal, -dot(normal, side), side)
    normal = scaled(normal, 1 / math.sqrt(dot(normal, normal)))
    turned_frame, turned_half = boxed(corners, order, first, last, (side, cross(normal, side), normal, given[3]))
    if dot(turned_half, (turned_half[1], turned_half[2], turned_half[0])) < dot(half, (half[1], half[2], half[0])):
        return turned_frame, turned_half
    return frame, half


@lean
def boxed(corners: Array, order: Indices, first: int, last: int, axes: Pose) -> tuple[Pose, Vector]:
    low, high = (math.inf, math.inf, math.inf), (-math.inf, -math.inf, -math.inf)
    for place in range(first, last):
        for corner in range(corners.shape[1]):
            x, y, z = turned_back(axes, corner_of(corners, order[place], corner))
            low = min(low[0], x), min(low[1], y), min(low[2], z)
            high = max(high[0], x), max(high[1], y), max(high[2], z)
    half = scaled(minus(high, low), 0.5)
    return (axes[0], axes[1], axes[2], turned(axes, moved(low, 1.0, half))), half
