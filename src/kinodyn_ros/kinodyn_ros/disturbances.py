"""Pushes on the simulated arm, each for a window of its time."""

from typing import NamedTuple

import numpy as np
from kinodyn_msgs.srv import ApplyDisturbance

from kinodyn.arrays import Array
from kinodyn.errors import InputError
from kinodyn.files import number, numbers
from kinodyn.model import Robot
from kinodyn_ros.geometry import xyz
from kinodyn_ros.goals import InRoot
from kinodyn_ros.joints import joint_vector

_MAX_PUSHES = 100
_MAX_SIZE = 1e6  # [N or N·m]


class _Push(NamedTuple):
    begin: float
    end: float
    effort: Array
    wrench: Array  # force, then torque: at the tip's origin, on the root's axes


class Disturbances:
    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self._pushes: list[_Push] = []

    def __bool__(self) -> bool:
        return bool(self._pushes)

    def add(self, request: ApplyDisturbance.Request, now: float, in_root: InRoot) -> None:
        if number(request.duration, "duration") <= 0:
            raise InputError(f"must be above 0 s, not {request.duration:g}", field="duration")
        if number(request.delay, "delay") < 0:
            raise InputError(f"cannot be negative, got {request.delay:g}", field="delay")
        if len(self._pushes) >= _MAX_PUSHES:
            raise InputError(f"{_MAX_PUSHES} disturbances are waiting or acting already, which is the limit")
        effort = np.zeros(self._robot.dof)
        if request.effort or request.joint_names:
            effort = joint_vector(self._robot, request.joint_names, request.effort, "effort", default=0.0)
        given = numbers(xyz(request.wrench.wrench.force) + xyz(request.wrench.wrench.torque), "wrench")
        if np.abs([*effort, *given]).max() > _MAX_SIZE:
            raise InputError(f"a force or torque is above the limit of {_MAX_SIZE:g}")
        wrench = (given.reshape(2, 3) @ in_root(request.wrench.header)[:3, :3].T).ravel()
        self._pushes.append(_Push(now + request.delay, now + request.delay + request.duration, effort, wrench))

    def torque(self, now: float, positions: Array) -> Array:
        """What acts on the joints (n,). Pushes that are over are forgotten."""
        self._pushes = [push for push in self._pushes if now < push.end]
        total = np.zeros(self._robot.dof)
        for push in self._pushes:
            if now >= push.begin:
                total += push.effort + push.wrench @ self._robot.jacobian(positions)
        return total
