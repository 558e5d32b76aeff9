"""`kinodyn replay`"""

import sys
from typing import Annotated

import typer

from kinodyn.cli.motion_options import GoalFile, Mode, MotionFile, PlotFile, check_plot_file, load_goal
from kinodyn.cli.outcome import AsJson, blaming, fail, print_json
from kinodyn.cli.robot_options import RobotOptions, with_robot_options

_MODES = (
    "tracking: planned torque plus feedback, clipped at the limits. open_loop: planned torque alone. "
    "windowed: planned torque alone, restarted on the plan every 50 ms."
)


@with_robot_options
def replay(
    motion_file: MotionFile,
    robot_options: RobotOptions,
    mode: Annotated[Mode, typer.Option("--mode", help=_MODES)] = Mode.tracking,
    goal_file: GoalFile = None,
    plot_file: PlotFile = None,
    as_json: AsJson = False,
) -> None:
    """Run a motion's torques on a simulated arm."""
    from kinodyn import simulation
    from kinodyn.motion import Motion

    check_plot_file(plot_file)
    motion, robot = Motion.load(motion_file), robot_options.load()
    goal = load_goal(goal_file, robot)
    with blaming(motion_file):
        result = simulation.replay(robot, motion, mode.value, goal=goal)
    if plot_file is not None:
        from kinodyn.viz import save_plot

        save_plot(robot, motion, plot_file, replay=result, goal=goal)
        print(f"saved {plot_file}", file=sys.stderr)
    if as_json:
        print_json(result.to_dict())
    else:
        print(result.summary())
    if not result.passed:
        fail(f"{motion_file}: {'; '.join(result.causes)}")
