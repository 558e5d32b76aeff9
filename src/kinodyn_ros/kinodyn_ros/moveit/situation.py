"""The state and the scene in which one request is read, and so where its frames are."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from geometry_msgs.msg import Transform
from moveit_msgs.msg import AttachedCollisionObject, RobotState
from sensor_msgs.msg import JointState
from std_msgs.msg import Header

from kinodyn.arrays import Array
from kinodyn.errors import InputError
from kinodyn.execution.cell.contents import Contents
from kinodyn.execution.cell.links import link_pose, moving_joints
from kinodyn.execution.failures import Unavailable
from kinodyn.execution.moveit.codes import MoveItCode, refused_as
from kinodyn.execution.moveit.semantics import VirtualJoint
from kinodyn.execution.moveit.states import OtherJoints, all_positions
from kinodyn.files import number, shown
from kinodyn.goal import Task
from kinodyn.model import Robot
from kinodyn.spatial import inverse_pose
from kinodyn_ros.conversions.geometry import fill, matrix_of
from kinodyn_ros.conversions.joints import by_name
from kinodyn_ros.moveit.shapes import object_message
from kinodyn_ros.runtime.frames import Frames
from kinodyn_ros.runtime.joint_states import JointStates

_SAME_BASE = 2e-3  # [m, or of a rotation matrix]


@dataclass(frozen=True)
class Senses:
    """What the node knows of the robot, whatever the request."""

    robot: Robot
    states: JointStates
    frames: Frames
    other_joints: OtherJoints
    virtual_joint: VirtualJoint | None
    frame_prefix: str

    @property
    def planning_frame(self) -> str:
        """MoveIt's model frame: the one that an empty frame_id means."""
        return self.virtual_joint.frame if self.virtual_joint else self.robot.root


@dataclass(frozen=True)
class Situation:
    """Joints are where the request has `given` them [rad or m], and else where joint_states has them."""

    senses: Senses
    contents: Contents
    given: Mapping[str, float] = field(default_factory=dict)

    def with_joints(self, state: RobotState) -> "Situation":
        """With the positions that `state` names."""
        joints = state.joint_state
        robot = self.senses.robot
        with refused_as(MoveItCode.INVALID_ROBOT_STATE):
            named = dict(by_name(joints.name, joints.position, "joint_state.position")) if joints.name else {}  # type: ignore[arg-type]
            if joints.position and not joints.name:
                raise InputError("its positions have no names", field="joint_state")
            # joint_states, which clients pass on, may also be about other robots.
            known = {name: number(value, name) for name, value in named.items() if name in robot.resting_positions}
            strangers = [name for name in named if name not in robot.tree.joints]
            for name in strangers if not set(robot.joint_names) <= set(known) else ():
                robot.tree.joint(name, "joint_state.name")
            self._require_present_base(state)
        return replace(self, given={**self.given, **known})

    def positions(self) -> dict[str, float]:
        """Of every movable joint. Raises `Unavailable` if one of the chain's is neither given nor fresh."""
        robot = self.senses.robot
        if not set(robot.joint_names) <= set(self.given):
            self.senses.states.positions()
        return self.last_known()

    def last_known(self) -> dict[str, float]:
        """The same, however old. A joint that has never been heard of rests."""
        return all_positions(self.senses.robot, {**self.senses.states.heard(), **self.given})

    def positions_for(self, link: str) -> dict[str, float]:
        """Enough to place `link`."""
        return self.positions() if moving_joints(self.senses.robot, link) else self.last_known()

    def task(self, positions: Mapping[str, float]) -> Task:
        """The robot at `positions`, in this scene."""
        return self.contents.task_at(positions, self.senses.other_joints.of(positions))

    def frame(self, name: str) -> Array:
        """(4, 4) in the root link's frame: a link, an object, its subframe, or any tf frame as it is now."""
        senses = self.senses
        name = name.removeprefix("/") or senses.planning_frame
        if senses.virtual_joint and name == senses.virtual_joint.frame and senses.virtual_joint.fixed:
            return np.eye(4)
        found = self._on_link(name)
        if found:
            link, offset = found
            return link_pose(senses.robot, link, self.positions_for(link)) @ offset
        if name in self.contents.frames:
            return self.contents.frames[name]
        return senses.frames.in_root(Header(frame_id=name))

    def link(self, name: str) -> tuple[str, Array]:
        """The link that carries a link, an attached object or its subframe, and its pose (4, 4) in that link."""
        found = self._on_link(name, standing=False)
        if found is None:
            with refused_as(MoveItCode.INVALID_LINK_NAME):
                self.senses.robot.tree.link(name, "link_name")
        assert found
        return found

    def state_message(self, positions: Mapping[str, float], *, attached: bool = True) -> RobotState:
        named = all_positions(self.senses.robot, positions)
        state = RobotState(joint_state=JointState(name=list(named), position=list(named.values())))
        state.joint_state.header.frame_id = self.senses.planning_frame
        joint = self.senses.virtual_joint
        if joint and joint.moves:
            base = Transform()
            fill(base.translation, base.rotation, inverse_pose(self.planning_frame()))
            state.multi_dof_joint_state.header.frame_id = joint.frame
            state.multi_dof_joint_state.joint_names = [joint.name]
            state.multi_dof_joint_state.transforms = [base]
        if attached:
            state.attached_collision_objects = [
                AttachedCollisionObject(
                    link_name=body.link,
                    object=object_message(self.senses.robot, body, body.link, np.eye(4)),
                    touch_links=list(body.touch_links),
                    weight=body.mass,
                )
                for body in self.contents.attached
            ]
        return state

    def planning_frame(self) -> Array:
        """For an answer: its pose (4, 4) in the root link's frame. As in MoveIt, it is the root's until tf says."""
        try:
            return self.frame("")
        except Unavailable:
            return np.eye(4)

    def _on_link(self, name: str, *, standing: bool = True) -> tuple[str, Array] | None:
        robot = self.senses.robot
        for link in (name, name.removeprefix(self.senses.frame_prefix)):
            if link in robot.tree.links:
                return link, np.eye(4)
        bodies = self.contents.bodies
        owner, _, part = (name, "", "") if name in bodies else name.rpartition("/")
        body = bodies.get(owner)
        if body is None or not (standing or body.link) or (part and part not in body.subframes):
            return None
        return body.link or robot.root, body.pose @ body.subframes[part] if part else body.pose

    def _require_present_base(self, state: RobotState) -> None:
        given = state.multi_dof_joint_state
        joint = self.senses.virtual_joint
        for name, base in zip(given.joint_names, given.transforms, strict=False):
            if joint is None or name != joint.name:
                raise InputError(f"{shown(name)} is not the SRDF's virtual joint", field="multi_dof_joint_state")
            pose = matrix_of(base.translation, base.rotation, "multi_dof_joint_state")
            if np.abs(self.planning_frame() @ pose - np.eye(4)).max() > _SAME_BASE:
                raise InputError(
                    f"{name} can only be where it is now, as the base is not moved", field="multi_dof_joint_state"
                )
