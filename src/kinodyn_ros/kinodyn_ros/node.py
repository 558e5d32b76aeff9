"""What the four nodes share: the robot, declared parameters, services that always answer, and a clean exit."""

import contextlib
import signal
import sys
import time
import traceback
import warnings
from collections.abc import Callable
from typing import Any

import rclpy
import rclpy.logging
from kinodyn_msgs.msg import Outcome
from rcl_interfaces.msg import FloatingPointRange, ParameterDescriptor
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.exceptions import ParameterException
from rclpy.executors import SingleThreadedExecutor
from rclpy.expand_topic_name import expand_topic_name
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import String

from kinodyn import kernels
from kinodyn.errors import InputError
from kinodyn.files import suggestion
from kinodyn.model import Robot, load_robot
from kinodyn_ros.outcomes import outcome_of
from kinodyn_ros.waiting import STEADY_CLOCK, Waiter

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
RESULT_TIMEOUT = 10  # [s] for which an action server keeps a result. Every status message lists those that are kept.
_WIND_DOWN_TIMEOUT = 4.0  # [s] ros2 launch waits for 5

_signals: list[int] = []


class RobotNode(Node):
    """A node about one robot. Parameters are read-only unless they say otherwise."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.waiter = Waiter(self)
        self.robot_from_topic = self.robot_changed = False
        self.robot = self._load_robot()
        self.frame_prefix = self.text("frame_prefix", "", "Put before each link's name to make its tf frame.")
        self.root_frame = self.frame_prefix + self.robot.root
        self.input_timeout = self.number(
            "input_timeout", 1.0, (0.0, 600.0), "How long a request waits for joint_states or a transform [s]."
        )

    def now(self) -> float:
        """The node's clock [s], which follows /clock under use_sim_time."""
        return self.nanoseconds() / 1e9

    def nanoseconds(self) -> int:
        return self.get_clock().now().nanoseconds

    def flag(self, name: str, default: bool, description: str) -> bool:
        """Declare a boolean parameter, and give its value."""
        return self._declare(name, default, description)

    def text(self, name: str, default: str, description: str, choices: tuple[str, ...] = ()) -> str:
        """Declare a string parameter, and give its value."""
        value = self._declare(name, default, description, additional_constraints=" | ".join(choices))
        if choices and value not in choices:
            raise InputError(f"unknown value {value!r}; {suggestion(value, choices)}", field=name)
        return value

    def number(
        self, name: str, default: float, bounds: tuple[float, float], description: str, *, read_only: bool = True
    ) -> float:
        """Declare a double parameter, and give its value."""
        # YAML makes `rate: 100` an integer, which rclpy would refuse.
        given = self._parameter_overrides.get(name)
        if given is not None and given.type_ == Parameter.Type.INTEGER:
            self._parameter_overrides[name] = Parameter(name, value=float(given.value))
        limits = FloatingPointRange(from_value=bounds[0], to_value=bounds[1])
        value = self._declare(name, default, description, floating_point_range=[limits], read_only=read_only)
        if not bounds[0] <= value <= bounds[1]:
            raise InputError(f"expected a number from {bounds[0]:g} to {bounds[1]:g}, got {value}", field=name)
        return value

    def numbers(self, name: str, description: str) -> list[float]:
        """Declare a double array parameter, and give its value: empty unless it is set."""
        given = self._parameter_overrides.get(name)
        if given is not None and given.type_ == Parameter.Type.INTEGER_ARRAY:
            self._parameter_overrides[name] = Parameter(name, value=[float(value) for value in given.value])
        return list(self._declare(name, Parameter.Type.DOUBLE_ARRAY, description) or ())

    def valid_name(self, name: str, parameter: str) -> str:
        """The full form of a topic's, service's or action's name that comes from `parameter`."""
        try:
            return expand_topic_name(name, self.get_name(), self.get_namespace())
        except ValueError:
            raise InputError(f"{name!r} is not a valid ROS name", field=parameter) from None

    def serve(self, service: Any, name: str, answer: Callable[[Any], Any]) -> None:
        """Offer a service whose every failure becomes the `outcome` of its response."""

        async def callback(request: Any, _: Any) -> Any:
            try:
                return await self.waiter.retry(lambda: answer(request), self.input_timeout)
            except Exception as error:
                return service.Response(outcome=self.explain(error))

        self.create_service(service, name, callback, callback_group=ReentrantCallbackGroup())

    def explain(self, error: Exception) -> Outcome:
        """The outcome for `error`, which is logged if it is kinodyn's own fault."""
        outcome = outcome_of(error)
        if outcome.code == Outcome.INTERNAL_ERROR:
            self.get_logger().error("".join(traceback.format_exception(error)))
        return outcome

    def wind_down(self) -> bool:
        """Called again and again after a signal, with the callbacks still running, until it says that it is done."""
        return True

    def stop(self) -> None:
        """End whatever runs beside the callbacks."""

    def _declare(self, name: str, default: Any, description: str, **constraints: Any) -> Any:
        descriptor = ParameterDescriptor(description=description, **{"read_only": True} | constraints)
        return self.declare_parameter(name, default, descriptor).value

    def _map(self, name: str, description: str) -> dict[str, Any]:
        """Declare each parameter `name`.KEY that is given, and give their values by key."""
        given = {key: value.value for key, value in self._parameter_overrides.items() if key.startswith(f"{name}.")}
        return {key.removeprefix(f"{name}."): self._declare(key, value, description) for key, value in given.items()}

    def _description(self) -> str:
        robot = self.text("robot", "", "A bundled robot, or a description's path or URI. Empty: robot_description.")
        text = self.text("robot_description", "", "A URDF's text. Empty: the topic of this name.")
        if robot and text:
            raise InputError("give this parameter or robot_description, not both", field="robot")
        if robot or text:
            return robot or text
        first: list[str] = []

        def take(message: String) -> None:
            if not first:
                first.append(message.data)
            elif message.data != first[0]:
                self.get_logger().error("robot_description has changed. Restart this node to use the new robot.")
            self.robot_changed = message.data != first[0]

        self.robot_from_topic = True
        topic = self.create_subscription(String, "robot_description", take, LATCHED).topic_name
        while not first:
            if _signals:
                sys.exit(0)
            self.get_logger().info(f"waiting for {topic}, as the parameter robot is empty", throttle_duration_sec=10)
            rclpy.spin_once(self, timeout_sec=0.1)
        return first[0]

    def _load_robot(self) -> Robot:
        folders = self._declare("package_paths", Parameter.Type.STRING_ARRAY, "Further folders with ROS packages.")
        return load_robot(
            self._description(),
            tip=self.text("tip", "", "The last link of the chain. Empty: the usual tool frame.") or None,
            limits=self.text("limits", "", "The path of a joint_limits.yaml, as MoveIt has it.") or None,
            srdf=self.text("srdf", "", "The path of an SRDF.") or None,
            group=self.text("group", "", "The SRDF group whose joints move.") or None,
            dynamics=self.text("dynamics", "", "The path of a dynamics file, as kinodyn identify writes it.") or None,
            locked=self._map("locked", "Where this joint is held [rad or m]."),
            xacro_args=self._map("xacro_args", "An argument of the xacro file."),
            package_paths=folders,
            gravity=self.numbers("gravity", "In the root link's frame [m/s²]. Empty: 0, 0, -9.81.") or None,
        )

    def warn_of_unknown_parameters(self) -> None:
        """A misspelt parameter would otherwise leave its default in force without a word."""
        declared = list(self.get_parameters_by_prefix(""))
        for name in sorted(set(self._parameter_overrides) - set(declared)):
            self.get_logger().warning(f"the parameter {name!r} is not used; {suggestion(name, declared)}")


def run(make_node: Callable[[], RobotNode]) -> None:
    """Run a node until SIGINT, SIGTERM or SIGHUP. Exit with 2 if its parameters are wrong."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: _signals.append(number))
    # rclpy's own handler would shut the context down under a callback that is still publishing.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    logger = rclpy.logging.get_logger("kinodyn")
    warnings.showwarning = lambda message, *_, **__: logger.warning(str(message))
    with contextlib.ExitStack() as stack:
        stack.callback(rclpy.try_shutdown)
        stack.callback(kernels.stop_builds)
        try:
            node = make_node()
        except (InputError, ParameterException) as error:
            logger.fatal(str(error))
            sys.exit(2)
        stack.callback(node.destroy_node)
        stack.callback(node.stop)
        node.warn_of_unknown_parameters()
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        # Python handles a signal only once the wait has ended, so end it now and then.
        node.create_timer(0.1, lambda: None, clock=STEADY_CLOCK)
        while not _signals:
            executor.spin_once()
        deadline = time.monotonic() + _WIND_DOWN_TIMEOUT
        while not node.wind_down() and time.monotonic() < deadline:
            executor.spin_once()
        for _ in range(20):  # lets the last results out
            executor.spin_once(0)
