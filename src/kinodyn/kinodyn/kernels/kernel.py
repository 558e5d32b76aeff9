"""A CasADi function that becomes compiled when it can."""

from pathlib import Path

import casadi

from kinodyn.kernels.artefact import Artefact
from kinodyn.kernels.source import SYMBOL


class Kernel(Artefact[casadi.Function]):
    """`function`, interpreted at first and compiled as soon as the cache or a background build has it.

    With `build=False` only the cache is looked at, until `wait` is called. `KINODYN_CC=none` leaves every kernel
    interpreted, cached or not. The compiled function has the same inputs, outputs and sparsity, and no derivatives.
    """

    recipe = "casadi"

    def __init__(self, function: casadi.Function, *, build: bool = True) -> None:
        self.interpreted = function
        super().__init__(build=build)

    @property
    def function(self) -> casadi.Function:
        """The compiled function once it is ready, else the interpreted one. Cheap to poll."""
        return self._built if self.compiled else self.interpreted

    def _order(self) -> tuple[bytes, object]:
        return self.interpreted.serialize().encode(), casadi.__version__

    def _open(self, entry: Path) -> casadi.Function:
        return casadi.external(SYMBOL, str(entry))
