"""An interior-point method for programs in the coefficients of a B-spline.

The cost and every constraint read the spline at one point each, so a Newton step is one banded Cholesky solve, and the
work grows linearly with the length of a path.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import LinAlgError, cho_solve_banded, cholesky_banded

from kinodyn.arrays import Array, Indices

_MAX_ITERATIONS = 150
_TO_BOUNDARY = 0.99
_FEASIBILITY = 1e-4
_STUCK = 1e-7  # a step this short shows that the rows cannot be met


class Basis(NamedTuple):
    """At each of K points, d readings of the spline, from w consecutive coefficients."""

    columns: Indices
    """(w, K)"""
    weights: Array
    """(d, w, K)"""

    def __call__(self, x: Array) -> Array:
        """The readings (d, K)."""
        return np.einsum("dwk,wk->dk", self.weights, x[self.columns])

    def pulled_back(self, slopes: Array, size: int) -> Array:
        """The gradient by the coefficients, from that by the readings (d, K)."""
        local = np.einsum("dwk,dk->wk", self.weights, slopes)
        return np.asarray(np.bincount(self.columns.ravel(), local.ravel(), size), dtype=float)

    def bands(self, curvature: Array, size: int) -> Array:
        """The lower bands of the Hessian by the coefficients, from that by the readings (d, d, K)."""
        local = np.einsum("dvk,dwk->vwk", self.weights, np.einsum("dek,ewk->dwk", curvature, self.weights))
        width = len(self.columns)
        diagonals = (local[range(band, width), range(width - band)] for band in range(width))
        return np.array([np.bincount(self.columns[: len(x)].ravel(), x.ravel(), size) for x in diagonals])


class Model(NamedTuple):
    """A cost and C rows at each point, with their derivatives by the readings."""

    cost: float
    slope: Array
    """(d, K), as is `curvature`, the diagonal of the cost's Hessian."""
    curvature: Array
    rows: Array
    """(C, K)"""
    jacobian: Array
    """(d, C, K)"""
    further_curvature: Array | float = 0.0
    """(d, d, K): any more of the cost's Hessian."""


def minimise(
    model: Callable[[Array], Model],
    basis: Basis,
    guess: Array,
    bounds: Array,
    row_bounds: Array,
    gap: float,
    check: Callable[[], None],
) -> tuple[Array, bool]:
    """The coefficients of least cost, to within the share `gap` of it, and whether the method converged.

    `bounds` (2, size) and `row_bounds` (2, C, K) are finite, lower then upper. The guess must lie strictly within
    `bounds`, and every iterate does; it may break the rows. `check` is called once an iteration, and may raise.
    """
    x, size, count = guess, len(guess), row_bounds[0].size
    limits = np.concatenate([row_bounds.reshape(2, -1), bounds], axis=1)
    sides, spans = np.array([[-1.0], [1.0]]), limits[1] - limits[0]
    at = model(basis(x))
    slack = sides * (limits - np.append(at.rows, x))
    slack[:, :count] = np.maximum(slack[:, :count], 0.02 * spans[:count])
    dual = at.cost / slack.size / slack
    diagonal = np.arange(len(basis.weights))

    for _ in range(_MAX_ITERATIONS):
        check()
        excess = slack - sides * (limits - np.append(at.rows, x))
        products, stiffness = slack * dual, dual / slack
        total = float(products.sum())
        if total <= gap * at.cost and (excess <= slack + _FEASIBILITY * spans).all():
            return x, True
        if not total < at.cost / _STUCK:
            break
        both = stiffness[0] + stiffness[1]
        curvature = np.einsum("dck,eck->dek", at.jacobian * both[:count].reshape(at.rows.shape), at.jacobian)
        curvature += at.further_curvature
        curvature[diagonal, diagonal] += at.curvature
        bands = basis.bands(curvature, size)
        bands[0] = (bands[0] + both[count:]) * (1 + 1e-13)
        try:
            factor = cholesky_banded(bands, lower=True)
        except (LinAlgError, ValueError):
            break

        # Mehrotra: a step towards zero products says how far to lower them, and what a linear step overlooks.
        wanted: Array | float = 0.0
        for correcting in (False, True):
            force = wanted + stiffness * excess
            net = force[1] - force[0]
            pull = at.slope + np.einsum("dck,ck->dk", at.jacobian, net[:count].reshape(at.rows.shape))
            step = -cho_solve_banded((factor, True), basis.pulled_back(pull, size) + net[count:], check_finite=False)
            moved = sides * np.append(np.einsum("dck,dk->ck", at.jacobian, basis(step)), step)
            slack_step, dual_step = -excess - moved, force + stiffness * moved - dual
            primal, dual_share = _longest(slack, slack_step), _longest(dual, dual_step)
            if not correcting:
                left = np.vdot(slack + primal * slack_step, dual + dual_share * dual_step) / total
                target = max(total * max(left**2, 0.05), 0.3 * gap * at.cost) / slack.size
                wanted = (target - min(primal, dual_share) * slack_step * dual_step) / slack
        if not primal > _STUCK:
            break
        x, slack, dual = x + primal * step, slack + primal * slack_step, dual + dual_share * dual_step
        at = model(basis(x))
    return x, False


def _longest(values: Array, step: Array) -> float:
    """The largest share of `step`, at most all, that keeps `values` above zero."""
    return _TO_BOUNDARY / max(-float((step / values).min()), _TO_BOUNDARY)
