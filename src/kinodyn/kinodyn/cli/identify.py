"""`kinodyn identify`"""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kinodyn.cli.motion_options import PlotFile, refuse_overwriting
from kinodyn.cli.outcome import AsJson, blaming, print_json
from kinodyn.cli.postures import words
from kinodyn.cli.robot_options import RobotOptions, with_robot_options

if TYPE_CHECKING:
    from kinodyn.model import Robot

_LOG = "A ROS 2 bag, or a CSV file with the columns time, <joint>/position, <joint>/effort and maybe <joint>/velocity."
_SCALE = "N·m for each unit of logged effort, such as an ampere: one number, one for each joint, or JOINT=FACTOR pairs."
_CUTOFF = "Of the low-pass filter. By default 40, or less for a slow or noisy log."
_HOLDOUT = "The share at the log's end on which a fit to the rest is tested."


@with_robot_options
def identify(
    log_file: Annotated[str, typer.Argument(metavar="LOG", help=_LOG, show_default=False)],
    robot_options: RobotOptions,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help="Save the result, for --dynamics.")
    ] = None,
    payload: Annotated[bool, typer.Option("--payload", help="Fit only the load at the tip.")] = False,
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
    from kinodyn.viz.panels import chart_format, save_chart

    if plot_file is not None:
        chart_format(plot_file)
    if output is not None:
        refuse_overwriting(output, log_file, *robot_options.files)
    robot = robot_options.load()
    scale = _scale(robot, effort_scale)
    log = identification.Log.load(log_file, robot.joint_names, topic=topic)
    with blaming(log_file):
        result = identification.identify(
            robot, log, payload=payload, effort_scale=scale, cutoff=cutoff, holdout=holdout
        )
    if output is not None:
        result.save(output)
        print(f"saved {output}", file=sys.stderr)
    if plot_file is not None:
        from kinodyn.viz.fit_plot import plot_identification

        save_chart(plot_identification(result), plot_file)
        print(f"saved {plot_file}", file=sys.stderr)
    if as_json:
        print_json(result.to_dict())
    else:
        print(result.summary(parameters=parameters))


def _scale(robot: "Robot", text: str | None) -> Any:
    if text is None:
        return None
    values: Any = words(text)
    if values and all("=" in word for word in values):
        values = dict(word.rsplit("=", 1) for word in values)
    elif len(values) == 1:
        values *= robot.dof
    return robot.joint_vector(values, "--effort-scale", default=1.0)
