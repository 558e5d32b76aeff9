"""Many goals on many processes."""

from kinodyn.batch.results import Result
from kinodyn.batch.running import plan_batch

__all__ = ["Result", "plan_batch"]
