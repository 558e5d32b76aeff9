"""`Samples`: a log after filtering, as the fit takes it."""

from typing import NamedTuple

from kinodyn.arrays import Array


class Samples(NamedTuple):
    """K filtered samples in SI units. Arrays are (K, n), but for `times`; `cutoff` [Hz] is the filter's."""

    times: Array
    positions: Array
    velocities: Array
    accelerations: Array
    friction_signs: Array
    """(K, m): `smooth_sign` of the motors' speeds, filtered as the torque is, since its corners would not pass."""
    friction_roots: Array
    """The same of `smooth_root`."""
    torques: Array
    cutoff: float
    notes: tuple[str, ...]

    def part(self, rows: slice) -> "Samples":
        """Those of `rows` alone."""
        return self._replace(**{name: getattr(self, name)[rows] for name in self._fields[:7]})
