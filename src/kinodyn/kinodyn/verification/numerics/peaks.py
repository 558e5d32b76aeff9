"""The peaks of quantities that are formulas in polynomial pieces, located between the samples too."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from kinodyn.arrays import Array, Indices
from kinodyn.verification.numerics.pieces import Pieces, interpolation

CELLS = 32  # a piece is searched on a grid of this many cells
NEAR_LIMIT = 0.99  # local peaks above this share of the limit are listed for the planner

_ZOOM = 32  # steps within a cell that may hold a peak
_BEFORE_KNOT = 1e-10  # [s]
GRID = interpolation(np.linspace(0, 1, CELLS + 1))
_CELL_GRIDS = interpolation((np.arange(CELLS)[:, None] + np.linspace(0, 1, _ZOOM + 1)) / CELLS)

Formula: TypeAlias = Callable[[Array, Indices], Array]
"""From the polynomials' values (m, K, samples) in the channels (K, 1) to the quantity (K, samples)."""


class Peaks(NamedTuple):
    """Local peaks: when [s], the joint's index (0 for the tip), and the signed share of the limit."""

    time: Array
    joint: Indices
    share: Array

    @staticmethod
    def joined(parts: Iterable["Peaks"]) -> "Peaks":
        return Peaks(*map(np.concatenate, zip(*parts, strict=True)))


NO_PEAKS = Peaks(np.empty(0), np.empty(0, np.intp), np.empty(0))


class PeakSearch:
    """Follows C quantities, the channels, through batches of pieces.

    A quantity that `jumps` has two values at a knot. The one before the knot is timed just before it.
    """

    def __init__(self, limit: Array, *, jumps: bool = False) -> None:
        self.largest = np.zeros(len(limit))
        """(C,): the value of largest magnitude, with its sign."""
        self.largest_at = np.zeros(len(limit))
        self._limit, self._jumps = limit, jumps
        self._peaks = [NO_PEAKS]

    @property
    def peaks(self) -> Peaks:
        """Every local peak above `NEAR_LIMIT`."""
        return Peaks.joined(self._peaks)

    def add(self, pieces: Pieces, nodes: Array, formula: Formula) -> Array:
        """Search `formula` of the polynomials `nodes` (m, C, P, nodes). Returns it on the grid, (C, P, CELLS + 1)."""
        count, channels = nodes.shape[:2]
        sampled = (nodes.reshape(-1, len(GRID)) @ GRID).reshape(count, channels, -1)
        grid = formula(sampled, np.arange(channels)[:, None]).reshape(channels, -1, CELLS + 1)
        channel, node, is_peak = _candidates(_in_one_row(np.abs(grid)), np.abs(self.largest), self._limit)
        time, value = self._zoom(pieces, nodes, formula, channel, node)
        later = np.abs(value[1]) > np.abs(value[0])
        keep = np.array([~later, later])
        if self._jumps:
            keep |= (node % CELLS == 0) & (time[0] != time[1])
        found, side = np.nonzero(keep.T)
        self._record(time[side, found], value[side, found], channel[found], is_peak[found])
        return grid

    def add_places(
        self, pieces: Pieces, nodes: Array, formula: Formula, channel: int, piece: Indices, fraction: Array
    ) -> None:
        """Also look at one channel at a `fraction` (K,) of each `piece` (K,), where the formula may have a cusp."""
        if not len(piece):
            return
        channels = np.full(len(piece), channel)
        sampled = np.einsum("mkp,kps->mks", nodes[:, channel, piece], interpolation(fraction[:, None]))
        times = pieces.starts[piece] + fraction * pieces.steps[piece]
        self._record(times, formula(sampled, channels[:, None])[:, 0], channels, np.ones(len(piece), bool))

    def _zoom(
        self, pieces: Pieces, nodes: Array, formula: Formula, channel: Indices, node: Indices
    ) -> tuple[Array, Array]:
        """The time and the value, each (2, K), of the largest magnitude in the cell before and after each node."""
        cells = np.concatenate([np.maximum(node - 1, 0), np.minimum(node, len(pieces.steps) * CELLS - 1)])
        piece, cell = np.divmod(cells, CELLS)
        channels, rows = np.concatenate([channel, channel]), np.arange(len(cells))
        sampled = nodes[:, channels, piece].transpose(1, 0, 2) @ _CELL_GRIDS[cell]
        fine = formula(sampled.transpose(1, 0, 2), channels[:, None])

        # The vertex of the parabola through the best three samples, kept within the cell.
        best = np.abs(fine).argmax(axis=1)
        middle, sign = np.minimum(np.maximum(best, 1), _ZOOM - 1), np.copysign(1.0, fine[rows, best])
        before, centre, after = sign * fine[rows, middle + np.array([[-1], [0], [1]])]
        slope, bend = (after - before) / 2, before - 2 * centre + after
        offset = np.copysign(1.0, slope)
        np.divide(slope, -bend, out=offset, where=np.abs(slope) < -bend)
        value = sign * (centre + offset * (slope + offset * bend / 2))

        step = pieces.steps[piece]
        elapsed = step * (cell + (middle + offset) / _ZOOM) / CELLS
        if self._jumps:
            elapsed = np.minimum(elapsed, step - _BEFORE_KNOT)
        return (pieces.starts[piece] + elapsed).reshape(2, -1), value.reshape(2, -1)

    def _record(self, time: Array, value: Array, channel: Indices, is_peak: NDArray[np.bool_]) -> None:
        size, best = np.abs(value), np.abs(self.largest)
        np.maximum.at(best, channel, size)
        leads = size == best[channel]
        first = np.flatnonzero(leads)[::-1]  # reversed, so that the earliest of equal peaks is the one that stays
        self.largest[channel[first]], self.largest_at[channel[first]] = value[first], time[first]
        share = value / self._limit[channel]
        if (near := np.abs(share) > NEAR_LIMIT).any():
            listed = near & is_peak
            # A peak narrower than a cell shows on no node. It matters if it beats all that do.
            shown = np.zeros(len(best))
            np.maximum.at(shown, channel[listed], size[listed])
            listed |= near & leads & (size > shown[channel])
            self._peaks.append(Peaks(time[listed], channel[listed], share[listed]))


def _in_one_row(size: Array) -> Array:
    """(C, P × CELLS + 1) from (C, P, CELLS + 1), with the larger of the two values where pieces meet."""
    row = np.concatenate([size[..., :-1].reshape(len(size), -1), size[:, -1, -1:]], axis=1)
    np.maximum(row[:, CELLS::CELLS], size[..., -1], out=row[:, CELLS::CELLS])
    return row


def _candidates(size: Array, earlier: Array, limit: Array) -> tuple[Indices, Indices, NDArray[np.bool_]]:
    """The channels and grid nodes beside which a peak that matters may lie, and whether each tops its neighbours."""
    rise = size[:, 1:] - size[:, :-1]
    bend = np.zeros((len(size), size.shape[1] + 2))
    np.abs(rise[:, 1:] - rise[:, :-1], out=bend[:, 2:-2])
    # A parabola tops its nodes by at most an eighth of its second difference. Allow four times that.
    reach = size + np.maximum(np.maximum(bend[:, :-2], bend[:, 2:]), bend[:, 1:-1]) / 2
    is_peak = np.ones(size.shape, bool)
    is_peak[:, 1:] = rise > 0
    is_peak[:, :-1] &= rise <= 0
    channels, top = np.arange(len(size)), size.argmax(axis=1)
    best = np.maximum(size[channels, top], earlier)
    chosen = (reach > (best * (1 + 1e-7) + 1e-9)[:, None]) | (is_peak & (reach > NEAR_LIMIT * limit[:, None]))
    chosen[channels, top] = True
    channel, node = np.divmod(np.flatnonzero(chosen), size.shape[1])
    return channel, node, is_peak[channel, node]
