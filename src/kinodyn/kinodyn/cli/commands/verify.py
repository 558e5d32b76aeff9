"""`kinodyn verify`"""

from typing import Annotated

import typer

from kinodyn.cli.condition_options import MaxFlags, PayloadFlag, ScaleFlags, goal_keys
from kinodyn.cli.motion_options import GoalFile
from kinodyn.cli.outcome import AsJson, blaming, fail, print_json
from kinodyn.cli.robot_options import RobotOptions, with_robot_options

_FILES = "A motion file, a .csv table, or a JointTrajectory as ros2 topic echo prints it."


@with_robot_options
def verify(
    file: Annotated[str, typer.Argument(metavar="MOTION", help=_FILES, show_default=False)],
    robot_options: RobotOptions,
    goal_file: GoalFile = None,
    payload: PayloadFlag = None,
    maxima: MaxFlags = None,
    scales: ScaleFlags = None,
    as_json: AsJson = False,
) -> None:
    """Check a motion against a robot's limits, between its points too."""
    from kinodyn.motion import Motion
    from kinodyn.motion.trajectory import read_trajectory
    from kinodyn.verification.verifier import verify_points

    robot = robot_options.load()
    points = read_trajectory(file, robot)
    own = points.goal.to_dict() if isinstance(points, Motion) and points.goal else {}
    keys = goal_keys(robot, own, goal_file, payload, maxima, scales)
    with blaming(file):
        report = verify_points(robot, points, keys, other_load=payload is not None)
    if as_json:
        print_json(report.to_dict())
    else:
        print(report.summary())
    if not report.verified:
        more = f" (and {len(report.faults) - 1} more)" if len(report.faults) > 1 else ""
        fail(f"{file} does not verify: {report.faults[0]}{more}")
