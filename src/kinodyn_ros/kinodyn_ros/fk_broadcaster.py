"""The node that turns joint_states into tf, as robot_state_publisher does, and answers compute_fk."""

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseStamped, TransformStamped
from kinodyn_msgs.srv import ComputeFk
from sensor_msgs.msg import JointState
from std_msgs.msg import Header, String
from tf2_msgs.msg import TFMessage

from kinodyn.model import Joint
from kinodyn_ros.frames import TF_QOS, Frames
from kinodyn_ros.geometry import fill, pose_message
from kinodyn_ros.joints import JointStates, readings
from kinodyn_ros.node import LATCHED, RobotNode, run
from kinodyn_ros.outcomes import NotYet, success


class FkBroadcaster(RobotNode):
    """Publishes the whole tree. A joint off the chain stays at rest until joint_states names it."""

    def __init__(self) -> None:
        super().__init__("fk_broadcaster")
        tree = self.robot.tree
        self._leaders = {name: tree.leader_of(name) for name, joint in tree.joints.items() if joint.movable}
        rest = self.robot.resting_positions
        self._unheard = {rule.joint: rest[rule.joint] for rule in self._leaders.values()}
        for name in self.robot.joint_names:
            self._unheard.pop(name, None)
        self._transforms = {
            name: TransformStamped(
                header=Header(frame_id=self.frame_prefix + joint.parent), child_frame_id=self.frame_prefix + joint.child
            )
            for name, joint in tree.joints.items()
        }
        self._tf = self.create_publisher(TFMessage, "/tf", TF_QOS)
        self._static_tf = self.create_publisher(TFMessage, "/tf_static", LATCHED)
        self._description = self.create_publisher(String, "robot_description", LATCHED)
        self._tip = self.create_publisher(PoseStamped, "tip_pose", 10)
        self._states = JointStates(self, self._broadcast)
        self._frames = Frames(self, self.root_frame, history=False)
        self.serve(ComputeFk, "compute_fk", self._compute)

        now = self.get_clock().now().to_msg()
        fixed = [self._transform(joint, 0.0, now) for joint in tree.joints.values() if not joint.movable]
        self._static_tf.publish(TFMessage(transforms=fixed))
        self._description.publish(String(data=self.robot.urdf))

    def _broadcast(self, message: JointState) -> None:
        positions = readings(message)
        if positions.keys().isdisjoint(self._leaders):
            return
        stamp = message.header.stamp
        if not (stamp.sec or stamp.nanosec):
            stamp = self.get_clock().now().to_msg()
        for name in self._unheard.keys() & positions.keys():
            del self._unheard[name]
        positions |= self._unheard
        transforms = [
            self._transform(self.robot.tree.joints[name], rule.multiplier * positions[rule.joint] + rule.offset, stamp)
            for name, rule in self._leaders.items()
            if rule.joint in positions
        ]
        self._tf.publish(TFMessage(transforms=transforms))
        if self._tip.get_subscription_count():
            try:
                pose = pose_message(self.robot.fk(self._states.positions()))
            except NotYet:
                return
            self._tip.publish(PoseStamped(header=Header(stamp=stamp, frame_id=self.root_frame), pose=pose))

    def _transform(self, joint: Joint, position: float, stamp: Time) -> TransformStamped:
        message = self._transforms[joint.name]
        message.header.stamp = stamp
        fill(message.transform.translation, message.transform.rotation, joint.child_in_parent(position))
        return message

    def _compute(self, request: ComputeFk.Request) -> ComputeFk.Response:
        link = self.robot.tree.link(request.link or self.robot.tip, "link").name
        positions = self._states.given_or_current(request.joint_names, request.positions, "positions")
        header = Header(frame_id=request.frame_id or self.root_frame)
        pose = np.linalg.inv(self._frames.in_root(header)) @ self.robot.fk(positions, link)
        return ComputeFk.Response(
            outcome=success(f"The pose of {link} in {header.frame_id}."),
            pose=PoseStamped(header=header, pose=pose_message(pose)),
        )


def main() -> None:
    run(FkBroadcaster)


if __name__ == "__main__":
    main()
