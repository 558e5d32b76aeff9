"""News of a running solve."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from kinodyn.errors import InputError
from kinodyn.files import shown
from kinodyn.ocp.mesh import Mesh


@dataclass(frozen=True)
class Progress:
    """One iteration of the solver. `refinements` counts from 0; `violation` is relative to the constraint's size."""

    refinements: int
    mesh: Mesh
    iteration: int
    cost: float
    violation: float

    def __str__(self) -> str:
        where = f"mesh {self.refinements + 1} ({len(self.mesh)} intervals), iteration {self.iteration}"
        return f"{where}: cost {self.cost:.8g}, violation {self.violation:.1e}"


Listener = Callable[[Progress], object]


@contextmanager
def listener_for(progress: bool | Listener | None) -> Iterator[Listener | None]:
    """`True` gives a line on standard error: kept up to date on a terminal, and elsewhere written now and then."""
    if callable(progress):
        yield progress
    elif not isinstance(progress, bool | None):
        raise InputError(f"must be true, false or a function, not {shown(progress)}", field="progress")
    elif not progress:
        yield None
    else:
        from rich.console import Console

        console = Console(stderr=True, highlight=False)
        if console.is_terminal or console.is_jupyter:
            with console.status("setting up") as status:
                yield lambda news: status.update(str(news))
        else:
            yield lambda news: None if news.iteration % 25 else console.print(str(news))
