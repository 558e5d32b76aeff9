"""Where the blocks of a program lie in its table, and the buffers through which their kernels fill it."""

from collections import OrderedDict
from collections.abc import Hashable, Sequence

import numpy as np

from kinodyn.arrays import Array, Indices, Mask
from kinodyn.kernels.lanes import LANES
from kinodyn.planning.nlp.block import Block

_KEPT = 16
_MOST_OUTPUTS_KEPT = 200_000  # of one layout, which then takes about 5 MB


class Layout:
    """For `blocks` on `count` stages of `width` − 1 variables. The last block is the spline's own equations.

    `present` says which of all blocks' rows, one after another, have a bound. It serves one solve at a time.
    """

    def __init__(self, blocks: Sequence[Block], present: Mask, count: int, width: int) -> None:
        self.states = blocks[-1].term.row_count - 1
        self._count = count
        self._width = width
        rows = np.count_nonzero(present)
        self.first_cost = rows + count * self.states
        """The table's first line of costs."""
        self.sizes = [len(block.intervals) * block.term.row_count for block in blocks]
        numbers = np.where(present, present.cumsum() - 1, self.first_cost + count)
        self.lines = [
            own.reshape(len(block.intervals), -1) for block, own in zip(blocks, _cut(numbers, self.sizes), strict=True)
        ]
        """For each block, (M, r): the line of each row, or the one for what is not wanted."""
        self.lines[-1][:, : self.states] = np.arange(rows, self.first_cost).reshape(count, -1)
        self.stages = np.concatenate([block.intervals.repeat(block.term.row_count) for block in blocks])[present]

        gathers, scatters = zip(*map(self._indices, blocks, self.lines), strict=True)
        self.gather = np.concatenate(gathers, axis=None)
        self.scatter = np.concatenate(scatters, axis=None)
        self.inputs = np.empty(len(self.gather))
        self.outputs = np.empty(len(self.scatter))
        inputs = _cut(self.inputs, [each.size for each in gathers])
        outputs = _cut(self.outputs, [each.size for each in scatters])
        self._parameters = []
        self.kernels = []
        for block, gather, taken, given in zip(blocks, gathers, inputs, outputs, strict=True):
            parameters = np.empty((len(gather), block.term.parameter_count, LANES))
            self._parameters.append(parameters.swapaxes(1, 2))
            self.kernels.append(
                block.term.kernel.bind(taken.reshape(gather.shape), parameters, given.reshape(len(gather), -1, LANES))
            )

    def set_parameters(self, blocks: Sequence[Block], place: Array) -> None:
        """Give the kernels those of `blocks`, after each interval's `Stage.place`, (N, p)."""
        shared = place.shape[1]
        for block, in_lanes in zip(blocks, self._parameters, strict=True):
            points = len(block.intervals)
            parameters = np.empty((LANES * len(in_lanes), block.term.parameter_count))
            parameters[:points, :shared] = place[block.intervals]
            parameters[:points, 2] = block.fractions
            parameters[:points, shared:] = block.parameters
            parameters[points:] = parameters[points - 1]
            in_lanes[:] = parameters.reshape(in_lanes.shape)

    def _indices(self, block: Block, lines: Indices) -> tuple[Indices, Indices]:
        """Where a block's kernel gathers its inputs from, and where its outputs are added: (groups, size, `LANES`)."""
        term, width, points = block.term, self._width, len(block.intervals)
        unwanted = self.first_cost + self._count
        # The variables of each point, then its lines. Spare lanes repeat the last point, with no multipliers.
        places = np.full((-(-points // LANES) * LANES, width + term.row_count), unwanted)
        places[:points, : width - 1] = block.intervals[:, None] * width + np.arange(width - 1)
        places[points:, : width - 1] = places[points - 1, : width - 1]
        places[:points, width - 1 : -1] = lines if block.summed_into is None else lines.ravel()[block.summed_into]
        places[:points, -1] = self.first_cost + block.intervals
        gather = places.reshape(-1, LANES, places.shape[1]).swapaxes(1, 2).copy()
        starts = width * np.concatenate([gather[:, width - 1 :], unwanted + 1 + gather[:, : width - 1]], axis=1)
        gather[:, width - 1 :] += self._count * width
        scatter = starts.take(term.lines, axis=1)
        scatter += term.columns[:, None]
        return gather, scatter


class Layouts:
    """Keeps the latest layouts, since goals of one kind have the same. Not for two threads at once."""

    def __init__(self) -> None:
        self._kept: OrderedDict[Hashable, Layout] = OrderedDict()

    def get(self, blocks: Sequence[Block], present: Mask, count: int, width: int) -> Layout:
        """A `Layout` for these arguments."""
        if any(block.labels is not None for block in blocks):  # Their points change from one solve to the next.
            return Layout(blocks, present, count, width)
        parts = [
            (each.term, each.term.kernel.compiled, each.intervals.tobytes(), _bytes(each.summed_into))
            for each in blocks
        ]
        key = (present.tobytes(), *parts)
        layout = self._kept.pop(key, None) or Layout(blocks, present, count, width)
        if len(layout.outputs) <= _MOST_OUTPUTS_KEPT:
            self._kept[key] = layout
        if len(self._kept) > _KEPT:
            self._kept.popitem(last=False)
        return layout


def _bytes(indices: Indices | None) -> bytes | None:
    return None if indices is None else indices.tobytes()


def _cut(whole: np.ndarray, sizes: Sequence[int]) -> list[np.ndarray]:
    parts = []
    for size in sizes:
        parts.append(whole[:size])
        whole = whole[size:]
    return parts
