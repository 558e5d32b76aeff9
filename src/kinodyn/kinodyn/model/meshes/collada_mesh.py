"""One <geometry> of a COLLADA file. Each count that it states must be right."""

from xml.etree.ElementTree import Element

import numpy as np

from kinodyn.arrays import Array
from kinodyn.errors import InputError
from kinodyn.files import shown
from kinodyn.model.meshes.libraries import coordinates, triangulated
from kinodyn.model.meshes.triangles import NO_SUCH_VERTEX, Indices, Triangles

_PRIMITIVES = ("triangles", "polylist", "polygons", "trifans", "tristrips")


def count_triangles(geometry: Element) -> int:
    """The triangles of its faces. Lines have none."""
    return sum(int(np.maximum(_face_sizes(primitive) - 2, 0).sum()) for primitive in _primitives(geometry))


def load(geometry: Element) -> Triangles:
    """Its faces, in the file's unit."""
    faces = [face for primitive in _primitives(geometry) for face in _faces(primitive) if len(face) > 2]
    vertices = _positions(geometry)
    if max(map(max, faces)) >= len(vertices):
        raise InputError(NO_SUCH_VERTEX)
    return triangulated(vertices, faces)


def _primitives(geometry: Element) -> list[Element]:
    mesh = geometry.find("mesh")
    if mesh is None or mesh.find("polygons/ph") is not None:
        raise InputError(f"the geometry {shown(geometry.get('id'))} is not plain polygons; export it as triangles")
    return [child for child in mesh if child.tag in _PRIMITIVES]


def _positions(geometry: Element) -> Array:
    """(V, 3)."""
    url = _child(geometry, "mesh/vertices/input[@semantic='POSITION']").get("source")
    sources = {f"#{source.get('id')}": source for source in geometry.iterfind("mesh/source")}
    if url not in sources:
        raise InputError(f"<vertices> names {shown(url)}, which is no <source> of its mesh")
    array = _child(sources[url], "float_array")
    values = coordinates(_words(array))
    if len(values) != _whole(array.get("count")):
        raise InputError(f"a <float_array> has {len(values):,} numbers, and its count says {array.get('count')}")
    accessor = _child(sources[url], "technique_common/accessor")
    names = [param.get("name", "").upper() for param in accessor.iterfind("param")]
    stride = _whole(accessor.get("stride", "1"))
    if names[:3] != ["X", "Y", "Z"] or stride < 3 or len(values) % stride or _whole(accessor.get("offset", "0")):
        raise InputError("the <accessor> of its vertices does not give whole rows of X, Y and Z")
    return values.reshape(-1, stride)[:, :3]


def _face_sizes(primitive: Element) -> Indices:
    """How many corners each face, fan or strip has."""
    stride = _stride(primitive)
    count = _whole(primitive.get("count"))
    lengths = [len(_words(indices)) for indices in primitive.iterfind("p")]
    if primitive.tag == "triangles":
        sizes = [3] * (sum(lengths) // (3 * stride))
    elif primitive.tag == "polylist":
        sizes = [_whole(word) for word in primitive.findtext("vcount", "").split()]
    else:
        sizes = [length // stride for length in lengths]
    if len(sizes) != count:
        raise InputError(f"a <{primitive.tag}> has {len(sizes):,} faces, and its count says {count:,}")
    if sum(lengths) != stride * sum(sizes):
        raise InputError(f"a <{primitive.tag}> has {sum(lengths):,} indices, and needs {stride * sum(sizes):,}")
    return np.array(sizes, dtype=np.int64)


def _faces(primitive: Element) -> list[list[int]]:
    """The vertices of each polygon."""
    sizes = _face_sizes(primitive)
    if not len(sizes):
        return []
    offset = _whole(_child(primitive, "input[@semantic='VERTEX']").get("offset", "0"))
    words = [word for indices in primitive.iterfind("p") for word in _words(indices)]
    corners = [_whole(word) for word in words[offset :: _stride(primitive)]]
    runs = [corners[end - size : end] for size, end in zip(sizes.tolist(), sizes.cumsum().tolist(), strict=True)]
    if primitive.tag == "trifans":
        return [[run[0], run[k], run[k + 1]] for run in runs for k in range(1, len(run) - 1)]
    if primitive.tag == "tristrips":
        # Every other triangle of a strip is listed against the winding.
        return [run[k : k + 3][:: -1 if k % 2 else 1] for run in runs for k in range(len(run) - 2)]
    return runs


def _stride(primitive: Element) -> int:
    """The indices that one corner takes: of its vertex, its normal and so on."""
    return 1 + max((_whole(each.get("offset", "0")) for each in primitive.iterfind("input")), default=0)


def _child(element: Element, path: str) -> Element:
    found = element.find(path)
    if found is None:
        raise InputError(f"a <{element.tag}> has no {path}")
    return found


def _words(element: Element) -> list[str]:
    return (element.text or "").split()


def _whole(word: str | None) -> int:
    if word is None or not word.strip().isdecimal():
        raise InputError(f"expected a count or an index; got {shown(word)}")
    return int(word)
