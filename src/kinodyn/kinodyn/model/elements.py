"""XML elements, read with errors that name them."""

import math
import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers import expat

import numpy as np

from kinodyn.arrays import Array, frozen
from kinodyn.errors import InputError
from kinodyn.files import FilePath, number, read_text, shown

MAX_XML_BYTES = 16 * 2**20


def read_xml(path: FilePath) -> str:
    """The text of an XML file."""
    return read_text(path, max_bytes=MAX_XML_BYTES)


def parse_xml(text: str) -> Element:
    """The root of a document. Tags keep their prefix, declared or not, as ROS's own parser keeps them."""
    builder = ElementTree.TreeBuilder()
    parser = expat.ParserCreate()
    parser.StartElementHandler = builder.start
    parser.EndElementHandler = builder.end
    parser.EntityDeclHandler = _refuse_entities
    body = text.lstrip("\ufeff \t\r\n")
    skipped_lines = text.count("\n", 0, len(text) - len(body))
    if not body:
        raise InputError("the file is empty")
    # ROS's parser also lets "--" stand in a comment, and a licence before the declaration.
    body = re.sub(r"<!--.*?(-->|\Z)|<\?xml\s[^<>]*>", _blank, body, flags=re.DOTALL)
    try:
        parser.Parse(body, True)
    except expat.ExpatError as error:
        line = error.lineno + skipped_lines
        near = "".join(text.split("\n")[line - 1 : line]).strip()
        cause = f"not valid XML: {expat.ErrorString(error.code)}" + (f", in {shown(near)}" if near else "")
        raise InputError(cause, field=f"line {line}") from None
    return builder.close()


def _blank(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n") if match[0].endswith(("-->", "?>")) else match[0]


def _refuse_entities(*_: object) -> None:
    raise InputError("XML entities are not supported; use xacro properties", field="<!ENTITY>")


def attribute(element: Element, name: str, where: str) -> str:
    """A required attribute. `where` names the link or joint that holds `element`."""
    value = element.get(name, "").strip()
    if not value:
        raise InputError(f"<{element.tag}> needs the attribute {name}", field=where or None)
    return value


def child(element: Element, tag: str, where: str) -> Element:
    """A required child element."""
    found = element.find(tag)
    if found is None:
        raise InputError(f"<{element.tag}> needs a <{tag}>", field=where)
    return found


def scalar(
    element: Element | None, name: str, where: str, default: float | None = None, *, infinite: bool = False
) -> float:
    """A numeric attribute, required unless it has a `default`."""
    if default is not None and (element is None or name not in element.attrib):
        return default
    assert element is not None
    return number(attribute(element, name, where), f"{where}: <{element.tag} {name}>", infinite=infinite)


def vector(element: Element | None, name: str, where: str, default: tuple[float, ...]) -> tuple[float, ...]:
    """An attribute of as many numbers as `default` has, divided by spaces."""
    if element is None or not element.get(name, "").strip():
        return default
    field, words = f"{where}: <{element.tag} {name}>", element.attrib[name].split()
    if len(words) != len(default):
        cause = f"expected {len(default)} numbers divided by spaces, got {shown(element.attrib[name])}"
        raise InputError(cause, field=field)
    return tuple(number(word, field) for word in words)


def origin_of(element: Element, where: str) -> Array:
    """The pose (4×4) in an element's <origin>: `xyz`, and `rpy` about fixed axes or `quat_xyzw`."""
    import pinocchio

    origin = element.find("origin")
    pose = np.eye(4)
    pose[:3, 3] = vector(origin, "xyz", where, (0, 0, 0))
    if origin is not None and "quat_xyzw" in origin.attrib:
        quaternion = np.array(vector(origin, "quat_xyzw", where, (0, 0, 0, 1)), dtype=float)
        if "rpy" in origin.attrib or not quaternion.any():
            raise InputError("<origin> needs either rpy or a quat_xyzw that is not zero", field=where)
        pose[:3, :3] = pinocchio.Quaternion(quaternion / math.hypot(*quaternion)).matrix()
    else:
        pose[:3, :3] = pinocchio.rpy.rpyToMatrix(*map(float, vector(origin, "rpy", where, (0, 0, 0))))
    return frozen(pose)
