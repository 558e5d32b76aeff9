"""Least squares over parameters that a real arm can have, and that stay near a prior where the data say nothing.

A body can exist exactly if its pseudo-inertia J = ∫ [x; 1][x; 1]ᵀ dm is positive definite. J is linear in the ten
inertial parameters, so the problem is convex, and a barrier method finds its one optimum.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kinodyn.arrays import Array

_MARGIN = 1e-6  # of a prior's width, so that a body stays valid when its figures are rounded
_LAST_BARRIER = 1e-8


def pseudo_inertia(body: Array) -> Array:
    """J (4, 4) from m, mx, my, mz, Ixx, Ixy, Iyy, Ixz, Iyz, Izz."""
    inertia, matrix = body[[[4, 5, 7], [5, 6, 8], [7, 8, 9]],], np.empty((4, 4))
    matrix[:3, :3] = np.trace(inertia) / 2 * np.eye(3) - inertia
    matrix[3] = matrix[:, 3] = body[[1, 2, 3, 0]]
    return matrix


def body_parameters(matrix: Array) -> Array:
    """The inverse of `pseudo_inertia`."""
    inertia = np.trace(matrix[:3, :3]) * np.eye(3) - matrix[:3, :3]
    return np.r_[matrix[3, 3], matrix[3, :3], inertia[np.tril_indices(3)]]


class Prior(NamedTuple):
    """k parameters, centre + spread @ z with z standard normal. They are physical if base + Σ zᵢ·slopesᵢ ≻ 0."""

    centre: Array
    spread: Array
    base: Array
    slopes: Array
    start: Array
    """A z that is physical."""


def body_prior(centre: Array, width: Array) -> Prior:
    """`width` is a pseudo-inertia. A change of that size, in any direction, is one standard deviation."""
    root, slopes = np.linalg.cholesky(width), np.zeros((10, 4, 4))
    for slope, row, column in zip(slopes, *np.triu_indices(4), strict=True):
        slope[row, column] = slope[column, row] = 1 if row == column else 0.5**0.5
    base = np.linalg.solve(root, np.linalg.solve(root, pseudo_inertia(centre)).T) - _MARGIN * np.eye(4)
    spread = np.column_stack([body_parameters(root @ slope @ root.T) for slope in slopes])
    return Prior(centre, spread, base, slopes, np.einsum("kij,ij->k", slopes, np.eye(4) - base))


def scalar_prior(centre: float, width: float, *, signed: bool = False) -> Prior:
    """One parameter near `centre`, give or take `width`. It stays positive unless it is `signed`."""
    base, slope = (1.0, 0.0) if signed else (centre / width, 1.0)
    return Prior(np.array([centre]), np.array([[width]]), np.array([[base]]), np.array([[[slope]]]), np.ones(1))


class Fit(NamedTuple):
    """The P fitted parameters, and their doubt after and before the log."""

    values: Array
    spread: Array
    """The covariance of `values` is spread @ spread.T. It leaves the bounds out, which can only narrow it."""
    prior_spread: Array


def fit(normal: Array, right: Array, priors: Sequence[Prior]) -> Fit:
    """Minimise ½xᵀ·normal·x − rightᵀx + ½|z|² over physical x, the parameters of `priors` in their order."""
    from scipy.linalg import block_diag

    centre, spread = np.concatenate([p.centre for p in priors]), block_diag(*(p.spread for p in priors))
    strengths, axes = np.linalg.eigh(spread.T @ normal @ spread)
    # What is only round-off of the best-known direction must not outweigh the prior.
    seen = strengths > 1e-13 * strengths[-1]
    strengths, pull = strengths * seen + 1, axes.T @ spread.T @ (right - normal @ centre) * seen
    hessian, optimum = axes * strengths @ axes.T, axes @ (pull / strengths)
    z = np.concatenate([p.start for p in priors])
    weight = max(1.0, (z - optimum) @ hessian @ (z - optimum) / len(z))
    while weight > _LAST_BARRIER / 10:
        z = _centre(z, hessian, optimum, max(weight, _LAST_BARRIER), priors)
        weight /= 10
    values = centre + spread @ z
    # The barrier holds a scalar a little off its bound of zero, by far less than the data could tell.
    deviations = np.linalg.norm(spread @ axes / np.sqrt(strengths), axis=1)
    scalars = np.concatenate([[len(p.centre) == 1] * len(p.centre) for p in priors])
    values[scalars & (np.abs(values) < 3 * _LAST_BARRIER**0.5 * deviations)] = 0.0
    return Fit(values, spread @ axes / np.sqrt(strengths), spread)


def _centre(z: Array, hessian: Array, optimum: Array, weight: float, priors: Sequence[Prior]) -> Array:
    """Newton's method on ½(z − optimum)ᵀ·hessian·(z − optimum) − weight·Σ log det."""
    ends = np.cumsum([len(p.centre) for p in priors])
    blocks = [slice(end - len(p.centre), end) for p, end in zip(priors, ends, strict=True)]
    for _ in range(50):
        gradient, curvature, scaled = hessian @ (z - optimum), hessian.copy(), []
        for prior, block in zip(priors, blocks, strict=True):
            values, vectors = np.linalg.eigh(prior.base + prior.slopes.T @ z[block])
            root = vectors / np.sqrt(np.maximum(values, 1e-15 * values[-1]))  # round-off can put one below zero
            scaled.append(slopes := root.T @ prior.slopes @ root)
            gradient[block] -= weight * np.einsum("kii->k", slopes)
            curvature[block, block] += weight * np.einsum("kij,lij->kl", slopes, slopes)
        step = -np.linalg.solve(curvature, gradient)
        if -gradient @ step < 0.01 * weight:
            break
        # Along the step, each eigenvalue of a constraint grows by the factor 1 + share·rate.
        rates = np.concatenate([np.linalg.eigvalsh(s.T @ step[block]) for s, block in zip(scaled, blocks, strict=True)])
        shares = 0.95 / max(0.95, -rates.min()) * 0.7 ** np.arange(40)
        quadratic = shares * (step @ hessian @ (z - optimum)) + shares**2 / 2 * (step @ hessian @ step)
        change = quadratic - weight * np.log1p(np.outer(shares, rates)).sum(axis=1)
        if change.min() >= 0:
            break
        z = z + shares[change.argmin()] * step
    return z
