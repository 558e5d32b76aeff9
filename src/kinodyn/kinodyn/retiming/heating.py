"""The fastest timing within RMS limits: each joint's heat joins the cost, weighted until the hottest just holds."""

from collections.abc import Callable

import numpy as np

from kinodyn.retiming.path_limits import PathLimits
from kinodyn.retiming.timing import Timing

_ROUNDS = 12
_ENOUGH, _AIM, _MOST = 0.99, 0.996, 0.999  # shares of the limit
_FIRST_WEIGHT = 0.2  # 1/3 is right for a motion that only inertia heats, and that no other limit holds back
_MOST_WEIGHT = 30.0  # beyond it the timing is that of least heat, and only slowing evenly is left
_LARGEST_STEP = 2.0  # in the logarithm of the weight


def fastest_within_rms(limits: PathLimits, guess: Timing, gap: float, check: Callable[[], None]) -> tuple[Timing, bool]:
    """As `PathLimits.fastest`. It starts from the `heat_weights` of `limits`, and leaves there those that it found."""
    timing, converged = limits.fastest(guess, gap, check)
    before = None
    for _ in range(_ROUNDS if limits.has_rms_limit else 0):
        shares, weight = limits.rms_shares(timing), limits.heat_weights.sum()
        is_done = shares.max() <= _MOST and (not weight or shares.max() >= _ENOUGH)
        if is_done or not converged or (weight >= _MOST_WEIGHT * 0.99 and shares.max() > _MOST):
            break
        heat = (shares / shares.max()) ** 2
        if weight:
            now = np.log([weight, shares.max()])
            fall = 0.4 if before is None or now[0] == before[0] else -(now[1] - before[1]) / (now[0] - before[0])
            step = np.log(shares.max() / _AIM) / np.clip(fall, 0.01, 1.0)
            before, total = now, min(weight * np.exp(np.clip(step, -_LARGEST_STEP, _LARGEST_STEP)), _MOST_WEIGHT)
            parts = np.maximum(limits.heat_weights / weight * heat**2, 0.1 * heat**8)
        else:
            total, parts = _FIRST_WEIGHT, heat**2
        limits.heat_weights = total * parts / parts.sum()
        timing, converged = limits.fastest(timing, gap, check)
    return timing, converged
