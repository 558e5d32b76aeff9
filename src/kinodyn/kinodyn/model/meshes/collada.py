"""COLLADA (DAE), by Assimp. As in RViz, the file's unit counts and its up axis does not.

Coal drops the root transform in which Assimp keeps both, so the unit is applied here. Assimp passes over what it
cannot resolve or does not know, so that is refused first.
"""

from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from kinodyn.errors import InputError
from kinodyn.files import number, read_bytes, shown
from kinodyn.model.meshes.libraries import UNREADABLE, Triangles, coordinates, read_with_assimp

_TRANSFORM_SIZES = {"matrix": 16, "translate": 3, "rotate": 4, "scale": 3, "lookat": 9}
_UNSUPPORTED = ("instance_controller", "skew")
_MAX_DEPTH = 200


def count_triangles(path: Path) -> int:
    return _Document(path).triangles


def load(path: Path) -> Triangles:
    document = _Document(path)
    if not document.triangles:
        raise InputError("the mesh has no triangles")
    vertices, corners = read_with_assimp(path)
    if document.mirrors:
        corners = _outward(Triangles(vertices, corners))
    return Triangles(vertices * document.unit, corners)


class _Document:
    """A checked file: its `unit` [m], the `triangles` of all its instances, and whether any node `mirrors`."""

    def __init__(self, path: Path) -> None:
        try:
            root = ElementTree.fromstring(read_bytes(path).lstrip())
        except (ElementTree.ParseError, LookupError, ValueError) as error:
            raise InputError(f"{UNREADABLE}: the XML is cut short or damaged ({error})") from None
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
        self._by_id = {(element.tag, element.get("id")): element for element in root.iter()}
        self._counts: dict[Element, int] = {}
        self.mirrors = False
        self.unit = _unit(root, 1.0)
        scene = root.find("scene/instance_visual_scene")
        if scene is None:
            raise InputError(f"{UNREADABLE}: it has no <scene>")
        self.triangles = self._count(self._target(scene, "url", "visual_scene"), 0)

    def _target(self, element: Element, attribute: str, tag: str) -> Element:
        url = element.get(attribute, "")
        if not url.startswith("#") or (tag, url[1:]) not in self._by_id:
            raise InputError(f"<{element.tag}> names {shown(url)}, which is no <{tag}> in this file")
        return self._by_id[tag, url[1:]]

    def _count(self, element: Element, depth: int) -> int:
        if depth > _MAX_DEPTH:
            raise InputError(f"its nodes contain themselves, or are nested more than {_MAX_DEPTH} deep")
        if element not in self._counts:
            if _unit(element, self.unit) != self.unit:
                raise InputError(f"a <{element.tag}> has a unit of its own; export the file with one unit")
            is_geometry = element.tag == "geometry"
            self._counts[element] = self._in_geometry(element) if is_geometry else self._in_node(element, depth)
        return self._counts[element]

    def _in_node(self, node: Element, depth: int) -> int:
        count = 0
        for child in node:
            if child.tag in _UNSUPPORTED:
                raise InputError(f"<{child.tag}> cannot be read; apply it and export the plain mesh")
            if child.tag in _TRANSFORM_SIZES:
                self.mirrors |= _checked_determinant(child) < 0
            elif child.tag == "node":
                count += self._count(child, depth + 1)
            elif child.tag in ("instance_node", "instance_geometry"):
                count += self._count(self._target(child, "url", child.tag.removeprefix("instance_")), depth + 1)
        return count

    def _in_geometry(self, geometry: Element) -> int:
        mesh = geometry.find("mesh")
        if mesh is None or mesh.find("polygons/ph") is not None:
            raise InputError(f"the geometry {shown(geometry.get('id'))} is not plain polygons; export it as triangles")
        for position in mesh.iterfind("vertices/input[@semantic='POSITION']"):
            for array in self._target(position, "source", "source").iterfind("float_array"):
                found = len(coordinates(_words(array)))
                if found != _whole(array.get("count")):
                    raise InputError(f"a <float_array> has {found:,} numbers, and its count says {array.get('count')}")
        kinds = ("triangles", "polylist", "polygons", "trifans", "tristrips")
        return sum(_in_primitive(primitive) for primitive in mesh if primitive.tag in kinds)


def _in_primitive(primitive: Element) -> int:
    stride = 1 + max((_whole(each.get("offset", "0")) for each in primitive.iterfind("input")), default=0)
    lengths = [len(_words(indices)) for indices in primitive.iterfind("p")]
    if primitive.tag == "triangles":
        corners = [3 * _whole(primitive.get("count"))]
        count = corners[0] // 3
    else:
        listed = [_whole(word) for word in primitive.findtext("vcount", "").split()]
        corners = listed if primitive.tag == "polylist" else [length // stride for length in lengths]
        count = sum(max(each - 2, 0) for each in corners)
        if len(corners) != _whole(primitive.get("count")):
            raise InputError(f"a <{primitive.tag}> has {len(corners):,} faces, and its count says otherwise")
    if sum(lengths) != stride * sum(corners):
        raise InputError(f"a <{primitive.tag}> has {sum(lengths):,} indices, and needs {stride * sum(corners):,}")
    return count


def _checked_determinant(transform: Element) -> float:
    """The factor by which a node's transform changes volumes."""
    try:
        values = coordinates(_words(transform))
    except InputError:
        values = np.empty(0)
    if len(values) != _TRANSFORM_SIZES[transform.tag]:
        raise InputError(f"a <{transform.tag}> needs {_TRANSFORM_SIZES[transform.tag]} finite numbers")
    if transform.tag == "rotate" and values[3] and abs(np.linalg.norm(values[:3]) - 1) > 1e-3:
        raise InputError("the axis of a <rotate> is not of length 1, which would distort the mesh")
    if transform.tag == "matrix":
        if not np.allclose(values[12:], [0, 0, 0, 1], atol=1e-5):
            raise InputError("the last row of a <matrix> is not 0 0 0 1")
        return float(np.linalg.det(values.reshape(4, 4)))
    return float(values.prod()) if transform.tag == "scale" else 1.0


def _outward(triangles: Triangles) -> np.ndarray:
    """The corners with each shell facing outward. Coal leaves a mirrored one inside out, like a cavity."""
    import trimesh

    mesh = trimesh.Trimesh(*triangles, process=False)
    for shell in trimesh.graph.connected_components(mesh.face_adjacency, engine="scipy"):
        corners = triangles.corners[shell]
        if np.linalg.det(triangles.vertices[corners] - triangles.vertices[corners[0, 0]]).sum() < 0:
            triangles.corners[shell] = corners[:, ::-1]
    return triangles.corners


def _unit(element: Element, default: float) -> float:
    unit = element.find("asset/unit")
    metres = default if unit is None else number(unit.get("meter", "1"), "<unit meter>")
    if metres <= 0:
        raise InputError(f"a unit must be above zero, not {metres:g}", field="<unit meter>")
    return metres


def _words(element: Element) -> list[str]:
    return (element.text or "").split()


def _whole(word: str | None) -> int:
    if word is None or not word.strip().isdecimal():
        raise InputError(f"expected a count; got {shown(word)}")
    return int(word)
