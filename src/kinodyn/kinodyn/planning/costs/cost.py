"""`Cost`: how an objective reaches the optimiser."""

from abc import abstractmethod

from kinodyn.goal import Task
from kinodyn.planning.constraints.constraint import Constraint
from kinodyn.planning.nlp.spline import Spline
from kinodyn.planning.nlp.transcription import Scaling, Solution


class Cost(Constraint):
    """A `Constraint` whose blocks have a cost and no rows. It also decides the units of a solve."""

    @staticmethod
    @abstractmethod
    def scaling(task: Task, guess: Spline) -> Scaling:
        """Units in which the variables are about 1 and each interval costs about 3, which takes fewest iterations."""

    @staticmethod
    def value(solution: Solution) -> float:
        """The objective as the solve saw it, without the small terms that only regularise."""
        return solution.cost
