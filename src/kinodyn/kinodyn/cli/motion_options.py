"""The arguments of the commands that read or write a motion."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kinodyn.cli.outcome import blaming
from kinodyn.errors import InputError

if TYPE_CHECKING:
    from kinodyn.model import Robot
    from kinodyn.motion import Goal

MotionFile = Annotated[str, typer.Argument(metavar="MOTION", help="A motion file, .json or .csv.", show_default=False)]
GoalFile = Annotated[
    str | None,
    typer.Option("--goal", metavar="FILE", help="A goal, with its payload and limits, in place of the motion's own."),
]
PlotFile = Annotated[str | None, typer.Option("--plot", metavar="FILE", help="Also save a plot: .png, .svg or .pdf.")]


class Mode(StrEnum):
    tracking = "tracking"
    open_loop = "open_loop"
    windowed = "windowed"


def load_goal(path: str | None, robot: "Robot") -> "Goal | None":
    """The goal in `path`, checked against `robot` here so that a misfit is blamed on the right file."""
    from kinodyn.motion import Goal

    if path is None:
        return None
    with blaming(path):
        goal = Goal.load(path)
        goal.resolve(robot)
    return goal


def check_plot_file(path: str | None) -> None:
    if path is not None:
        from kinodyn.viz.motion_plot import saved_format

        saved_format(path)


def refuse_overwriting(output: str, *inputs: str | None) -> None:
    if any(name is not None and Path(name).resolve() == Path(output).resolve() for name in inputs):
        raise InputError("this is also an input, which the output would overwrite", file=output)
