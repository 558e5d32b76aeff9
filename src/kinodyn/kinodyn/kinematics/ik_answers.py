"""What the solver gives back."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kinodyn.arrays import Array
from kinodyn.errors import Refusal


# Freezing it would add a tenth to the time of a solve.
@dataclass(slots=True, eq=False)
class IKAnswer:
    """A posture for a pose or, without `success`, the posture that came nearest. True only on success."""

    success: bool
    positions: Array
    """(n,), always within the limits."""
    pose: Array
    """(4, 4), the tip's pose at `positions`."""
    position_error: float
    """[m], on the axes that count."""
    orientation_error: float
    """[rad], on the axes that count."""
    iterations: int
    reason: str = ""
    """Why there is no answer, for people."""
    code: Refusal | None = None
    """`OUT_OF_RANGE` if only a joint limit forbids the pose, `UNREACHABLE`, or `NOT_FOUND` after a short search."""
    joint: str | None = None
    """The joint whose limit is in the way."""

    def __bool__(self) -> bool:
        return self.success


@dataclass(frozen=True, eq=False)
class IKBatch:
    """The fields of N `IKAnswer`s as arrays with a leading N. `batch[i]` is one of them."""

    success: NDArray[np.bool_]
    positions: Array
    poses: Array
    position_error: Array
    orientation_error: Array
    iterations: NDArray[np.int64]
    failures: dict[int, IKAnswer]
    """The answers without success, with their reasons, by index."""

    def __len__(self) -> int:
        return len(self.success)

    def __getitem__(self, index: int) -> IKAnswer:
        index = range(len(self))[index]
        if index in self.failures:
            return self.failures[index]
        errors = float(self.position_error[index]), float(self.orientation_error[index])
        return IKAnswer(True, self.positions[index], self.poses[index], *errors, int(self.iterations[index]))

    def __iter__(self) -> Iterator[IKAnswer]:
        return map(self.__getitem__, range(len(self)))


@dataclass(frozen=True, eq=False)
class IKPath:
    """Postures along a path of the tip. After a failure it holds the samples before it. True only on success."""

    success: bool
    positions: Array
    """(N, n)"""
    iterations: NDArray[np.int64]
    """(N,)"""
    failed_sample: int | None = None
    """Counted from 0."""
    reason: str = ""
    code: Refusal | None = None
    joint: str | None = None
    """The joint that would jump, or leave its range."""

    def __bool__(self) -> bool:
        return self.success


@dataclass(frozen=True, eq=False)
class IKTrace:
    """The K postures that a search looked at, the seed first."""

    positions: Array
    """(K, n)"""
    poses: Array
    """(K, 4, 4)"""
    position_error: Array
    """(K,) [m]"""
    orientation_error: Array
    """(K,) [rad]"""
    attempt: NDArray[np.int64]
    """(K,): 0 from the seed, then one more at each restart."""
