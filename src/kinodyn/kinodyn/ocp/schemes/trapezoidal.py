"""The trapezoidal rule: quadratic states under a control that is linear."""

from kinodyn.ocp.schemes.rule import Rule
from kinodyn.ocp.schemes.scheme import Scheme


class Trapezoidal(Scheme):
    """x(h) = x(0) + h·(f(0) + f(h))/2, under a control that is linear on each interval."""

    name = "trapezoidal"
    order = 2

    def rule(self, degree: int) -> Rule:
        return Rule(
            state_times=[0, 1],
            control_times=[0, 1],
            continuous_control=True,
            points=[(0, 0), (1, 1)],
            weights=[1 / 2, 1 / 2],
            defects=lambda x, hf: [x[1] - x[0] - (hf[0] + hf[1]) / 2],
            interpolant=lambda s, x, hf: x[0] + s * hf[0] + s**2 / 2 * (hf[1] - hf[0]),
            degree=2,
        )
