"""The doubts that take too long to find at every load: meshes, and figures that are possible but unlikely."""

import numpy as np

from kinodyn.errors import InputError
from kinodyn.model.doubts import Doubt
from kinodyn.model.geometry import Role
from kinodyn.model.inertia import bodies
from kinodyn.model.robot import Robot

_LARGEST_MESH = 20.0  # [m]


def review(robot: Robot) -> list[Doubt]:
    """Every doubt about `robot`, those of `robot.doubts` included; serious ones first. Opens its collision meshes."""
    doubts = [*robot.doubts, *_sizes(robot), *_shapes(robot, "collision"), *_shapes(robot, "visual")]
    if not (robot.armature.any() or robot.actuators.has_friction):
        finding = "it has no friction or rotor inertia, so a geared arm needs more torque than is computed"
        remedy = "measure them with `kinodyn identify`, or keep a reserve with limits.scale.effort in the goal"
        doubts.append(Doubt("the model", finding, remedy, serious=False))
    return sorted(doubts, key=lambda doubt: not doubt.serious)


def _sizes(robot: Robot) -> list[Doubt]:
    """Links whose mass lies farther out than the whole arm is long."""
    path = robot.tree.path_to(robot.tip)
    length = max(1.0, sum(float(np.linalg.norm(joint.origin[:3, 3])) for joint in path))
    doubts = []
    for link in (link for body in bodies(robot.tree, robot.joint_names) for link in body if link.mass > 0):
        subject, moment = f"link {link.name!r}", np.linalg.eigvalsh(link.inertia)[-1]
        if (distance := np.linalg.norm(link.com)) > 2 * length:
            doubts.append(Doubt(subject, f"its centre of mass is {distance:.3g} m from its frame", "write metres"))
        if moment > max(link.mass * length**2, 1e-3):
            finding = f"an inertia of {moment:.3g} kg·m² is too large for {link.mass:.3g} kg on an arm of this size"
            doubts.append(Doubt(subject, finding, "check whether it is a placeholder, or in other units"))
    return doubts


def _shapes(robot: Robot, role: Role) -> list[Doubt]:
    serious = role == "collision"
    try:
        shapes = robot.geometry.shapes(role)
    except InputError as error:
        return [Doubt(error.field or role, error.cause, "correct it; only geometry is affected", serious)]
    doubts, faults = [], []
    meshes = [shape for shape in shapes if shape.kind == "mesh"]
    for shape in meshes:
        try:
            robot.geometry.mesh_path(shape)
            if role == "collision" and (size := np.ptp(robot.geometry.mesh(shape).vertices)) > _LARGEST_MESH:
                remedy = 'if it is in millimetres, give <mesh> scale="0.001 0.001 0.001"'
                doubts.append(Doubt(f"link {shape.link!r}", f"its collision mesh spans {size:.3g} m", remedy))
        except InputError as error:
            faults.append(f"link {shape.link!r}: {error.cause if error.file == robot.source else error}")
    if faults:
        subject = f"{len(faults)} of {len(meshes)} {role} meshes cannot be read"
        remedy = "supply the files, or go on without: kinematics and dynamics do not need them"
        doubts.append(Doubt(subject, f"the first is in {faults[0]}", remedy, serious))
    covered = {shape.link for shape in shapes}
    bare = [
        body[0].name for body in bodies(robot.tree, robot.joint_names) if covered.isdisjoint(link.name for link in body)
    ]
    if bare and role == "collision":
        doubts.append(Doubt(", ".join(bare), "no collision shape", "add a <collision> to each", serious=False))
    return doubts
