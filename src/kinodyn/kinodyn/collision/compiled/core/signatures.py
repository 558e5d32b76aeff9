"""Numba's types of the core's arguments. Arrays are contiguous and writable."""

from numba import types

from kinodyn.collision.compiled.core.advancement import Curve
from kinodyn.collision.compiled.core.layout import Model, Tree
from kinodyn.collision.compiled.core.postures import Test
from kinodyn.collision.compiled.core.traversal import Scratch

REAL = types.float64
VECTOR = REAL[::1]
MATRIX = REAL[:, ::1]
STACKED = REAL[:, :, ::1]
INDICES = types.intp[::1]
TABLE = types.intp[:, ::1]

TREE = types.NamedTuple([MATRIX, types.int32[:, ::1], MATRIX, types.int32[::1]], Tree)
MODEL = types.NamedTuple(
    [STACKED, INDICES, types.boolean[::1], INDICES, VECTOR, INDICES, INDICES, MATRIX, TREE, TREE, TABLE, TABLE, VECTOR],
    Model,
)
SCRATCH = types.NamedTuple([MATRIX, MATRIX, MATRIX, TABLE, MATRIX, INDICES, INDICES], Scratch)
TEST = types.NamedTuple([MODEL, MATRIX, MATRIX, REAL, SCRATCH, MATRIX, VECTOR], Test)
CURVE = types.NamedTuple([STACKED, MATRIX], Curve)
