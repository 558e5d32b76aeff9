"""What the launch files share: their arguments, the nodes' parameters, and RViz."""

import atexit
import contextlib
import os
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

import yaml
from ament_index_python.packages import get_package_share_directory
from launch import Action, LaunchContext
from launch.actions import DeclareLaunchArgument, SetEnvironmentVariable, Shutdown, UnsetEnvironmentVariable
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

import kinodyn
from kinodyn_bringup.isolation import LOCAL_ONLY, WAYS_OUT, require_isolation
from kinodyn_bringup.nodes import PACKAGE, parameter_files
from kinodyn_bringup.rviz import configuration

_ROBOT_ARGUMENTS = {
    "tip": "The chain's last link. Empty: the usual tool frame.",
    "srdf": "The path of an SRDF.",
    "limits": "The path of a joint_limits.yaml, as MoveIt has it.",
    "dynamics": "The path of a dynamics file, as kinodyn identify writes it.",
}


def argument(name: str, default: str, description: str) -> DeclareLaunchArgument:
    choices = ["true", "false"] if default in ("true", "false") else None
    return DeclareLaunchArgument(name, default_value=default, description=description, choices=choices)


def common_arguments(robot: str) -> list[DeclareLaunchArgument]:
    return [
        argument(
            "robot", robot, "A bundled robot, or a description's path or URI. Empty: the topic robot_description."
        ),
        *(argument(name, "", description) for name, description in _ROBOT_ARGUMENTS.items()),
        argument("namespace", "", "Of the nodes."),
        argument("frame_prefix", "", "Of the links' tf frames. Empty: NAMESPACE/ where kinodyn broadcasts them."),
        argument("params_file", "", "Parameters that win over config/. The other arguments win over these."),
        argument("rviz", "true", "Start RViz."),
    ]


class Cell:
    """The actions for the arguments in `context`. `files` in config/ are read after the robot's own."""

    def __init__(self, context: LaunchContext, *files: str) -> None:
        self.given = given = context.launch_configurations
        self._share = Path(get_package_share_directory("kinodyn_bringup"))
        namespace = given["namespace"].strip("/")
        # tf is shared by all namespaces, so two arms need two prefixes.
        ours = namespace and given.get("broadcast") != "false"
        self._prefix = given["frame_prefix"] or (f"{namespace}/" if ours else "")
        self._files = [
            *parameter_files(self._share, given["robot"]),
            *(self._share / "config" / file for file in files),
        ]
        if given["params_file"]:
            # launch_ros would only warn of a missing file, and go on with the defaults.
            self._files.append(Path(given["params_file"]).expanduser().resolve(strict=True))
        self._shared = self.texts("robot", *_ROBOT_ARGUMENTS)
        if self._prefix:
            self._shared["frame_prefix"] = ParameterValue(self._prefix, value_type=str)
        if self.on("use_sim_time"):
            self._shared["use_sim_time"] = True

    def on(self, switch: str) -> bool:
        return self.given.get(switch) == "true"

    def texts(self, *names: str) -> dict[str, object]:
        """The arguments of these `names` that are not empty, as parameters."""
        return {name: ParameterValue(self.given[name], value_type=str) for name in names if self.given[name]}

    def isolation(self) -> list[Action]:
        """Keeps what is started after it on this machine, unless the argument network is true.

        Raises `KinodynError`, which ends the launch before anything starts, under a middleware that cannot be kept.
        """
        if self.on("network"):
            return []
        require_isolation(", or launch with network:=true to let it out")
        actions = [SetEnvironmentVariable(name, value) for name, value in LOCAL_ONLY.items()]
        return actions + [UnsetEnvironmentVariable(name) for name in WAYS_OUT if name in os.environ]

    def nodes(self, names: Iterable[str], **own: Mapping[str, object]) -> list[Action]:
        """`own` has further parameters, by a node's name. If one of the nodes ends, the launch does."""
        return [
            Node(
                package=PACKAGE,
                executable=name,
                # With the name, launch_ros files the arguments under it, so that no file's entry outranks them.
                name=name,
                namespace=self.given["namespace"] or "/",
                parameters=[*self._files, {**self._shared, **own.get(name, {})}],
                output="screen",
                on_exit=Shutdown(reason=f"{name} has ended"),
            )
            for name in names
        ]

    def viewers(self, *, plans: bool = True) -> list[Action]:
        """RViz and the browser viewer, as asked for. Without `plans`, RViz shows the robot alone."""
        actions = self.nodes(["viewer"]) if self.on("viewer") else []
        if self.on("rviz"):
            settings = configuration(self._share / "rviz" / "demo.rviz", self._root(), self._prefix, plans=plans)
            with tempfile.NamedTemporaryFile("w", prefix="kinodyn-", suffix=".rviz", delete=False) as file:
                yaml.safe_dump(settings, file, sort_keys=False)
            atexit.register(Path(file.name).unlink, missing_ok=True)
            clock = [{"use_sim_time": self.on("use_sim_time")}]
            where = self.given["namespace"] or "/"
            actions.append(
                Node(
                    package="rviz2", executable="rviz2", namespace=where, arguments=["-d", file.name], parameters=clock
                )
            )
        return actions

    def _root(self) -> str | None:
        # A description that comes on a topic, or needs further parameters, is left to the nodes.
        with contextlib.suppress(kinodyn.InputError):
            return kinodyn.load_robot(self.given["robot"], tip=self.given["tip"] or None).root
        return None
