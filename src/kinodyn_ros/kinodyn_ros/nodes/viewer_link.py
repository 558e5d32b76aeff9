"""The node that shows a running cell in the browser. It asks for plans, and never for their execution."""

import json
import threading
from concurrent.futures import Future

import numpy as np
from kinodyn_msgs.action import OptimizeTrajectory
from kinodyn_msgs.msg import Outcome
from rclpy.action import ActionClient
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from visualization_msgs.msg import Marker, MarkerArray

from kinodyn.errors import KinodynError
from kinodyn.files import parse_document
from kinodyn.goal import Goal
from kinodyn.model import Mesh, Shape
from kinodyn.motion import Motion
from kinodyn.viz.solids import Solid
from kinodyn_ros.client import motion_of
from kinodyn_ros.conversions.geometry import matrix_of, xyz
from kinodyn_ros.conversions.joints import readings
from kinodyn_ros.nodes import parameters
from kinodyn_ros.runtime.node import LATCHED, RobotNode, run

_OBSTACLES = ("obstacles", "goal_obstacles")
_PATIENCE = 5.0  # [s] for the optimiser to appear, and to accept a goal


class ViewerLink(RobotNode):
    def __init__(self) -> None:
        from kinodyn.viz.page.page import Page

        super().__init__("viewer", parameters.VIEWER)
        host = self.settings["host"]
        port = self.settings["port"]
        self._page = Page(self.robot, self._plan, None, host=host, port=None if port == -1 else port, live=True)
        self._action = ActionClient(self, OptimizeTrajectory, "optimize_trajectory")
        self._positions: dict[str, float] = {}
        self._asking = False
        self._own_plan = ""
        self._stopping = threading.Event()
        self.create_subscription(JointState, "joint_states", self._follow, qos_profile_sensor_data)
        self.create_subscription(String, "planned_motion", self._show_plan, LATCHED)
        self.create_subscription(MarkerArray, "markers", self._show_obstacles, LATCHED)
        self.get_logger().info(f"The viewer is at {self._page.url}")

    def stop(self) -> None:
        self._stopping.set()
        self._page.close()

    def _follow(self, message: JointState) -> None:
        known = {name: value for name, value in readings(message).items() if name in self.robot.tree.joints}
        if (positions := self._positions | known) != self._positions:
            self._positions = positions
            self._page.follow(positions)

    def _show_plan(self, message: String) -> None:
        if not self._asking and message.data != self._own_plan:
            try:
                self._page.show(Motion.from_dict(parse_document(message.data)))
            except KinodynError as error:
                self._page.fail(KinodynError(f"The plan on planned_motion cannot be shown: {error}"))

    def _show_obstacles(self, message: MarkerArray) -> None:
        try:
            solids = [_solid(marker, self.robot.root) for marker in message.markers if marker.ns in _OBSTACLES]
            self._page.set_obstacles([solid for solid in solids if solid is not None])
        except KinodynError as error:
            self._page.fail(KinodynError(f"The obstacles on markers cannot be shown: {error}"))

    def _plan(self, goal: Goal, /, *, cancel: threading.Event) -> Motion:
        """Runs on the page's thread. Without a start, the optimiser takes the arm's own."""
        keys = {name: value for name, value in goal.to_dict().items() if name != "start"}
        answer: Future[Motion] = Future()

        async def ask() -> None:
            self._asking = True
            try:
                answer.set_result(await self._ask(OptimizeTrajectory.Goal(options_yaml=json.dumps(keys)), cancel))
            except Exception as error:
                answer.set_exception(error)
            finally:
                self._asking = False

        assert self.executor is not None
        self.executor.create_task(ask)
        while not self._stopping.is_set():
            try:
                return answer.result(0.1)
            except TimeoutError:
                continue
        raise KinodynError("The viewer is closing.")

    async def _ask(self, request: OptimizeTrajectory.Goal, cancel: threading.Event) -> Motion:
        if not await self.waiter.until(self._action.server_is_ready, _PATIENCE):
            raise KinodynError(f"No node serves {self.resolve_topic_name('optimize_trajectory')}.")
        accepting = self._action.send_goal_async(request)
        if not await self.waiter.until(accepting.done, _PATIENCE) or not accepting.result().accepted:
            raise KinodynError("The optimiser did not take the goal.")
        ending = accepting.result().get_result_async()

        def over() -> bool:
            return ending.done() or not self._action.server_is_ready()

        await self.waiter.until(lambda: over() or cancel.is_set())
        if not over():
            accepting.result().cancel_goal_async()
            await self.waiter.until(over, _PATIENCE)
        if not ending.done():
            raise KinodynError("The optimiser has stopped answering.")
        result = ending.result().result
        if result.outcome.code != Outcome.SUCCESS:
            raise KinodynError(result.outcome.message)
        self._own_plan = result.motion_json
        return motion_of(result)


def _solid(marker: Marker, root: str) -> Solid | None:
    """None for a marker that is no solid."""
    if marker.action != Marker.ADD:
        return None
    pose, (x, y, z) = matrix_of(marker.pose.position, marker.pose.orientation, "pose"), xyz(marker.scale)
    if marker.type == Marker.TRIANGLE_LIST and len(marker.points) >= 3:
        vertices = np.array([xyz(point) for point in marker.points]) * (x, y, z)
        triangles = np.arange(len(vertices) // 3 * 3).reshape(-1, 3)
        return Solid.of(Shape(root, "mesh", (x, y, z), pose), Mesh(vertices, triangles))
    forms = {
        Marker.CUBE: ("box", (x, y, z)),
        Marker.SPHERE: ("sphere", (x / 2,)),
        Marker.CYLINDER: ("cylinder", (x / 2, z)),
    }
    return Solid.of(Shape(root, *forms[marker.type], pose)) if marker.type in forms else None


def main() -> None:
    run(ViewerLink)
