"""Which joint carries which. Frame 0 is the root's, and frame j + 1 is the one that joint j moves."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class JointTree:
    """`parents[j]` is the frame on which joint j is mounted. A joint comes after every joint that carries it."""

    parents: tuple[int, ...]

    @classmethod
    def of(cls, model: Any) -> "JointTree":
        """The tree of a Pinocchio model whose joints have one degree of freedom each."""
        return cls(tuple(model.parents)[1:])

    def joints_to(self, frame: int) -> list[int]:
        """The joints that move `frame`, from the root outwards."""
        return np.flatnonzero(self.support[frame]).tolist()

    @cached_property
    def support(self) -> NDArray[np.bool_]:
        """(n + 1, n): whether each joint moves each frame."""
        support = np.zeros((len(self.parents) + 1, len(self.parents)), dtype=bool)
        for joint, parent in enumerate(self.parents):
            support[joint + 1] = support[parent]
            support[joint + 1, joint] = True
        return support
