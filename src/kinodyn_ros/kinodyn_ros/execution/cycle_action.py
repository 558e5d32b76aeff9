"""The action run_cycle, and the service detach_object."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from kinodyn_msgs.action import RunCycle
from kinodyn_msgs.srv import DetachObject
from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle

from kinodyn.cycles import PlannedCycle
from kinodyn.errors import InputError
from kinodyn.execution.cycles.performance import CycleResult
from kinodyn.execution.jobs import Rank, Request
from kinodyn.execution.process.departure import StampedKeys
from kinodyn.execution.server import MotionServer
from kinodyn.files import parse_document
from kinodyn_ros.conversions.motions import nanoseconds_of, report_message, time_message
from kinodyn_ros.conversions.outcomes import success
from kinodyn_ros.execution.answer import Answers, end_goal
from kinodyn_ros.execution.workcell import Workcell
from kinodyn_ros.runtime.node import RESULT_TIMEOUT, RobotNode

_TOLD = RunCycle.Feedback.get_fields_and_field_types()


class CycleAction:
    """Every goal is accepted, since a rejection cannot carry a reason."""

    def __init__(
        self,
        node: RobotNode,
        server: MotionServer,
        answers: Answers,
        cell: Workcell,
        accept_cancel: Callable[[ServerGoalHandle], CancelResponse],
    ) -> None:
        self._server = server
        self._answers = answers
        self._cell = cell
        node.serve(DetachObject, "detach_object", self._detach)
        self._action = ActionServer(
            node, RunCycle, "run_cycle", self._answer, cancel_callback=accept_cancel, result_timeout=RESULT_TIMEOUT
        )

    async def _answer(self, handle: ServerGoalHandle) -> RunCycle.Result:
        goal = handle.request
        result = RunCycle.Result()

        def tell(stage: str, **fields: Any) -> None:
            known = {name: value for name, value in fields.items() if name in _TOLD}
            handle.publish_feedback(RunCycle.Feedback(stage=stage, **known))

        async def answer(request: Request) -> CycleResult:
            ended = await self._server.answer_cycle(request, self._cell, Path(goal.folder))
            result.step = [] if ended.step is None else [ended.step]
            result.steps_done = ended.steps_done
            result.elapsed = ended.elapsed
            result.start = time_message(ended.start)
            result.attached = [body.name for body in self._server.scene.contents.attached]
            planned = ended.planned
            if planned:
                await self._server.workers.compute(lambda: _put(planned, result))
            return ended

        rank = Rank.EXECUTE if goal.execute else Rank.PLAN
        request = Request(lambda: _document(goal), rank, lambda: handle.is_cancel_requested, tell)
        answered = (await self._answers.to(request, answer=answer)).result
        result.outcome = answered.outcome
        result.sent = answered.sent
        end_goal(handle, result.outcome)
        return result

    async def _detach(self, request: DetachObject.Request) -> DetachObject.Response:
        await self._server.detach(request.name, self._cell)
        return DetachObject.Response(outcome=success(f"{request.name} stands where the arm held it."))


def _document(goal: RunCycle.Goal) -> StampedKeys:
    document = parse_document(goal.cycle_yaml, "cycle_yaml") if goal.cycle_yaml else None
    if not isinstance(document, dict):
        raise InputError("expected the text of a cycle file, with `steps` among its keys", field="cycle_yaml")
    keys = StampedKeys(document)
    keys.stamp = nanoseconds_of(goal.stamp)
    return keys


def _put(planned: PlannedCycle, result: RunCycle.Result) -> None:
    result.report = report_message(planned)
    result.cycle_json = planned.to_json()
