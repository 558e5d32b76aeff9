"""The seam between a transcription and a solver backend: structure and numbers in, result and multipliers out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from kinodyn.arrays import Array, Indices


@dataclass(frozen=True, eq=False)
class Program:
    """Minimise Σ costₖ(zₖ) with xₖ₊₁ = nextₖ(zₖ) and `lower` ≤ rowᵣ(z of its stage) ≤ `upper`.

    Each of N stages has the variables z = (x, u), of which `states` are x. The functions are evaluated into a table
    with a line for each: the R rows, then `states` lines of next for each stage, then each stage's cost. A line holds
    the gradient and then the value. One more line takes what is not wanted.

    To evaluate, `inputs` is gathered from the variables followed by each line's multiplier, and `kernels` are called.
    Their `outputs` are then added into the table followed by the lower triangles of the Lagrangian's Hessians.
    """

    guess: Array
    """(N, size)"""
    metric: Array
    """(N, size): the weight of each variable's square in the length of a step, by which a nonconvex one is damped."""
    radius: Array
    """(size,): the most that each variable may change in one step."""
    states: int
    stages: Indices
    """(R,), as are the next four."""
    lower: Array
    upper: Array
    penalty: Array
    """The most that a row's multiplier may be: what it costs to break it by 1."""
    multipliers: Array
    """Those of a similar program, for a warm start, or zeros."""
    inputs: Array
    gather: Indices
    kernels: Sequence[Callable[[], None]]
    outputs: Array
    scatter: Indices


@dataclass(frozen=True)
class Settings:
    """How exactly to solve, for a program whose variables and rows are about 1 and whose cost is some tens."""

    barrier: float = 0.1
    """The barrier parameter to start with."""
    tolerance: float = 1e-2
    """On the gradient of the Lagrangian. The barrier parameter ends at a tenth of it."""
    feasibility: float = 1e-4
    iterations: int = 200


@dataclass(frozen=True, eq=False)
class Result:
    """Where a backend ended. It has `converged` at an optimum of the penalty problem, which may still break rows."""

    converged: bool
    variables: Array
    cost: float
    violations: Array
    """(R,): by how much each row is beyond its bounds."""
    multipliers: Array
    """(R,): positive at an upper bound, and negative at a lower one."""


Watcher = Callable[[float, Array], None]
"""Called before each iteration with the cost and the variables. It may raise, which ends the solve."""

Backend = Callable[[Program, Settings, Watcher], Result]
