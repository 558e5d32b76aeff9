"""`kinodyn identify`"""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from kinodyn.cli.motion_options import PlotFile
from kinodyn.cli.outcome import AsJson, blaming
from kinodyn.cli.postures import words
from kinodyn.cli.results import check_result_files, hand_over
from kinodyn.cli.robot_options import RobotOptions, with_robot_options

if TYPE_CHECKING:
    from kinodyn.model import Robot

_LOG = "A ROS 2 bag, or a CSV file with the columns time, <joint>/position, <joint>/effort and maybe <joint>/velocity."
_SCALE = "N·m for each unit of logged effort, such as an ampere: one number, one for each joint, or JOINT=FACTOR pairs."
_CUTOFF = "Of the low-pass filter. By default 40, or less for a slow or noisy log."
_COUPLE = (
    "Fit one more motor that turns with the sum of these joints. -JOINT subtracts, JOINT=FACTOR weighs. Repeatable."
)
_HOLDOUT = "The share at the log's end on which a fit to the rest is tested."


@with_robot_options
def identify(
    log_file: Annotated[str, typer.Argument(metavar="LOG", help=_LOG, show_default=False)],
    robot_options: RobotOptions,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help="Save the result, for --dynamics.")
    ] = None,
    payload: Annotated[bool, typer.Option("--payload", help="Fit only the load at the tip.")] = False,
    couple: Annotated[list[str] | None, typer.Option("--couple", metavar="JOINT,JOINT", help=_COUPLE)] = None,
    effort_scale: Annotated[str | None, typer.Option("--effort-scale", metavar="FACTORS", help=_SCALE)] = None,
    topic: Annotated[str | None, typer.Option("--topic", metavar="NAME", help="The bag's joint states.")] = None,
    cutoff: Annotated[float | None, typer.Option("--cutoff", metavar="HZ", help=_CUTOFF)] = None,
    holdout: Annotated[float, typer.Option("--holdout", metavar="SHARE", help=_HOLDOUT)] = 0.3,
    parameters: Annotated[bool, typer.Option("--parameters", help="List every parameter, with its doubt.")] = False,
    plot_file: PlotFile = None,
    as_json: AsJson = False,
) -> None:
    """Fit masses, rotor inertia and friction, or a payload, to a real arm's log."""
    from kinodyn import identification
    from kinodyn.viz.fit_plot import plot_identification

    check_result_files(output, plot_file, log_file, *robot_options.files)
    robot = robot_options.load()
    scale = _scale(robot, effort_scale)
    couplings = [_coupling(robot, text) for text in couple or []]
    log = identification.Log.load(log_file, robot.joint_names, topic=topic)
    with blaming(log_file):
        result = identification.identify(
            robot, log, payload=payload, effort_scale=scale, cutoff=cutoff, holdout=holdout, couple=couplings
        )
    hand_over(result, result.summary(parameters=parameters), plot_identification, output, plot_file, as_json)


def _coupling(robot: "Robot", text: str) -> dict[str, float]:
    from kinodyn.errors import InputError
    from kinodyn.files import number
    from kinodyn.model.loading.dynamics_file import read_gearing

    factors = {}
    for word in filter(None, map(str.strip, text.split(","))):
        term, _, factor = word.partition("=")
        name = term.strip().removeprefix("-")
        if name in factors:
            raise InputError(f"{name!r} is named twice", field="--couple")
        factors[name] = number(factor or 1, "--couple") * (-1 if term.startswith("-") else 1)
    read_gearing(factors, robot.joint_names, "--couple")  # so that the flag is blamed, and not the log
    return factors


def _scale(robot: "Robot", text: str | None) -> Any:
    if text is None:
        return None
    values: Any = words(text)
    if values and all("=" in word for word in values):
        values = dict(word.rsplit("=", 1) for word in values)
    elif len(values) == 1:
        values *= robot.dof
    return robot.joint_vector(values, "--effort-scale", default=1.0)
