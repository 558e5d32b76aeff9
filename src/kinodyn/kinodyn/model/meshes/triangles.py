"""`Triangles`: what each format's reader returns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kinodyn.arrays import Array

Indices = NDArray[np.int64]

NO_SUCH_VERTEX = "a face names a vertex that the file does not have"


class Triangles(NamedTuple):
    """`vertices` (V, 3), and `corners` (T, 3) as indices into them."""

    vertices: Array
    corners: Indices

    def is_closed(self) -> bool:
        """Whether an even number of triangles meets at each edge."""
        _, welded = np.unique(self.vertices, axis=0, return_inverse=True)
        edges = np.sort(welded.ravel()[self.corners[:, [0, 1, 1, 2, 2, 0]]].reshape(-1, 2), axis=1)
        _, uses = np.unique(edges[edges[:, 0] != edges[:, 1]], axis=0, return_counts=True)
        return not (uses % 2).any()

    def placed(self, transform: Array) -> "Triangles":
        """These triangles under an affine `transform` (4, 4). Those that faced outward still do."""
        mirrored = np.linalg.det(transform[:3, :3]) < 0
        vertices = self.vertices @ transform[:3, :3].T + transform[:3, 3]
        return Triangles(vertices, self.corners[:, ::-1] if mirrored else self.corners)


def joined(parts: Sequence[Triangles]) -> Triangles:
    """All `parts`, which are in one frame, as one mesh."""
    vertices = [np.empty((0, 3))]
    corners = [np.empty((0, 3), dtype=np.int64)]
    offset = 0
    for part in parts:
        vertices.append(part.vertices)
        corners.append(part.corners + offset)
        offset += len(part.vertices)
    return Triangles(np.concatenate(vertices), np.concatenate(corners))
