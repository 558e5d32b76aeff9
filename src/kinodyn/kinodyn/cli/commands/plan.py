"""`kinodyn plan`"""

import sys
from typing import Annotated

import typer

from kinodyn.cli.motion_options import MotionOutput, PlotFile, check_outputs, deliver
from kinodyn.cli.outcome import AsJson, blaming, fail
from kinodyn.cli.robot_options import RobotOptions, with_robot_options


@with_robot_options
def plan(
    goal_file: Annotated[str, typer.Argument(metavar="GOAL", help="A goal file, YAML or JSON.", show_default=False)],
    robot_options: RobotOptions,
    output: MotionOutput = None,
    plot_file: PlotFile = None,
    as_json: AsJson = False,
) -> None:
    """Find a verified motion for a goal."""
    from kinodyn.goal import Goal

    check_outputs(output, plot_file, goal_file, *robot_options.files)
    goal, robot = Goal.load(goal_file), robot_options.load()

    from kinodyn.planning import Planner

    with blaming(goal_file):
        planner = Planner(robot)
        if planner.compiling and sys.stderr.isatty():
            print("Compiling in the background, for a minute or two. Later plans will be quicker.", file=sys.stderr)
        motion = planner.plan(goal)
    deliver(robot, motion, output, plot_file, as_json)
    if not motion.report.verified:
        fail("with refine: false this is the optimiser's raw answer, and it does not verify")
