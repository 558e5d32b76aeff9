"""PLY and OFF, by trimesh, which takes a text file that is cut short for a smaller mesh."""

import re
from pathlib import Path

from kinodyn.errors import InputError
from kinodyn.files import read_bytes, read_text
from kinodyn.model.meshes.libraries import UNREADABLE, read_with_trimesh
from kinodyn.model.meshes.polygons import off_polygons, ply_polygons
from kinodyn.model.meshes.triangles import Triangles


def count_triangles(path: Path) -> int:
    """At least: the header counts polygons."""
    return _Listing(path).faces


def load(path: Path) -> Triangles:
    """The file's faces. Neither format has a unit."""
    listing = _Listing(path)
    if listing.rows is not None and len(listing.rows) != listing.expected_rows:
        raise InputError(
            f"the file is cut short or damaged: its header says {listing.expected_rows:,} rows, "
            f"and it has {len(listing.rows):,}"
        )
    triangles = _triangles(listing, path.suffix[1:].lower())
    if len(triangles.corners) < listing.faces:
        raise InputError(f"only {len(triangles.corners):,} of its {listing.faces:,} faces could be read")
    if listing.rows:
        size, *rest = listing.rows[-1].split()
        if size.isdigit() and len(rest) < int(size):
            raise InputError("the file is cut short within its last face")
        may_lack_a_digit = bool(rest) and rest[-1].isdigit() and 10 * int(rest[-1]) < len(triangles.vertices)
        if may_lack_a_digit and not listing.content[-1:].isspace() and not triangles.is_closed():
            raise InputError("the file seems cut short within its last face. If it is whole, end it with a line break")
    return triangles


def _triangles(listing: "_Listing", file_type: str) -> Triangles:
    if file_type == "off":
        return off_polygons(listing.rows or [], listing.vertices) or read_with_trimesh(listing.content, file_type)
    try:
        triangles = read_with_trimesh(listing.content, file_type)
    except InputError:
        if not listing.faces:
            raise
        return ply_polygons(listing.content)  # trimesh takes all faces of a binary file to be like the first
    return triangles if len(triangles.corners) == listing.faces else ply_polygons(listing.content)


class _Listing:
    """What a header promises, and the `rows` that follow it, which are None in a binary file."""

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() == ".ply":
            header, end, body = read_bytes(path).partition(b"end_header")
            if b"\n" not in header and b"format ascii" in header:  # lines that end in a carriage return alone
                header, body = (part.replace(b"\r", b"\n") for part in (header, body))
            self.content = header.decode(errors="replace").encode() + end + body  # comments come in any encoding
            counts = {name: int(count) for name, count in re.findall(rb"(?m)^element\s+(\S+)\s+(\d+)", header)}
            if not end:
                raise InputError(f"{UNREADABLE}: it has no 'end_header', so it may be cut short")
            is_text = re.search(rb"(?m)^format\s+ascii", header) is not None
        else:
            self.content = re.sub("#.*", "", read_text(path, errors="replace")).encode()
            start = re.match(rb"\s*C?OFF\s+(\d+)\s+(\d+).*", self.content)
            if start is None:
                raise InputError(f"{UNREADABLE}: it does not begin with 'OFF' and its counts")
            counts = {b"vertex": int(start[1]), b"face": int(start[2])}
            body = self.content[start.end() :]
            is_text = True
        self.vertices = counts.get(b"vertex", 0)
        self.faces = counts.get(b"face", 0)
        self.expected_rows = sum(counts.values())
        self.rows = [row for row in body.splitlines() if row.strip()] if is_text else None
