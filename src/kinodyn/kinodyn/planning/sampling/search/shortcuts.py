"""Making a sampled path quick, under the joints' limits."""

import numpy as np

from kinodyn.arrays import Array
from kinodyn.planning.sampling.search.space import Space, reach

_PARTIAL = 0.7  # the share of the shortcuts that straighten only some joints
_LEAST_GAIN = 0.004  # of the path's length


def lengths(space: Space, path: Array) -> Array:
    """[s] About the time to each corner at full speed: that of the slowest joint, and a little for the others."""
    times = np.zeros(len(path))
    for corner in range(1, len(path)):
        slowest, squares = 0.0, 0.0
        for joint in range(path.shape[1]):
            time = abs(path[corner, joint] - path[corner - 1, joint]) / space.speeds[joint]
            slowest = max(slowest, time)
            squares += time * time
        times[corner] = times[corner - 1] + 0.7 * slowest + 0.3 * squares**0.5 + 1e-12
    return times


def least_time(space: Space, path: Array) -> float:
    """[s] Roughly, of a motion near `path` (K, n). Each joint stops wherever it turns round."""
    slowest = 0.0
    for joint in range(path.shape[1]):
        speed, rate = space.speeds[joint], space.rates[joint]
        total, run = 0.0, 0.0
        for corner in range(1, len(path) + 1):
            move = path[corner, joint] - path[corner - 1, joint] if corner < len(path) else -run
            if move * run < 0:
                far = abs(run)
                total += far / speed + speed / rate if far * rate > speed**2 else 2 * (far / rate) ** 0.5
                run = 0.0
            run += move
        slowest = max(slowest, total)
    return (slowest + lengths(space, path)[-1]) / 2


def shortened(space: Space, path: Array, random: np.random.Generator, tries: int) -> Array:
    """`path` (K, n) with shortcuts. Most straighten only some joints, since it is often one that must go round."""
    for _ in range(tries):
        times = lengths(space, path)
        one, other = 1.3 * random.random() - 0.15, 1.3 * random.random() - 0.15
        low, high = max(min(one, other), 0.0) * times[-1], min(max(one, other), 1.0) * times[-1]
        first, last = (times <= low).sum(), (times < high).sum()
        if first >= last:
            continue
        part = path[first - 1 : last + 1].copy()
        for place, corner, time in ((0, first, low), (len(part) - 1, last, high)):
            share = (times[corner] - time) / (times[corner] - times[corner - 1])
            np.add(path[corner], share * (path[corner - 1] - path[corner]), part[place])
        if random.random() < _PARTIAL:
            straighten_some(space, part, (times[first:last] - low) / (high - low), random)
        else:
            part = part[:: len(part) - 1].copy()
        if lengths(space, part)[-1] < high - low - _LEAST_GAIN * times[-1] and is_free(space, part):
            path = np.concatenate((path[: first - (low == 0)], part, path[last + (high == times[-1]) :]))
    return path


def straighten_some(space: Space, part: Array, shares: Array, random: np.random.Generator) -> None:
    """Move some joints, and one that strays far, onto the line between the ends of `part`, at these `shares` of it."""
    straying, furthest = 0, 0.0
    for joint in range(part.shape[1]):
        line = part[0, joint] + shares * (part[-1, joint] - part[0, joint])
        strays = np.abs(line - part[1:-1, joint]).max() / space.speeds[joint] * random.random()
        if strays > furthest:
            straying, furthest = joint, strays
    for joint in range(part.shape[1]):
        if joint == straying or random.random() < 0.3:
            for corner in range(len(shares)):
                part[corner + 1, joint] = part[0, joint] + shares[corner] * (part[-1, joint] - part[0, joint])


def pruned(space: Space, path: Array) -> Array:
    """`path` without the corners that can be skipped."""
    kept = np.zeros(path.shape)
    count, corner = 0, 0
    while True:
        np.add(kept[count], path[corner], kept[count])
        count += 1
        if corner == len(path) - 1:
            return kept[:count]
        further = len(path) - 1
        while further > corner + 1 and reach(space, path[corner], path[further], False) < 1:
            further -= 1
        corner = further


def is_free(space: Space, path: Array) -> bool:
    """Whether every edge is. The middle ones come first, since they have moved furthest."""
    edges = len(path) - 1
    for index in range(edges):
        edge = (index + edges // 2) % edges
        if reach(space, path[edge], path[edge + 1], False) < 1:
            return False
    return True
