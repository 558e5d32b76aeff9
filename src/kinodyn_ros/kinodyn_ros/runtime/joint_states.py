"""Where the arm is, by the topic joint_states."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from kinodyn_msgs.msg import Outcome
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState

from kinodyn.arrays import Array
from kinodyn_ros.conversions.joints import joint_vector, readings
from kinodyn_ros.conversions.motions import nanoseconds_of
from kinodyn_ros.conversions.outcomes import NotYet
from kinodyn_ros.runtime.node import RobotNode
from kinodyn_ros.runtime.waiting import Result


class _Reading(NamedTuple):
    position: float
    velocity: float  # NaN where it is not known
    stamp: float
    received: float


class JointStates:
    """The latest of `joint_states`, which may be shuffled, partial, from several publishers, or about other joints too.

    Age counts from arrival on the node's clock, since the publisher's clock may be another machine's.
    """

    def __init__(self, node: RobotNode, then: Callable[[JointState], None] | None = None, depth: int = 5) -> None:
        """`then` gets each message once it has been taken in. `depth` messages may be waiting."""
        self._node, self._then = node, then
        self._names = node.robot.joint_names
        self._latest: dict[str, _Reading] = {}
        self._max_age = node.settings["max_joint_state_age"]
        sensor_data = QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)
        self._subscription = node.create_subscription(JointState, "joint_states", self._take, sensor_data)

    def positions(self) -> Array:
        """(n,). Raises `NotYet`, naming what is missing."""
        if missing := [name for name in self._names if name not in self._latest]:
            what = f"has given no position for {', '.join(missing)}" if self._latest else "has given nothing yet"
            raise NotYet(Outcome.NO_JOINT_STATE, f"{self._subscription.topic_name} {what}.", joint=missing[0])
        oldest = min(self._names, key=lambda name: self._latest[name].received)
        if abs(self._node.now() - self._latest[oldest].received) > self._max_age:
            raise self._stale(oldest)
        return np.array([self._latest[name].position for name in self._names])

    def velocities(self) -> Array:
        """(n,), to go with `positions`. Where the messages have none, they come from the last two positions."""
        if unknown := [name for name in self._names if not math.isfinite(self._latest[name].velocity)]:
            message = f"{self._subscription.topic_name} does not tell the velocity of {', '.join(unknown)}."
            raise NotYet(Outcome.NO_JOINT_STATE, message, joint=unknown[0])
        return np.array([self._latest[name].velocity for name in self._names])

    async def next(self, read: Callable[[], Result]) -> Result:
        """`read()`, once every joint has been heard of anew. It is tried again while it raises `NotYet`."""
        known = dict(self._latest)

        def attempt() -> Result:
            for name in self._names:
                if name in known and self._latest[name] is known[name]:
                    raise self._stale(name)
            return read()

        return await self._node.waiter.retry(attempt, self._node.input_timeout)

    def given_or_current(self, names: Sequence[str], values: Sequence[float], field: str) -> Array:
        """The positions that a request gives, or the arm's if it gives none."""
        return joint_vector(self._node.robot, names, values, field) if values else self.positions()

    def _stale(self, joint: str) -> NotYet:
        age = self._node.now() - self._latest[joint].received
        message = f"{self._subscription.topic_name} is stale: {joint} was last heard of {age:.2f} s ago."
        return NotYet(Outcome.NO_JOINT_STATE, message, joint=joint)

    def _take(self, message: JointState) -> None:
        received = self._node.now()
        stamp = nanoseconds_of(message.header.stamp) / 1e9 or received
        velocities = dict(zip(message.name, message.velocity, strict=False))
        for name, position in readings(message).items():
            if name in self._names:
                velocity, last = velocities.get(name, math.nan), self._latest.get(name)
                if not math.isfinite(velocity) and last and stamp > last.stamp:
                    velocity = (position - last.position) / (stamp - last.stamp)
                self._latest[name] = _Reading(position, velocity, stamp, received)
        if self._then:
            self._then(message)
