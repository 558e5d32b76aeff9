"""The three-stage Radau IIA rule.

Its fifth order lets the energy audit close at steps of 1 ms. It is also L-stable, which friction on a light wrist
needs: that is far stiffer than an explicit step of 1 ms can take.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from kinodyn.arrays import Array

NODES = np.array([(4 - 6**0.5) / 10, (4 + 6**0.5) / 10, 1.0])
"""The shares of a step at which its stages lie."""

_TO_POWERS = np.linalg.inv(np.vander(NODES, increasing=True))
INTEGRALS: Array = NODES[:, None] ** np.arange(1, 4) / np.arange(1, 4) @ _TO_POWERS
"""From values at the stages to their integrals from the start of a unit step to each stage."""
WEIGHTS: Array = INTEGRALS[-1]

_STABILITY = WEIGHTS[:, None] * INTEGRALS + INTEGRALS.T * WEIGHTS - np.outer(WEIGHTS, WEIGHTS)  # of rank one
DISSIPATION: Array = _STABILITY[0] / _STABILITY[0, 0] ** 0.5
"""With d = step · DISSIPATION @ accelerations, a step loses the energy ½ dᵀMd."""


def interpolation(shares: ArrayLike) -> Array:
    """(K, 3): from values at the stages to their parabola's values at K other shares of the step."""
    return np.vander(np.asarray(shares, dtype=float), 3, increasing=True) @ _TO_POWERS


class Rule(NamedTuple):
    """The rule for one length of step."""

    states: Array
    """(6, 5): from the rows q, v and the three accelerations to the three positions and the three velocities."""
    position_gain: Array
    """(3, 1, 3, 1): the stages' positions by their accelerations, shaped to multiply an (n, 1, n) matrix."""
    velocity_gain: Array


@lru_cache(maxsize=256)
def rule(step: float) -> Rule:
    """The matrices of a `step` [s]."""
    once, twice = step * INTEGRALS, step * step * INTEGRALS @ INTEGRALS
    states = np.zeros((6, 5))
    states[:3, 0], states[:3, 1], states[:3, 2:] = 1, step * NODES, twice
    states[3:, 1], states[3:, 2:] = 1, once
    return Rule(states, twice[:, None, :, None], once[:, None, :, None])
