"""Forward Euler: straight states under a control that is held."""

from kinodyn.ocp.schemes.rule import Rule
from kinodyn.ocp.schemes.scheme import Scheme


class Euler(Scheme):
    """x(h) = x(0) + h·f(0), under a control that is constant on each interval."""

    name = "euler"
    order = 1

    def rule(self, degree: int) -> Rule:
        return Rule(
            state_times=[0, 1],
            control_times=[0],
            points=[(0, 0)],
            weights=[1],
            defects=lambda x, hf: [x[1] - x[0] - hf[0]],
            interpolant=lambda s, x, hf: x[0] + s * hf[0],
            degree=1,
        )
