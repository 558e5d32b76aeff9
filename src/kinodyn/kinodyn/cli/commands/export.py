"""`kinodyn export`"""

import functools
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kinodyn.cli.motion_options import GoalFile, load_goal_for, load_motion, refuse_overwriting
from kinodyn.cli.outcome import AsJson, blaming, print_json
from kinodyn.cli.robot_options import RobotOptions, with_robot_options
from kinodyn.errors import InputError

if TYPE_CHECKING:
    from kinodyn.cycles import PlannedCycle
    from kinodyn.model import Robot
    from kinodyn.motion import Motion

_FILE = "A motion file, or a planned cycle."
_OUTPUT = "The table. By default the file's name with the rate and .csv."


@functools.partial(with_robot_options, robot_required=False)
def export(
    file: Annotated[str, typer.Argument(metavar="MOTION", help=_FILE, show_default=False)],
    robot_options: RobotOptions,
    rate: Annotated[str, typer.Option("--rate", metavar="HZ", help="Rows each second.", show_default=False)],
    output: Annotated[str | None, typer.Option("--output", "-o", metavar="FILE", help=_OUTPUT)] = None,
    goal_file: GoalFile = None,
    as_json: AsJson = False,
) -> None:
    """Write a motion or a cycle as a table at a fixed rate, for a controller without ROS."""
    from kinodyn import exporting
    from kinodyn.exporting.table import check_name, read_rate

    hertz = read_rate(rate.lower().removesuffix("hz"), "--rate")
    output = output or str(Path(file).with_name(f"{Path(file).stem}_{hertz:g}hz.csv"))
    check_name(output)
    refuse_overwriting(output, file, goal_file, *robot_options.files)
    motion = load_motion(file)
    with blaming(file):
        robot = robot_options.load() if robot_options.source else _named_robot(motion, robot_options)
    goal = load_goal_for(motion, goal_file, robot)
    with blaming(file):
        table = exporting.export(robot, motion, output, rate=hertz, goal=goal)
    print(f"saved {output}", file=sys.stderr)
    if as_json:
        print_json({"table": output} | table.to_dict())
    else:
        print(table.summary())


def _named_robot(motion: "Motion | PlannedCycle", options: RobotOptions) -> "Robot":
    """The bundled robot for which `motion` was planned, if its model is the very same."""
    from kinodyn.model import bundled_robots
    from kinodyn.motion import Motion

    first = motion if isinstance(motion, Motion) else motion.steps[0].motion
    if first.goal is not None and first.robot.get("name") in bundled_robots():
        robot = replace(options, source=first.robot["name"]).load()
        fits = sorted(robot.joint_names) == sorted(first.joint_names)
        if fits and first.goal.resolve(robot).robot.model_hash == first.robot.get("model_hash"):
            return robot
    raise InputError("is required, since this was not planned for a bundled robot as it comes", field="--robot")
