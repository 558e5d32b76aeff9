"""The SRDF's groups as the arm that is planned for, and its grippers."""

from dataclasses import dataclass

from kinodyn.execution.failures import ExecutionError
from kinodyn.execution.moveit.codes import MoveItCode, refused_as
from kinodyn.model import Robot


@dataclass(frozen=True)
class Group:
    """`joints` are those that move on their own. `arm` are those of them on the chain: none, for a gripper."""

    name: str
    joints: tuple[str, ...]
    arm: tuple[str, ...]
    tip: str
    """The link that a request means if it names none."""


def group_named(robot: Robot, name: str) -> Group:
    """Raises `ExecutionError` for an unknown group, and for that of another arm."""
    with refused_as(MoveItCode.INVALID_GROUP_NAME):
        given = robot.semantics.group(name)
    members = [robot.tree.joints[joint] for joint in given.joints]
    joints = tuple(joint.name for joint in members if joint.movable and not joint.mimic)
    arm = tuple(joint for joint in robot.joint_names if joint in joints)
    if not arm and not (joints and all(is_grippers(robot, joint) for joint in joints)):
        raise ExecutionError(
            MoveItCode.INVALID_GROUP_NAME,
            f"This node moves the arm that ends in {robot.tip}, and its gripper. The group {name!r} has no joint of "
            "either. For another arm, start another node with the parameter group.",
        )
    ends = [joint.child for joint in members]
    tip = robot.tip if arm and robot.tip in ends else ends[-1]
    return Group(name, joints, arm, given.chain_tips[0] if len(given.chain_tips) == 1 else tip)


def arm_group(robot: Robot, name: str, purpose: str) -> Group:
    """The same, but a gripper's is refused: it has no `purpose`."""
    group = group_named(robot, name)
    if not group.arm:
        raise ExecutionError(MoveItCode.INVALID_GROUP_NAME, f"The group {name!r} is a gripper, which has no {purpose}.")
    return group


def is_grippers(robot: Robot, joint: str) -> bool:
    """Whether `joint` moves, and lies beyond the chain's last joint."""
    found = robot.tree.joints[joint]
    return found.movable and joint not in robot.mechanism.names and moves_with_tool(robot, found.parent)


def moves_with_tool(robot: Robot, link: str) -> bool:
    """Whether the arm's joints, and those that mimic them, move `link` just as they move the tip."""
    return _carriers(robot, link) == _carriers(robot, robot.tip)


def stands_still(robot: Robot, link: str) -> bool:
    """Whether none of them moves `link`."""
    return not _carriers(robot, link)


def links_moved_by(robot: Robot, name: str) -> set[str]:
    """Those that the joints of any group carry."""
    with refused_as(MoveItCode.INVALID_GROUP_NAME):
        joints = robot.semantics.group(name).joints
    return {link for joint in joints for link in robot.tree.links_from(robot.tree.joints[joint].child)}


def require_rigid(robot: Robot, group: Group, link: str) -> None:
    """`link` must move with the group's last joint, as a tool does."""
    apart = _carriers(robot, link) ^ _carriers(robot, robot.tip)
    if any(robot.tree.leader_of(name).joint in group.arm for name in apart):
        message = (
            f"{link} does not move with {group.arm[-1]}, the last joint of {group.name!r}, so it cannot be placed."
        )
        raise ExecutionError(MoveItCode.INVALID_LINK_NAME, message, link=link)


def _carriers(robot: Robot, link: str) -> set[str]:
    return {joint.name for joint in robot.tree.path_to(link) if joint.name in robot.mechanism.names}
