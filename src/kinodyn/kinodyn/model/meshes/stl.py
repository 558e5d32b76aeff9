"""STL, binary or text. trimesh takes a file that is cut short for an empty one, or drops its last solid."""

import codecs
import re
from pathlib import Path

from kinodyn.errors import InputError
from kinodyn.files import read_bytes, read_text
from kinodyn.model.meshes.libraries import UNREADABLE, read_with_trimesh
from kinodyn.model.meshes.triangles import Triangles

_HEADER_BYTES = 84
_TRIANGLE_BYTES = 50


def binary_count(path: Path) -> int | None:
    """The triangles of a whole binary file, by its header. None for a text file."""
    with path.open("rb") as stream:
        start = stream.read(4096)
    size = path.stat().st_size
    count = int.from_bytes(start[_HEADER_BYTES - 4 : _HEADER_BYTES], "little")
    expected = _HEADER_BYTES + _TRIANGLE_BYTES * count
    if size == expected:
        return count
    if b"\0" not in start or start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return None
    fault = "is cut short" if size < expected else "is longer than its header says"
    raise InputError(f"the file {fault}: {count:,} triangles take {expected:,} bytes, and it has {size:,}")


def count_triangles(path: Path) -> int:
    """The facets of the file."""
    count = binary_count(path)
    return read_text(path, errors="replace").lower().count("endloop") if count is None else count


def load(path: Path) -> Triangles:
    """All solids of the file. STL has no unit."""
    if binary_count(path) is not None:
        return read_with_trimesh(read_bytes(path), "stl")
    text = read_text(path, errors="replace").lower().strip()
    if not text.startswith("solid"):
        raise InputError(f"{UNREADABLE}: it is neither a binary STL nor a text that begins with 'solid'")
    # trimesh finds keywords within a solid's name too.
    text = re.sub(r"(?m)^[ \t]*(solid|endsolid).*", r"\1", text)
    if not text.endswith("endsolid"):
        raise InputError("the file is cut short: it does not end with 'endsolid'")
    facets = text.count("endfacet")
    if text.count("vertex") != 3 * facets or text.count("facet") != 2 * facets:
        raise InputError("a facet is not whole: each needs three vertices and an 'endfacet'")
    triangles = read_with_trimesh(text.replace(",", ".").encode(), "stl")
    if len(triangles.corners) != facets:
        raise InputError(f"only {len(triangles.corners):,} of its {facets:,} facets could be read")
    return triangles
