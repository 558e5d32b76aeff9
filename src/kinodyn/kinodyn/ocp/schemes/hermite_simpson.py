"""Hermite-Simpson in separated form: cubic states under a quadratic control, both with a node at the midpoint."""

from kinodyn.ocp.numerics.polynomials import Lagrange
from kinodyn.ocp.schemes.rule import Rule
from kinodyn.ocp.schemes.scheme import Scheme


class HermiteSimpson(Scheme):
    """Cubic states, collocated at each interval's ends and middle."""

    name = "hermite_simpson"
    order = 4

    def rule(self, degree: int) -> Rule:
        times = [0, 1 / 2, 1]
        return Rule(
            state_times=times,
            control_times=times,
            continuous_control=True,
            points=[(0, 0), (1, 1), (2, 2)],
            weights=[1 / 6, 4 / 6, 1 / 6],
            defects=lambda x, hf: [
                x[1] - (x[0] + x[2]) / 2 - (hf[0] - hf[2]) / 8,
                x[2] - x[0] - (hf[0] + 4 * hf[1] + hf[2]) / 6,
            ],
            interpolant=lambda s, x, hf: x[0] + Lagrange(times).integrals(s) @ hf,
            degree=3,
        )
