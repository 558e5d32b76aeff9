"""Where the arm is, by the topic joint_states."""

import itertools
import math
import threading
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from kinodyn_msgs.msg import Outcome
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState

from kinodyn.arrays import Array
from kinodyn_ros.conversions.joints import joint_vector, readings
from kinodyn_ros.conversions.motions import nanoseconds_of
from kinodyn_ros.conversions.outcomes import NotYet
from kinodyn_ros.runtime.inbox import DEPTH, EMPTYING_PERIOD, Inbox, Letter
from kinodyn_ros.runtime.node import RobotNode
from kinodyn_ros.runtime.waiting import STEADY_CLOCK, Result


class _Reading(NamedTuple):
    position: float
    velocity: float  # NaN where it is not known
    stamp: float
    received: float


class JointStates:
    """The latest of `joint_states`, which may be shuffled, partial, from several publishers, or about other joints too.

    Age counts from arrival on the node's clock, since the publisher's clock may be another machine's.
    Any thread may read.
    """

    def __init__(self, node: RobotNode, then: Callable[[JointState], None] | None = None) -> None:
        """`then` gets each message once it has been taken in. Without it, the node is not woken for them."""
        self._node = node
        self._names = node.robot.joint_names
        self._spellings = {name: name.encode() + b"\0" for name in node.robot.resting_positions}  # as CDR has them
        self._latest: dict[str, _Reading] = {}
        self._max_age = node.settings["max_joint_state_age"]
        self._lock = threading.Lock()
        self._then = then
        sensor_data = QoSProfile(depth=100 if then else DEPTH, reliability=ReliabilityPolicy.BEST_EFFORT)
        self._inbox = Inbox(node, JointState, "joint_states", sensor_data)
        if then:
            self._inbox.forward(self._pass_on)
        else:
            node.create_timer(EMPTYING_PERIOD, self._catch_up, clock=STEADY_CLOCK)

    def heard(self) -> dict[str, float]:
        """The last position of each of the robot's joints that has been heard of, on the chain or not, however old."""
        self._catch_up()
        with self._lock:
            return {name: reading.position for name, reading in self._latest.items()}

    def positions(self) -> Array:
        """(n,). Raises `NotYet`, naming what is missing."""
        self._catch_up()
        if missing := [name for name in self._names if name not in self._latest]:
            what = f"has given no position for {', '.join(missing)}" if self._latest else "has given nothing yet"
            raise NotYet(Outcome.NO_JOINT_STATE, f"{self._inbox.topic} {what}.", joint=missing[0])
        oldest = min(self._names, key=lambda name: self._latest[name].received)
        if abs(self._node.now() - self._latest[oldest].received) > self._max_age:
            raise self._stale(oldest)
        return np.array([self._latest[name].position for name in self._names])

    def velocities(self) -> Array:
        """(n,), to go with `positions`. Where the messages have none, they come from the last two positions."""
        if unknown := [name for name in self._names if not math.isfinite(self._latest[name].velocity)]:
            message = f"{self._inbox.topic} does not tell the velocity of {', '.join(unknown)}."
            raise NotYet(Outcome.NO_JOINT_STATE, message, joint=unknown[0])
        return np.array([self._latest[name].velocity for name in self._names])

    async def next(self, read: Callable[[], Result]) -> Result:
        """`read()`, once every joint has been heard of anew. It is tried again while it raises `NotYet`."""
        self._catch_up()
        known = dict(self._latest)

        def attempt() -> Result:
            self._catch_up()
            for name in self._names:
                if name in known and self._latest[name] is known[name]:
                    raise self._stale(name)
            return read()

        return await self._node.waiter.retry(attempt, self._node.input_timeout)

    async def anew(self, names: Sequence[str]) -> None:
        """Wait, for up to the node's input timeout, until each of these joints has been heard of again."""
        self._catch_up()
        known = dict(self._latest)

        def heard() -> bool:
            self._catch_up()
            return all(self._latest.get(name) is not known.get(name) for name in names)

        await self._node.waiter.until(heard, self._node.input_timeout)

    def given_or_current(self, names: Sequence[str], values: Sequence[float], field: str) -> Array:
        """The positions that a request gives, or the arm's if it gives none."""
        return joint_vector(self._node.robot, names, values, field) if values else self.positions()

    def _stale(self, joint: str) -> NotYet:
        age = self._node.now() - self._latest[joint].received
        message = f"{self._inbox.topic} is stale: {joint} was last heard of {age:.2f} s ago."
        return NotYet(Outcome.NO_JOINT_STATE, message, joint=joint)

    def _pass_on(self, raw: bytes) -> None:
        assert self._then
        message = deserialize_message(raw, JointState)
        self._take(message, self._node.now())
        self._then(message)

    def _catch_up(self) -> None:
        if self._then:
            return
        with self._lock:
            for letter in self._latest_of(self._inbox.take()):
                age = max(time.time() - letter.arrived, 0.0)
                self._take(deserialize_message(letter.raw, JointState), self._node.now() - age)

    def _latest_of(self, letters: list[Letter]) -> list[Letter]:
        """The last two that name each joint, which give its velocity if they do not tell it."""
        kept: set[int] = set()
        for spelling in self._spellings.values():
            naming = (index for index in reversed(range(len(letters))) if spelling in letters[index].raw)
            kept.update(itertools.islice(naming, 2))
        return [letters[index] for index in sorted(kept)]

    def _take(self, message: JointState, received: float) -> None:
        stamp = nanoseconds_of(message.header.stamp) / 1e9 or received
        velocities = dict(zip(message.name, message.velocity, strict=False))
        for name, position in readings(message).items():
            if name in self._spellings:
                velocity = velocities.get(name, math.nan)
                last = self._latest.get(name)
                if not math.isfinite(velocity) and last and stamp > last.stamp:
                    velocity = (position - last.position) / (stamp - last.stamp)
                self._latest[name] = _Reading(position, velocity, stamp, received)
