"""`kinodyn plan`"""

import sys
from typing import Annotated

import typer

from kinodyn.cli.motion_options import PlotFile, check_plot_file, refuse_overwriting
from kinodyn.cli.outcome import AsJson, blaming, fail, print_json
from kinodyn.cli.robot_options import RobotOptions, with_robot_options


@with_robot_options
def plan(
    goal_file: Annotated[str, typer.Argument(metavar="GOAL", help="A goal file, YAML or JSON.", show_default=False)],
    robot_options: RobotOptions,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help="Save the motion: .json or .csv.")
    ] = None,
    plot_file: PlotFile = None,
    as_json: AsJson = False,
) -> None:
    """Find a verified motion for a goal."""
    from kinodyn.motion import Goal
    from kinodyn.motion.motion_file import saved_format

    if output is not None:
        saved_format(output)
        refuse_overwriting(output, goal_file, robot_options.limits)
    check_plot_file(plot_file)
    goal, robot = Goal.load(goal_file), robot_options.load()
    with blaming(goal_file):
        goal.resolve(robot)

    from kinodyn.planning import Planner

    motion = Planner(robot).plan(goal)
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
        print(f"A motion of {motion.duration:.4f} s in {len(motion.times)} points for {robot.name}.")
        print(motion.report.summary())
    if not motion.report.verified:
        fail("with refine: false this is the optimiser's raw answer, and it does not verify")
