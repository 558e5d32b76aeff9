"""`kinodyn retime`"""

import sys
from typing import Annotated

import typer

from kinodyn.cli.condition_options import MaxFlags, PayloadFlag, ScaleFlags, goal_keys
from kinodyn.cli.motion_options import GoalFile, MotionOutput, PlotFile, check_outputs, deliver
from kinodyn.cli.outcome import AsJson, blaming
from kinodyn.cli.robot_options import RobotOptions, with_robot_options

_FILES = "A .csv table of postures, a JointTrajectory as ros2 topic echo prints it, or a motion file."
_TOLERANCE = "How far any joint may be from the path. 0 stops at every corner."


@with_robot_options
def retime(
    file: Annotated[str, typer.Argument(metavar="PATH", help=_FILES, show_default=False)],
    robot_options: RobotOptions,
    tolerance: Annotated[str, typer.Option("--tolerance", metavar="RAD", help=_TOLERANCE)] = "0.01",
    goal_file: GoalFile = None,
    payload: PayloadFlag = None,
    maxima: MaxFlags = None,
    scales: ScaleFlags = None,
    output: MotionOutput = None,
    plot_file: PlotFile = None,
    as_json: AsJson = False,
) -> None:
    """Time a path from elsewhere as fast as the limits allow."""
    from kinodyn.goal import schema
    from kinodyn.goal.keys import conditions
    from kinodyn.motion import Motion
    from kinodyn.motion.io.motion_csv import OF_A_CYCLE
    from kinodyn.motion.trajectory import read_trajectory
    from kinodyn.retiming.paths import retime_points

    check_outputs(output, plot_file, file, goal_file, *robot_options.files)
    allowed, robot = schema.not_negative(tolerance, "--tolerance"), robot_options.load()
    points = read_trajectory(file, robot)
    if not isinstance(points, Motion) and OF_A_CYCLE in points.omissions:
        print("warning: only the cycle's path is retimed; its grips, waits and objects are left out", file=sys.stderr)
    own = conditions(points.goal) if isinstance(points, Motion) and points.goal else {}
    keys = goal_keys(robot, own, goal_file, payload, maxima, scales)
    with blaming(file):
        motion = retime_points(robot, points, keys, allowed)
    deliver(robot, motion, output, plot_file, as_json)
