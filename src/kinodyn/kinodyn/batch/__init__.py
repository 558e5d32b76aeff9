"""Many goals or cycles on many processes."""

from kinodyn.batch.picture import plot_sweep
from kinodyn.batch.results import Result
from kinodyn.batch.running import plan_batch

__all__ = ["Result", "plan_batch", "plot_sweep"]
