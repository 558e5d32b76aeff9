"""From description files to a `Robot`."""

import warnings
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from kinodyn.arrays import frozen
from kinodyn.errors import InputError, KinodynWarning
from kinodyn.files import FilePath, numbers
from kinodyn.model.chain import moving_joints, read_locked, resting_positions
from kinodyn.model.elements import read_xml
from kinodyn.model.limit_sources import LimitTable
from kinodyn.model.rigid_bodies import build_model, hash_model
from kinodyn.model.robot import Robot
from kinodyn.model.tip import default_tip
from kinodyn.model.urdf import parse_urdf


def bundled_folder() -> Path:
    """The folder that holds the bundled urdf/ and config/."""
    package = Path(__file__).resolve().parents[1]
    return package / "bundled" if (package / "bundled").is_dir() else package.parents[2]


def bundled_robots() -> list[str]:
    """The names that `load_robot` knows."""
    return sorted(path.stem for path in (bundled_folder() / "urdf").glob("*.urdf"))


def load_robot(
    source: FilePath,
    *,
    tip: str | None = None,
    locked: Mapping[str, float] | None = None,
    limits: FilePath | None = None,
    gravity: ArrayLike | None = None,
    srdf: FilePath | None = None,
    package_paths: object = (),
) -> Robot:
    """The chain from a description's root link to `tip`."""
    files = [] if limits is None else [limits]
    if isinstance(source, str) and source.lstrip().startswith("<"):
        text, source = source, "robot description"
    else:
        if source in bundled_robots():
            files[:0] = (bundled_folder() / "config" / str(source)).glob("joint_limits.yaml")
            source = bundled_folder() / "urdf" / f"{source}.urdf"
        text = read_xml(source)
    down = numbers((0, 0, -9.81) if gravity is None else gravity, "gravity", 3)
    try:
        tree = parse_urdf(text)
        held = read_locked(tree, locked or {})
        tip = default_tip(tree, held)[0] if tip is None else tree.link(tip, "tip").name
        chain = moving_joints(tree, tip, held)
        rest = resting_positions(tree, chain, held)
        table = LimitTable(tree, chain)
        for file in files:
            table.read_file(file)
    except InputError as error:
        raise error.in_file(source) from None
    model = build_model(tree, chain, rest, table.limits(), down)
    tip_in_last_joint = frozen(model.frames[model.getBodyId(tip)].placement.homogeneous)
    doubts = tuple(table.doubts())
    for doubt in doubts:
        if doubt.serious:
            warnings.warn(f"{source}: {doubt}", KinodynWarning, stacklevel=2)
    continuous = np.array([joint.type == "continuous" for joint in chain])
    prismatic = np.array([joint.type == "prismatic" for joint in chain])
    continuous.flags.writeable = prismatic.flags.writeable = False
    return Robot(
        name=tree.name,
        root=tree.root,
        tip=tip,
        _joint_names=tuple(joint.name for joint in chain),
        limits=table.limits(),
        continuous=continuous,
        prismatic=prismatic,
        axes=frozen([joint.axis for joint in chain]),
        damping=frozen(model.damping),
        friction=frozen(model.friction),
        armature=frozen(model.armature),
        gravity=down,
        tip_in_last_joint=tip_in_last_joint,
        model_hash=hash_model(model, chain, tip_in_last_joint),
        urdf=text,
        tree=tree,
        resting_positions=rest,
        limit_sources=table.sources(),
        doubts=doubts,
        _bare_model=model,
    )
