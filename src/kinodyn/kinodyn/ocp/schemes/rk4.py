"""The classical Runge-Kutta step under a quadratic control. (A held control would make the optimum second order.)

The three stages are unknowns of their own, which keeps the derivatives as small as those of f. Node 4 is the
interpolant's midpoint, where the constraints on the middle control hold.
"""

from kinodyn.arrays import Array
from kinodyn.ocp.schemes.rule import Rule
from kinodyn.ocp.schemes.scheme import Scheme


def _dense_output(s: Array | float, x: Array, hf: Array) -> Array:
    cubic = 2 / 3 * s**3
    return x[0] + (s - 1.5 * s**2 + cubic) * hf[0] + (s**2 - cubic) * (hf[1] + hf[2]) + (cubic - s**2 / 2) * hf[3]


class RungeKutta4(Scheme):
    """One classical Runge-Kutta step on each interval, with its stages as unknowns."""

    name = "rk4"
    order = 4

    def rule(self, degree: int) -> Rule:
        return Rule(
            state_times=[0, 1 / 2, 1 / 2, 1, 1 / 2, 1],
            stages=[1, 2, 3],
            control_times=[0, 1 / 2, 1],
            continuous_control=True,
            points=[(0, 0), (1, 1), (2, 1), (3, 2)],
            weights=[1 / 6, 1 / 3, 1 / 3, 1 / 6],
            defects=lambda x, hf: [
                x[1] - x[0] - hf[0] / 2,
                x[2] - x[0] - hf[1] / 2,
                x[3] - x[0] - hf[2],
                x[4] - _dense_output(1 / 2, x, hf),
                x[5] - x[0] - (hf[0] + 2 * hf[1] + 2 * hf[2] + hf[3]) / 6,
            ],
            interpolant=_dense_output,
            degree=3,
        )
