"""`kinodyn excite`"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kinodyn.cli.motion_options import PlotFile, check_outputs, deliver
from kinodyn.cli.outcome import AsJson, blaming
from kinodyn.cli.postures import read_posture
from kinodyn.cli.robot_options import RobotOptions, with_robot_options
from kinodyn.errors import InputError

if TYPE_CHECKING:
    from kinodyn.goal import Goal
    from kinodyn.model import Robot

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

    if (goal_file is None) == (start is None):
        raise InputError("give either --goal or --start, to say where the arm stands")
    check_outputs(output, plot_file, goal_file, *robot_options.files)
    robot = robot_options.load()
    place = read_posture(robot, start or "", "--start") if goal_file is None else _load_goal(goal_file, robot)
    motion = identification.excite(robot, place, duration=duration, payload=payload, share=share, seed=seed)
    if not (motion.goal and motion.goal.obstacles):
        print("warning: no obstacles were given, so the arm may swing through its own table", file=sys.stderr)
    deliver(robot, motion, output, plot_file, as_json)
    if not as_json:
        print(f"Condition number: {identification.condition_number(robot, motion, payload=payload):.3g}")


def _load_goal(path: str, robot: "Robot") -> "Goal":
    from kinodyn.files import read_document
    from kinodyn.goal import Goal

    with blaming(path):
        document = read_document(path, "goal", "scene")
        if isinstance(document, dict) and "start" in document:
            document = {"target": {"joints": document["start"]}} | document
        goal = Goal.from_dict(document, folder=Path(path).parent)
        goal.resolve(robot)
    return goal
