"""Wavefront OBJ. trimesh misreads relative indices, and Assimp reads a bad number as zero.

The format states no count and has no end mark, so a cut is told by what it leaves behind.
"""

import re
from pathlib import Path

from kinodyn.errors import InputError
from kinodyn.files import read_text
from kinodyn.model.meshes.libraries import UNREADABLE, coordinates, triangulated
from kinodyn.model.meshes.triangles import NO_SUCH_VERTEX, Triangles


def count_triangles(path: Path) -> int:
    """The triangles that the file's faces make."""
    return sum(len(face.split()) - 2 for face in re.findall(r"(?m)^[ \t]*f[ \t](.*)", _statements(path)))


def load(path: Path) -> Triangles:
    """All objects of the file. OBJ has no unit."""
    text = _statements(path)
    faces: list[list[int]] = []
    numbers: list[str] = []
    used = 0  # vertices up to the last that anything names
    ends_in_vertices = False
    keyword = ""
    for number, line in enumerate(text.split("\n"), start=1):
        if not line.strip():
            continue
        keyword, *words = line.split()
        where = f"line {number}"
        if keyword in ("v", "f") and len(words) < 3:
            raise InputError(f"the file is cut short or damaged: '{keyword}' needs three values", field=where)
        if keyword == "v":
            numbers += words[:3]
            ends_in_vertices = True
        elif keyword in ("f", "l", "p"):
            indices = _indices(words, len(numbers) // 3, where)
            used = max(used, max(indices, default=-1) + 1)
            if keyword == "f":
                faces.append(indices)
                ends_in_vertices = False
        elif keyword == "surf":
            raise InputError("a free-form surface cannot be read; export it as triangles", field=where)
    vertices = coordinates(numbers).reshape(-1, 3)
    if not faces:
        raise InputError(f"{UNREADABLE}: it has no faces, so it may be cut short")
    if used > len(vertices):
        raise InputError(f"a face names vertex {used:,}, and the file has {len(vertices):,}; it may be cut short")
    triangles = triangulated(vertices, faces)
    if used < len(vertices) and (ends_in_vertices or not triangles.is_closed()):
        raise InputError(
            f"the file seems cut short: no face uses its last {len(vertices) - used:,} vertices. "
            "If it is whole, remove the loose vertices"
        )
    ends_in_a_face = keyword == "f" and not text.endswith("\n")
    if ends_in_a_face and _may_go_on(faces, len(vertices)) and not triangles.is_closed():
        raise InputError("the file seems cut short within its last face. If it is whole, end it with a line break")
    return triangles


def _statements(path: Path) -> str:
    return re.sub("#.*", "", read_text(path, errors="replace")).replace("\\\n", " ")


def _indices(words: list[str], vertices_so_far: int, where: str) -> list[int]:
    """The vertices that a face names, counted from 0."""
    try:
        given = [int(word.partition("/")[0]) for word in words]
    except ValueError:
        raise InputError("the file is cut short or damaged: expected indices of vertices", field=where) from None
    indices = [index + vertices_so_far if index < 0 else index - 1 for index in given]
    if min(indices, default=0) < 0:
        raise InputError(NO_SUCH_VERTEX, field=where)
    return indices


def _may_go_on(faces: list[list[int]], vertex_count: int) -> bool:
    """Whether the last face could lack a digit, or lacks a corner that the face before it has."""
    last = faces[-1]
    return 10 * (last[-1] + 1) <= vertex_count or (len(faces) > 1 and len(last) < len(faces[-2]))
