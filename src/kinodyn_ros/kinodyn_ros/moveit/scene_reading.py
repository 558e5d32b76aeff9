"""MoveIt's messages that change a planning scene. Each function gives the new contents, or raises."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from geometry_msgs.msg import Pose
from moveit_msgs.msg import AllowedCollisionMatrix, AttachedCollisionObject, CollisionObject, PlanningScene

from kinodyn.collision.scene import MAX_OBSTACLES
from kinodyn.errors import InputError
from kinodyn.execution.cell.bodies import Body, placed
from kinodyn.execution.cell.contents import Contents
from kinodyn.execution.cell.links import link_pose
from kinodyn.execution.failures import ExecutionError
from kinodyn.execution.moveit.codes import MoveItCode, refused_as
from kinodyn.execution.moveit.groups import moves_with_tool, stands_still
from kinodyn.files import shown
from kinodyn.model.obstacles import moved, read_name
from kinodyn.spatial import inverse_pose
from kinodyn_ros.conversions.geometry import matrix_of
from kinodyn_ros.conversions.goals import require_at_most
from kinodyn_ros.moveit.shapes import pose_of, shapes_of
from kinodyn_ros.moveit.situation import Situation

_MOST_ENTRIES = 2000  # of the allowed collision matrix, which has their square


def with_scene(situation: Situation, scene: PlanningScene, *, as_diff: bool = False) -> Situation:
    """A diff changes the scene, and any other message replaces it. The order is MoveIt's."""
    _require_honoured(scene)
    weights = {body.name: body.mass for body in situation.contents.attached}
    contents = situation.contents if scene.is_diff or as_diff else Contents(situation.contents.robot)
    situation = replace(situation, contents=replace(contents, name=scene.name or contents.name))
    situation = situation.with_joints(scene.robot_state)
    for each in scene.fixed_frame_transforms:
        # As in MoveIt, the header names the new frame, and the transform is its pose in child_frame_id.
        if each.header.frame_id != each.child_frame_id:
            pose = matrix_of(each.transform.translation, each.transform.rotation, "fixed_frame_transforms")
            frames = {**situation.contents.frames, each.header.frame_id: situation.frame(each.child_frame_id) @ pose}
            situation = replace(situation, contents=replace(situation.contents, frames=frames))
    situation = with_attachments(situation, scene.robot_state.attached_collision_objects, weights)
    contents = situation.contents
    matrix = scene.allowed_collision_matrix
    if matrix.entry_names or matrix.default_entry_names:
        contents = _with_matrix(contents, matrix)
    colors = {each.id: (each.color.r, each.color.g, each.color.b, each.color.a) for each in scene.object_colors}
    situation = replace(situation, contents=replace(contents, colors={**contents.colors, **colors}))
    require_at_most(MAX_OBSTACLES, scene.world, "collision_objects")
    for message in scene.world.collision_objects:
        situation = replace(situation, contents=with_object(situation, message))
    return situation


def with_attachments(
    situation: Situation, messages: Sequence[AttachedCollisionObject], weights: Mapping[str, float] | None = None
) -> Situation:
    """MoveIt's own `RobotState` forgets weights. So an object without one keeps its own, or that in `weights` [kg]."""
    for message in messages:
        name = message.object.id
        old = situation.contents.bodies.get(name)
        mass = message.weight or (old.mass if old else (weights or {}).get(name, 0.0))
        situation = replace(situation, contents=_with_attachment(situation, message, mass))
    return situation


def with_object(situation: Situation, message: CollisionObject) -> Contents:
    """An object that is to be removed and is not there is no fault: the scene is then as it was asked for."""
    contents = situation.contents
    if message.operation == CollisionObject.REMOVE:
        return contents.without([message.id] if message.id else list(contents.bodies))
    if message.operation == CollisionObject.MOVE:
        with refused_as(MoveItCode.INVALID_OBJECT_NAME):
            body = contents.standing(message.id, "id")
        return contents.with_bodies([_moved(situation, body, message)])
    body = _body(situation, message)
    if message.operation == CollisionObject.APPEND and body.name in contents.bodies:
        body = _joined(contents.standing(body.name, "id"), body)
    return contents.with_bodies([body])


def _with_attachment(situation: Situation, message: AttachedCollisionObject, mass: float) -> Contents:
    contents = situation.contents
    name = message.object.id
    if message.object.operation == CollisionObject.REMOVE:
        for body in contents.attached:
            if name in ("", body.name) and message.link_name in ("", body.link):
                contents = contents.with_detached(body.name, situation.positions_for(body.link))
            elif name == body.name:
                raise InputError(
                    f"{shown(name)} is attached to {body.link}, not to {message.link_name}", field="link_name"
                )
        return contents
    field = f"the attached object {shown(name)}"
    if message.object.operation not in (CollisionObject.ADD, CollisionObject.APPEND):
        raise InputError("its operation must be ADD, APPEND or REMOVE; to move it, attach it anew", field=field)
    with refused_as(MoveItCode.INVALID_LINK_NAME):
        link = contents.robot.tree.link(message.link_name, "link_name").name
    if not (moves_with_tool(contents.robot, link) or stands_still(contents.robot, link)):
        raise InputError(f"{link} moves neither with the tool nor with the base, so it carries no load", field=field)
    old = contents.bodies.get(name)
    has_shapes = message.object.primitives or message.object.meshes or message.object.planes
    if has_shapes and message.object.header.frame_id == link:
        body = _body(situation, message.object, in_own_frame=True)  # which needs no joint state
    elif has_shapes or old:
        positions = situation.positions_for(link)
        body = _body(situation, message.object) if has_shapes else contents.in_root(name, positions)
        body = body.transformed(inverse_pose(link_pose(contents.robot, link, positions)))
    else:
        raise ExecutionError(
            MoveItCode.INVALID_OBJECT_NAME, f"There is no object {shown(name)} to attach, and no shape."
        )
    # As in MoveIt, a name that is no link's allows nothing, and is no reason to leave the object out.
    touching = tuple(each for each in message.touch_links if each in contents.robot.tree.links)
    if old and old.link == link and message.object.operation == CollisionObject.APPEND:
        body = _joined(old, body) if has_shapes else body
        touching += old.touch_links
    return contents.with_attached(replace(body, link=link, mass=mass, touch_links=touching))


def _body(situation: Situation, message: CollisionObject, *, in_own_frame: bool = False) -> Body:
    name = read_name(message.id, "id")
    field = f"the object {shown(name)}"
    if message.operation not in (CollisionObject.ADD, CollisionObject.APPEND):
        raise InputError("its operation must be ADD, APPEND or REMOVE, or for one that stands MOVE", field=field)
    shapes = shapes_of(message, name, field)
    if not shapes:
        raise InputError("it has no shape", field=field)
    if len(message.subframe_names) != len(message.subframe_poses):
        raise InputError("each subframe needs a name and a pose", field=field)
    pose = pose_of(message.pose, field)
    if not in_own_frame:
        pose = situation.frame(message.header.frame_id) @ pose
    placed_shapes = moved(shapes, pose)
    poses = [*message.primitive_poses, *message.mesh_poses, *message.plane_poses]
    if len(shapes) == 1 and poses and message.pose == Pose():  # as in MoveIt, the shape's pose is then the object's
        pose = pose @ pose_of(poses[0], field)
    subframes = {
        key: pose_of(each, field) for key, each in zip(message.subframe_names, message.subframe_poses, strict=True)
    }
    return Body(name, placed_shapes, pose, subframes)


def _joined(old: Body, new: Body) -> Body:
    subframes = {key: np.linalg.inv(old.pose) @ new.pose @ pose for key, pose in new.subframes.items()}
    return replace(old, shapes=old.shapes + new.shapes, subframes={**old.subframes, **subframes})


def _moved(situation: Situation, body: Body, message: CollisionObject) -> Body:
    field = f"the object {shown(body.name)}"
    pose = situation.frame(message.header.frame_id) @ pose_of(message.pose, field)
    poses = [*message.primitive_poses, *message.mesh_poses, *message.plane_poses]
    if not poses:
        return body.transformed(pose @ np.linalg.inv(body.pose))
    if len(poses) != len(body.shapes) or message.plane_poses:
        raise InputError(
            f"to move its shapes, give a pose for each of the {len(body.shapes)}; add a plane anew", field=field
        )
    shapes = tuple(placed(shape, pose @ pose_of(each, field)) for shape, each in zip(body.shapes, poses, strict=True))
    return replace(body, shapes=shapes, pose=pose)


def _with_matrix(contents: Contents, matrix: AllowedCollisionMatrix) -> Contents:
    require_at_most(_MOST_ENTRIES, matrix, "entry_names", "default_entry_names")
    names = matrix.entry_names
    rows = [row.enabled for row in matrix.entry_values]
    if {len(rows), *map(len, rows)} != {len(names)} or len(matrix.default_entry_names) != len(
        matrix.default_entry_values
    ):
        raise InputError(
            "it needs a value for each pair of names, and for each default", field="allowed_collision_matrix"
        )
    defaults = dict(zip(matrix.default_entry_names, matrix.default_entry_values, strict=True))
    # As in MoveIt, only the upper triangle counts, and an entry that agrees with the defaults is none.
    pairs = {}
    for first, row in enumerate(rows):
        for second in range(first + 1, len(names)):
            pair = frozenset((names[first], names[second]))
            usual = [defaults[name] for name in pair if name in defaults]
            if row[second] != bool(usual and all(usual)) or pair in contents.robot.semantics.disabled_pairs:
                pairs[pair] = row[second]
    return contents.with_allowed(pairs, defaults)


def _require_honoured(scene: PlanningScene) -> None:
    if scene.world.octomap.octomap.data:
        raise InputError("kinodyn reads no octomap; send its cells as boxes", field="world.octomap")
    changed = [each.link_name for each in scene.link_padding if each.padding != 0]
    changed += [each.link_name for each in scene.link_scale if each.scale != 1]
    if changed:
        raise InputError(f"{changed[0]} cannot be padded or scaled; enlarge the obstacles", field="link_padding")
