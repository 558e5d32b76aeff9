"""A limit on RMS torque, which heats a motor.

It is an integral over the whole motion, and no row may span intervals. So once a solution breaks it, the heat joins the
cost, and each review sets anew what the solves cannot find: how the joints are weighted, and how long the motion lasts.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.polynomial.legendre import leggauss

from kinodyn.arrays import Array
from kinodyn.model.wrenches import wrench_torques
from kinodyn.planning.constraints.boundary import state_term
from kinodyn.planning.constraints.constraint import Constraint, Review, Setup
from kinodyn.planning.constraints.motors.squared_torque import effort_block, effort_term
from kinodyn.planning.nlp.block import Block
from kinodyn.planning.nlp.spline import Spline
from kinodyn.planning.nlp.transcription import Solution
from kinodyn.planning.route import wrenches_on
from kinodyn.verification import Verification
from kinodyn.verification.time_scaling import slowed_torques

_NODES, _WEIGHTS = leggauss(6)
_FACTORS = np.exp(np.linspace(-1, 1, 101))  # on the duration: the most that one review changes it
_AS_IT_IS = len(_FACTORS) // 2
_AIM, _ENOUGH, _MOST = 0.996, 0.985, 0.9995  # shares of the limit
_WEIGHT = 0.15  # of the heat against the duration. Below 1/3, a motion that only inertia heats is never slowed by it
_WORTH_A_ROUND = 0.01  # of the duration
_UNEVEN = 0.9  # below this weighted mean of the joints' heat over the worst one's, the weights are worth a round
_LINGERING = 1.6  # on the duration, where only another way or a pause in a lighter posture can help
_BALANCING, _MOST_SOLVES = 5, 10  # after the first count, only the duration has to be right
_QUICKEST = 0.75  # on the duration: a solve that is hurried further takes another way, and teaches nothing
_LEAST_WEIGHT = 1e-6
_MOST_WEIGHT = 300.0  # of the heat against a least-effort cost


class RmsTorque(Constraint):
    """Holds after a review that is settled. It costs nothing while solutions keep to it by themselves."""

    factories = (effort_term, state_term)

    def __init__(self, setup: Setup, legs: range | None = None) -> None:
        super().__init__(setup, legs)
        self._limits = np.array(setup.task.limits.rms_effort)
        self._weights = np.zeros(len(self._limits))
        """Of each joint's heat: its mean square torque over its limit's square."""
        self._cost_of_a_second = 1.0
        self._least_duration = 0.0
        self._tried: list[tuple[float, float]] = []
        """The logarithms of the duration and of the worst share, for each solution that had the heat in its cost."""
        self._by_weight: dict[bool, Array] = {}
        """By whether it held: the logarithms of the latest weight, and of the share over its aim."""
        self._sensitivity = 0.0

    @classmethod
    def needed(cls, setup: Setup) -> list[Self]:
        return [cls(setup)] if np.isfinite(setup.task.limits.rms_effort).any() else []

    def blocks(self, spline: Spline) -> list[Block]:
        if not self._weights.any():
            return []
        blocks = [effort_block(self, spline, np.diag(self._cost_of_a_second * self._weights / self._limits**2))]
        if self.setup.task.duration is None:
            term = self.setup.cache.term(state_term)
            lower = np.full((1, term.row_count), -np.inf)
            lower[0, -1] = self._least_duration / self.setup.scaling.period
            blocks.append(Block(term, self.intervals[-1:], 1.0, np.empty(0), lower))
        return blocks

    def review(self, solution: Solution) -> Review:
        shares = self._shares(solution.spline)
        holds = shares[_AS_IT_IS].max() <= _MOST
        if holds and not self._weights.any():
            return Review.SETTLED
        if self.setup.task.duration is not None:
            return Review.SETTLED if holds else self._weigh_more(solution, shares[_AS_IT_IS])
        return self._retime(solution.spline.mesh.duration, shares, holds)

    def tighten(self, spline: Spline, verification: Verification) -> bool:
        """Making the solution exact has added a little, for which the reviews must leave room."""
        usage = verification.report.usage.get("rms_effort", {})
        excess = max((each.share for each in usage.values()), default=0.0) - 1
        if not 0 < excess < 0.05:
            return False
        self._limits /= 1 + excess + 2e-3
        return True

    def sensitivities(self, multipliers: Sequence[Array]) -> dict[str, Array]:
        return {"rms_effort": self._sensitivity * self._weights / self._weights.sum()} if self._weights.any() else {}

    def _shares(self, spline: Spline) -> Array:
        """(F, n): each joint's share of its limit, if `spline` were slowed by each of `_FACTORS`."""
        steps = spline.mesh.steps
        states = spline.at(np.arange(len(steps)).repeat(len(_NODES)), np.tile((1 + _NODES) / 2, len(steps)))
        rule = np.outer(steps / steps.sum(), _WEIGHTS / 2).ravel()
        robot, wrenches = self.setup.task.robot, wrenches_on(self.setup.route)[spline.mesh.legs.repeat(len(_NODES))]
        torques = slowed_torques(robot, states, _FACTORS) + wrench_torques(robot, states[0], wrenches)
        return np.sqrt(rule @ torques**2) / self._limits

    def _weigh_more(self, solution: Solution, shares: Array) -> Review:
        """In a given duration, only a joint's weight can cool it."""
        if not self._weights.any():
            self._cost_of_a_second = solution.cost / solution.spline.mesh.duration
        if self._weights.max() > _MOST_WEIGHT:
            return Review.SETTLED
        hot = shares > _MOST
        self._weights[hot] = np.maximum(4 * self._weights[hot], 0.3 / shares[hot] ** 2)
        return Review.BROKEN

    def _retime(self, duration: float, shares: Array, holds: bool) -> Review:
        """For least time. A solve takes the least duration that it may, and spends it on the least heat."""
        worst, now = shares.max(axis=1), shares[_AS_IT_IS]
        if self._weights.any():
            self._tried.append((np.log(duration), np.log(worst[_AS_IT_IS])))
        factor = max(self._factor(worst), _QUICKEST)
        fall = np.log(worst[_AS_IT_IS - 1] / worst[_AS_IT_IS + 1]) / np.log(_FACTORS[_AS_IT_IS + 1] ** 2)
        is_held_back = duration < self._least_duration * (1 + _WORTH_A_ROUND)
        self._sensitivity = duration / max(fall, 0.1) if is_held_back else 2 * self._weights.sum() * duration
        heat = (now / now.max()) ** 2
        weight = self._weights.sum() or _WEIGHT
        if holds:
            is_tight = now.max() > _ENOUGH and (factor > 1 - _WORTH_A_ROUND or not is_held_back)
            is_even = self._weights @ heat > _UNEVEN * weight or len(self._tried) > _BALANCING
            if (is_tight and is_even) or weight < _LEAST_WEIGHT or len(self._tried) >= _MOST_SOLVES:
                return Review.SETTLED
        elif self._is_hopeless():
            return Review.SETTLED
        # Where other limits set the pace, the duration is left free, and the weight is lowered until the limit binds.
        if self._by_weight or (holds and not is_held_back):
            self._by_weight[holds] = np.log([weight, now.max() / _AIM])
            weight, factor = self._next_weight(), 0.0

        pull = 1.0 if len(self._tried) <= _BALANCING else 0.25
        weights = self._weights * heat**pull if self._weights.any() else np.minimum(now, 1.0) ** 4 * now
        weights = np.maximum(weights / weights.sum(), 0.2 * pull * heat**4)
        self._weights = weight * weights / weights.sum()
        self._least_duration = factor * duration
        return Review.IMPROVABLE if holds else Review.BROKEN

    def _next_weight(self) -> float:
        """Between the latest weights that did and did not hold; lighter while all have held."""
        heavy, spare = self._by_weight[True]
        if False not in self._by_weight:
            return float(np.exp(heavy + np.clip(10 * spare, -3.0, -0.5)))
        light, excess = self._by_weight[False]
        part = np.clip(excess / max(excess - spare, 1e-12), 0.15, 0.85)
        return float(np.exp(light + part * (heavy - light)))

    def _factor(self, worst: Array) -> float:
        """On the duration, to bring the `worst` share (F,) to its aim: by the last two solves, or by time scaling."""
        aim = np.log(_AIM)
        enough = np.flatnonzero(worst <= _AIM)
        if not len(enough):
            step = np.log(_FACTORS[-1] if worst[-1] < 0.5 * worst[_AS_IT_IS] else _LINGERING)
        else:
            around = [enough[0], max(enough[0] - 1, 0)]
            step = np.interp(aim, np.log(worst[around]), np.log(_FACTORS[around]))
        if len(self._tried) > 1:
            (before, was), (now, share) = self._tried[-2:]
            # A solve may do more with the time than slowing evenly would, but never less.
            if (share - was) * (now - before) < 0:
                secant = (aim - share) * (now - before) / (share - was)
                step *= np.clip(secant / step, 0.2, 1.0) if step else 1.0
        elif not self._tried:
            step *= 0.8  # least heat will gain something by itself
        return float(np.exp(step))

    def _is_hopeless(self) -> bool:
        """Whether much more time has cooled next to nothing."""
        if len(self._tried) < 2:
            return False
        (before, was), (now, share) = self._tried[-2:]
        return now - before > 0.3 and was - share < 0.1 * share
