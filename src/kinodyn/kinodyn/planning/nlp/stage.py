"""The symbols of one interval of the spline, from which every term of the optimiser is written."""

import casadi

from kinodyn.planning.nlp.terms import Inner


class Stage:
    """One interval, with the variables z = (q, v, a, stretch, a at the next knot), and one point on it.

    Variables are in a solve's own units: positions are from `origin` in `length`, and times in `period`. The `place`
    parameters, which the transcription supplies, come first in every term's parameters.
    """

    def __init__(self, dof: int) -> None:
        self.q, self.v, self.a, self.next_a = (casadi.SX.sym(name, dof) for name in "qvau")
        stretch, rigid, elastic, self._fraction, self._length, self._period = casadi.vertsplit(casadi.SX.sym("s", 6))
        self._origin = casadi.SX.sym("origin", dof)
        self.stretch = stretch
        self.step = rigid + elastic * stretch
        self.z = casadi.vertcat(self.q, self.v, self.a, stretch, self.next_a)
        self.place = casadi.vertcat(rigid, elastic, self._fraction, self._length, self._period, self._origin)

    def point(self, orders: int, *, with_step: bool = False) -> tuple[list[casadi.SX], Inner]:
        """Symbols in SI units for the first `orders` of q, v and a at the point, then for the interval's duration."""
        time, change = self._fraction * self.step, self._fraction * (self.next_a - self.a)
        values = [
            self._origin + self._length * (self.q + time * (self.v + time * (self.a / 2 + change / 6))),
            self._length / self._period * (self.v + time * (self.a + change / 2)),
            self._length / self._period**2 * (self.a + change),
        ][:orders] + [self._period * self.step] * with_step
        symbols = [casadi.SX.sym("y", value.numel()) for value in values]
        return symbols, Inner(casadi.vertcat(*symbols), casadi.vertcat(*values), self.q.numel())
