"""How the triangles of a mesh hang together. `vertices` are (V, 3), and `triangles` (T, 3) index them."""

import numpy as np
from numpy.typing import NDArray

from kinodyn.arrays import Array
from kinodyn.model.interruption import checkpoint

Indices = NDArray[np.intp]

LARGE_MESH = 20_000  # triangles, beyond which the work on a mesh is split up and can be interrupted


def distinct_rows(rows: np.ndarray) -> tuple[Indices, Indices]:
    """The first of each set of equal rows, and each row's set. `np.unique` with an axis would hold the GIL."""
    if len(rows) > 3 * LARGE_MESH:
        checkpoint()
    order = np.lexsort(rows.T[::-1])
    ordered = rows[order]
    is_first = np.ones(len(rows), dtype=bool)
    is_first[1:] = (ordered[1:] != ordered[:-1]).any(axis=1)
    sets = np.empty(len(rows), dtype=np.intp)
    sets[order] = np.cumsum(is_first) - 1
    return order[is_first], sets


def compacted(vertices: Array, triangles: Indices) -> tuple[Array, Indices]:
    """The same triangles, without the vertices that none of them uses."""
    used = np.zeros(len(vertices), dtype=bool)
    used[triangles] = True
    return vertices[used], (np.cumsum(used) - 1)[triangles]


def welded(vertices: Array, triangles: Indices) -> tuple[Array, Indices]:
    """The same triangles, with one vertex for each point."""
    vertices, triangles = compacted(vertices, triangles)
    first, sets = distinct_rows(vertices)
    return vertices[first], sets[triangles]


def half_edges(triangles: Indices) -> Indices:
    """(3T, 2): the sides of each triangle, in its own winding."""
    return triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)


def edge_numbers(sides: Indices) -> Indices:
    """For each of `sides` (k, 2), a number that it shares with those between the same two vertices."""
    keys = sides.min(axis=1) * (sides.max(initial=0) + 1) + sides.max(axis=1)
    return distinct_rows(keys[:, None])[1]


def components(count: int, links: Indices) -> Indices:
    """For each of `count` nodes, the number of its connected component under `links` (k, 2)."""
    from scipy.sparse import coo_matrix
    from scipy.sparse.csgraph import connected_components

    graph = coo_matrix((np.ones(len(links), dtype=bool), (links[:, 0], links[:, 1])), shape=(count, count))
    return connected_components(graph, directed=False)[1].astype(np.intp)


def signed_volumes(vertices: Array, triangles: Indices) -> Array:
    """[m³] (T,) Each triangle's share of the volume. Over a closed shell that faces outward, the sum is positive."""
    a, b, c = (vertices - vertices[0])[triangles.T]
    return (a * np.cross(b, c)).sum(axis=1) / 6
