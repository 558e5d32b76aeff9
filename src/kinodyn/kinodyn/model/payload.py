"""What the arm carries."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from kinodyn.arrays import Array, frozen
from kinodyn.errors import InputError
from kinodyn.files import number, numbers, shown, suggestion
from kinodyn.model.description.elements import MAX_MAGNITUDE
from kinodyn.model.obstacles import Obstacle, moved, read_payload_shapes
from kinodyn.model.record import Record


class Grip(NamedTuple):
    """The most that the grip bears of a payload, gravity included. None is no limit.

    `pull` [N] is along the tip's z, either way, and `shear` [N] across it. `moment` [N·m] is about the tip's origin.
    """

    pull: float | None = None
    shear: float | None = None
    moment: float | None = None

    def to_dict(self) -> dict[str, float]:
        """The limits that there are."""
        return {key: value for key, value in self._asdict().items() if value is not None}


def read_grip(value: object, field: str) -> Grip | None:
    """A map with any of `pull`, `shear` and `moment`."""
    if value is None or isinstance(value, Grip):
        return value
    if not isinstance(value, Mapping):
        raise InputError(f"expected a map with any of {', '.join(Grip._fields)}; got {shown(value)}", field=field)
    limits = {}
    for key, given in value.items():
        if key not in Grip._fields:
            raise InputError(f"unknown key {shown(key)}; {suggestion(key, Grip._fields)}", field=f"{field}.{key}")
        if given is not None:
            limits[key] = number(given, f"{field}.{key}")
            if not 1e-9 <= limits[key] <= MAX_MAGNITUDE:
                raise InputError(
                    f"must be above zero and at most {MAX_MAGNITUDE:g}, not {limits[key]:g}", field=f"{field}.{key}"
                )
    return Grip(**limits) if limits else None


@dataclass(frozen=True, eq=False, init=False)
class Payload(Record):
    """A rigid load at the tip: `mass` [kg], `com` [m] in the tip frame, `inertia` [kg·m²] about the com in tip axes.

    The inertia is kept as 3×3. It may be given so, or as xx yy zz, then optionally xy xz yz. Without it the load is
    a point mass. `shape` is what may collide: one map like an obstacle's, or a list of them, in the tip frame.
    `grip` is a map like a `Grip`.
    """

    mass: float
    com: Array
    inertia: Array
    shape: tuple[Obstacle, ...]
    grip: Grip | None

    def __init__(
        self,
        mass: float,
        com: ArrayLike | None = None,
        inertia: ArrayLike | None = None,
        shape: object = None,
        grip: object = None,
    ) -> None:
        mass = number(mass, "payload.mass")
        if mass < 0:
            raise InputError(f"a mass cannot be negative, got {mass:g} kg", field="payload.mass")
        centre = numbers((0, 0, 0) if com is None else com, "payload.com", 3)
        _refuse_huge(mass, "payload.mass")
        _refuse_huge(centre, "payload.com")
        vars(self).update(
            mass=mass,
            com=centre,
            inertia=frozen(np.zeros((3, 3))) if inertia is None else _inertia_matrix(inertia),
            shape=read_payload_shapes(shape),
            grip=read_grip(grip, "payload.grip"),
        )

    def moved(self, transform: Array) -> "Payload":
        """The same load in another frame, in which its own has the pose `transform` (4×4)."""
        rotation = transform[:3, :3]
        com = rotation @ self.com + transform[:3, 3]
        return Payload(self.mass, com, rotation @ self.inertia @ rotation.T, moved(self.shape, transform), self.grip)

    def _values(self) -> tuple[object, ...]:
        return (self.mass, *self.com, *self.inertia.flat, self.shape, self.grip)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Payload) and self._values() == other._values()

    def __hash__(self) -> int:
        return hash(self._values())


def combined(parts: Sequence[Payload]) -> Payload:
    """One rigid body of `parts`, which are in one frame. Its grip is the weakest of theirs."""
    mass = sum(part.mass for part in parts)
    com = sum(part.mass * part.com for part in parts) / mass if mass else np.zeros(3)
    inertia = np.zeros((3, 3))
    for part in parts:
        offset = part.com - com
        inertia += part.inertia + part.mass * (offset @ offset * np.eye(3) - np.outer(offset, offset))
    grips = [part.grip.to_dict() for part in parts if part.grip]
    grip = {key: min(each.get(key, np.inf) for each in grips) for limits in grips for key in limits}
    return Payload(mass, com, inertia, [shape for part in parts for shape in part.shape], grip)


def _refuse_huge(values: ArrayLike, field: str) -> None:
    if (largest := np.abs(values).max()) > MAX_MAGNITUDE:
        raise InputError(f"must be within ±{MAX_MAGNITUDE:g}, not {largest:g}", field=field)


def _inertia_matrix(given: object) -> Array:
    field = "payload.inertia"
    rows = given.tolist() if isinstance(given, np.ndarray) else given
    if isinstance(rows, (list, tuple)) and len(rows) == 3 and isinstance(rows[0], (list, tuple, np.ndarray)):
        matrix = np.array([numbers(row, f"{field}[{i}]", 3) for i, row in enumerate(rows)])
    else:
        values = numbers(rows, field)
        if len(values) not in (3, 6):
            raise InputError(f"expected xx yy zz, then optionally xy xz yz; got {len(values)} numbers", field=field)
        xx, yy, zz, xy, xz, yz = (*values, 0, 0, 0)[:6]
        matrix = np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
    _refuse_huge(matrix, field)
    tolerance = 1e-9 * np.abs(matrix).max()
    if np.abs(matrix - matrix.T).max() > tolerance:
        raise InputError("an inertia matrix must be symmetric", field=field)
    if (least := np.linalg.eigvalsh(matrix)[0]) < -tolerance:
        raise InputError(f"no body has a negative principal moment, got {least:g} kg·m²", field=field)
    return frozen((matrix + matrix.T) / 2)
