"""The arm, its controller, its stops and what pushes it, advanced together."""

import numpy as np

from kinodyn.arrays import Array
from kinodyn.model import Robot
from kinodyn.simulation.audit import Ledger
from kinodyn.simulation.control import Controller
from kinodyn.simulation.disturbances import Schedule
from kinodyn.simulation.plant import Diverged, Plant, Stages
from kinodyn.simulation.radau import NODES, interpolation
from kinodyn.simulation.stops import Stops

_SHORTEST_SHARE = 1 / 256
_SMOOTH_TURN, _MAX_TURN = 0.05, 1.0  # [rad or m] in a step
_LOST_SHARE, _NO_ENERGY = 1e-6, 1e-12  # of the motors' work in the step, and [J]
_MAX_BOUNCES = 8  # in a step; joints can knock each other off their stops without end
_NEXT_STEP = interpolation(1 + NODES)


class Simulator:
    """`robot` is the true arm, which need not be the controller's model. Not thread-safe."""

    def __init__(
        self,
        robot: Robot,
        controller: Controller,
        schedule: Schedule,
        q: Array,
        v: Array,
        *,
        stops: bool,
        history: bool,
    ) -> None:
        robot.require_dynamics(forward=True)
        self.plant, self.controller, self.schedule = Plant(robot), controller, schedule
        self.time, self.ledger = 0.0, Ledger(robot, q, v, history=history)
        self._has_stops = stops
        self._begin(q, v)

    def place(self, q: Array, v: Array, robot: Robot | None = None) -> None:
        """Jump to a state, or to another load. The audit leaves the jump out."""
        if robot is not None:
            robot.require_dynamics(forward=True)
            self.plant = Plant(robot)
        self.ledger.pause(self.q, self.v)
        self.ledger.resume(self.plant.robot, q, v)
        self._begin(q, v)

    def _begin(self, q: Array, v: Array) -> None:
        self.q, self.v = q, v
        self._stops = Stops(self.plant.robot.limits, q) if self._has_stops else None
        self._stray, self._last_length = np.zeros((3, len(q))), 0.0

    def look(self, planned: Array) -> None:
        """Let the controller answer the present state, for one `planned` state and torque (4, n)."""
        self.controller.aim(np.repeat(planned, 3, axis=0), self.schedule.at(self.time)[0])
        states = np.repeat([self.q, self.v], 3, axis=0)
        self.controller(states)
        self.ledger.step(0.0, states[3:], self.controller.torque, self.controller.external)

    def advance(self, step: float, plan: Array) -> None:
        """Go on by `step` [s]. `plan` is as for `Controller.aim`.

        The step is cut where a disturbance begins or ends, where a joint hits a stop, and where it is too rough.
        """
        start, done, longest, bounces = self.time, 0.0, 1.0, 0
        while done < 1 - 1e-9:
            until = self.schedule.at(self.time)[1]
            share = min(1 - done, longest, (until - self.time) / step + 1e-10)
            stages = self._solve(step, plan, done, share)
            stops, hit = self._stops, None
            if stops and stages and bounces < _MAX_BOUNCES and stops.release(stages):
                stages = self._solve(step, plan, done, share)
            if share > _SHORTEST_SHARE and (stages is None or self._is_rough(stages, share * step)):
                longest = share / 2
                continue
            if stages is None or stages.velocities[2].dot(stages.velocities[2]) * step * step > _MAX_TURN**2:
                raise Diverged(f"the simulated arm turns too fast to follow in steps of {step:g} s")
            longest = max(longest, done + share)
            if stops and (hit := stops.first_hit(self.q, stages)):
                share *= hit[0]
                stages = self._solve(step, plan, done, share) if share > 1e-9 else None
            if stages:
                self.ledger.step(share * step, stages.velocities, self.controller.torque, self.controller.external)
                self.q, self.v, done = stages.positions[2], stages.velocities[2], done + share
                self.time = start + done * step
            if stops and hit:
                bounces += 1
                mass_matrix, before = self.plant.mass_matrix(self.q), self.v
                self.q, self.v = stops.hit(hit[1], self.q, self.v, mass_matrix, stick=bounces >= _MAX_BOUNCES)
                self.ledger.hit(hit[1], float((self.v - before) @ mass_matrix @ (self.v - before)) / 2)

    def _is_rough(self, stages: Stages, length: float) -> bool:
        """Whether the step would spoil the energy audit."""
        v = stages.velocities[2]
        if v.dot(v) * length * length > _SMOOTH_TURN**2:
            return True
        return (
            stages.lost > _NO_ENERGY
            and stages.lost > _LOST_SHARE * length * np.abs(self.controller.torque[2] * v).sum()
        )

    def _solve(self, step: float, plan: Array, done: float, share: float) -> Stages | None:
        """The stages of the part of a step that follows its share `done`."""
        if share != 1:
            plan = (interpolation(done + share * NODES) @ plan.reshape(4, 3, -1)).reshape(plan.shape)
        length, planned = share * step, plan[6:9]
        self.controller.aim(plan, self.schedule.at(self.time)[0])
        # The arm will stray from the planned acceleration much as it did in the step before.
        guess = planned + (_NEXT_STEP.dot(self._stray) if length == self._last_length else self._stray[2])
        held = self._stops.held if self._stops else None
        stages = self.plant.solve(self.q, self.v, length, guess, self.controller, held)
        self._stray, self._last_length = 0 * planned if stages is None else stages.accelerations - planned, length
        return stages
