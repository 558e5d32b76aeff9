"""What kind of file something is, so that one given in the wrong place is named for what it is."""

import codecs
import re
from collections.abc import Collection
from pathlib import Path
from typing import Literal, TypeAlias

from kinodyn.errors import InputError
from kinodyn.files.text import FilePath

Kind: TypeAlias = Literal[
    "goal", "motion", "trajectory", "table", "log", "bag", "limits", "dynamics", "batch", "results", "scene", "poses",
    "dh", "urdf", "srdf", "mesh", "simulator", "parameters", "picture", "workbook", "cycle", "planned cycle",
]  # fmt: skip

# Each kind's name, and where it belongs.
_WORDS: dict[Kind, tuple[str, str]] = {
    "goal": ("a goal", "`kinodyn plan` makes a motion of it"),
    "motion": ("a motion", "`kinodyn verify`, `replay` and `plot` read it"),
    "cycle": ("a cycle", "`kinodyn plan` and `Planner.plan_cycle` plan it"),
    "planned cycle": ("a planned cycle", "`kinodyn verify`, `replay`, `plot`, `view` and `export` read it"),
    "trajectory": ("a JointTrajectory", "`kinodyn verify` and `retime` read it"),
    "table": ("a table of a motion's points", "`kinodyn verify` and `retime` read it as .csv"),
    "log": ("a log", "`kinodyn identify` reads it, and `retime` makes a motion of it"),
    "bag": ("a ROS 2 bag", "`kinodyn identify` reads it"),
    "limits": ("a joint limits file", "give it with --limits (limits= in Python)"),
    "dynamics": ("a dynamics file", "give it with --dynamics (dynamics= in Python)"),
    "batch": ("a batch of goals", "`kinodyn batch` plans it"),
    "results": ("the results of a batch", "its motions are in the folder motions beside it"),
    "scene": ("a scene", "name it under `obstacles` in a goal"),
    "poses": ("a path of the tip", "`kinodyn ik --path` follows it"),
    "dh": ("a Denavit-Hartenberg table", "give it as the robot"),
    "urdf": ("a URDF", "give it as the robot"),
    "srdf": ("an SRDF", "give it with --srdf (srdf= in Python), beside the robot's URDF"),
    "mesh": ("a mesh", "name it as the `mesh` of an obstacle"),
    "simulator": ("an SDF or MJCF model", "convert it to a URDF"),
    "parameters": ("a ROS parameter file", "a node takes it with --params-file"),
    "picture": ("a picture", "kinodyn reads none"),
    "workbook": ("a workbook or a zip archive", "save its table as CSV"),
}
_FORMATS: dict[str, Kind] = {
    "kinodyn.motion": "motion",
    "kinodyn.planned_cycle": "planned cycle",
    "kinodyn.dynamics": "dynamics",
    "kinodyn.batch_result": "results",
}
_SUFFIXES: dict[Kind, tuple[str, ...]] = {
    "mesh": (".stl", ".obj", ".dae", ".glb", ".gltf", ".ply", ".off"),
    "scene": (".scene",),
    "picture": (".png", ".gif", ".jpg", ".svg", ".pdf"),
    "workbook": (".xlsx", ".xls", ".ods", ".zip"),
    "bag": (".mcap", ".db3"),
}
# How a file begins, once its comments are gone. The first that fits counts.
_BEGINNINGS: dict[Kind, str] = {
    "results": r'\{"format": "kinodyn\.batch_result"|name[,;]status[,;]duration',
    "planned cycle": r'\{(\s*"cycle":\s*\{|(?s:.*)"format":\s*"kinodyn\.planned_cycle")',  # or its keys are sorted
    "simulator": r"<(sdf|mujoco)\b",
    "urdf": r"<robot\b(?s:.*)(<link\b[^<>]*[^/]>|<parent\b)",
    "srdf": r"<robot\b(?s:.*)<(group|group_state|disable_collisions|virtual_joint)\b",
    "table": r'(\w+[,;\t])?"?position:[^\s{\[]',
    "log": r"(?![-\[])(?=[^\n]*[Tt]ime)[^\n:{]*(/position|/effort|\bactual_q_0)\b",
    "poses": r"x *[,;\t] *y *[,;\t] *z\b",
}
_HEAD = 2**16  # [bytes]
_NESTING = 6  # of a parameter file


def kinds_of_document(document: object) -> list[Kind]:
    """What parsed YAML or JSON may be, the likeliest first. Empty if nothing tells."""
    if not isinstance(document, dict):
        return []
    if isinstance(name := document.get("format"), str) and name in _FORMATS:
        return [_FORMATS[name]]
    keys = document.keys()
    signs: dict[Kind, object] = {
        "batch": isinstance(document.get("goals"), list) or "sweep" in keys,
        "cycle": "steps" in keys and "sweep" not in keys,
        "goal": keys & {"start", "target"} and not keys & {"sweep", "steps"},
        "trajectory": keys >= {"joint_names", "points"}
        or keys & {"trajectory", "joint_trajectory", "planned_trajectory"},
        "limits": _holds(document, "joint_limits", _NESTING),
        "dh": keys >= {"convention", "joints"},
        "poses": "poses" in keys,
        "scene": keys == {"obstacles"},
        "bag": "rosbag2_bagfile_information" in keys,
        "parameters": _holds(document, "ros__parameters", _NESTING),
    }
    return [kind for kind, sign in signs.items() if sign]


def kinds_by_look(path: FilePath) -> list[Kind]:
    """What a file is by its name or its first lines, unless it takes a YAML parser to tell."""
    suffix = Path(path).suffix.lower()
    if not (head := _head(path)):
        return []
    if named := [kind for kind, suffixes in _SUFFIXES.items() if suffix in suffixes]:
        return named
    text = head.decode("utf-16" if head[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8-sig", "replace")
    text = re.sub(r"(?s)<!--.*?(-->|\Z)|<\?[^<>]*>|(?m:^#[^\n]*)", "", text).lstrip()
    return [kind for kind, beginning in _BEGINNINGS.items() if re.match(beginning, text)][:1]


def wrong_kind(found: list[Kind], expected: Collection[Kind], path: FilePath) -> InputError | None:
    """The error for a file that is one of `found` and none of `expected`, whose first is the one to name."""
    if not found or not expected or any(kind in expected for kind in found):
        return None
    name, advice = _WORDS[found[0]]
    return InputError(f"this is {name}, not {_WORDS[next(iter(expected))][0]}; {advice}", file=path)


def _holds(document: object, key: str, depth: int) -> bool:
    if not isinstance(document, dict) or not depth:
        return False
    return key in document or any(_holds(value, key, depth - 1) for value in document.values())


def _head(path: FilePath) -> bytes:
    try:
        if not (file := Path(path).expanduser()).is_file():  # a pipe can be read only once
            return b""
        with file.open("rb") as stream:
            return stream.read(_HEAD)
    except (OSError, ValueError, RuntimeError):
        return b""
