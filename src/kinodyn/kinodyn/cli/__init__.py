"""The `kinodyn` command. Each subcommand imports the library inside its function, so that `--help` is instant."""

import io
import sys
from typing import Annotated

import typer

from kinodyn.cli.commands import (
    batch,
    check,
    excite,
    export,
    fk,
    identify,
    ik,
    plan,
    plot,
    replay,
    retime,
    verify,
    view,
)
from kinodyn.cli.outcome import reporting

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

app.command()(reporting(check.check))
app.command()(reporting(plan.plan))
app.command()(reporting(retime.retime))
app.command()(reporting(batch.batch))
app.command()(reporting(verify.verify))
app.command()(reporting(replay.replay))
app.command()(reporting(plot.plot))
app.command()(reporting(view.view))
app.command()(reporting(export.export))
app.command(context_settings=fk.SETTINGS)(reporting(fk.fk))
app.command()(reporting(ik.ik))
app.command()(reporting(excite.excite))
app.command()(reporting(identify.identify))


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"kinodyn {version('kinodyn')}")
        raise typer.Exit


@app.callback()
def _kinodyn(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version and exit.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Plan, check and replay the motions that a robot arm's motors can really deliver.

    Exit status: 0 done; 1 no motion or a failed check; 2 bad input.
    """


def main() -> None:
    """Run the command line on `sys.argv`, and exit with its status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # "N·m" must not crash an ASCII terminal
    app(prog_name="kinodyn")
