"""One interactive marker with six handles and a menu, in the protocol that RViz's InteractiveMarkers display speaks."""

from collections.abc import Callable, Sequence

from geometry_msgs.msg import Quaternion, Vector3
from rclpy.node import Node
from std_msgs.msg import Header
from visualization_msgs.msg import (
    InteractiveMarker,
    InteractiveMarkerControl,
    InteractiveMarkerFeedback,
    InteractiveMarkerPose,
    InteractiveMarkerUpdate,
    Marker,
    MenuEntry,
)
from visualization_msgs.srv import GetInteractiveMarkers

from kinodyn.arrays import Array
from kinodyn_ros.conversions.geometry import pose_message
from kinodyn_ros.conversions.markers import rgba

_NAME = "target"
_SCALE = 0.22  # [m]
_HALF = 0.5**0.5
_AXES = {"x": Quaternion(w=1.0), "y": Quaternion(z=_HALF, w=_HALF), "z": Quaternion(y=-_HALF, w=_HALF)}


class MarkerServer:
    """The marker is in `frame`. `menu` has the entries' titles, whose ids count from 1."""

    def __init__(
        self,
        node: Node,
        namespace: str,
        frame: str,
        menu: Sequence[str],
        listener: Callable[[InteractiveMarkerFeedback], None],
    ) -> None:
        self._id = node.get_fully_qualified_name()
        self._sequence = 0
        self._marker = InteractiveMarker(header=Header(frame_id=frame), name=_NAME, scale=_SCALE, controls=_controls())
        self._marker.menu_entries = [MenuEntry(id=number, title=title) for number, title in enumerate(menu, 1)]
        self._updates = node.create_publisher(InteractiveMarkerUpdate, f"{namespace}/update", 100)
        node.create_subscription(InteractiveMarkerFeedback, f"{namespace}/feedback", listener, 100)
        node.create_service(GetInteractiveMarkers, f"{namespace}/get_interactive_markers", self._give)

    @property
    def watched(self) -> bool:
        return bool(self._updates.get_subscription_count())

    def place(self, pose: Array) -> None:
        """Put it at `pose` (4, 4)."""
        marker = self._marker
        marker.pose = pose_message(pose)
        self._sequence += 1
        update = InteractiveMarkerUpdate(
            server_id=self._id, seq_num=self._sequence, type=InteractiveMarkerUpdate.UPDATE
        )
        update.poses = [InteractiveMarkerPose(header=marker.header, pose=marker.pose, name=_NAME)]
        self._updates.publish(update)

    def _give(self, _: GetInteractiveMarkers.Request, response: GetInteractiveMarkers.Response) -> object:
        response.sequence_number = self._sequence
        response.markers = [self._marker]
        return response


def _controls() -> list[InteractiveMarkerControl]:
    """RViz draws the arrows and the rings itself."""
    size = 0.45 * _SCALE  # larger than a flange, which would hide it
    ball = Marker(type=Marker.SPHERE, scale=Vector3(x=size, y=size, z=size), color=rgba((0.2, 0.7, 0.9, 0.5)))
    modes = {"move": InteractiveMarkerControl.MOVE_AXIS, "turn": InteractiveMarkerControl.ROTATE_AXIS}
    return [
        InteractiveMarkerControl(
            name="drag", interaction_mode=InteractiveMarkerControl.MOVE_3D, always_visible=True, markers=[ball]
        ),
        *(
            InteractiveMarkerControl(name=f"{verb}_{axis}", orientation=orientation, interaction_mode=mode)
            for axis, orientation in _AXES.items()
            for verb, mode in modes.items()
        ),
    ]
