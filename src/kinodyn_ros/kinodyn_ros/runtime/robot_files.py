"""Which files describe a node's robot: those that its parameters name, and else those of its MoveIt configuration."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kinodyn.execution.moveit.configuration import Configuration
from kinodyn.execution.moveit.controllers import Controller, read_controllers
from kinodyn.model import Robot
from kinodyn.model.description.packages import Packages, folders
from kinodyn_ros.runtime.parameters import Settings


@dataclass(frozen=True)
class RobotFiles:
    """As `load_robot` takes them. What there is none of is empty."""

    robot: str
    srdf: str
    limits: list[str]
    xacro_args: Mapping[str, Any]
    package_paths: list[str]
    configuration: Configuration | None = None

    @classmethod
    def of(cls, settings: Settings) -> "RobotFiles":
        if not settings["moveit_config"]:
            return cls(*(settings[name] for name in ("robot", "srdf", "limits", "xacro_args", "package_paths")))
        found = Configuration.of(settings["moveit_config"], settings["package_paths"])
        own = bool(settings["robot"] or settings["robot_description"])
        return cls(
            settings["robot"] if own else found.urdf,
            settings["srdf"] or found.srdf,
            settings["limits"] or list(filter(None, [found.limits])),
            ({} if own else found.xacro_args) | settings["xacro_args"],
            [*settings["package_paths"], str(found.folder)],  # its files include each other, installed or not
            found,
        )

    def initial_positions(self, robot: Robot) -> Mapping[str, Any]:
        """Where a simulation begins, by joint name: as the configuration says, else at its SRDF's first state."""
        if self.configuration is None:
            return robot.resting_positions
        named = next(iter(robot.semantics.states_of(robot.joint_names)), None)
        return {**robot.resting_positions, **(named.positions if named else {}), **self.configuration.initial_positions}

    def limit_paths(self) -> list[Path]:
        """`limits`, with any URI looked up."""
        packages = Packages(Path(self.robot).parent, folders(self.package_paths))
        return [packages.resolve(name) if "://" in name else Path(name).expanduser() for name in self.limits]

    def controllers(self, file: str) -> list[Controller]:
        """Those of `file` or, if that is empty, of the configuration."""
        file = file or (self.configuration.controllers if self.configuration else "")
        return read_controllers(file) if file else []
