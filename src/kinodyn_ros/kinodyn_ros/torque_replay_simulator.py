"""The node that stands in for joint_trajectory_controller and its arm, which it moves by torque alone."""

import numpy as np
from control_msgs.action import FollowJointTrajectory
from kinodyn_msgs.msg import Outcome, ReplayReport
from kinodyn_msgs.srv import ApplyDisturbance, Reset, SetPayload
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.action.server import ServerGoalHandle
from sensor_msgs.msg import JointState
from std_msgs.msg import Header
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from kinodyn.arrays import Array
from kinodyn.errors import InputError
from kinodyn.model import Payload
from kinodyn.simulation import Diverged
from kinodyn_ros.following import Following, Tolerances
from kinodyn_ros.frames import Frames
from kinodyn_ros.goals import payload_keys
from kinodyn_ros.joints import joint_vector
from kinodyn_ros.motions import doubles, seconds_of
from kinodyn_ros.node import LATCHED, RESULT_TIMEOUT, RobotNode, run
from kinodyn_ros.outcomes import success
from kinodyn_ros.reference import Reference
from kinodyn_ros.simulated_controller import STEP, SimulatedController

_Result = FollowJointTrajectory.Result
_ERROR_CODES = {
    Outcome.SUCCESS: _Result.SUCCESSFUL,
    Outcome.CANCELLED: _Result.SUCCESSFUL,
    Outcome.PATH_TOLERANCE_VIOLATED: _Result.PATH_TOLERANCE_VIOLATED,
    Outcome.GOAL_TOLERANCE_VIOLATED: _Result.GOAL_TOLERANCE_VIOLATED,
}
_FEEDBACK_PERIOD = 0.05
_MAX_LAG = 0.02  # [s] a machine that falls further behind runs in slow motion


class TorqueReplaySimulator(RobotNode):
    def __init__(self) -> None:
        super().__init__("torque_replay_simulator")
        robot = self.robot
        initial = self.numbers("initial_positions", "Where the arm begins [rad or m]. Empty: as near zero as it can.")
        self._period = 1 / self.number("publish_rate", 100.0, (1.0, 1000.0), "Of joint_states [Hz].")
        feedforward = self.text(
            "feedforward", "inverse_dynamics", "Or the trajectory's own effort.", ("inverse_dynamics", "message")
        )
        self._takes_effort = feedforward == "message"
        self._tolerances = self._declare_tolerances()
        rest = [robot.resting_positions[name] for name in robot.joint_names]
        self._initial = robot.joint_vector(initial or rest, "initial_positions")
        self._controller = SimulatedController(robot, self._initial, self._report)
        self._frames = Frames(self, self.root_frame, history=False)
        self._handle: ServerGoalHandle | None = None
        self._stepped_to = self._told = self.now()

        self._states = self.create_publisher(JointState, "joint_states", 10)
        self._reports = self.create_publisher(ReplayReport, "~/replay_report", LATCHED)
        self.create_subscription(JointTrajectory, "~/joint_trajectory", self._take, 10)
        self.serve(Reset, "~/reset", self._reset)
        self.serve(SetPayload, "~/set_payload", self._set_payload)
        self.serve(ApplyDisturbance, "~/apply_disturbance", self._disturb)
        self._server = ActionServer(
            self,
            FollowJointTrajectory,
            "~/follow_joint_trajectory",
            self._execute,
            goal_callback=lambda request: GoalResponse.ACCEPT if self._read(request) else GoalResponse.REJECT,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            result_timeout=RESULT_TIMEOUT,
        )
        self.create_timer(self._period, self._tick)

    def _declare_tolerances(self) -> Tolerances:
        path, goal, speed, time = (
            self.number(name, default, (0.0, 1000.0), f"{description} 0: no bound.") or np.inf
            for name, default, description in (
                ("path_tolerance", 0.0, "How far off the trajectory a joint may be [rad or m]."),
                ("goal_tolerance", 0.01, "How far off its end a joint may stop [rad or m]."),
                ("stopped_velocity_tolerance", 0.01, "The speed that counts as stopped [rad/s or m/s]."),
                ("goal_time", 1.0, "How long after the end the arm has to get there [s]."),
            )
        )
        ones = np.ones(self.robot.dof)
        return Tolerances(np.outer([path, np.inf], ones), np.outer([goal, speed], ones), time)

    def _header(self) -> Header:
        return Header(stamp=self.get_clock().now().to_msg())

    def _tick(self) -> None:
        now = self.now()
        self._stepped_to = min(max(self._stepped_to, now - self._period - _MAX_LAG), now)
        steps = int((now - self._stepped_to) / STEP)
        self._stepped_to += steps * STEP
        try:
            self._controller.advance(steps)
        except Diverged as error:
            self.get_logger().error(f"the arm has been stopped: {error}")
        self._publish_state()
        if self._handle and self._handle.is_active and abs(now - self._told) >= _FEEDBACK_PERIOD:
            self._told = now
            self._handle.publish_feedback(self._feedback())

    def _publish_state(self) -> None:
        arm = self._controller.arm
        values = {
            "position": doubles(arm.positions),
            "velocity": doubles(arm.velocities),
            "effort": doubles(arm.torque),
        }
        self._states.publish(JointState(header=self._header(), name=self.robot.joint_names, **values))

    def _feedback(self) -> FollowJointTrajectory.Feedback:
        def point(positions: Array, velocities: Array) -> JointTrajectoryPoint:
            return JointTrajectoryPoint(positions=doubles(positions), velocities=doubles(velocities))

        arm, wanted = self._controller.arm, self._controller.wanted
        return FollowJointTrajectory.Feedback(
            header=self._header(),
            joint_names=self.robot.joint_names,
            desired=point(wanted.positions, wanted.velocities),
            actual=point(arm.positions, arm.velocities),
            error=point(wanted.positions - arm.positions, wanted.velocities - arm.velocities),
        )

    def _read(self, request: FollowJointTrajectory.Goal) -> Following | None:
        """The run that `request` asks for, starting now. None, with the reason in the log, if it is rejected."""
        names, stamp = self.robot.joint_names, request.trajectory.header.stamp
        try:
            if request.multi_dof_trajectory.points:
                raise InputError("no joint has several coordinates", field="multi_dof_trajectory")
            delay = seconds_of(stamp) - self.now() if seconds_of(stamp) else 0.0
            wanted = self._controller.wanted
            reference = Reference(request.trajectory, names, wanted, delay, takes_effort=self._takes_effort)
            return Following(self.robot, reference, self._tolerances.overridden_by(request, names))
        except Exception as error:
            self.get_logger().error(f"rejected a trajectory: {self.explain(error).message}")
            return None

    def _take(self, trajectory: JointTrajectory) -> None:
        if following := self._read(FollowJointTrajectory.Goal(trajectory=trajectory)):
            self._controller.follow(following)

    async def _execute(self, handle: ServerGoalHandle) -> FollowJointTrajectory.Result:
        following = self._read(handle.request)
        if following is None:  # all that can have changed since it was accepted is the time
            handle.abort()
            return _Result(error_code=_Result.OLD_HEADER_TIMESTAMP, error_string="The trajectory ended in the past.")
        self._controller.follow(following)
        self._handle = handle
        await self.waiter.until(lambda: following.outcome or handle.is_cancel_requested)
        if not following.outcome:
            self._controller.interrupt(Outcome.CANCELLED, "The trajectory was cancelled.")
        assert following.outcome
        code = following.outcome.code
        {Outcome.SUCCESS: handle.succeed, Outcome.CANCELLED: handle.canceled}.get(code, handle.abort)()
        return _Result(error_code=_ERROR_CODES.get(code, _Result.INVALID_GOAL), error_string=following.outcome.message)

    def _report(self, following: Following) -> None:
        report = following.report()
        report.header = self._header()
        self._reports.publish(report)

    def _reset(self, request: Reset.Request) -> Reset.Response:
        positions = self._initial
        if request.positions or request.joint_names:
            positions = joint_vector(self.robot, request.joint_names, request.positions, "positions")
        self._controller.reset(positions)
        self._publish_state()
        return Reset.Response(outcome=success("The arm is at rest."))

    def _set_payload(self, request: SetPayload.Request) -> SetPayload.Response:
        if request.hidden:
            raise InputError("a payload that the controller is not told of is not available yet", field="hidden")
        keys = payload_keys(request.payload)
        keys.pop("shape", None)  # the simulator knows no contacts
        payload = Payload(**keys)
        self._controller.carry(payload if payload.mass else None)
        return SetPayload.Response(outcome=success(f"The arm carries {payload.mass:g} kg."))

    def _disturb(self, request: ApplyDisturbance.Request) -> ApplyDisturbance.Response:
        self._controller.disturbances.add(request, self._controller.arm.time, self._frames.in_root)
        return ApplyDisturbance.Response(outcome=success(f"The arm is pushed for {request.duration:g} s."))


def main() -> None:
    run(TorqueReplaySimulator)


if __name__ == "__main__":
    main()
