"""The calls into trimesh and Assimp, which are imported only when a file is read."""

import io
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kinodyn.arrays import Array
from kinodyn.errors import InputError

UNREADABLE = "not a mesh that can be read"
NOT_FINITE = "a vertex is not a finite number"


class Triangles(NamedTuple):
    """`vertices` (V, 3), and `corners` (T, 3) as indices into them."""

    vertices: Array
    corners: NDArray[np.int64]

    def is_closed(self) -> bool:
        """Whether an even number of triangles meets at each edge."""
        _, welded = np.unique(self.vertices, axis=0, return_inverse=True)
        edges = np.sort(welded.ravel()[self.corners[:, [0, 1, 1, 2, 2, 0]]].reshape(-1, 2), axis=1)
        _, uses = np.unique(edges[edges[:, 0] != edges[:, 1]], axis=0, return_counts=True)
        return not (uses % 2).any()


def read_with_trimesh(content: bytes, file_type: str, beside: Path | None = None) -> Triangles:
    """Every instance of every mesh in a file, placed by its nodes. Further files are looked for `beside` a path."""
    import trimesh

    resolver = None if beside is None else trimesh.resolvers.FilePathResolver(str(beside))
    try:
        with np.errstate(all="ignore"):
            scene = trimesh.load_scene(
                io.BytesIO(content), file_type=file_type, resolver=resolver, process=False, skip_materials=True
            )
            return _instances(scene)
    except InputError:
        raise
    except Exception as error:  # trimesh has no class of its own for a bad file
        raise InputError(f"{UNREADABLE}; it may be cut short ({type(error).__name__}: {error})") from None


def _instances(scene: Any) -> Triangles:
    vertices = [np.empty((0, 3))]
    corners = [np.empty((0, 3), dtype=np.int64)]
    offset = 0
    for node in scene.graph.nodes_geometry:
        pose, name = scene.graph[node]
        part = scene.geometry[name]
        faces = np.asarray(getattr(part, "faces", ()))
        if not faces.size:
            continue  # points and lines
        if faces.min() < 0 or faces.max() >= len(part.vertices):
            raise InputError("a face names a vertex that the file does not have")
        mirrored = np.linalg.det(pose[:3, :3]) < 0
        vertices.append(np.asarray(part.vertices) @ pose[:3, :3].T + pose[:3, 3])
        corners.append(offset + (faces[:, ::-1] if mirrored else faces))
        offset += len(part.vertices)
    return Triangles(np.concatenate(vertices), np.concatenate(corners))


def read_with_assimp(path: Path) -> Triangles:
    """A file as RViz's reader sees it, less the root node's transform. Concave polygons are triangulated truly."""
    import coal

    try:
        loaded = coal.MeshLoader(coal.BV_AABB).load(str(path))
    except (ValueError, RuntimeError) as error:
        reason = re.search(r"Could not load resource .*\n(.*)", str(error))
        raise InputError(UNREADABLE + (f": {reason[1]}" if reason else "")) from None
    if not loaded.num_tris:
        raise InputError("the mesh has no triangles")
    corners = [(face[0], face[1], face[2]) for face in map(loaded.tri_indices, range(loaded.num_tris))]
    return Triangles(np.reshape(loaded.vertices(), (-1, 3)).astype(float), np.array(corners, dtype=np.int64))


def coordinates(words: list[str]) -> Array:
    """The numbers in `words`. Assimp would read a bad one as zero, or drop its triangles."""
    try:
        values = np.array(words, dtype=float)
    except ValueError as error:
        raise InputError(f"expected a number with a decimal point ({error})") from None
    if not (np.abs(values) <= np.finfo(np.float32).max).all():
        raise InputError(NOT_FINITE)
    return values
