"""Quadrature nodes and polynomials on [0, 1], held as Legendre series, which stay well conditioned at any degree."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial import legendre
from numpy.typing import ArrayLike
from scipy.special import roots_jacobi, roots_legendre

from kinodyn.arrays import Array, Indices


def gauss(count: int) -> Array:
    """Legendre-Gauss nodes: neither end."""
    return (roots_legendre(count)[0] + 1) / 2


def radau(count: int) -> Array:
    """Legendre-Gauss-Radau nodes: 0, but not 1."""
    inner = roots_jacobi(count - 1, 0, 1)[0] if count > 1 else np.empty(0)
    return np.append(0.0, (inner + 1) / 2)


def lobatto(count: int) -> Array:
    """Legendre-Gauss-Lobatto nodes: both ends."""
    inner = roots_jacobi(count - 2, 1, 1)[0] if count > 2 else np.empty(0)
    return np.concatenate([[0.0], (inner + 1) / 2, [1.0]])


def series_terms(s: ArrayLike, degree: int) -> Array:
    """The Legendre polynomials up to `degree` at `s`: (len(s), degree + 1)."""
    return legendre.legvander(2 * np.ravel(s) - 1.0, degree)


class Lagrange:
    """The polynomial through values at `nodes`. Each method gives a matrix that acts on those values."""

    def __init__(self, nodes: ArrayLike) -> None:
        self.degree = np.size(nodes) - 1
        self.series = np.linalg.inv(series_terms(nodes, self.degree))

    @property
    def weights(self) -> Array:
        """The integral over [0, 1]."""
        return self.series[0]

    def values(self, s: ArrayLike) -> Array:
        """(..., nodes): each basis polynomial at `s`."""
        return series_terms(s, self.degree) @ self.series

    def derivatives(self, s: ArrayLike) -> Array:
        """(..., nodes): each basis polynomial's derivative at `s`."""
        return series_terms(s, max(self.degree - 1, 0)) @ legendre.legder(self.series, scl=2)

    def integrals(self, s: ArrayLike) -> Array:
        """From 0 to each of `s`."""
        return series_terms(s, self.degree + 1) @ legendre.legint(self.series, lbnd=-1, scl=0.5)


@dataclass(frozen=True)
class Pieces:
    """One polynomial for each interval of a mesh. `series` is (intervals, degree + 1, size)."""

    series: Array

    def __call__(self, intervals: Indices, s: Array) -> Array:
        """The values (N, size) at the fraction `s` (N,) of each of `intervals` (N,)."""
        return np.einsum("nd,ndi->ni", series_terms(s, self.series.shape[1] - 1), self.series[intervals])
