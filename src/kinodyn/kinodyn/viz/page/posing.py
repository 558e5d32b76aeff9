"""Posing the arm by its joints' sliders, or by a handle at its tip."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import viser

from kinodyn.arrays import Array
from kinodyn.kinematics import IKSolver
from kinodyn.model import Robot
from kinodyn.viz.page import markup
from kinodyn.viz.page.events import Events
from kinodyn.viz.page.nodes import ROOT, move, pose_of
from kinodyn.viz.subject import FAULT

_DECIMALS = 3
_WIDEST, _LONGEST = 3 * np.pi, 20.0  # [rad], [m]: how far a slider goes to either side, if its joint goes further


class Posing:
    """Shows the posture `q`, and gives `posed` each one that a person asks for. `size` [m] scales the handle."""

    def __init__(
        self, server: viser.ViserServer, events: Events, robot: Robot, size: float, posed: Callable[[Array], None]
    ) -> None:
        self._robot, self._events, self._posed = robot, events, posed
        self._solver = IKSolver(robot)
        self._solving = robot
        self._base: Array | None = None
        self.q = np.clip(np.zeros(robot.dof), robot.limits.lower, robot.limits.upper)
        self._dragging = False
        self._objections: list[str] = []
        with server.gui.add_folder("Joints"):
            self._sliders = [self._add_slider(server.gui, joint) for joint in range(robot.dof)]
        with server.gui.add_folder("Tip"):
            self._pose = server.gui.add_html("")
            hint = "Off: the handle moves the tip, which turns as it must."
            self._turning = server.gui.add_checkbox("Orientation", robot.dof >= 6, hint=hint)
            self._reason = server.gui.add_html("", visible=False)
        self._handle = server.scene.add_transform_controls(
            f"{ROOT}/handle", 0.2 * size, depth_test=False, disable_rotations=not self._turning.value
        )
        self._handle.on_update(self._dragged)
        events.on_change(self._turning, lambda turning: setattr(self._handle, "disable_rotations", not turning))

    def fit(self, robot: Robot, base: Array | None) -> None:
        """Put the handle at the tip of `robot`, as a goal has fitted it, and give its pose in the cell of `base`."""
        self._robot, self._base = robot, base

    @property
    def _ik(self) -> IKSolver:
        """Made only once it is needed, since a cycle may change its tool at any step."""
        if not np.array_equal(self._robot.tip_in_last_joint, self._solving.tip_in_last_joint):
            self._solver, self._solving = IKSolver(self._robot), self._robot
        return self._solver

    def show(self, q: Array, *, handle: bool = True) -> None:
        self.q, pose = q, self._robot.fk(q)
        for slider, value in zip(self._sliders, q.tolist(), strict=True):
            slider.value = min(max(round(value, _DECIMALS), slider.min), slider.max)
        self._pose.content = markup.pose(self._robot, pose, self._base)
        self._objections, self._reason.visible, self._handle.visible = [], False, handle
        if handle and not self._dragging:
            move(self._handle, pose)

    def object_to(self, reason: str) -> None:
        """Say what is wrong with the posture, until the next is shown."""
        self._objections.append(reason)
        self._reason.content = markup.text("objections", [" ".join(self._objections)], FAULT)
        self._reason.visible = True

    def solve(self, target: Array, seed: Array, accept: Callable[[Array], bool]) -> Array:
        """The accepted posture nearest to `seed` for a pose or a position; failing that any, or the nearest miss."""
        answers = self._ik.solve_all(target, seed, count=1, accept=accept) or [self._ik.solve(target, seed)]
        return answers[0].positions

    def _add_slider(self, gui: viser.GuiApi, joint: int) -> Any:
        robot, step = self._robot, 10.0**-_DECIMALS
        reach = _LONGEST if robot.prismatic[joint] else _WIDEST
        lower = max(robot.limits.lower[joint], self.q[joint] - reach)
        upper = min(robot.limits.upper[joint], self.q[joint] + reach)
        ends = [round(float(end), _DECIMALS) for end in (lower - 0.499 * step, upper + 0.499 * step)]
        name, unit = robot.joint_names[joint], robot.unit(joint, "position")
        hint = f"{name}: {ends[0]:g} to {ends[1]:g} {unit}"
        slider = gui.add_slider(name.removesuffix("_joint"), ends[0], ends[1], step, ends[0], marks=(), hint=hint)
        self._events.on_change(slider, partial(self._slid, joint))
        return slider

    def _slid(self, joint: int, value: float) -> None:
        q = self.q.copy()
        q[joint] = value
        self._posed(np.clip(q, self._robot.limits.lower, self._robot.limits.upper))

    async def _dragged(self, event: viser.TransformControlsEvent) -> None:
        if event.client is not None:
            self._events.post("handle", partial(self._reach, pose_of(self._handle), event.phase != "end"))

    def _reach(self, pose: Array, dragging: bool) -> None:
        self._dragging = dragging
        target = pose if self._turning.value else pose[:3, 3]
        # A restart could throw the arm to another branch under the pointer, so that waits until it lets go.
        answer = self._ik.solve(target, self.q, restarts=0 if dragging else None)
        self._posed(answer.positions)
        if not answer.success:
            reason = f"The tip stays {answer.position_error:.3f} m from the handle." if dragging else answer.reason
            self.object_to(reason)
