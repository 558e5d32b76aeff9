"""The flags that choose a robot, the same in every command."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from kinodyn.model import Robot


def _option(flag: str, metavar: str, text: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=text, show_default=False)


@dataclass(frozen=True)
class RobotOptions:
    """Each field is a flag."""

    source: Annotated[str, _option("--robot", "NAME|FILE", "A bundled robot, such as ur5e or fr3, or a URDF file.")]
    tip: Annotated[str | None, _option("--tip", "LINK", "The link at the end of the chain.")] = None
    limits: Annotated[str | None, _option("--limits", "FILE", "A joint_limits.yaml with the robot's limits.")] = None

    def load(self) -> "Robot":
        from kinodyn.model import load_robot

        return load_robot(self.source, tip=self.tip, limits=self.limits)


def with_robot_options(command: Callable[..., None]) -> Callable[..., None]:
    """Offer the fields of `RobotOptions` as flags, in place of the command's parameter `robot_options`."""
    flags = inspect.signature(RobotOptions).parameters
    parameters = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, own in inspect.signature(command).parameters.items()
        for parameter in (flags.values() if name == "robot_options" else [own])
    ]

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        options = RobotOptions(**{name: arguments.pop(name) for name in flags})
        command(robot_options=options, **arguments)

    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
