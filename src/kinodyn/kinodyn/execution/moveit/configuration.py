"""A vendor's `*_moveit_config` package, read as MoveIt's own `MoveItConfigsBuilder` reads it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kinodyn.errors import InputError
from kinodyn.files import FilePath, read_document, read_text
from kinodyn.model.description.packages import Packages, folders

_FIELD = "moveit_config"


@dataclass(frozen=True)
class Configuration:
    """The files of a package, which is named or given as a folder. What it lacks is "" or empty.

    A property raises `InputError` if the package has several files that it could be.
    """

    folder: Path
    _packages: Packages
    _assistant: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, package: str, package_paths: Sequence[FilePath] = ()) -> "Configuration":
        given = Path(package).expanduser()
        packages = Packages(Path(), folders(package_paths))
        folder = given if given.is_dir() else packages.find(package) if given.name == package else None
        if folder is None:
            raise InputError(f"{package} is no folder, and {packages.not_found(given.name)}", field=_FIELD)
        folder = folder.absolute()
        record = folder / ".setup_assistant"
        assistant = _entry(read_document(record), "moveit_setup_assistant_config") if record.is_file() else {}
        return cls(folder, Packages(folder, folders(package_paths)), assistant)

    @property
    def urdf(self) -> str:
        """Its own description, which adds ros2_control to the vendor's, or else the one that it was made from."""
        own = self._among(["config/*.urdf.xacro", "config/*.urdf"], "robot")
        recorded = _entry(self._assistant, "urdf")
        if own or not recorded.get("relative_path"):
            return own
        package = str(recorded.get("package") or "")
        if not package:
            return str(self.folder / str(recorded["relative_path"]))
        return str(self._packages.resolve(f"package://{package}/{recorded['relative_path']}"))

    @property
    def xacro_args(self) -> dict[str, str]:
        return xacro_args(str(_entry(self._assistant, "urdf").get("xacro_args") or ""))

    @property
    def srdf(self) -> str:
        recorded = self.folder / str(_entry(self._assistant, "srdf").get("relative_path"))
        if recorded.is_file():
            return str(recorded)
        return self._among(["config/*.srdf", "config/*.srdf.xacro", "srdf/*.srdf", "srdf/*.srdf.xacro"], "srdf")

    @property
    def limits(self) -> str:
        return self._among(["config/joint_limits.yaml", "config/*joint_limits.yaml"], "limits")

    @property
    def controllers(self) -> str:
        """Of the files that are MoveIt's and not ros2_control's, the usual one, or one that adds a gripper to that."""
        files = [
            file
            for file in sorted(self.folder.glob("config/*controller*.yaml"))
            if "controller_names" in read_text(file)
        ]
        for name in ("gripper_moveit_controllers.yaml", "moveit_controllers.yaml", "moveit2_controllers.yaml"):
            if self.folder / "config" / name in files:
                return str(self.folder / "config" / name)
        return self._only(files, "controllers")

    @property
    def initial_positions(self) -> Mapping[str, Any]:
        """Where its mock hardware begins [rad or m], by joint name."""
        file = self.folder / "config" / "initial_positions.yaml"
        return _entry(read_document(file), "initial_positions") if file.is_file() else {}

    @property
    def has_sensors(self) -> bool:
        """It sets up 3D sensors, whose octomap MoveIt would avoid."""
        file = self.folder / "config" / "sensors_3d.yaml"
        document = read_document(file) if file.is_file() else None
        return isinstance(document, Mapping) and any(document.get("sensors") or ())

    def _among(self, patterns: Sequence[str], parameter: str) -> str:
        """The file that the first fitting pattern names. Of several, the one that is named after the package."""
        name = self.folder.name.removesuffix("_moveit_config")
        for pattern in patterns:
            files = sorted(self.folder.glob(pattern))
            named = [file for file in files if name.endswith(file.name.partition(".")[0])]
            if files:
                return self._only(named or files, parameter)
        return ""

    def _only(self, files: Sequence[Path], parameter: str) -> str:
        if len(files) > 1:
            cause = f"it has {', '.join(file.name for file in files)}; choose one with the parameter {parameter}"
            raise InputError(cause, field=_FIELD, file=self.folder)
        return str(files[0]) if files else ""


def xacro_args(text: str) -> dict[str, str]:
    """From words such as `ur_type:=ur5e name:=ur`."""
    pairs = [word.partition(":=") for word in text.split()]
    for name, divider, _ in pairs:
        if not divider:
            raise InputError(f"expected NAME:=VALUE, got {name!r}", field="xacro_args")
    return {name: value for name, _, value in pairs}


def _entry(document: object, key: str) -> Mapping[str, Any]:
    """The map under `key`, in either letter case."""
    entry = (document.get(key) or document.get(key.upper())) if isinstance(document, Mapping) else None
    return entry if isinstance(entry, Mapping) else {}
