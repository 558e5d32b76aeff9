"""COLLADA (DAE). As in RViz, the file's unit counts and its up axis does not.

Coal's loader gives every part after a node's first the vertices of another, so the parts are placed here.
"""

from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from kinodyn.arrays import Array
from kinodyn.errors import InputError
from kinodyn.files import number, read_text, shown
from kinodyn.model.meshes import collada_mesh
from kinodyn.model.meshes.libraries import UNREADABLE, coordinates
from kinodyn.model.meshes.triangles import Triangles, joined

_TRANSFORM_SIZES = {"matrix": 16, "translate": 3, "rotate": 4, "scale": 3}
_MAX_DEPTH = 200


def count_triangles(path: Path) -> int:
    """The triangles of all instances in the file's scene."""
    document = _Document(path)
    return document.count(document.scene)


def load(path: Path) -> Triangles:
    """The file's scene [m]."""
    document = _Document(path)
    vertices, corners = document.triangles(document.scene)
    return Triangles(vertices * document.unit, corners)


class _Document:
    """A file's `scene`, a graph of nodes whose leaves are geometries, and its `unit` [m]."""

    def __init__(self, path: Path) -> None:
        try:
            root = ElementTree.fromstring(read_text(path, errors="replace").lstrip())
        except ElementTree.ParseError as error:
            raise InputError(f"{UNREADABLE}: the XML is cut short or damaged ({error})") from None
        self._by_url: dict[tuple[str, str], list[Element]] = {}
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
            self._by_url.setdefault((element.tag, f"#{element.get('id')}"), []).append(element)
        self._counts: dict[Element, int] = {}
        self._built: dict[Element, Triangles] = {}
        self.unit = _unit(root, 1.0)
        if any(_unit(element, self.unit) != self.unit for element in root.iterfind(".//asset/..")):
            raise InputError("a part has a unit of its own; export the file with one unit")
        instance = root.find("scene/instance_visual_scene")
        if instance is None:
            raise InputError(f"{UNREADABLE}: it has no <scene>")
        self.scene = self._target(instance)

    def count(self, element: Element, depth: int = 0) -> int:
        """The triangles of a node or a geometry."""
        if depth > _MAX_DEPTH:
            raise InputError(f"its nodes contain themselves, or are nested more than {_MAX_DEPTH} deep")
        if element not in self._counts:
            if element.tag == "geometry":
                self._counts[element] = collada_mesh.count_triangles(element)
            else:
                self._counts[element] = sum(self.count(child, depth + 1) for child in self._children(element))
        return self._counts[element]

    def triangles(self, element: Element) -> Triangles:
        """A node or a geometry, in its parent's frame and the file's unit."""
        if not self.count(element):
            return joined([])  # a camera or a light, whose transforms do not matter
        if element not in self._built:
            if element.tag == "geometry":
                self._built[element] = collada_mesh.load(element)
            else:
                parts = [self.triangles(child) for child in self._children(element)]
                self._built[element] = joined(parts).placed(_pose(element))
        return self._built[element]

    def _children(self, node: Element) -> list[Element]:
        if node.find("instance_controller") is not None:
            raise InputError("<instance_controller> cannot be read; apply it and export the plain mesh")
        instances = node.findall("instance_node") + node.findall("instance_geometry")
        return node.findall("node") + [self._target(instance) for instance in instances]

    def _target(self, instance: Element) -> Element:
        tag = instance.tag.removeprefix("instance_")
        url = instance.get("url", "")
        found = self._by_url.get((tag, url), [])
        if len(found) != 1:
            amount = "more than one" if found else "no"
            raise InputError(f"<{instance.tag}> names {shown(url)}, which is {amount} <{tag}> in this file")
        return found[0]


def _pose(node: Element) -> Array:
    """(4, 4), from a node's frame to its parent's."""
    pose = np.eye(4)
    for child in node:
        if child.tag in ("skew", "lookat"):
            raise InputError(f"<{child.tag}> cannot be read; apply it and export the plain mesh")
        if child.tag in _TRANSFORM_SIZES:
            pose = pose @ _matrix(child)
    return pose


def _matrix(transform: Element) -> Array:
    from trimesh.transformations import rotation_matrix, translation_matrix

    try:
        values = coordinates((transform.text or "").split())
    except InputError:
        values = np.empty(0)
    if len(values) != _TRANSFORM_SIZES[transform.tag]:
        raise InputError(f"a <{transform.tag}> needs {_TRANSFORM_SIZES[transform.tag]} finite numbers")
    if transform.tag == "translate":
        return translation_matrix(values)
    if transform.tag == "scale":
        return np.diag([*values, 1.0])
    if transform.tag == "rotate":
        if not values[3]:
            return np.eye(4)  # exporters write no axis then
        if abs(np.linalg.norm(values[:3]) - 1) > 1e-3:
            raise InputError("the axis of a <rotate> is not of length 1, so programs differ on what it means")
        return rotation_matrix(np.radians(values[3]), values[:3])
    if not np.allclose(values[12:], [0, 0, 0, 1], atol=1e-5):
        raise InputError("the last row of a <matrix> is not 0 0 0 1")
    return values.reshape(4, 4)


def _unit(element: Element, default: float) -> float:
    unit = element.find("asset/unit")
    metres = default if unit is None else number(unit.get("meter", "1"), "<unit meter>")
    if metres <= 0:
        raise InputError(f"a unit must be above zero, not {metres:g}", field="<unit meter>")
    return metres
