"""RRT-Connect (Kuffner and LaValle, 2000) to several ends at once. It works harder on the tree that is hemmed in."""

from typing import NamedTuple

import numpy as np

from kinodyn.arrays import Array, Indices
from kinodyn.planning.sampling.search.space import Space, reach, righted

_LEAST_GAIN = 0.2  # of a stride, for which a blocked attempt to connect leaves a node
_NARROW_AFTER = 300  # attempts of one tree


class Trees(NamedTuple):
    """The start's tree and that of the ends, each with room for K nodes. A root's parent is −1."""

    postures: Array
    """(2, K, n)"""
    parents: Indices
    """(2, K)"""
    sizes: Indices
    """(2,), as is `attempts`."""
    attempts: Indices


def planted(start: Array, ends: Array) -> Trees:
    """Trees that have only their roots: `start` (n,), and `ends` (E, n)."""
    postures = np.array([np.broadcast_to(start, ends.shape), ends])
    return Trees(postures, np.full((2, len(ends)), -1), np.array([1, len(ends)]), np.array([50, 50]))


def with_room(trees: Trees, steps: int) -> Trees:
    """`trees`, with room for `steps` more steps of `grow`."""
    if trees.sizes.max() + steps <= trees.parents.shape[1]:
        return trees
    postures = np.empty((2, trees.sizes.max() + steps, trees.postures.shape[2]))
    return trees._replace(
        postures=np.concatenate([trees.postures, postures], axis=1),
        parents=np.concatenate([trees.parents, np.empty(postures.shape[:2], np.intp)], axis=1),
    )


def grow(space: Space, trees: Trees, random: np.random.Generator, steps: int, stride: float, nearby: float) -> Array:
    """The corners (K, n) of a free path from the start to one of the ends; empty if `steps` more steps find none.

    A step goes `stride` far in the space's metric. A share `nearby` of them aim around a tree's later nodes, which
    leads out of a narrow place.
    """
    for _ in range(steps):
        side = int(trees.sizes[1] * trees.attempts[1] ** 0.5 < trees.sizes[0] * trees.attempts[0] ** 0.5)
        own, other = trees.postures[side], trees.postures[1 - side]
        trees.attempts[side] += 1
        aim = space.lower + random.random(len(space.lower)) * (space.upper - space.lower)
        if random.random() < nearby:
            node = trees.sizes[side] - 1 - int(trees.sizes[side] * random.random() ** 2)
            # Of all sizes, since the way out may be much narrower than a stride.
            spread = stride * (1.0 if trees.attempts[side] < _NARROW_AFTER else 0.1 ** random.random())
            aim = own[node] + spread * (2 * random.random(len(aim)) - 1) / space.weights
            aim = np.minimum(np.maximum(aim, space.lower), space.upper)
        near = nearest(own[: trees.sizes[side]], space.weights, aim)
        aim = righted(space, own[near] + (aim - own[near]) * min(1.0, stride / apart(space, own[near], aim)))
        share = reach(space, own[near], aim, True)
        if share == 0:
            continue
        new = add_node(trees, side, near, aim, share)
        meeting = nearest(other[: trees.sizes[1 - side]], space.weights, own[new])
        share = reach(space, other[meeting], own[new], True)
        if share == 1:
            return joined(trees, meeting, new) if side else joined(trees, new, meeting)
        if share * apart(space, other[meeting], own[new]) >= _LEAST_GAIN * stride:
            add_node(trees, 1 - side, meeting, own[new], share)
    return np.empty((0, len(space.lower)))


def nearest(postures: Array, weights: Array, aim: Array) -> int:
    return int((((postures - aim) * weights) ** 2).sum(axis=1).argmin())


def apart(space: Space, start: Array, end: Array) -> float:
    return (((end - start) * space.weights) ** 2).sum() ** 0.5 + 1e-12


def add_node(trees: Trees, side: int, parent: int, aim: Array, share: float) -> int:
    """Add the posture at `share` of the way from `parent` to `aim`, and return its number."""
    node = trees.sizes[side]
    origin = trees.postures[side, parent]
    np.add(origin, share * (aim - origin), trees.postures[side, node])
    trees.parents[side, node] = parent
    trees.sizes[side] += 1
    return node


def joined(trees: Trees, first: int, second: int) -> Array:
    """From the start's root to its node `first`, and from the other tree's node `second` to its root."""
    nodes = [(0, first)]
    while trees.parents[nodes[0]] >= 0:
        nodes.insert(0, (0, trees.parents[nodes[0]]))
    nodes.append((1, second))
    while trees.parents[nodes[-1]] >= 0:
        nodes.append((1, trees.parents[nodes[-1]]))
    path = np.zeros((len(nodes), trees.postures.shape[2]))
    for corner in range(len(nodes)):
        np.add(path[corner], trees.postures[nodes[corner]], path[corner])
    return path
