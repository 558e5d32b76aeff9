"""Wavefront OBJ, by Assimp: trimesh misreads relative indices and concave faces.

The format states no count and has no end mark, so a cut is told by what it leaves behind.
"""

import re
import tempfile
from pathlib import Path

from kinodyn.errors import InputError
from kinodyn.files import read_text
from kinodyn.model.meshes.libraries import UNREADABLE, Triangles, coordinates, read_with_assimp


def count_triangles(path: Path) -> int:
    return sum(len(face.split()) - 2 for face in re.findall(r"(?m)^[ \t]*f[ \t](.*)", _statements(path)))


def load(path: Path) -> Triangles:
    text = _statements(path)
    lines = []
    numbers: list[str] = []
    last_used = 0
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
            lines.append("v " + " ".join(words[:3]))
        elif keyword in ("f", "l", "p"):
            indices = _indices(words, len(numbers) // 3, where)
            last_used = max([last_used, *indices])
            if keyword == "f":
                lines.append("f " + " ".join(map(str, indices)))
        elif keyword == "surf":
            raise InputError("a free-form surface cannot be read; export it as triangles", field=where)
    vertex_count = len(coordinates(numbers)) // 3
    if not last_used:
        raise InputError(f"{UNREADABLE}: it has no faces, so it may be cut short")
    if last_used > vertex_count:
        raise InputError(f"a face names vertex {last_used:,}, and the file has {vertex_count:,}; it may be cut short")
    # Assimp gets the shape alone, so that neither a material nor the text's encoding can trouble it.
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder, "shape.obj")
        plain.write_text("o shape\n" + "\n".join(lines) + "\n")
        triangles = read_with_assimp(plain)
    if last_used < vertex_count and (lines[-1].startswith("v") or not triangles.is_closed()):
        raise InputError(
            f"the file seems cut short: no face uses its last {vertex_count - last_used:,} vertices. "
            "If it is whole, remove the loose vertices"
        )
    ends_in_a_face = keyword == "f" and not text.endswith("\n")
    if ends_in_a_face and _may_go_on(lines, vertex_count) and not triangles.is_closed():
        raise InputError("the file seems cut short within its last face. If it is whole, end it with a line break")
    return triangles


def _statements(path: Path) -> str:
    return re.sub("#.*", "", read_text(path, errors="replace")).replace("\\\n", " ")


def _indices(words: list[str], vertices_so_far: int, where: str) -> list[int]:
    """The vertices that a face names, counted from 1."""
    try:
        given = [int(word.partition("/")[0]) for word in words]
    except ValueError:
        raise InputError("the file is cut short or damaged: expected indices of vertices", field=where) from None
    indices = [index + vertices_so_far + 1 if index < 0 else index for index in given]
    if min(indices, default=1) < 1:
        raise InputError("a face names a vertex that the file does not have", field=where)
    return indices


def _may_go_on(lines: list[str], vertex_count: int) -> bool:
    """Whether the last face could lack a digit, or lacks a corner that the face before it has."""
    last = lines[-1].split()
    before = lines[-2].split()
    return 10 * int(last[-1]) <= vertex_count or (before[0] == "f" and len(last) < len(before))
