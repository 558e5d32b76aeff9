"""Playing a motion, with its verdict and its torques against their limits."""

import json
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import viser

from kinodyn.arrays import Array
from kinodyn.cycles import PlannedCycle
from kinodyn.errors import InputError
from kinodyn.model import Robot
from kinodyn.viz.page import markup
from kinodyn.viz.page.events import Events
from kinodyn.viz.subject import FAULT, TARGET, Subject

_PACES = {"1×": 1.0, "0.5×": 0.5, "0.25×": 0.25, "0.1×": 0.1}


class Playback:
    """A panel of its own. It gives `show` each posture that it comes to, the motion or the step, and the time on that.

    `changes` names what the page asks for that its motion was not planned for. While it names anything, the motion
    has no verdict and cannot be saved.
    """

    def __init__(
        self,
        gui: viser.GuiApi,
        events: Events,
        show: Callable[[Array, Subject, float], None],
        changes: Callable[[], list[str]],
    ) -> None:
        self._show = show
        self._changes = changes
        self._subject: Subject | None = None
        self._charts: list[markup.ShareChart] = []
        self._time = 0.0
        self._last_frame: float | None = None
        panel = gui.add_panel()
        with panel.add_tab("Motion"):
            self._verdict = gui.add_html(markup.text("verdict", ["No motion yet. Pose the arm, and press Plan."]))
            self._button = gui.add_button("Play", icon=viser.Icon.PLAYER_PLAY)
            self._scrubber: Any = gui.add_slider("Time [s]", 0.0, 1.0, 0.001, 0.0, marks=())
            self._pace = gui.add_dropdown("Pace", list(_PACES))
            self._step = gui.add_html("", visible=False)
            self._bars = gui.add_html("")
            self._plots = gui.add_html("")
            self._save = gui.add_button(
                "Save", color="gray", icon=viser.Icon.DOWNLOAD, hint="Download the motion file."
            )
            self._omissions = gui.add_html("")
        panel.dock_left()
        panel.set_width(320)
        self._for_motions: list[Any] = [self._button, self._scrubber, self._pace, self._save, self._plots]
        for control in self._for_motions:
            control.visible = False
        events.on_click(self._button, lambda _: self._toggle())
        events.on_click(self._save, self._download)
        events.on_change(self._scrubber, self._scrub)

    @property
    def loaded(self) -> bool:
        """Whether there is a motion."""
        return self._subject is not None

    @property
    def playing(self) -> bool:
        """Whether the motion's time is running."""
        return self._last_frame is not None

    def load(self, subject: Subject, *, play: bool) -> None:
        """Put `subject` at its start, and with `play` let it run."""
        self._subject = subject
        self._judge(subject)
        report = subject.report
        omitted = [f"Not checked: {entry}" for entry in report.not_checked]
        self._omissions.content = markup.text("omissions", ["", *omitted, *report.notes])
        self._charts = [markup.ShareChart(subject, kind) for kind in subject.shares]
        self._scrubber.value, self._scrubber.max = 0.0, float(np.ceil(1e3 * subject.motion.duration) / 1e3)
        for control in self._for_motions:
            control.visible = True
        self._time = 0.0
        self._set_playing(play)
        self._plots.content = "".join(chart.at(0.0) for chart in self._charts)

    def hold(self, robot: Robot, q: Array, limits: Array) -> None:
        """Stop playing, and show the torque that holds `robot` still at `q`."""
        self._set_playing(False)
        self._step.visible = False
        try:
            self._bars.content = markup.torque_bars(robot, robot.gravity_torque(q), limits, "Torque to hold still")
        except InputError as error:
            self._bars.content = markup.text("torque", [f"No torque: {error}"])

    def frame(self) -> bool:
        """Bring the verdict up to date and move on in time. Returns whether there is more to come."""
        if self._subject is not None:
            self._judge(self._subject)
        if self._subject is not None and self._last_frame is not None:
            now, duration = time.monotonic(), self._subject.motion.duration
            reached = min(self._time + (now - self._last_frame) * _PACES[self._pace.value], duration)
            self._last_frame = now
            if reached == duration:
                self._set_playing(False)
            self._scrubber.value = self._scrubber.max if reached == duration else round(reached, 3)
            self._go_to(reached)
        return self.playing

    def _judge(self, subject: Subject) -> None:
        changes = self._changes()
        if changes:
            lines = [f"Out of date: planned for another {', '.join(changes)}.", "Press Plan for a motion that fits."]
            colour = FAULT
        else:
            lines = [subject.title, *map(str, subject.report.faults[:5])]
            colour = TARGET if subject.report.verified else FAULT
        self._verdict.content = markup.text("verdict", lines, colour)
        self._save.disabled = bool(changes)

    def _toggle(self) -> None:
        if self._subject is not None:
            restart = not self.playing and self._time >= self._subject.motion.duration
            self._set_playing(not self.playing)
            self._go_to(0.0 if restart else self._time)

    def _scrub(self, seconds: float) -> None:
        self._set_playing(False)
        self._scrubber.value = seconds
        self._go_to(seconds)

    def _set_playing(self, playing: bool) -> None:
        self._last_frame = time.monotonic() if playing else None
        self._button.label = "Pause" if playing else "Play"
        self._button.icon = viser.Icon.PLAYER_PAUSE if playing else viser.Icon.PLAYER_PLAY

    def _go_to(self, seconds: float) -> None:
        subject = self._subject
        if subject is None:
            return
        self._time = min(max(seconds, 0.0), subject.motion.duration)
        state, heading = subject.motion.sample(self._time), f"Torque at {self._time:.3f} s"
        part, caption = subject.at(self._time), subject.caption(self._time)
        self._step.content = markup.text("step", [caption])
        self._step.visible = bool(caption)
        if part.robot.has_masses:
            torque = part.torques(np.array([self._time - part.start]))[0]
            limits = part.limits.effort_at(state.velocities)
            self._bars.content = markup.torque_bars(part.robot, torque, limits, heading)
        else:
            self._bars.content = markup.text("torque", ["No torque: the robot has no masses."])
        self._plots.content = "".join(chart.at(self._time) for chart in self._charts)
        self._show(state.positions, part, self._time - part.start)

    def _download(self, browser: viser.ClientHandle) -> None:
        subject = self._subject
        # A click can be on its way before the browser hears that the button is disabled.
        if subject is None or self._changes():
            return
        motion = subject.motion
        if isinstance(motion, PlannedCycle):
            browser.send_file_download("cycle.json", motion.to_json().encode(), save_immediately=True)
            return
        if subject.task is not None and subject.task.goal is not motion.goal:
            motion = replace(motion, goal=subject.task.goal, limits=subject.limits)
        content = json.dumps(motion.with_report(subject.report).to_dict()).encode()
        browser.send_file_download("motion.json", content, save_immediately=True)
