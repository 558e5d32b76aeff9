"""`kinodyn verify`"""

from kinodyn.cli.motion_options import GoalFile, MotionFile, load_goal
from kinodyn.cli.outcome import AsJson, blaming, fail, print_json
from kinodyn.cli.robot_options import RobotOptions, with_robot_options


@with_robot_options
def verify(
    motion_file: MotionFile, robot_options: RobotOptions, goal_file: GoalFile = None, as_json: AsJson = False
) -> None:
    """Check a motion against a robot's limits, between its points too."""
    from kinodyn import motion as motions

    motion, robot = motions.Motion.load(motion_file), robot_options.load()
    goal = load_goal(goal_file, robot)
    with blaming(motion_file):
        report = motions.verify(robot, motion, goal)
    if as_json:
        print_json(report.to_dict())
    else:
        print(report.summary())
    if not report.verified:
        more = f" (and {len(report.faults) - 1} more)" if len(report.faults) > 1 else ""
        fail(f"{motion_file} does not verify: {report.faults[0]}{more}")
