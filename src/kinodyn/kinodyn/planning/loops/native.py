"""This package's loops, compiled. Import it only through a `NativeModule`."""

from typing import Any

from numba import njit, types

from kinodyn.planning.loops import splines, timing


def _compiled(function: Any, *signature: Any) -> Any:
    return njit(signature, cache=True, error_model="numpy")(function)


_READ = {rank: types.Array(types.float64, rank, "A", readonly=True) for rank in range(1, 5)}
_INDICES, _MATRIX = types.intp[::1], types.float64[:, ::1]

mean_accelerations = _compiled(splines.mean_accelerations, _READ[1], _READ[2])
integrate = _compiled(splines.integrate, _READ[1], _MATRIX, _MATRIX, _READ[2])
steering = _compiled(splines.steering, _READ[1], _INDICES, types.intp)
least_norm = _compiled(splines.least_norm, _MATRIX, _MATRIX)
smooth_path = _compiled(timing.smooth_path, _READ[2], _INDICES)
probes = _compiled(timing.probes, _READ[2], types.float64)
slowness = _compiled(timing.slowness, _READ[4], _READ[3], _READ[2], _READ[2])
speed_profile = _compiled(timing.speed_profile, _READ[1], _READ[2])
postures_at = _compiled(timing.postures_at, _READ[2], _READ[1], _READ[1], _READ[1])
