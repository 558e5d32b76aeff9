"""The calls into trimesh and Assimp, which are imported only when a file is read."""

import io
import re
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from kinodyn.arrays import Array
from kinodyn.errors import InputError
from kinodyn.model.meshes.triangles import NO_SUCH_VERTEX, Triangles, joined

UNREADABLE = "not a mesh that can be read"
NOT_FINITE = "a vertex is not a finite number"


def read_with_trimesh(content: bytes, file_type: str, resolver: Any = None) -> Triangles:
    """Every instance of every mesh in a file, placed by its nodes. `resolver` maps names to further files."""
    import trimesh

    try:
        with np.errstate(all="ignore"):
            scene = trimesh.load_scene(
                io.BytesIO(content), file_type=file_type, resolver=resolver, process=False, skip_materials=True
            )
            return _instances(scene)
    except InputError:
        raise
    except Exception as error:  # trimesh has no class of its own for a bad file
        raise InputError(f"{UNREADABLE}: it is cut short or damaged") from error


def _instances(scene: Any) -> Triangles:
    parts = []
    for node in scene.graph.nodes_geometry:
        pose, name = scene.graph[node]
        part = scene.geometry[name]
        faces = np.asarray(getattr(part, "faces", ()))
        if not faces.size:
            continue  # points and lines
        if faces.min() < 0 or faces.max() >= len(part.vertices):
            raise InputError(NO_SUCH_VERTEX)
        parts.append(Triangles(np.asarray(part.vertices), faces).placed(pose))
    return joined(parts)


def read_with_assimp(content: bytes, file_type: str) -> Triangles:
    """A file that holds a single mesh. Coal's loader, which wraps Assimp, mixes up the vertices of several."""
    import coal

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"shape.{file_type}")
        path.write_bytes(content)
        try:
            loaded = coal.MeshLoader(coal.BV_AABB).load(str(path))
        except (ValueError, RuntimeError) as error:
            reason = re.search(r"Could not load resource .*\n(.*)", str(error))
            raise InputError(UNREADABLE + (f": {reason[1]}" if reason else "")) from None
    if not loaded.num_tris:
        return joined([])
    corners = [(face[0], face[1], face[2]) for face in map(loaded.tri_indices, range(loaded.num_tris))]
    return Triangles(np.reshape(loaded.vertices(), (-1, 3)).astype(float), np.array(corners, dtype=np.int64))


def triangulated(vertices: Array, faces: list[list[int]]) -> Triangles:
    """The polygons `faces`, which index `vertices` (V, 3). Assimp cuts concave ones truly, and trimesh does not."""
    if all(len(face) == 3 for face in faces):
        used, corners = np.unique(np.array(faces, dtype=np.int64), return_inverse=True)
        return Triangles(vertices[used], corners.reshape(-1, 3))
    lines = ["o shape"]
    lines += [f"v {x} {y} {z}" for x, y, z in vertices.tolist()]
    lines += ["f " + " ".join(str(index + 1) for index in face) for face in faces]
    return read_with_assimp("\n".join([*lines, ""]).encode(), "obj")


def coordinates(words: list[str]) -> Array:
    """The finite numbers in `words`. Exporters that follow the locale write a decimal comma."""
    try:
        values = np.array([word.replace(",", ".") for word in words], dtype=float)
    except ValueError as error:
        raise InputError(f"expected a number ({error})") from None
    if not (np.abs(values) <= np.finfo(np.float32).max).all():
        raise InputError(NOT_FINITE)
    return values
