"""`kinodyn plan`"""

import sys
from typing import Annotated

import typer

from kinodyn.cli.cycle_options import load_goal_or_cycle, plan_with_progress
from kinodyn.cli.motion_options import MotionOutput, PlotFile, check_outputs, deliver
from kinodyn.cli.outcome import AsJson, blaming, fail
from kinodyn.cli.robot_options import RobotOptions, with_robot_options


@with_robot_options
def plan(
    goal_file: Annotated[
        str, typer.Argument(metavar="GOAL", help="A goal or a cycle, YAML or JSON.", show_default=False)
    ],
    robot_options: RobotOptions,
    output: MotionOutput = None,
    plot_file: PlotFile = None,
    as_json: AsJson = False,
) -> None:
    """Find a verified motion for a goal, or for every step of a cycle."""
    from kinodyn.cycles import Cycle
    from kinodyn.cycles.planned import check_name

    check_outputs(output, plot_file, goal_file, *robot_options.files)
    goal = load_goal_or_cycle(goal_file)
    if isinstance(goal, Cycle) and output is not None:
        check_name(output)
    robot = robot_options.load()

    from kinodyn.planning import Planner

    with blaming(goal_file):
        planner = Planner(robot)
        if planner.compiling and sys.stderr.isatty():
            print("Compiling in the background, for a minute or two. Later plans will be quicker.", file=sys.stderr)
        motion = plan_with_progress(planner, goal) if isinstance(goal, Cycle) else planner.plan(goal)
    deliver(robot, motion, output, plot_file, as_json)
    if not motion.report.verified:
        fail("with refine: false this is the optimiser's raw answer, and it does not verify")
