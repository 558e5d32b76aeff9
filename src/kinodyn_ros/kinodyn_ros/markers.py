"""What RViz shows of a plan, beside its path."""

from geometry_msgs.msg import Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from kinodyn.arrays import Array
from kinodyn_ros.geometry import pose_message


def plan_markers(header: Header, target: Array) -> MarkerArray:
    """Markers that replace all earlier ones. `target` is the tip's last pose (4×4)."""
    ball = Marker(header=header, ns="target", type=Marker.SPHERE, pose=pose_message(target))
    ball.scale = Vector3(x=0.04, y=0.04, z=0.04)
    ball.color = ColorRGBA(r=0.1, g=0.8, b=0.3, a=0.9)
    return MarkerArray(markers=[Marker(header=header, action=Marker.DELETEALL), ball])
