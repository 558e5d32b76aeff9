"""`newton.py`, compiled. Import it only through a `NativeModule`."""

from numba import njit, types
from numba.extending import overload, register_jitable

from kinodyn.solver.algebra import newton, riccati, riccati_loops

# Sums may be taken in any order and with fused steps. A NaN stays one, and `verify` has the last word anyway.
_OPTIONS = {"error_model": "numpy", "fastmath": {"reassoc", "contract"}}

for _function in (newton.unpack, newton.measure, newton.both_sides, newton.net, riccati_loops.add_transposed_product):
    register_jitable(**_OPTIONS)(_function)
for _name in ("take", "add_up", "total", "largest", "gradients", "slopes", "condense", "factorise", "substitute"):
    _loops = getattr(riccati_loops, _name)
    overload(getattr(riccati, _name), jit_options=_OPTIONS, strict=False)(lambda *_, loops=_loops: loops)

_REAL, _VECTOR, _MATRIX, _INDICES = types.float64, types.float64[::1], types.float64[:, ::1], types.intp[::1]
_WORK = types.NamedTuple([_VECTOR, _VECTOR, _INDICES, _VECTOR, _MATRIX, _VECTOR, *[types.intp] * 3], newton.Work)

assess = njit((_WORK, _VECTOR, _INDICES), cache=True, **_OPTIONS)(newton.assess)
centre = njit((_WORK, _VECTOR, _INDICES, _VECTOR, _REAL), cache=True, **_OPTIONS)(newton.centre)
optimality = njit((_WORK,), cache=True, **_OPTIONS)(newton.optimality)
direction = njit((_WORK, _MATRIX, _VECTOR, _REAL, _REAL, _REAL), cache=True, **_OPTIONS)(newton.direction)
move = njit((_WORK, _VECTOR, _MATRIX, _REAL, _REAL, _INDICES, _VECTOR), cache=True, **_OPTIONS)(newton.move)
