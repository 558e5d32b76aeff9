"""Hard stops at the ends of the joints' ranges. A joint hits one without bouncing, and leaves when it is pulled off."""

import numpy as np
from numpy.typing import NDArray

from kinodyn.arrays import Array
from kinodyn.model import Limits
from kinodyn.simulation.plant import Stages
from kinodyn.simulation.radau import NODES

_SLACK = 1e-9  # [rad or m]
_SHARES = np.r_[0.0, NODES]


class Stops:
    """The end stops of the joints' ranges, and which joints rest against one."""

    def __init__(self, limits: Limits, positions: Array) -> None:
        # A joint that starts beyond its range has its stop where it starts.
        self._lower, self._upper = np.minimum(limits.lower, positions), np.maximum(limits.upper, positions)
        self._sides = np.zeros(len(positions))  # −1 at the lower stop, 1 at the upper, 0 when free

    @property
    def held(self) -> NDArray[np.bool_] | None:
        """(n,): whether a stop holds each joint. None if none does."""
        return self._sides != 0 if np.count_nonzero(self._sides) else None

    def release(self, stages: Stages) -> bool:
        """Free the joints that a stop would have to pull. Whether there were any."""
        if not np.count_nonzero(self._sides):
            return False
        pulled = self._sides * stages.surplus[0] < 0
        self._sides[pulled] = 0
        return bool(pulled.any())

    def first_hit(self, start: Array, stages: Stages) -> tuple[float, int] | None:
        """The share of the step at which a joint first reaches a stop, and that joint."""
        beyond = (stages.positions > self._upper + _SLACK) | (stages.positions < self._lower - _SLACK)
        if not np.count_nonzero(beyond):
            return None
        from scipy.optimize import brentq

        hits = []
        for joint in np.flatnonzero(beyond.any(axis=0)):
            stage = beyond[:, joint].argmax()
            side, stop = (1, self._upper) if stages.positions[stage, joint] > self._upper[joint] else (-1, self._lower)
            depths = side * (np.r_[start[joint], stages.positions[:, joint]] - stop[joint])
            cubic = np.polynomial.Polynomial.fit(_SHARES, depths, 3)
            # A joint that has just left this stop may come back to it within the step.
            clear = [share for share in np.linspace(0, NODES[stage], 32) if cubic(share) < -_SLACK / 1000]
            hits.append((brentq(cubic, clear[-1], NODES[stage]) if clear else 0.0, int(joint)))
        return min(hits)

    def hit(self, joint: int, q: Array, v: Array, mass_matrix: Array, *, stick: bool) -> tuple[Array, Array]:
        """The state after `joint` has hit its nearer stop. The blow may free others, unless they `stick`."""
        from scipy.optimize import nnls

        q, upper = q.copy(), self._upper[joint] - q[joint] < q[joint] - self._lower[joint]
        self._sides[joint], q[joint] = (1, self._upper[joint]) if upper else (-1, self._lower[joint])
        touching = np.flatnonzero(self._sides)
        root = np.linalg.cholesky(mass_matrix)
        normals = np.linalg.solve(root, np.diag(self._sides)[:, touching])
        # The new velocity is the nearest, in kinetic energy, that goes through no stop.
        impulses = np.linalg.lstsq(normals, root.T @ v, rcond=None)[0] if stick else nnls(normals, root.T @ v)[0]
        v = v - np.linalg.solve(root.T, normals @ impulses)
        self._sides[self._sides * v < -_SLACK] = 0
        return q, np.where(self._sides != 0, 0.0, v)
