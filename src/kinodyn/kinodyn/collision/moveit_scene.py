"""MoveIt's .scene text, as RViz exports it: with a pose and subframes for each object, or in the older form without."""

from typing import Any

import numpy as np

from kinodyn.arrays import Array
from kinodyn.errors import InputError
from kinodyn.files import number, shown, suggestion
from kinodyn.model.meshes.limits import MAX_TRIANGLES
from kinodyn.model.obstacles import Obstacle
from kinodyn.spatial import as_quaternion, make_pose, quaternion_from_rotation, so3_exp

_SHAPES = ("box", "sphere", "cylinder", "cone", "plane", "mesh")
_PLANE = [200.0, 200.0, 1e-6]  # [m] the plate that stands for an endless plane
_CONE_SIDES = 64


def parse_moveit_scene(text: str, most_shapes: int) -> tuple[Obstacle, ...]:
    """Every shape, under its object's name. A cone becomes a mesh that encloses it, and a plane a wide, thin box."""
    words = _Words(text)
    obstacles: list[Obstacle] = []
    while (line := words.line("'*' and an object's name, or the '.' that ends the file")) != ".":
        if not line.startswith("*"):
            raise words.error(f"expected '*' and an object's name, or the '.' that ends the file; got {shown(line)}")
        name = line[1:].strip() or f"obstacle {len(obstacles) + 1}"
        has_pose = words.left_on_line() > 1
        object_pose = words.pose() if has_pose else np.eye(4)
        for _ in range(words.count("shapes", most_shapes - len(obstacles))):
            keys, offset = _shape(words)
            where = words.where
            pose = object_pose @ words.pose() @ offset
            words.numbers(4, "a colour")
            keys |= {"name": name, "position": pose[:3, 3], "orientation": quaternion_from_rotation(pose[:3, :3])}
            try:
                obstacles.append(Obstacle.read(keys, "", name))
            except InputError as error:
                raise InputError(f"{shown(name)}: {error.cause}", field=where) from None
        for _ in range(words.count("subframes", most_shapes) if has_pose else 0):
            words.line("a subframe's name")
            words.pose()
    words.end()
    return tuple(obstacles)


def _shape(words: "_Words") -> tuple[dict[str, Any], Array]:
    """An obstacle's keys, and its pose in the shape's frame."""
    kind, offset = words.word("a kind of shape").lower(), np.eye(4)
    if kind == "box":
        return {"box": words.numbers(3, "a box's sides")}, offset
    if kind == "sphere":
        return {"sphere": words.numbers(1, "a radius")[0]}, offset
    if kind in ("cylinder", "cone"):
        radius, length = words.numbers(2, "a radius and a length")
        if kind == "cylinder" or min(radius, length) <= 0:
            return {"cylinder": {"radius": radius, "length": length}}, offset
        return {"mesh": _cone(radius, length)}, offset
    if kind == "plane":
        *normal, height = words.numbers(4, "a plane's a, b, c and d")
        if (length := float(np.linalg.norm(normal))) < 1e-12:
            raise words.error("a plane's normal cannot be zero")
        up = np.array(normal) / length
        sideways = np.hypot(up[0], up[1])
        turn = np.array([-up[1], up[0], 0]) * np.arctan2(sideways, up[2]) / (sideways or 1)
        return {"box": _PLANE}, make_pose(-height / length * up, so3_exp(turn))
    if kind == "mesh":
        vertices, triangles = words.count("vertices", 3 * MAX_TRIANGLES), words.count("triangles", MAX_TRIANGLES)
        rows = [np.reshape(words.numbers(3 * count, "a mesh"), (-1, 3)) for count in (vertices, triangles)]
        return {"mesh": {"vertices": rows[0], "triangles": rows[1]}}, offset
    raise words.error(f"unknown shape {shown(kind)}; {suggestion(kind, _SHAPES)}")


def _cone(radius: float, length: float) -> dict[str, Any]:
    """Centred on its axis, with the point up."""
    sides = _CONE_SIDES
    rim = radius / np.cos(np.pi / sides) * np.exp(2j * np.pi * np.arange(sides) / sides)
    vertices = [*([z.real, z.imag, -length / 2] for z in rim), [0, 0, length / 2], [0, 0, -length / 2]]
    edges = [(i, (i + 1) % sides) for i in range(sides)]
    return {"vertices": vertices, "triangles": [face for a, b in edges for face in ([a, b, sides], [b, a, sides + 1])]}


class _Words:
    """The text after the scene's name, word by word."""

    def __init__(self, text: str) -> None:
        self._lines = text.split("\n")
        # The first line that is not empty is the scene's name, unless that was left out.
        first = next((index for index, line in enumerate(self._lines) if line.strip()), 0)
        self._next = first if self._lines[first].lstrip().startswith("* ") or self._lines[first] == "." else first + 1
        self._pending: list[str] = []

    @property
    def where(self) -> str:
        return f"line {self._next}"

    def error(self, cause: str) -> InputError:
        return InputError(cause, field=self.where)

    def line(self, what: str) -> str:
        """The rest of this line or, if there is none, the next line that is not empty."""
        rest, self._pending = " ".join(reversed(self._pending)), []
        while not rest:
            if self._next >= len(self._lines):
                raise InputError(f"the file ends where {what} should follow; it may be cut short")
            rest = self._lines[self._next].strip()
            self._next += 1
        return rest

    def left_on_line(self, what: str = "a number") -> int:
        if not self._pending:
            self._pending = self.line(what).split()[::-1]
        return len(self._pending)

    def word(self, what: str) -> str:
        self.left_on_line(what)
        return self._pending.pop()

    def numbers(self, count: int, what: str) -> list[float]:
        words = (self.word(what) for _ in range(count))
        try:
            return [number(word) for word in words]
        except InputError as error:
            raise self.error(f"in {what}: {error.cause}") from None

    def count(self, things: str, most: int) -> int:
        (count,) = self.numbers(1, f"the number of {things}")
        if count != int(count) or count < 0:
            raise self.error(f"expected the number of {things}; got {count:g}")
        if count > most:
            raise self.error(f"{count:,.0f} {things} are above the limit, which leaves room for {most:,}")
        return int(count)

    def pose(self) -> Array:
        position, quaternion = self.numbers(3, "a position"), self.numbers(4, "a quaternion")
        return make_pose(position, as_quaternion(quaternion, self.where))

    def end(self) -> None:
        if any(line.strip() for line in self._lines[self._next :]):
            raise self.error("more follows the '.' that ends the scene; put each scene in a file of its own")
