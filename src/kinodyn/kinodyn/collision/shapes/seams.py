"""Closes the seams that exporters leave in a closed mesh: vertices a rounding error apart, and T-junctions."""

from itertools import pairwise

import numpy as np

from kinodyn.arrays import Array
from kinodyn.collision.shapes.topology import Indices, components, edge_numbers, half_edges
from kinodyn.model.interruption import checkpoint

_SEAM_WIDTH = 1e-5  # [m], and in proportion less for a mesh under 0.1 m
_FLOAT32_ERROR = 5e-7  # of a coordinate
_NEIGHBOURS = 8
_BLOCK = 1000  # points in one query


def seam_width(vertices: Array) -> float:
    """[m] The widest gap that counts as closed."""
    size = np.ptp(vertices, axis=0).max()
    return float(max(_SEAM_WIDTH * min(1.0, 10 * size), _FLOAT32_ERROR * np.abs(vertices).max()))


def stitched(vertices: Array, triangles: Indices, width: float) -> Indices:
    """The triangles, with one vertex for those on open edges that lie within `width` [m] of each other."""
    from scipy.spatial import KDTree

    sides = half_edges(triangles)
    edges = edge_numbers(sides)
    is_open = np.bincount(edges)[edges] % 2 == 1
    loose = np.flatnonzero(np.bincount(sides[is_open].ravel(), minlength=len(vertices)))
    if not len(loose):
        return triangles
    tree = KDTree(vertices[loose])
    links = []
    for start in range(0, len(loose), 20 * _BLOCK):
        if start:
            checkpoint()
        _, near = tree.query(vertices[loose[start : start + 20 * _BLOCK]], _NEIGHBOURS, distance_upper_bound=width)
        row, column = np.nonzero(near < len(loose))
        links.append(np.column_stack([start + row, near[row, column]]))
    clusters = components(len(loose), np.concatenate(links))
    _, first = np.unique(clusters, return_index=True)
    renamed = np.arange(len(vertices))
    renamed[loose] = loose[first[clusters]]
    return renamed[triangles]


def split_at_junctions(vertices: Array, sides: Indices, width: float) -> tuple[Indices, Indices]:
    """`sides` (k, 2), with each open one cut at the ends of other open ones that lie on it, within `width` [m].

    Returns the new sides, and for each the row of `sides` that it comes from.
    """
    from scipy.spatial import KDTree

    edges = edge_numbers(sides)
    open_rows = np.flatnonzero(np.bincount(edges)[edges] % 2 == 1)
    is_whole = np.ones(len(sides), dtype=bool)
    pieces: list[tuple[int, int, int]] = []
    ends = np.flatnonzero(np.bincount(sides[open_rows].ravel()))
    tree = KDTree(vertices[ends]) if len(ends) else None
    for start in range(0, len(open_rows), _BLOCK):
        assert tree is not None
        if start:
            checkpoint()
        rows = open_rows[start : start + _BLOCK]
        tails = vertices[sides[rows, 0]]
        spans = vertices[sides[rows, 1]] - tails
        lengths = np.linalg.norm(spans, axis=1)
        near = tree.query_ball_point(tails + spans / 2, lengths / 2 + width)
        side = np.repeat(np.arange(len(rows)), [len(each) for each in near])
        vertex = ends[np.concatenate(near).astype(np.intp)]
        offsets = vertices[vertex] - tails[side]
        share = (offsets * spans[side]).sum(axis=1) / lengths[side] ** 2
        on_line = np.linalg.norm(offsets - share[:, None] * spans[side], axis=1) <= width
        between = on_line & (share > 0) & (share < 1) & (vertex[:, None] != sides[rows[side]]).all(axis=1)
        chains: dict[int, list[int]] = {}
        for index in np.flatnonzero(between)[np.argsort(share[between])].tolist():
            chains.setdefault(int(rows[side[index]]), []).append(int(vertex[index]))
        for row, chain in chains.items():
            is_whole[row] = False
            pieces += [(row, tail, head) for tail, head in pairwise([sides[row, 0], *chain, sides[row, 1]])]
    table = np.array(pieces, dtype=np.intp).reshape(-1, 3)
    return np.concatenate([sides[is_whole], table[:, 1:]]), np.concatenate([np.flatnonzero(is_whole), table[:, 0]])
