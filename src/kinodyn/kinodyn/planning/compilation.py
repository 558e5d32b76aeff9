"""Everything that is compiled for a planner, in the background: asking for it, and waiting for it."""

import math
import time
from collections.abc import Callable

from kinodyn.collision import world
from kinodyn.kernels.artefact import Artefact
from kinodyn.kernels.native import NativeModule
from kinodyn.kernels.toolchain import compiling_is_off
from kinodyn.planning.cache import PlannerCache
from kinodyn.planning.formulation import equations_term, term_factories
from kinodyn.planning.sampling import sampler
from kinodyn.solver import interior_point

COLLISION_CORE = NativeModule("kinodyn.collision.compiled.core.native")
NATIVE_MODULES = (interior_point.NATIVE, COLLISION_CORE, sampler.NATIVE)
"""They serve every robot."""


class Compilation:
    """Loads what the cache has. On a cold cache it asks for everything at once, so that no later goal has to."""

    def __init__(self, cache: PlannerCache) -> None:
        self._cache = cache
        self._artefacts: list[Artefact] = []
        if not compiling_is_off() and not cache.term(equations_term).kernel.compiled:
            self.order_all()
        for module in NATIVE_MODULES:
            module.request()

        self.take_up()

    def take_up(self) -> None:
        """Put to use what has become ready. Called between goals."""
        world.use_core(COLLISION_CORE.module)

    def order_all(self) -> None:
        """Make every term, which starts the builds that the cache lacks."""
        kernels = [self._cache.term(factory).kernel for factory in term_factories()]
        for module in NATIVE_MODULES:
            module.request()
        self._artefacts = [*kernels, *(module.artefact for module in NATIVE_MODULES if module.artefact)]

    def wait(self, timeout: float | None, progress: Callable[[int, int], None] | None) -> bool:
        """Wait up to `timeout` [s] for what `order_all` asked for, and say whether all of it is compiled."""
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        waits = [*(artefact.wait for artefact in self._artefacts), self._cache.ik.warm_up]
        ready = True
        for done, wait in enumerate(waits):
            if progress is not None:
                progress(done, len(waits))
            ready &= wait(None if timeout is None else max(deadline - time.monotonic(), 0.0))
        if progress is not None:
            progress(len(waits), len(waits))
        self.take_up()
        return ready
