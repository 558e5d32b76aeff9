"""A robot's description as RViz can read it."""

import contextlib
from urllib.parse import quote
from xml.etree import ElementTree

from ament_index_python.packages import get_packages_with_prefixes

from kinodyn.errors import InputError
from kinodyn.model import Robot
from kinodyn.model.geometry import Shape


def mesh_uri(robot: Robot, shape: Shape) -> str:
    """RViz finds a package only if it is installed, and a file only by a URI. What it finds stays as it is written."""
    name = shape.filename or ""
    package = name.removeprefix("package://").partition("/")[0]
    if name.startswith("file:///") or (name.startswith("package://") and package in get_packages_with_prefixes()):
        return name
    with contextlib.suppress(InputError):
        return "file://" + quote(str(robot.geometry.mesh_path(shape).resolve()))
    return name


def for_display(robot: Robot) -> str:
    """The URDF with `mesh_uri` for every mesh. A description that needs no change is given word for word."""
    try:
        shapes = {shape.filename: shape for role in ("visual", "collision") for shape in robot.geometry.shapes(role)}
    except InputError:
        return robot.urdf
    uris = {name: mesh_uri(robot, shape) for name, shape in shapes.items() if name}
    if all(name == uri for name, uri in uris.items()):
        return robot.urdf
    document = ElementTree.fromstring(robot.urdf.lstrip("\ufeff \t\r\n"))
    for mesh in document.iter("mesh"):
        name = mesh.get("filename", "").strip()
        mesh.set("filename", uris.get(name, name))
    return ElementTree.tostring(document, encoding="unicode")
