"""What planning keeps from one goal to the next for a robot: its terms, its solvers and its inverse kinematics."""

import time
from functools import cached_property

from kinodyn.kernels.toolchain import compiling_is_off
from kinodyn.kinematics import IKSolver
from kinodyn.model import Robot
from kinodyn.planning.nlp.solver_cache import Transcriber
from kinodyn.planning.robot_terms import MAKERS, RobotTerms, interval_term


class Workshop:
    def __init__(self, robot: Robot) -> None:
        self.robot = robot
        self.terms = RobotTerms(robot)
        self.transcriber = Transcriber()

    @cached_property
    def ik(self) -> IKSolver:
        return IKSolver(self.robot)

    def order_kernels(self) -> None:
        """On a cold cache, ask for every kernel at once, so that no later goal has anything compiled."""
        if not compiling_is_off() and not self.terms[interval_term].compiled:
            for maker in MAKERS:
                self.terms[maker]

    def wait_for_kernels(self, timeout: float | None) -> bool:
        """Wait up to `timeout` [s] until every kernel is compiled, and say whether that is so."""
        deadline = None if timeout is None else time.monotonic() + timeout
        waits = [kernel.wait for maker in MAKERS for kernel in self.terms[maker].kernels] + [self.ik.warm_up]
        ready = [wait(None if deadline is None else max(deadline - time.monotonic(), 0.0)) for wait in waits]
        return all(ready)
