"""Making a sampled path short."""

from collections.abc import Callable

import numpy as np

from kinodyn.arrays import Array
from kinodyn.collision.path import interpolate
from kinodyn.planning.sampling.free_space import FreeSpace

_TRIES = 40
_PARTIAL = 0.7  # the share of the shortcuts that straighten only some joints


def lengths(path: Array, speeds: Array) -> Array:
    """[s] About the time to each corner at full speed: that of the slowest joint, and a little for the others."""
    moves = np.abs(np.diff(path, axis=0)) / speeds
    return np.concatenate([[0.0], np.cumsum(0.7 * moves.max(axis=1) + 0.3 * np.linalg.norm(moves, axis=1) + 1e-12)])


def shortened(
    space: FreeSpace, path: Array, speeds: Array, random: np.random.Generator, check: Callable[[], None]
) -> Array:
    """`path` (K, n) with shortcuts. Most straighten only some joints, since it is often one that must go round."""
    path = _pruned(space, path)
    for _ in range(_TRIES if len(path) > 2 else 0):
        check()
        along = lengths(path, speeds)
        low, high = np.clip(np.sort(random.uniform(-0.15, 1.15, 2)), 0, 1) * along[-1]
        inside = (along > low) & (along < high)
        if not inside.any():
            continue
        ends = interpolate(np.array([low, high]), along, path)
        old = np.vstack([ends[0], path[inside], ends[1]])
        if random.random() < _PARTIAL:
            straight = interpolate(np.r_[low, along[inside], high], np.array([low, high]), ends)
            chosen = np.less(random.random(len(speeds)), 0.3)
            chosen[(np.abs(straight - old).max(axis=0) / speeds * random.random(len(chosen))).argmax()] = True
            new = np.where(chosen, straight, old)
        else:
            new = ends
        if lengths(new, speeds)[-1] < high - low - 0.004 * along[-1] and space.is_free(new):
            path = np.vstack([path[along < low], new, path[along > high]])
    return path


def _pruned(space: FreeSpace, path: Array) -> Array:
    """`path` without the corners that can be skipped."""
    kept, index = [0], 0
    while index < len(path) - 1:
        further = (later for later in range(len(path) - 1, index + 1, -1) if space.is_free(path[[index, later]]))
        kept.append(index := next(further, index + 1))
    return path[kept]
