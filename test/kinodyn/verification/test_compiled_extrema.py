import numpy as np
import pytest

from kinodyn import loaded
from kinodyn.motion.quintic import Curve
from kinodyn.verification.numerics.extrema import extrema


@pytest.mark.parametrize("seed", range(10))
def test_the_compiled_extrema_are_numpys_and_are_reached(compiled, monkeypatch, seed):
    rng = np.random.default_rng(seed)
    times = np.cumsum([0, *10 ** rng.uniform(-3, 0.5, 6)]).round(9)
    curve = Curve(times, *rng.normal(size=(3, 7, 4)))
    quick = extrema(curve)
    monkeypatch.setattr(loaded, "MODULES", {})
    slow = extrema(curve)
    np.testing.assert_allclose([quick.highest, quick.lowest], [slow.highest, slow.lowest], rtol=1e-10)
    for order in range(3):  # jerk jumps at the knots
        reached = np.diagonal(curve(quick.highest_at[order])[order])
        np.testing.assert_allclose(reached, quick.highest[order], rtol=1e-8)
