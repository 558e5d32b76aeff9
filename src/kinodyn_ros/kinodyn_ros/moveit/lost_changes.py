"""Changes of the scene that came by a topic and were refused. Their senders had no answer, and believe them made."""

from typing import Any

from moveit_msgs import msg

from kinodyn.execution.failures import ExecutionError
from kinodyn.execution.moveit.codes import MoveItCode
from kinodyn.files import shown

_MOST_KEPT = 10_000


class LostChanges:
    """Each is remembered until a change of the same kind to the same object is made, or the scene is replaced."""

    def __init__(self) -> None:
        self._reasons: dict[tuple[str, str], str] = {}

    def refused(self, message: Any, reason: str) -> None:
        subjects = [(kind, each.id) for kind, each in _objects(message)] or [("scene", "")]
        for subject in subjects[: max(_MOST_KEPT - len(self._reasons), 0)]:
            self._reasons[subject] = reason

    def made(self, message: Any) -> None:
        if isinstance(message, msg.PlanningScene):
            self._forget("scene")
            if not message.is_diff:
                self._reasons.clear()
        if isinstance(message, msg.PlanningSceneWorld):
            self._forget("scene")
            self._forget("object")
        for kind, each in _objects(message):
            self._reasons.pop((kind, each.id), None)
            if not each.id:  # it removes them all
                self._forget(kind)

    def sentence(self) -> str:
        """About the oldest of them, or "" if there is none."""
        for (kind, name), reason in self._reasons.items():
            subject = f"the {kind} {shown(name)}" if name else f"the {kind}"
            return f"A change of {subject} came by a topic and was refused: {reason.rstrip('.')}."
        return ""

    def require_none(self) -> None:
        """Before anything is moved."""
        if self._reasons:
            remedy = "Nothing is executed until it is sent anew or removed, or a whole scene is applied."
            raise ExecutionError(MoveItCode.COLLISION_CHECKING_UNAVAILABLE, f"{self.sentence()} {remedy}")

    def _forget(self, kind: str) -> None:
        self._reasons = {subject: reason for subject, reason in self._reasons.items() if subject[0] != kind}


def _objects(message: Any) -> list[tuple[str, msg.CollisionObject]]:
    if isinstance(message, msg.CollisionObject):
        return [("object", message)]
    if isinstance(message, msg.AttachedCollisionObject):
        return [("attached object", message.object)]
    if isinstance(message, msg.PlanningSceneWorld):
        return [("object", each) for each in message.collision_objects]
    attached = [("attached object", each.object) for each in message.robot_state.attached_collision_objects]
    return attached + _objects(message.world)
