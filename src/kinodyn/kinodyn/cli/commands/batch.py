"""`kinodyn batch`"""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kinodyn.cli.condition_options import sweep_of
from kinodyn.cli.outcome import AsJson, fail, print_json
from kinodyn.cli.robot_options import RobotOptions, with_robot_options

if TYPE_CHECKING:
    from kinodyn.batch import Result

_SWEEP = "Plan each goal at each value: payload=0,2,4, or duration=1:3:5 for 5 values from 1 to 3. Repeatable."
_PLOT = "Draw the durations: .png, .svg or .pdf. By default, a sweep of cycles gives cycle_time.png in the folder."
_MOST_ROWS = 50


@with_robot_options
def batch(
    file: Annotated[
        str, typer.Argument(metavar="GOALS", help="A batch file, or a goal or a cycle to sweep.", show_default=False)
    ],
    robot_options: RobotOptions,
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", metavar="FOLDER", help="For the results. Default: the file's name + _results."),
    ] = None,
    sweeps: Annotated[list[str] | None, typer.Option("--sweep", metavar="KEY=VALUES", help=_SWEEP)] = None,
    workers: Annotated[
        int | None, typer.Option("--workers", metavar="N", help="Local processes. Default: one for each core.")
    ] = None,
    scheduler: Annotated[
        str | None,
        typer.Option("--scheduler", metavar="ADDRESS", help="A Dask scheduler, in place of local processes."),
    ] = None,
    plot_file: Annotated[str | None, typer.Option("--plot", metavar="FILE", help=_PLOT)] = None,
    as_json: AsJson = False,
) -> None:
    """Plan many goals or cycles in parallel. A rerun skips what is done."""
    from kinodyn.batch import plan_batch, plot_sweep
    from kinodyn.viz.panels import chart_format, save_chart

    if plot_file is not None:
        chart_format(plot_file)
    folder = output or f"{Path(file).stem}_results"
    sweep, robot = sweep_of(sweeps), robot_options.load()
    with _progress_bar() as progress:
        results = plan_batch(robot, file, folder, sweep=sweep, workers=workers, scheduler=scheduler, progress=progress)
    of_cycles = any(result.is_cycle for result in results)
    if plot_file is None and of_cycles and results[0].swept:
        plot_file = str(Path(folder) / "cycle_time.png")
    if plot_file is not None:
        save_chart(plot_sweep(results, "cycle time" if of_cycles else "duration"), plot_file)
        print(f"saved {plot_file}", file=sys.stderr)
    if as_json:
        print_json({"folder": folder, "results": [result.to_dict() for result in results]})
    else:
        print("\n".join(_summary(results, folder)))
    if missing := sum(result.status != "planned" for result in results):
        fail(f"{missing} of {len(results)} goals have no verified motion")


@contextmanager
def _progress_bar() -> Iterator[Callable[["Result", int], None]]:
    """A bar on a terminal, and in a log a line for each tenth."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    console = Console(stderr=True)
    columns = "planning", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task, done = bar.add_task("", total=None), 0

        def advance(result: "Result", total: int) -> None:
            nonlocal done
            done += 1
            bar.update(task, total=total, completed=done)
            if bar.disable and not result.skipped and 10 * done // total > 10 * (done - 1) // total:
                print(f"{done} of {total} done", file=sys.stderr)

        yield advance


def _summary(results: Sequence["Result"], folder: str) -> list[str]:
    from kinodyn.batch.results import SUMMARY
    from kinodyn.files.columns import aligned

    shown = results if len(results) <= _MOST_ROWS else [r for r in results if r.status != "planned"][:_MOST_ROWS]
    columns: dict[str, list[str]] = {
        "status": [result.status for result in shown],
        "duration [s]": ["-" if result.duration is None else f"{result.duration:.4f}" for result in shown],
        "cost": ["-" if result.cost is None else f"{result.cost:.5g}" for result in shown],
    }
    if all(result.is_cycle or result.status == "invalid" for result in results):
        columns = {
            "status": columns["status"],
            "cycle time [s]": columns["duration [s]"],
            "work [J]": ["-" if result.energy is None else f"{result.energy:.5g}" for result in shown],
        }
    remarks = ["nearest limit, or reason", *(result.reason or result.nearest_limit for result in shown)]
    rows = aligned([result.name for result in shown], columns) if shown else []
    counts = ", ".join(f"{count} {status}" for status, count in Counter(r.status for r in results).most_common())
    skipped = sum(result.skipped for result in results)
    return [
        *(f"{row}   {remark}" for row, remark in zip(rows, remarks, strict=False)),
        counts + (f"; {skipped} of these from an earlier run." if skipped else "."),
        f"The whole table is in {Path(folder) / SUMMARY}.",
    ]
