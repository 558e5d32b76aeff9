"""RRT-Connect (Kuffner and LaValle, 2000), which can be paused, and works harder on the tree that is hemmed in."""

from collections.abc import Callable

import numpy as np

from kinodyn.arrays import Array
from kinodyn.planning.sampling.free_space import FreeSpace

_STRIDE = 0.7  # in the metric that weighs each joint by the root of its lever
_NEARBY = 0.4  # the share of aims drawn around a tree's later nodes, which leads out of a narrow place
_LEAST_STEPS = 2  # that a blocked attempt to connect must gain to leave a node


class _Tree:
    def __init__(self, root: Array, weights: Array) -> None:
        self._weights = weights
        self.postures = np.empty((256, len(root)))
        self._scaled, self._squares = np.empty_like(self.postures), np.empty(256)
        self.parents: list[int] = []
        self.attempts = 50
        self.add(root, -1)

    def add(self, posture: Array, parent: int) -> int:
        index = len(self.parents)
        if index == len(self.postures):
            self.postures, self._scaled, self._squares = (
                np.concatenate([array, array]) for array in (self.postures, self._scaled, self._squares)
            )
        self.postures[index] = posture
        self._scaled[index] = scaled = posture * self._weights
        self._squares[index] = scaled @ scaled / 2
        self.parents.append(parent)
        return index

    def nearest(self, posture: Array) -> int:
        count = len(self.parents)
        return int((self._squares[:count] - self._scaled[:count] @ (posture * self._weights)).argmin())

    def branch(self, index: int) -> list[Array]:
        """From a node to the root."""
        postures = []
        while index >= 0:
            postures.append(self.postures[index])
            index = self.parents[index]
        return postures


class Connection:
    """A search for a free path from `start` to `end`."""

    def __init__(self, space: FreeSpace, start: Array, end: Array, random: np.random.Generator) -> None:
        self._space, self._random, self._weights = space, random, np.sqrt(space.levers)
        self._trees = _Tree(start, self._weights), _Tree(end, self._weights)
        self._path = np.array([start, end]) if space.is_free(np.array([start, end])) else None

    @property
    def shut_in(self) -> int | None:
        """0 or 1 if the tree of the start or of the end has spread far less than the other."""
        spreads = [tree.postures[: len(tree.parents)].std(axis=0) @ self._space.levers for tree in self._trees]
        return int(np.argmin(spreads)) if min(spreads) < max(spreads) / 3 else None

    def search(self, tests: float, check: Callable[[], None]) -> Array | None:
        """The path's corners (K, n), or None if `tests` more tests of postures found none. `check` may raise."""
        last = self._space.tests + tests
        while self._path is None and self._space.tests < last:
            check()
            tests -= 1  # a step that tests nothing counts too
            if tests < 0:
                break
            self._path = self._step()
        return self._path

    def _step(self) -> Array | None:
        space = self._space
        first, second = (len(tree.parents) * tree.attempts**0.5 for tree in self._trees)
        side = int(second < first)
        tree, other = self._trees[side], self._trees[1 - side]
        tree.attempts += 1
        aim = self._aim(tree)
        near = tree.nearest(aim)
        origin, scaled = tree.postures[near], (aim - tree.postures[near]) * self._weights
        aim = space.righted(origin + (aim - origin) * min(1.0, _STRIDE / (float(scaled @ scaled) ** 0.5 + 1e-12)))
        if not (share := space.advance(origin, aim)):
            return None
        reached = origin + share * (aim - origin)
        new, meeting = tree.add(reached, near), other.nearest(reached)
        origin = other.postures[meeting]
        share = space.advance(origin, reached)
        if share == 1:
            halves = tree.branch(new), other.branch(meeting)
            return np.array(halves[side][::-1] + halves[1 - side])
        if round(share * space.steps(reached - origin)) >= _LEAST_STEPS:
            other.add(origin + share * (reached - origin), meeting)
        return None

    def _aim(self, tree: _Tree) -> Array:
        random, lower, upper = self._random, self._space.lower, self._space.upper
        if random.random() >= _NEARBY:
            return lower + random.random(len(lower)) * (upper - lower)
        node = len(tree.parents) - 1 - int(len(tree.parents) * random.random() ** 2)
        # Of all sizes, since the way out may be much narrower than a stride.
        spread = _STRIDE / 2 / self._weights * (1.0 if tree.attempts < 300 else 0.1 ** random.random())
        return np.minimum(np.maximum(tree.postures[node] + spread * random.normal(size=len(lower)), lower), upper)
