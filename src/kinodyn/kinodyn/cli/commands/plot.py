"""`kinodyn plot`"""

from pathlib import Path
from typing import Annotated

import typer

from kinodyn.cli.motion_options import (
    GoalFile,
    Mode,
    MotionFile,
    check_plot_file,
    load_goal_for,
    load_motion,
    refuse_overwriting,
)
from kinodyn.cli.outcome import AsJson, blaming, print_json
from kinodyn.cli.robot_options import RobotOptions, with_robot_options

_OUTPUT = "Charts as .png, .svg or .pdf, or the moving arm as .gif. By default the motion file's name with .png."
_CAMERA = "From where a .gif is seen, such as 45deg 20deg. By default from where it shows the most."


@with_robot_options
def plot(
    motion_file: MotionFile,
    robot_options: RobotOptions,
    output: Annotated[str | None, typer.Option("--output", "-o", metavar="FILE", help=_OUTPUT)] = None,
    mode: Annotated[Mode | None, typer.Option("--replay", help="Draw a replay in this mode over the plan.")] = None,
    camera: Annotated[
        tuple[str, str] | None, typer.Option("--camera", metavar="AZIMUTH ELEVATION", help=_CAMERA)
    ] = None,
    goal_file: GoalFile = None,
    as_json: AsJson = False,
) -> None:
    """Draw a motion and its torques against their limits, or a cycle's timeline, or animate either."""
    from kinodyn.simulation import replay
    from kinodyn.viz import save_plot
    from kinodyn.viz.saving import camera_angles

    check_plot_file(output)
    camera_angles(camera, output or ".png")
    motion, robot = load_motion(motion_file), robot_options.load()
    output = output or str(Path(motion_file).with_suffix(".png"))
    refuse_overwriting(output, motion_file, goal_file)
    goal = load_goal_for(motion, goal_file, robot)
    with blaming(motion_file):
        result = None if mode is None else replay(robot, motion, mode.value, goal=goal)
        save_plot(robot, motion, output, replay=result, goal=goal, camera=camera)
    if as_json:
        print_json({"plot": output})
    else:
        print(output)
