"""The sampler, compiled together with the collision core. Import it only through a `NativeModule`."""

import numpy as np
from numba import njit, typeof, types
from numba.extending import overload, register_jitable

from kinodyn.arrays import Array
from kinodyn.collision.compiled.core import postures
from kinodyn.collision.compiled.core.signatures import INDICES, MATRIX, REAL, STACKED, TABLE, TEST, VECTOR
from kinodyn.planning.sampling.search import rrt_connect, shortcuts, space


def _free_share(test: postures.Test, start: Array, end: Array, exact: bool) -> float:
    return postures.free_share(test, start, end, exact)


def _nearest(nodes: Array, weights: Array, aim: Array) -> int:
    best, least = 0, np.inf
    for node in range(len(nodes)):
        square = 0.0
        for joint in range(len(aim)):
            square += ((nodes[node, joint] - aim[joint]) * weights[joint]) ** 2
        if square < least:
            best, least = node, square
    return best


overload(space.free_share, strict=False, prefer_literal=False)(lambda *_: _free_share)
overload(rrt_connect.nearest, strict=False)(lambda *_: _nearest)
for _function in (
    *(space.reach, space.righted, space.tilt, space.turned, space.crossed, space.along),
    *(rrt_connect.apart, rrt_connect.add_node, rrt_connect.joined),
    *(shortcuts.lengths, shortcuts.straighten_some, shortcuts.is_free),
):
    register_jitable(error_model="numpy")(_function)

_OPTIONS = {"cache": True, "error_model": "numpy"}
_SPACE = types.NamedTuple([TEST, *[VECTOR] * 5, MATRIX, INDICES, VECTOR, REAL, REAL], space.Space)
_TREES = types.NamedTuple([STACKED, TABLE, INDICES, INDICES], rrt_connect.Trees)
_RANDOM = typeof(np.random.default_rng())

grow = njit((_SPACE, _TREES, _RANDOM, types.intp, REAL, REAL), nogil=True, **_OPTIONS)(rrt_connect.grow)
pruned = njit((_SPACE, MATRIX), nogil=True, **_OPTIONS)(shortcuts.pruned)
shortened = njit((_SPACE, MATRIX, _RANDOM, types.intp), nogil=True, **_OPTIONS)(shortcuts.shortened)
is_free = njit((_SPACE, MATRIX), **_OPTIONS)(shortcuts.is_free)
lengths = njit((_SPACE, MATRIX), **_OPTIONS)(shortcuts.lengths)
least_time = njit((_SPACE, MATRIX), **_OPTIONS)(shortcuts.least_time)
