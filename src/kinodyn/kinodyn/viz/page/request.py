"""The form from which goals are made, and the thread that plans them."""

import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

import viser

from kinodyn.errors import KinodynError
from kinodyn.goal import Goal
from kinodyn.motion import Motion
from kinodyn.viz.page import markup
from kinodyn.viz.page.brief import Brief
from kinodyn.viz.page.events import Events
from kinodyn.viz.subject import FAULT

_FASTEST, _LEAST_EFFORT, _SMOOTHEST = "Fastest", "Least effort", "Smoothest"


class Plan(Protocol):
    """Makes the motion for a goal, and gives up once `cancel` is set."""

    def __call__(self, goal: Goal, /, *, cancel: threading.Event) -> Motion: ...


class Request:
    """Plans for what `brief` returns, and gives `planned` the motion with that brief. An edit calls `changed`."""

    def __init__(
        self,
        gui: viser.GuiApi,
        events: Events,
        plan: Plan,
        brief: Callable[[], Brief],
        planned: Callable[[Motion, Brief], None],
        changed: Callable[[], None],
    ) -> None:
        self._events = events
        self._plan = plan
        self._brief = brief
        self._planned = planned
        self._changed = changed
        self._cancel = threading.Event()
        self._worker: threading.Thread | None = None
        self._mass: Any = gui.add_number("Payload [kg]", 0.0, min=0.0, step=0.001)
        self._objective: Any = gui.add_dropdown("Objective", [_FASTEST, _LEAST_EFFORT, _SMOOTHEST])
        self._duration: Any = gui.add_number("Duration [s]", 2.0, min=0.001, step=0.001, visible=False)
        self._button = gui.add_button("Plan", icon=viser.Icon.ROUTE)
        self._status = gui.add_html("", visible=False)
        events.on_change(self._mass, lambda _: changed())
        events.on_change(self._duration, lambda _: changed())
        events.on_change(self._objective, self._choose)
        events.on_click(self._button, lambda _: self._clicked())

    def fill(self, goal: Goal, mass: float) -> None:
        """Take the form's values from `goal`, whose arm carries `mass` [kg]."""
        self._mass.value = mass
        timed = _SMOOTHEST if goal.objective == "smooth" else _LEAST_EFFORT
        self._objective.value = _FASTEST if goal.duration is None else timed
        self._duration.value = goal.duration or self._duration.value
        self._duration.visible = goal.duration is not None

    def applied_to(self, keys: dict[str, Any]) -> dict[str, Any]:
        """The keys of a goal, with the form's payload and objective."""
        keys = {name: value for name, value in keys.items() if name not in ("objective", "duration")}
        if self._mass.value or "payload" in keys:
            keys["payload"] = keys.get("payload", {}) | {"mass": self._mass.value}
        if self._objective.value == _LEAST_EFFORT:
            return keys | {"duration": self._duration.value}
        keys.pop("effort_weights", None)
        if self._objective.value == _SMOOTHEST:
            return keys | {"objective": "smooth", "duration": self._duration.value}
        return keys

    def say(self, message: str, colour: str = "inherit") -> None:
        """Show `message` under the form. An empty one clears it."""
        self._status.content = markup.text("status", [message], colour)
        self._status.visible = bool(message)

    def fail(self, error: Exception) -> None:
        """Show `error` under the form."""
        ours = isinstance(error, KinodynError)
        self.say(str(error) if ours else f"A fault in kinodyn ({type(error).__name__}: {error})", FAULT)

    def close(self) -> None:
        """Cancel any plan, and wait for it to end."""
        self._cancel.set()
        if self._worker is not None:
            self._worker.join()

    def _choose(self, objective: str) -> None:
        self._duration.visible = objective != _FASTEST
        self._changed()

    def _clicked(self) -> None:
        if self._worker is not None:
            self._cancel.set()
            return
        brief = self._brief()
        goal = Goal.from_dict(brief.keys)
        self._cancel.clear()
        self._button.label = "Cancel"
        self.say("Planning…")
        self._worker = threading.Thread(target=self._work, args=(goal, brief), name="kinodyn-viewer-plan", daemon=True)
        self._worker.start()

    def _work(self, goal: Goal, brief: Brief) -> None:
        began = time.monotonic()
        outcome: Motion | Exception
        try:
            outcome = self._plan(goal, cancel=self._cancel)
        except Exception as error:
            outcome = error
        self._events.post("planned", partial(self._ended, outcome, brief, time.monotonic() - began))

    def _ended(self, outcome: Motion | Exception, brief: Brief, seconds: float) -> None:
        self._worker = None
        self._button.label = "Plan"
        if isinstance(outcome, Exception):
            self.fail(outcome)
        else:
            self.say(f"Planned in {1e3 * seconds:,.0f} ms.")
            self._planned(outcome, brief)
