"""What the motors do. With u = ω²e + 2ωė, and clipped at what each motor has at its speed:

    tracking:         τ = τ_plan + M(q_plan)·u
    computed_torque:  τ = τ_plan + rnea(q, v, a_plan + u) − rnea(q_plan, v_plan, a_plan)

With the whole mass matrix in the gain, every arm's error dies away alike, critically damped. Both take friction at
the planned velocity: at the measured one, it would chatter.
"""

from functools import lru_cache

import numpy as np

from kinodyn.arrays import Array
from kinodyn.model import Limits
from kinodyn.simulation.disturbances import Push
from kinodyn.simulation.plant import Plant
from kinodyn.simulation.radau import rule

FEEDBACK_MODES = ("tracking", "computed_torque")
MODES = (*FEEDBACK_MODES, "open_loop", "windowed")
BANDWIDTH = 50.0  # ω [rad/s]
SATURATION = 1.001  # the share of a limit above which a motor counts as saturated; a fastest motion rides at 1

_DIFFERENCE = 1e-7  # [rad/s or m/s] for the slope of a speed-torque curve
_GAINS = np.hstack([BANDWIDTH**2 * np.eye(3), 2 * BANDWIDTH * np.eye(3)])


class Controller:
    """The torques on the joints during one step, as the plant's `Drive`. `model` is the arm that it believes in."""

    demand: Array
    """(3, n) at the stages of the last call, as are the next two."""
    torque: Array
    external: Array

    def __init__(self, model: Plant, mode: str, limits: Limits, cancels: bool) -> None:
        self.model, self.limits, self._cancels = model, limits, cancels
        self._has_curves = bool(limits.curves())
        self._feedback, self._computed = mode in FEEDBACK_MODES, mode == "computed_torque"
        self._upper, self._lower = np.tile(limits.effort, (3, 1)), np.tile(-limits.effort, (3, 1))
        self._calm = np.zeros_like(self._upper)

    def aim(self, plan: Array, push: Push | None) -> None:
        """`plan` is (12, n): the three stages' positions, then their velocities, accelerations and torques."""
        self._states, self._accelerations, self._planned, self._push = plan[:6], plan[6:9], plan[9:], push
        if self._computed:
            self._planned = self._planned - self.model.rigid_torques(plan[:3], plan[3:6], self._accelerations)
        elif self._feedback:
            self._gain = self.model.mass_matrix(plan[1])

    def __call__(self, states: Array) -> Array:
        demand, push = self._planned, self._push
        if self._computed:
            wanted = self._accelerations + _GAINS.dot(self._states - states)
            demand = demand + self.model.rigid_torques(states[:3], states[3:], wanted)
            self._gain = self.model.mass_matrix(states[1])
        elif self._feedback:
            demand = demand + _GAINS.dot(self._states - states).dot(self._gain)
        self.external = self._calm if push is None else push.joint_torques(states[:3])
        if self._cancels and push is not None:
            demand = demand - push.unplanned(states[:3], self.external)
        if self._has_curves:
            self._velocities = states[3:]
            self._upper = self.limits.effort_at(self._velocities)
            self._lower = -self._upper
        self.demand = demand
        self.torque = np.minimum(np.maximum(demand, self._lower), self._upper) if self._feedback else demand
        return self.torque if push is None else self.torque + self.external

    def stiffness(self, step: float) -> Array | None:
        """As `Drive.stiffness`, for a `step` [s]. A saturated motor has only that of its speed-torque curve."""
        if not self._feedback:
            return None
        stiffness = _feedback_gain(step) * self._gain[:, None]
        if np.count_nonzero(clipped := self.torque != self.demand):
            stiffness[clipped] = 0.0
            if self._has_curves:
                stage, joint = np.nonzero(clipped)
                faster = self.limits.effort_at(self._velocities + _DIFFERENCE)[clipped]
                fall = np.sign(self.torque[clipped]) * (self._upper[clipped] - faster) / _DIFFERENCE
                stiffness[stage, joint, :, joint] = fall[:, None] * rule(step).velocity_gain[stage, 0, :, 0]
        return stiffness


@lru_cache(maxsize=256)
def _feedback_gain(step: float) -> Array:
    return BANDWIDTH**2 * rule(step).position_gain + 2 * BANDWIDTH * rule(step).velocity_gain
