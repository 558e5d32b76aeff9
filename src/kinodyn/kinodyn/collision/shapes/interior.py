"""What lies inside a mesh, whichever way its faces are wound.

A point is inside if a ray from it crosses some closed set of the faces an odd number of times. That holds for shells
that overlap, nest or share faces, and for a shell with loose faces attached.

Faces that meet two to an edge form a sheet, and a closed set has all of a sheet or none. At every other edge it has
an even number of faces. These are linear equations modulo 2 with one unknown a sheet, and the point is outside
exactly if the sum of the crossed sheets follows from them.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from kinodyn.arrays import Array
from kinodyn.collision.shapes.patches import cross, patches_of
from kinodyn.collision.shapes.seams import seam_width, split_at_junctions, stitched
from kinodyn.collision.shapes.topology import (
    LARGE_MESH,
    Indices,
    components,
    distinct_rows,
    edge_numbers,
    half_edges,
    signed_volumes,
)
from kinodyn.model.interruption import checkpoint

# Rays along no axis or diagonal. Each is the last row of a rotation, and the next is tried if one grazes an edge.
_RAY_FRAMES = np.linalg.qr(np.random.default_rng(0).normal(size=(8, 3, 3)))[0]
_GRAZING = 1e-4  # of the width of a seam
_EQUATIONS_AT_A_TIME = 5000


class Interior:
    """The inside of the welded mesh of `vertices` (V, 3) and `triangles` (T, 3).

    Only one kind of hollow is free: a shell that faces inward, wholly within one that faces outward.
    """

    def __init__(self, vertices: Array, triangles: Indices) -> None:
        self._vertices = vertices
        width = seam_width(vertices)
        faces, two_sided = _distinct_faces(triangles, np.zeros(len(triangles), dtype=bool))
        faces, two_sided = _distinct_faces(stitched(vertices, faces, width), two_sided)
        self._faces = faces
        self._nests: dict[tuple[int, int], bool] = {}

        sides, rows = split_at_junctions(vertices, half_edges(faces), width)
        owners = rows // 3
        # A ray must keep this far from every edge, and clear of the gap at a T-junction.
        self._margin = width * (1.0 if len(sides) > 3 * len(faces) else _GRAZING)
        edges = edge_numbers(sides)
        order = np.argsort(edges, kind="stable")
        is_plain = np.bincount(edges)[edges[order]] == 2
        twins = order[is_plain].reshape(-1, 2)
        self._sheet = components(len(faces), owners[twins])
        count = self._sheet.max(initial=-1) + 1

        junctions = order[~is_plain]
        sheets = self._sheet[owners[junctions]]
        self._is_shell = np.bincount(sheets, minlength=count) == 0
        self._is_loose = np.zeros(count, dtype=bool)
        self._is_loose[sheets[np.bincount(edges)[edges[junctions]] == 1]] = True
        kept = ~self._is_loose[sheets]
        self._equations = _echelon_form(edges[junctions][kept], sheets[kept])

        # A sheet has a winding if its faces run along each shared edge in opposite directions.
        against = twins[sides[twins[:, 0], 0] == sides[twins[:, 1], 0], 0]
        self._is_wound = self._is_shell.copy()
        self._is_wound[self._sheet[owners[against]]] = False
        self._is_wound[self._sheet[two_sided]] = False
        self._volumes = np.bincount(self._sheet, signed_volumes(vertices, faces), minlength=count)

    @property
    def is_empty(self) -> bool:
        """Whether every sheet has an open edge, so that nothing is inside."""
        return bool(self._is_loose.all())

    def contains(self, point: Array) -> bool:
        """Whether `point` (3,) lies inside. In doubt, as on the surface itself, it does."""
        if len(self._faces) > LARGE_MESH:
            checkpoint()
        for frame in _RAY_FRAMES:
            hits = self._hits((self._vertices - point) @ frame.T)
            if hits is not None:
                return self._is_inside(*hits)
        return True

    def _hits(self, seen: Array) -> tuple[Indices, Array] | None:
        """The sheets and the signs of the faces that the z axis passes above 0, or None if it grazes one."""
        # One bit for each side of the ray that a vertex lies on. A face whose corners share one is missed.
        bits = np.packbits(np.hstack([seen[:, :2] > self._margin, seen[:, :2] < -self._margin]), axis=1).ravel()
        beside = bits[self._faces[:, 0]] & bits[self._faces[:, 1]] & bits[self._faces[:, 2]]
        near = np.flatnonzero(beside == 0)
        near = near[~self._is_loose[self._sheet[near]]]
        corners = seen[self._faces[near]]
        z = corners[..., 2]
        tails = corners[:, [1, 2, 0], :2]  # of the side opposite each corner
        heads = corners[:, [2, 0, 1], :2]
        weights = tails[..., 0] * heads[..., 1] - tails[..., 1] * heads[..., 0]
        signs = np.where(weights.sum(axis=1) < 0, -1.0, 1.0)
        weights *= signs[:, None]
        # Each weight is a side's length times the ray's distance from it.
        lengths = np.linalg.norm(heads - tails, axis=2)
        margins = lengths * self._margin
        touched = (weights >= -margins).all(axis=1) & (z.max(axis=1) > 0)
        pierced = (weights > margins).all(axis=1)
        if (touched & ~pierced).any():
            return None
        hit = pierced & ((weights * z).sum(axis=1) > 0)
        return self._sheet[near[hit]], signs[hit]

    def _is_inside(self, sheets: Indices, signs: Array) -> bool:
        crossed, which, crossings = np.unique(sheets, return_inverse=True, return_counts=True)
        odd = crossings % 2 == 1
        if _reduced(set(crossed[odd & ~self._is_shell[crossed]].tolist()), self._equations):
            return True
        windings = np.bincount(which, signs, minlength=len(crossed))
        if (self._is_wound[crossed] & (np.abs(windings) > 1)).any():
            return True  # a shell that passes through itself
        around = sorted(crossed[odd & self._is_shell[crossed]].tolist(), key=lambda shell: -abs(self._volumes[shell]))
        if len(around) % 2:
            return True
        return not all(map(self._is_cavity, around[::2], around[1::2]))

    def _is_cavity(self, outer: int, inner: int) -> bool:
        """Whether `inner` is a hollow in `outer`, given that both shells are around one point."""
        if not (self._is_wound[[outer, inner]].all() and self._volumes[inner] < 0 < self._volumes[outer]):
            return False
        if (outer, inner) not in self._nests:
            shells = [patches_of(self._vertices, self._faces[self._sheet == shell]) for shell in (outer, inner)]
            self._nests[outer, inner] = not cross(*shells)
        return self._nests[outer, inner]


def _distinct_faces(triangles: Indices, two_sided: NDArray[np.bool_]) -> tuple[Indices, NDArray[np.bool_]]:
    """Each face that has three corners once, and whether it is listed with both windings or was `two_sided`."""
    whole = (triangles != np.roll(triangles, 1, axis=1)).all(axis=1)
    faces = triangles[whole]
    first, sets = distinct_rows(np.sort(faces, axis=1))
    is_rising = (faces < np.roll(faces, -1, axis=1)).sum(axis=1) == 2
    differs = two_sided[whole] | (is_rising != is_rising[first[sets]])
    return faces[first], np.bincount(sets[differs], minlength=len(first)) > 0


def _echelon_form(edges: Indices, sheets: Indices) -> dict[int, set[int]]:
    """The equations of the sorted `edges`, each a set of `sheets` that sum to zero, by their greatest sheet."""
    equations: dict[int, set[int]] = {}
    starts = [0, *(np.flatnonzero(np.diff(edges)) + 1).tolist(), len(edges)]
    members = sheets.tolist()
    for number, (start, end) in enumerate(pairwise(starts), start=1):
        if number % _EQUATIONS_AT_A_TIME == 0:
            checkpoint()
        equation: set[int] = set()
        for sheet in members[start:end]:
            equation ^= {sheet}
        equation = _reduced(equation, equations)
        if equation:
            equations[max(equation)] = equation
    return equations


def _reduced(sheets: set[int], equations: dict[int, set[int]]) -> set[int]:
    """What is left of a sum of sheets once `equations` are taken off. It is empty if the sum follows from them."""
    while sheets and max(sheets) in equations:
        sheets = sheets ^ equations[max(sheets)]
    return sheets
