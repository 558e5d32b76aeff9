"""What a planner keeps from one goal to the next: its robot's terms, inverse kinematics and world."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import TypeAlias

from kinodyn.collision.world import World
from kinodyn.kernels.batch import BatchKernel
from kinodyn.kinematics import IKSolver
from kinodyn.model import Robot
from kinodyn.planning.nlp.layout import Layouts
from kinodyn.planning.nlp.terms import Term
from kinodyn.symbolic.chain import Chain

GEOMETRY_TOLERANCE = 1e-8
"""Terms take geometry this near to 0 or ±1, such as cos(1.57079632679), as exactly that. `verify` takes it as it is."""

_FITTED_KEPT = 8

TermFactory: TypeAlias = Callable[[Robot], Term]
"""Makes a term for a robot. Payload, limits, weights, mesh and scene are parameters, so no goal compiles anything."""


class PlannerCache:
    """For one robot, and one thread at a time."""

    def __init__(self, robot: Robot) -> None:
        self.robot = robot
        self.world = World(robot)
        self.layouts = Layouts()
        self._terms: dict[TermFactory, Term] = {}
        self._fitted: dict[Hashable, PlannerCache] = {}

    def serving(self, robot: Robot) -> "PlannerCache":
        """The cache for `robot`, which is this one's robot as a goal fits it into a cell."""
        if robot.model_hash == self.robot.model_hash:
            return self
        cache = self._fitted.pop(robot.model_hash, None) or PlannerCache(robot)
        self._fitted = dict([*self._fitted.items(), (robot.model_hash, cache)][-_FITTED_KEPT:])
        return cache

    def term(self, factory: TermFactory) -> Term:
        """The robot's term from `factory`, made on first use."""
        if factory not in self._terms:
            self._terms[factory] = factory(self.robot)
        return self._terms[factory]

    @property
    def kernels(self) -> list[BatchKernel]:
        """Of the terms that were made so far."""
        return [term.kernel for term in list(self._terms.values())]

    @cached_property
    def ik(self) -> IKSolver:
        """For the robot's tip."""
        return IKSolver(self.robot)

    @cached_property
    def chain(self) -> Chain:
        """The robot's geometry as the terms see it."""
        return Chain.of(self.robot, GEOMETRY_TOLERANCE)
