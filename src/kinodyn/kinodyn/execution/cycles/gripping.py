"""`Gripping`: what a grip or a release asks of the gripper, and when that counts as done."""

from collections.abc import Callable, Mapping

from kinodyn.cycles.steps import Release, Take
from kinodyn.execution.cycles.ports import GripperEnding, GripperLink, Workcell
from kinodyn.execution.failures import Code, ExecutionError
from kinodyn.execution.jobs import Job
from kinodyn.execution.options import ExecutionOptions
from kinodyn.execution.ports import Waiter
from kinodyn.model import Robot

NO_GRIPPER = "none"
"""As the gripper's name: grips and releases only wait."""

_SLOW_GRIPPER = 10.0  # [s] beyond the step's time
_NEAR = {"prismatic": 0.005, "revolute": 0.1}  # [m, rad] by which fingers may miss the place that a step gives them


def doubt(step: Release) -> str:
    """For people, after a gripper was commanded and was not seen to do the step."""
    return f"Whether it holds {step.object} is not known, and the scene {_still_has(step, 'that')}."


def _still_has(step: Release, name: str) -> str:
    return f"does not have {name} attached" if isinstance(step, Take) else f"still has {name} attached"


class Gripping:
    """Each method raises an `ExecutionError` unless what it asks for holds. Without a gripper, nothing is commanded."""

    def __init__(self, robot: Robot, waiter: Waiter, cell: Workcell, options: ExecutionOptions) -> None:
        self._robot = robot
        self._waiter = waiter
        self._cell = cell
        self._options = options

    async def require(self, step: Release) -> None:
        """Before the arm moves: this step can be done."""
        gripper = self._cell.gripper
        if gripper is None:
            if self._cell.needs_gripper:
                remedy = f"Set the parameter gripper to a GripperCommand action or, to only wait, to {NO_GRIPPER}"
                raise ExecutionError(Code.NOT_EXECUTABLE, f"No gripper is named, so nothing was sent. {remedy}.")
            return
        self._position(step)
        if not await self._waiter.until(gripper.ready, self._options.controller_timeout):
            raise ExecutionError(Code.NO_CONTROLLER, f"No gripper serves {gripper.name}, so nothing was sent.")

    def require_fingers(self, joints: Mapping[str, float]) -> None:
        """Before the arm moves: the gripper is as the cycle begins with it. Opening it unasked might drop something."""
        miss = self._cell.gripper and self._miss(joints)
        if miss:
            raise ExecutionError(Code.NOT_AT_START, f"{miss}, so nothing was sent.")

    async def command(self, job: Job, step: Release) -> None:
        """Returns once the gripper has done the step, which it may have although the job is interrupted."""
        if self._cell.gripper is None:
            return
        try:
            await self.actuate(step, job.interrupted)
        except ExecutionError as error:
            if job.interrupted():
                raise job.interruption(f"The gripper was told to stop. {doubt(step)}") from None
            raise ExecutionError(Code.GRIPPER_FAILED, f"{error} {doubt(step)}") from None
        try:
            await self.require_fingers_after(step)
        except ExecutionError as error:
            raise ExecutionError(error.code, f"{error} The scene {_still_has(step, step.object)}.") from None

    async def actuate(self, step: Release, give_up: Callable[[], bool]) -> None:
        """The first half of `command`. Once `give_up` holds, the gripper is told to stop."""
        gripper = self._cell.gripper
        assert gripper
        self._judge(gripper, step, await self._ending(gripper, step, give_up))

    async def require_fingers_after(self, step: Release) -> None:
        """The second half: the fingers are measured where the step has them."""
        joints = step.other_joints or {}
        if not await self._waiter.until(lambda: not self._miss(joints), self._options.input_timeout):
            raise ExecutionError(Code.GRIPPER_FAILED, f"The gripper is done, but {self._miss(joints)}.")

    async def _ending(self, gripper: GripperLink, step: Release, give_up: Callable[[], bool]) -> GripperEnding:
        timeout = self._options.controller_timeout
        sent = await gripper.send(self._position(step))
        if sent is None:
            raise ExecutionError(Code.GRIPPER_FAILED, f"{gripper.name} rejected the command.")
        patience = step.time + _SLOW_GRIPPER + timeout
        await self._waiter.until(lambda: sent.ending or give_up() or not gripper.ready(), patience)
        if sent.ending is None:
            sent.cancel()
            await self._waiter.until(lambda: sent.ending, timeout)
            if not (sent.ending and sent.ending.succeeded):
                raise ExecutionError(Code.GRIPPER_FAILED, f"{gripper.name} has gone, or does not finish.")
        assert sent.ending
        return sent.ending

    def _judge(self, gripper: GripperLink, step: Release, ending: GripperEnding) -> None:
        """A grip may stall on its object. A release that stalls may not have let go."""
        is_grip = isinstance(step, Take)
        if ending.succeeded and (ending.reached_goal or (is_grip and ending.stalled)):
            return
        what = "stalled" if ending.stalled else "did not reach its goal" if ending.succeeded else "gave up"
        hint = ", which its controller calls a failure (see its allow_stalling)" if is_grip and ending.stalled else ""
        raise ExecutionError(Code.GRIPPER_FAILED, f"{gripper.name} {what}{hint}.")

    def _position(self, step: Release) -> float:
        given = self._options.gripper_positions
        if given:
            return given[0 if isinstance(step, Take) else 1]
        joints = list((step.other_joints or {}).values())
        if len(joints) != 1:
            remedy = "Give the step one joint in other_joints, or set the parameter gripper_positions"
            raise ExecutionError(Code.NOT_EXECUTABLE, f"The gripper has no position, so nothing was sent. {remedy}.")
        return joints[0]

    def _miss(self, joints: Mapping[str, float]) -> str:
        """Of the `joints` that are measured, the first that is not at its position."""
        heard = self._cell.heard()
        for name, position in joints.items():
            near = _NEAR.get(self._robot.tree.joints[name].type, _NEAR["revolute"])
            if abs(heard.get(name, position) - position) > near:
                return f"{name} is at {heard[name]:.4g}, where the cycle has it at {position:.4g}"
        return ""
