"""What the optimiser minimises, one file for each objective. `COSTS` has them by `Task.objective`."""

from kinodyn.planning.costs.cost import Cost
from kinodyn.planning.costs.duration import Duration
from kinodyn.planning.costs.effort import Effort
from kinodyn.planning.costs.smoothness import Smoothness

COSTS: dict[str, type[Cost]] = {"time": Duration, "effort": Effort, "smooth": Smoothness}
