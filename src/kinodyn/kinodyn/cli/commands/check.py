"""`kinodyn check`"""

import warnings
from dataclasses import replace
from functools import partial
from typing import Annotated

import typer

from kinodyn.cli.outcome import AsJson, fail, print_json
from kinodyn.cli.robot_options import RobotOptions, with_robot_options
from kinodyn.errors import InputError, KinodynWarning


@partial(with_robot_options, robot_required=False)
def check(
    robot_options: RobotOptions,
    robot: Annotated[
        str | None, typer.Argument(metavar="ROBOT", help="The same as --robot.", show_default=False)
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show how a robot's files were read, and what is doubtful."""
    from kinodyn.cli.commands.check_findings import examine
    from kinodyn.cli.commands.check_text import as_text

    if bool(robot) == bool(robot_options.source):
        raise InputError("name one robot, as in: kinodyn check ur5e")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", KinodynWarning)  # the findings hold every doubt
        findings = examine(replace(robot_options, source=robot or robot_options.source).load(name_tip=False))
    if as_json:
        print_json(findings)
    else:
        print(as_text(findings))
    if failed := [result for result in findings["checks"] if not result["passed"]]:
        fail(failed[0]["detail"])
