"""The latched topics that show the last plan and the scene, to RViz and to the browser viewer."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from geometry_msgs.msg import PoseStamped
from kinodyn_msgs.action import OptimizeTrajectory
from nav_msgs.msg import Path
from std_msgs.msg import Header, String
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import Marker, MarkerArray

from kinodyn.arrays import Array
from kinodyn.collision import Obstacle
from kinodyn.motion import Motion
from kinodyn_ros.conversions import markers
from kinodyn_ros.conversions.geometry import fill
from kinodyn_ros.display.ghost import Ghost
from kinodyn_ros.runtime.joint_states import JointStates
from kinodyn_ros.runtime.node import LATCHED, RobotNode

_PATH_POSES = 50


class Drawing(NamedTuple):
    """A motion, the tip's `poses` (K, 4, 4) along it, and the markers of its target and its own obstacles."""

    motion: Motion
    poses: Array
    markers: list[Marker]


class Display:
    def __init__(self, node: RobotNode, states: JointStates) -> None:
        self._robot = node.robot
        rate = node.settings["ghost_rate"]
        self._ghost = Ghost(node, states, rate) if rate else None
        self._trajectories = node.create_publisher(JointTrajectory, "planned_trajectory", LATCHED)
        self._motions = node.create_publisher(String, "planned_motion", LATCHED)
        self._paths = node.create_publisher(Path, "planned_path", LATCHED)
        self._markers = node.create_publisher(MarkerArray, "markers", LATCHED)
        self._header = Header(frame_id=node.root_frame)  # stamp 0, so that a viewer that starts later can place it
        self._path = Path(header=self._header, poses=[PoseStamped(header=self._header) for _ in range(_PATH_POSES)])
        self._standing: set[Obstacle] = set()
        self._scene: list[Marker] = []
        self._plan: list[Marker] = []

    def drawing(self, motion: Motion) -> Drawing:
        """The slow part of `show_plan`, which any thread may do."""
        poses = self._robot.fk(motion.sample(np.linspace(0, motion.duration, _PATH_POSES)).positions)
        own = [each for each in motion.goal.obstacles if each not in self._standing] if motion.goal else []
        return Drawing(
            motion, poses, [markers.target(poses[-1]), *markers.obstacles(self._robot, own, "goal_obstacles")]
        )

    def show_plan(self, drawing: Drawing, result: OptimizeTrajectory.Result) -> None:
        for message, pose in zip(self._path.poses, drawing.poses, strict=True):
            fill(message.pose.position, message.pose.orientation, pose)
        self._trajectories.publish(result.trajectory)
        self._motions.publish(String(data=result.motion_json))
        self._paths.publish(self._path)
        self._plan = drawing.markers
        self._publish_markers()
        if self._ghost:
            self._ghost.play(drawing.motion)

    def show_refusal(self, sentence: str) -> None:
        """Why a preview has no motion, until the next plan."""
        self._publish_markers(markers.caption(sentence))

    def show_scene(self, obstacles: Sequence[Obstacle], drawn: list[Marker]) -> None:
        self._scene = drawn
        self._standing = set(obstacles)
        self._publish_markers()

    def _publish_markers(self, *further: Marker) -> None:
        shown = [Marker(action=Marker.DELETEALL), *self._scene, *self._plan, *further]
        for marker in shown:
            marker.header = self._header
        self._markers.publish(MarkerArray(markers=shown))
