"""A Denavit-Hartenberg table as a URDF.

`link0` is frame 0, `link<i>` is the frame of row i, and `tip` is the tool. In a standard table that frame lies at the
far end of its link, so the joint moves a `hub<i>` to which it is fixed.
"""

import math
from dataclasses import replace
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np
from numpy.typing import ArrayLike

from kinodyn.arrays import Array
from kinodyn.model.description.tree import Tree
from kinodyn.model.description.urdf import parse_urdf
from kinodyn.model.loading.dh import Row, Table, read_table
from kinodyn.spatial import make_pose, rotation_from_rpy, rpy_from_rotation

_COLOURS = {"grey": "0.42 0.44 0.47 1", "blue": "0.2 0.45 0.75 1"}
_UNLIMITED = {"lower": -math.inf, "upper": math.inf, "velocity": math.inf, "effort": math.inf}
# ROS's parser wants all four and reads no infinity. MoveIt and kinodyn take a rate of 0 for none.
_UNLIMITED_FOR_ROS = {"lower": -1000.0, "upper": 1000.0, "velocity": 0.0, "effort": 0.0}


def describe_table(document: object) -> tuple[str, Tree]:
    """The URDF that ROS's tools read, and the tree in which a limit that the table leaves out is truly absent."""
    table = read_table(document)
    return _urdf(table, _UNLIMITED_FOR_ROS), replace(parse_urdf(_urdf(table, _UNLIMITED)), from_table=True)


def _urdf(table: Table, unlimited: dict[str, float]) -> str:
    robot = Element("robot", name=table.name)
    for name, rgba in _COLOURS.items():
        SubElement(SubElement(robot, "material", name=name), "color", rgba=rgba)
    drawing = _Drawing(table)
    taken = {row.name for row in table.rows}

    def attach(parent: Element, name: str, origin: Array, row: Row | None = None) -> Element:
        fixed_name = f"{name}_mount"
        while fixed_name in taken:
            fixed_name += "_"
        joint = SubElement(robot, "joint", name=row.name if row else fixed_name, type="fixed")
        SubElement(joint, "parent", link=parent.attrib["name"])
        SubElement(joint, "child", link=name)
        _origin(joint, origin)
        drawing.rod(parent, np.zeros(3), origin[:3, 3])
        link = SubElement(robot, "link", name=name)
        if row:
            _make_movable(joint, row, unlimited)
            drawing.joint(link, row)
        return link

    link = attach(SubElement(robot, "link", name="base_link"), "link0", table.base)
    for number, row in enumerate(table.rows, start=1):
        along_z = make_pose((0, 0, row.d), rotation_from_rpy((0, 0, row.theta)))
        along_x = make_pose((row.a, 0, 0), rotation_from_rpy((row.alpha, 0, 0)))
        if table.modified:
            link = attach(link, f"link{number}", along_x @ along_z, row)
        else:
            link = attach(attach(link, f"hub{number}", along_z, row), f"link{number}", along_x)
        if row.body is not None:
            inertial = SubElement(link, "inertial")
            _origin(inertial, make_pose(row.body.com))
            SubElement(inertial, "mass", value=_words(row.body.mass))
            moments = {f"i{'xyz'[i]}{'xyz'[j]}": _words(row.body.inertia[i, j]) for i in range(3) for j in range(i, 3)}
            SubElement(inertial, "inertia", moments)
    attach(link, "tip", table.tool)
    indent(robot)
    return f'<?xml version="1.0"?>\n{tostring(robot, encoding="unicode")}\n'


def _make_movable(joint: Element, row: Row, unlimited: dict[str, float]) -> None:
    kind = "prismatic" if row.prismatic else "revolute" if "lower" in row.limits else "continuous"
    joint.set("type", kind)
    SubElement(joint, "axis", xyz="0 0 1")
    limits = unlimited | row.limits
    if kind == "continuous":
        del limits["lower"], limits["upper"]
    if row.limits or row.prismatic:
        SubElement(joint, "limit", {key: _words(value) for key, value in limits.items()})
    if row.losses:
        SubElement(joint, "dynamics", {key: _words(value) for key, value in row.losses.items()})


class _Drawing:
    """A stick figure to look at. It has no collision shapes, since the table says nothing of the arm's bulk."""

    def __init__(self, table: Table) -> None:
        length = sum(abs(row.a) + abs(row.d) + (_stroke(row) if row.prismatic else 0) for row in table.rows)
        self.radius = (length or 1.0) / 60

    def rod(self, link: Element, start: Array, end: Array, thickness: float = 1.0, colour: str = "blue") -> None:
        x, y, z = end - start
        if length := math.hypot(x, y, z):
            visual = SubElement(link, "visual")
            upright = rotation_from_rpy((0, math.atan2(math.hypot(x, y), z), math.atan2(y, x)))
            _origin(visual, make_pose((start + end) / 2, upright))
            SubElement(
                SubElement(visual, "geometry"),
                "cylinder",
                radius=f"{thickness * self.radius:.4g}",
                length=f"{length:.4g}",
            )
            SubElement(visual, "material", name=colour)

    def joint(self, link: Element, row: Row) -> None:
        z = np.array([0.0, 0.0, 1.0])
        if row.prismatic:
            self.rod(link, -_stroke(row) * z, 0 * z, 0.7, "grey")
        else:
            self.rod(link, -2 * self.radius * z, 2 * self.radius * z, 1.7, "grey")


def _stroke(row: Row) -> float:
    return abs(row.limits.get("upper", 0.5))


def _origin(element: Element, pose: Array) -> None:
    SubElement(element, "origin", xyz=_words(pose[:3, 3]), rpy=_words(rpy_from_rotation(pose[:3, :3])))


def _words(values: ArrayLike) -> str:
    return " ".join(repr(value + 0.0).removesuffix(".0") for value in np.ravel(values).tolist())
