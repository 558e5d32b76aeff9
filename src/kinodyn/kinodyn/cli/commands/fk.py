"""`kinodyn fk`"""

import warnings
from typing import Annotated

import typer

from kinodyn.cli.outcome import AsJson, print_json
from kinodyn.cli.postures import columns, pose_fields, read_posture
from kinodyn.cli.robot_options import RobotOptions, with_robot_options
from kinodyn.errors import InputError, KinodynWarning

# Without this, a negative joint position would be taken for a flag.
SETTINGS = {"ignore_unknown_options": True}

_POSITIONS = "One for each joint, such as 0 -1.57 90deg pi/2; or name=value pairs; or an SRDF state."


@with_robot_options
def fk(
    positions: Annotated[list[str], typer.Argument(metavar="POSITIONS...", help=_POSITIONS, show_default=False)],
    robot_options: RobotOptions,
    link: Annotated[str | None, typer.Option("--link", metavar="LINK", help="By default the tip.")] = None,
    with_jacobian: Annotated[bool, typer.Option("--jacobian", help="Print the Jacobian too.")] = False,
    as_json: AsJson = False,
) -> None:
    """Find the pose of a link from joint positions."""
    from kinodyn.kinematics import manipulability, singularity_distance

    for word in positions:
        if word.startswith("--"):
            raise InputError("no such option; see `kinodyn fk --help`", field=word)
    robot = robot_options.load()
    q = read_posture(robot, " ".join(positions), "positions")
    for joint, name in enumerate(robot.joint_names):
        lower, upper, unit = robot.limits.lower[joint], robot.limits.upper[joint], robot.unit(joint, "position")
        if not lower - 1e-6 <= q[joint] <= upper + 1e-6:
            hint = "; for degrees write 90deg" if unit == "rad" and abs(q[joint]) > 7 else ""
            message = f"{name} at {q[joint]:g} {unit} is outside its range of {lower:.4g} to {upper:.4g}{hint}"
            warnings.warn(message, KinodynWarning, stacklevel=1)
    pose, jacobian = robot.fk(q, link), robot.jacobian(q, link)
    fields = pose_fields(pose)
    measures = {
        "manipulability": float(manipulability(robot, q, link)),
        "singularity_distance": float(singularity_distance(robot, q, link)),
    }
    if as_json:
        names = {"link": link or robot.tip, "frame": robot.root, "joint_names": robot.joint_names}
        print_json(names | fields | {"matrix": pose.tolist(), "jacobian": jacobian.tolist()} | measures)
        return
    print(f"{link or robot.tip} in {robot.root}")
    print(f"position    {columns(fields['position'])}  m")
    print(f"orientation {columns(fields['orientation'])}  x y z w")
    print(f"rpy         {columns(fields['rpy'])}  rad")
    print(
        "manipulability {manipulability:.4g}, distance to a singularity {singularity_distance:.4g}".format(**measures)
    )
    if with_jacobian:
        print("Jacobian")
        for axis, row in zip(("x", "y", "z", "rx", "ry", "rz"), jacobian.tolist(), strict=True):
            print(f"  {axis:<10}{columns(row)}")
