"""PLY and OFF files with faces of more than three corners, which trimesh fans wrongly or cannot read at all."""

import re
import struct
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from kinodyn.errors import InputError
from kinodyn.model.meshes.libraries import NOT_FINITE, UNREADABLE, coordinates, triangulated
from kinodyn.model.meshes.triangles import NO_SUCH_VERTEX, Triangles

_TYPES = dict(zip("char uchar short ushort int uint float double".split(), "bBhHiIfd", strict=True))  # noqa: SIM905
_TYPES |= dict(zip("int8 uint8 int16 uint16 int32 uint32 float32 float64".split(), "bBhHiIfd", strict=True))  # noqa: SIM905
_DAMAGED = f"{UNREADABLE}: it is cut short or damaged"


def off_polygons(rows: Sequence[bytes], vertex_count: int) -> Triangles | None:
    """From the rows below the counts; None if every face is a triangle."""
    if all(row.split()[0] == b"3" for row in rows[vertex_count:]):
        return None
    points = [row.decode().split()[:3] for row in rows[:vertex_count]]
    faces = []
    try:
        for size, *rest in map(bytes.split, rows[vertex_count:]):
            if len(rest) < int(size):
                raise InputError("the file is cut short or damaged: a face lacks a corner")
            faces.append([int(word) for word in rest[: int(size)]])  # a colour may follow
        vertices = coordinates([word for point in points for word in point]).reshape(vertex_count, 3)
    except InputError:
        raise
    except ValueError:
        raise InputError(_DAMAGED) from None
    return _cut(vertices.tolist(), faces)


def ply_polygons(content: bytes) -> Triangles:
    """From a whole file, in text or binary."""
    header, body = (
        re.split(rb"end_header[ \t]*(?:\r\n|\r|\n|\Z)", content, maxsplit=1) if b"end_header" in content else (b"", b"")
    )
    elements: dict[str, list[dict[str, list[float]]]] = {}
    try:
        take = _text_values(body) if re.search(rb"format\s+ascii", header) else _binary_values(body, header)
        for name, count, properties in _elements(header.decode()):
            elements[name] = [{words[-1]: _property(words, take) for words in properties} for _ in range(count)]
        vertices = [[row[axis][0] for axis in "xyz"] for row in elements["vertex"]]
        faces = [list(map(int, row.get("vertex_indices") or row["vertex_index"])) for row in elements["face"]]
    except (ValueError, LookupError, OverflowError, StopIteration, struct.error):
        raise InputError(_DAMAGED) from None
    return _cut(vertices, faces)


def _elements(header: str) -> Iterator[tuple[str, int, list[list[str]]]]:
    for block in re.split(r"(?m)^element\s+", header)[1:]:
        name, count = block.split()[:2]
        if properties := [line.split() for line in re.findall(r"(?m)^property\s+(.*)", block)]:
            yield name, int(count), properties


def _property(words: list[str], take: Callable[[str], float]) -> list[float]:
    """The values of "float x" or of "list uchar int vertex_indices"."""
    count = int(take(words[1])) if words[0] == "list" else 1
    return [take(words[-2]) for _ in range(count)]


def _text_values(body: bytes) -> Callable[[str], float]:
    words = iter(body.split())
    return lambda _: float(next(words))


def _binary_values(body: bytes, header: bytes) -> Callable[[str], float]:
    order, offset = ">" if b"binary_big_endian" in header else "<", 0

    def take(name: str) -> float:
        nonlocal offset
        (value,) = struct.unpack_from(order + _TYPES[name], body, offset)
        offset += struct.calcsize(order + _TYPES[name])
        return float(value)

    return take


def _cut(vertices: list[list[float]], faces: list[list[int]]) -> Triangles:
    if not faces or min(map(len, faces)) < 3:
        raise InputError("the file is cut short or damaged: a face needs three corners")
    if not all(0 <= index < len(vertices) for face in faces for index in face):
        raise InputError(NO_SUCH_VERTEX)
    if not (np.abs(vertices) <= np.finfo(np.float32).max).all():
        raise InputError(NOT_FINITE)
    return triangulated(np.array(vertices), faces)
