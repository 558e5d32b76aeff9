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
MAX_MAGNITUDE = 1e12  # of anything but a limit, so that products cannot overflow


def read_xml(path: FilePath) -> str:
    """The text of an XML file. Bytes that are not UTF-8 do no harm in a comment; `parse_xml` refuses them elsewhere."""
    return read_text(path, max_bytes=MAX_XML_BYTES, errors="replace")


def strict_xml(text: str) -> str:
    """`text` with its comments and declaration blanked, line for line.

    ROS's own parser lets "--" stand in a comment, and a licence before the declaration.
    """
    return re.sub(r"<!--.*?(-->|\Z)|<\?xml\s[^<>]*>", _blank, text.lstrip("\ufeff"), flags=re.DOTALL)


def parse_xml(text: str) -> Element:
    """The root of a document. Tags keep their prefix, declared or not, as ROS's own parser keeps them."""
    if len(text) > MAX_XML_BYTES:
        raise InputError(f"the XML is larger than the limit of {MAX_XML_BYTES // 2**20} MiB")
    body = strict_xml(text)
    if not body.strip():
        raise InputError("the file is empty")
    if (undecoded := body.find("\ufffd")) >= 0:
        line = body.count("\n", 0, undecoded) + 1
        raise InputError("not UTF-8 text; save the file as UTF-8", field=f"line {line}")
    builder, parser = ElementTree.TreeBuilder(), expat.ParserCreate()
    open_tags: list[str] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        open_tags.append(f"<{tag}> of line {parser.CurrentLineNumber}")
        builder.start(tag, attributes)

    def end(tag: str) -> None:
        open_tags.pop()
        builder.end(tag)

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.EntityDeclHandler = builder.data, _refuse_entities
    try:
        parser.Parse(body, True)
    except expat.ExpatError as error:
        fault = expat.ErrorString(error.code)
        if open_tags and fault in (expat.errors.XML_ERROR_TAG_MISMATCH, expat.errors.XML_ERROR_NO_ELEMENTS):
            fault = f"the {open_tags[-1]} is not closed"
        elif near := "".join(text.split("\n")[error.lineno - 1 : error.lineno]).strip():
            fault += f", in {shown(near)}"
        raise InputError(f"not valid XML: {fault}", field=f"line {error.lineno}") from None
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
    text, field = attribute(element, name, where), f"{where}: <{element.tag} {name}>"
    return number(text, field, infinite=True) if infinite else _quantity(text, field)


def vector(element: Element | None, name: str, where: str, default: tuple[float, ...]) -> tuple[float, ...]:
    """An attribute of as many numbers as `default` has, divided by spaces."""
    if element is None or not element.get(name, "").strip():
        return default
    field, words = f"{where}: <{element.tag} {name}>", element.attrib[name].split()
    if len(words) != len(default):
        cause = f"expected {len(default)} numbers divided by spaces, got {shown(element.attrib[name])}"
        raise InputError(cause, field=field)
    return tuple(_quantity(word, field) for word in words)


def _quantity(text: str, field: str) -> float:
    if abs(value := number(text, field)) > MAX_MAGNITUDE:
        raise InputError(f"{value:g} is too large; the limit is {MAX_MAGNITUDE:g}", field=field)
    return value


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
