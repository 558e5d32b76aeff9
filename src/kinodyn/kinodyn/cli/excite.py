"""`kinodyn excite`"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kinodyn.cli.motion_options import PlotFile, check_plot_file, refuse_overwriting
from kinodyn.cli.outcome import AsJson, blaming, print_json
from kinodyn.cli.postures import read_posture
from kinodyn.cli.robot_options import RobotOptions, with_robot_options
from kinodyn.errors import InputError

if TYPE_CHECKING:
    from kinodyn.model import Robot
    from kinodyn.motion import Goal

_GOAL = "A goal with the start, and the payload, limits and obstacles to respect. It needs no target."
_SHARE = "How much of each limit to use. The rest is a reserve for the model's error."


@with_robot_options
def excite(
    robot_options: RobotOptions,
    goal_file: Annotated[str | None, typer.Option("--goal", metavar="FILE", help=_GOAL)] = None,
    start: Annotated[str | None, typer.Option("--start", metavar="POSTURE", help="In place of a goal.")] = None,
    duration: Annotated[
        float | None, typer.Option("--duration", metavar="SECONDS", help="By default the goal's, or 15.")
    ] = None,
    payload: Annotated[bool, typer.Option("--payload", help="Excite only the load at the tip.")] = False,
    share: Annotated[float, typer.Option("--share", metavar="SHARE", help=_SHARE)] = 0.5,
    seed: Annotated[int, typer.Option("--seed", metavar="N", help="Another seed gives another motion.")] = 0,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help="Save the motion: .json or .csv.")
    ] = None,
    plot_file: PlotFile = None,
    as_json: AsJson = False,
) -> None:
    """Make a verified motion to log for identify. It swings the arm widely."""
    from kinodyn import identification
    from kinodyn.motion.motion_file import saved_format

    if (goal_file is None) == (start is None):
        raise InputError("give either --goal or --start, to say where the arm stands")
    if output is not None:
        saved_format(output)
        refuse_overwriting(output, goal_file, *robot_options.files)
    check_plot_file(plot_file)
    robot = robot_options.load()
    place = read_posture(robot, start or "", "--start") if goal_file is None else _load_goal(goal_file, robot)
    motion = identification.excite(robot, place, duration=duration, payload=payload, share=share, seed=seed)
    if not (motion.goal and motion.goal.obstacles):
        print("warning: no obstacles were given, so the arm may swing through its own table", file=sys.stderr)
    if output is not None:
        motion.save(output)
        print(f"saved {output}", file=sys.stderr)
    if plot_file is not None:
        from kinodyn.viz import save_plot

        save_plot(robot, motion, plot_file)
        print(f"saved {plot_file}", file=sys.stderr)
    if as_json:
        print_json(motion.to_dict())
    else:
        condition = identification.condition_number(robot, motion, payload=payload)
        print(f"An excitation of {motion.duration:g} s for {robot.name}, with a condition number of {condition:.3g}.")
        print(motion.report.summary())


def _load_goal(path: str, robot: "Robot") -> "Goal":
    from kinodyn.files import read_document
    from kinodyn.motion import Goal

    with blaming(path):
        document = read_document(path)
        if isinstance(document, dict) and "start" in document:
            document = {"target": {"joints": document["start"]}} | document
        goal = Goal.from_dict(document, folder=Path(path).parent)
        goal.resolve(robot)
    return goal
