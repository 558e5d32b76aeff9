"""The terms of M(q)·a + c(q, v) + g(q) = τ that `Robot` does not give itself, and the arm's energy.

Each function takes (n,) for one state or (N, n) for many, and counts the payload and the rotors.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from kinodyn.arrays import Array
from kinodyn.errors import InputError
from kinodyn.model import Robot
from kinodyn.model.inertia import sample_postures

_ROUND_OFF = 1e-8


def mass_matrix_rate(robot: Robot, q: ArrayLike, v: ArrayLike) -> Array:
    """Ṁ, (n, n). It equals C + Cᵀ for the Christoffel form of C."""
    coriolis = robot.coriolis_matrix(q, v)
    return coriolis + coriolis.swapaxes(-1, -2)


def coriolis_torque(robot: Robot, q: ArrayLike, v: ArrayLike) -> Array:
    """c = C(q, v)·v: the Coriolis and centrifugal torque."""
    return np.einsum("...ij,...j->...i", robot.coriolis_matrix(q, v), np.asarray(v, dtype=float))


def kinetic_energy(robot: Robot, q: ArrayLike, v: ArrayLike) -> Array:
    """½ vᵀM(q)v [J]"""
    q, v = robot._states(q=q, v=v)
    return np.einsum("...i,...ij,...j->...", v, robot.mass_matrix(q), v) / 2


def potential_energy(robot: Robot, q: ArrayLike) -> Array:
    """[J] of the moving links in gravity; zero for mass at the height of the root link's origin."""
    return robot._evaluate("computePotentialEnergy", (), *robot._states(q=q))[()]


@dataclass(frozen=True)
class Factorization:
    """How a matrix N(q, v) does as a factor of c. Each error is the largest found, relative to the terms' size."""

    torque_error: float
    """Of N·v = c."""
    power_error: float
    """Of vᵀ(Ṁ − 2N)v = 0, which holds for every valid N."""
    skew_error: float
    """Of Ṁ − 2N being skew-symmetric, which passivity-based controllers need."""

    @property
    def valid(self) -> bool:
        """Whether C·v is the robot's Coriolis and centrifugal torque, to round-off."""
        return self.torque_error < _ROUND_OFF

    @property
    def skew(self) -> bool:
        """Whether Ṁ − 2C is skew-symmetric, to round-off."""
        return self.skew_error < _ROUND_OFF


def check_factorization(robot: Robot, matrix: Callable[[Array, Array], ArrayLike]) -> Factorization:
    """Try `matrix`, a function of q (n,) and v (n,) that returns N (n, n), at 100 states over the joints' ranges."""
    q = sample_postures(robot.limits, 100)
    v = np.random.default_rng(1).normal(size=q.shape)
    given = [np.asarray(matrix(*state), dtype=float) for state in zip(q.copy(), v.copy(), strict=True)]
    if any(one.shape != (robot.dof, robot.dof) or not np.isfinite(one).all() for one in given):
        raise InputError(f"expected a function that returns {robot.dof}×{robot.dof} finite numbers", field="matrix")
    factor, rate = np.array(given), mass_matrix_rate(robot, q, v)
    size = max(np.abs(rate).max(), np.abs(factor).max(), 1e-6 * np.abs(robot.mass_matrix(q)).max())
    rest = (rate - 2 * factor) / size
    return Factorization(
        torque_error=float(np.abs(np.einsum("kij,kj->ki", factor, v) - coriolis_torque(robot, q, v)).max() / size),
        power_error=float(np.abs(np.einsum("ki,kij,kj->k", v, rest, v)).max()),
        skew_error=float(np.abs(rest + rest.swapaxes(1, 2)).max()),
    )
