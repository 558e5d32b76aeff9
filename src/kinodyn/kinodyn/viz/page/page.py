"""The viewer's page: its parts, and the goal that they share."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from kinodyn.arrays import Array
from kinodyn.collision import Clearance
from kinodyn.errors import InputError
from kinodyn.goal import Goal, Task
from kinodyn.model import Robot
from kinodyn.model.inertia import sample_postures
from kinodyn.motion import Motion
from kinodyn.spatial import make_pose
from kinodyn.viz.framing import joint_poses, resting_posture
from kinodyn.viz.page.arm import Arm
from kinodyn.viz.page.brief import Brief, outlines, possible_outlines
from kinodyn.viz.page.events import Events
from kinodyn.viz.page.playback import Playback
from kinodyn.viz.page.posing import Posing
from kinodyn.viz.page.request import Plan, Request
from kinodyn.viz.page.server import Server
from kinodyn.viz.page.stage import Stage
from kinodyn.viz.scenery import Scenery
from kinodyn.viz.solids import Solid, link_solids
from kinodyn.viz.subject import Subject

_START_BUTTON = ("Start here", "Plan from this posture, which the pale arm then marks.")
_LIVE_BUTTON = ("Back to the arm", "Put the target where the arm is.")
_TIED_TO_THE_START = ("start_velocity", "start_acceleration", "via")
# What a goal from elsewhere passes on to the next plan for a live arm, whose node adds its own scene and limits.
_LIVE_KEYS = ("start", "target", "payload", "duration")
_LIVE_START_TOLERANCE = 0.005  # [rad or m], as the optimiser's by default, since a real arm's readings are noisy


class Page:
    """Two copies of the arm: one at the start, and one that is posed or plays a motion.

    For a `live` arm, `follow` moves the start, which is then the solid one. Public methods are safe from any thread.
    """

    def __init__(
        self, robot: Robot, plan: Plan, goal: Goal | None, *, host: str, port: int | None, live: bool = False
    ) -> None:
        rest = resting_posture(robot).tolist()
        task = (goal or Goal(start=rest, target={"joints": rest})).resolve(robot)
        solids = link_solids(robot)
        Scenery.of(task)  # so that an obstacle that cannot be read is refused before a server starts
        self._robot, self._live, self._heard, self._closed = robot, live, not live, False
        self._surroundings: frozenset[Hashable] = frozenset()
        self._planned_for: Brief | None = None
        self._server = server = Server(host, port, robot.name)
        self.url = server.url
        self._events = events = Events()
        self._stage = Stage(server, joint_poses(robot, sample_postures(robot.limits, 200))[..., :3, 3].reshape(-1, 3))
        self._start_arm = Arm(server.scene, "/start", robot, solids, self._stage.size, ghost=not live)
        self._arm = Arm(server.scene, "/posed", robot, solids, self._stage.size, ghost=live)
        self._posing = Posing(server, events, robot, self._stage.size, self._set_target)
        with server.gui.add_folder("Plan"):
            label, hint = _LIVE_BUTTON if live else _START_BUTTON
            button = server.gui.add_button(label, color="gray", hint=hint)
            self._request = Request(server.gui, events, plan, self._brief, self._planned, self._refresh)
        wireframe = server.gui.add_checkbox("Wireframe", False, hint="Outlines, with each joint's frame.")
        self._playback = Playback(server.gui, events, self._show_posture, self._changes)
        server.gui.main_panel.dock_right()
        server.gui.main_panel.set_width(340)

        events.on_click(button, lambda _: self._set_target(self._start) if live else self._start_here())
        events.on_change(wireframe, self._set_wireframe)
        self._take(task)
        self._stage.look_at(joint_poses(robot, np.array([self._start, self._posing.q]))[..., :3, 3].reshape(-1, 3))
        if live:
            self._request.say("Waiting for joint_states.")
        events.start(self._playback.frame, self._request.fail)

    def show(self, motion: Motion, goal: Goal | None = None) -> None:
        """Play a motion from elsewhere, and go on from its goal."""
        self._events.post("motion", partial(self._adopt, Subject(self._robot, motion, goal)))

    def follow(self, positions: Mapping[str, float]) -> None:
        """Put the live arm's joints at `positions`, by name."""
        self._events.post("follow", partial(self._followed, positions))

    def set_obstacles(self, solids: list[Solid]) -> None:
        """What stands around a live arm."""
        self._events.post("obstacles", partial(self._surround, solids))

    def fail(self, error: Exception) -> None:
        """Show `error` under the form."""
        self._events.post("failure", partial(self._request.fail, error))

    def close(self) -> None:
        """Stop planning and serving."""
        if not self._closed:
            self._closed = True
            self._events.close()
            self._request.close()
            self._server.stop()

    def _brief(self) -> Brief:
        """What the page asks for now."""
        return Brief(self._request.applied_to(self._keys), self._start, self._surroundings)

    def _changes(self) -> list[str]:
        """The one comparison that decides whether the motion still fits the page."""
        if self._planned_for is None:
            return []
        tolerance = _LIVE_START_TOLERANCE if self._live else 0.0
        return self._brief().changes_since(self._planned_for, self._robot, tolerance)

    def _surround(self, solids: list[Solid]) -> None:
        self._surroundings = outlines(solids)
        self._stage.set_obstacles(solids)

    def _take(self, task: Task) -> None:
        """Make `task` the one that the page goes on from."""
        self._task = task
        self._keys: dict[str, Any] = task.goal.to_dict()
        if task.robot.payload is not None and task.goal.payload is None:
            self._keys = Goal.from_dict(self._keys | {"payload": task.robot.payload}).to_dict()
        if self._live:
            self._keys = {name: value for name, value in self._keys.items() if name in _LIVE_KEYS}
        self._request.fill(task.goal, 0.0 if task.robot.payload is None else task.robot.payload.mass)
        if not (self._live and self._heard):
            self._start = task.start
            self._start_arm.set_posture(task.start)
        last = task.waypoints[-1]
        if last.joints is not None:
            self._posing.q = last.joints
        else:
            assert last.position is not None
            place = last.position if last.rotation is None else make_pose(last.position, last.rotation)
            self._posing.q = self._posing.solve(place, task.start, lambda q: self._collision(q) is None)
        self._refresh()

    def _refresh(self) -> None:
        """Draw what the goal and the form say."""
        self._task = Goal.from_dict(self._brief().keys).resolve(self._robot)
        self._set_scenery(Scenery.of(self._task))
        self._hold(self._posing.q)

    def _set_scenery(self, scenery: Scenery) -> None:
        self._arm.carry(scenery.carried)
        self._stage.set_waypoints(scenery.waypoints[:-1])
        if not self._live:
            self._stage.set_obstacles(scenery.obstacles)

    def _hold(self, q: Array) -> None:
        self._playback.hold(self._task.robot, q, self._task.limits.effort_at(0 * q))
        self._show_posture(q)
        clash = self._collision(q)
        if clash is not None:
            self._arm.mark((clash.first, clash.second))
            self._posing.object_to(f"{str(clash).rstrip('.')}.")

    def _collision(self, q: Array) -> Clearance | None:
        try:
            return self._task.scene.collision(self._task.robot, q)
        except InputError as error:
            self._request.fail(error)
            return None

    def _show_posture(self, q: Array) -> None:
        self._arm.set_posture(q)
        self._arm.mark(())
        self._posing.show(q, handle=not self._playback.playing)
        self._hide_twin()

    def _hide_twin(self) -> None:
        """Two arms in one place would flicker through each other."""
        apart = bool(np.abs(self._posing.q - self._start).max() > 2e-3)
        self._arm.node.visible = apart or not (self._live and self._heard)
        self._start_arm.node.visible = self._heard if self._live else apart

    def _set_target(self, q: Array) -> None:
        self._keys["target"] = {"joints": q.tolist()}
        self._hold(q)

    def _start_here(self) -> None:
        self._start = self._posing.q
        self._start_arm.set_posture(self._start)
        self._keys = {name: value for name, value in self._keys.items() if name not in _TIED_TO_THE_START}
        self._keys |= {"start": self._start.tolist(), "target": {"joints": self._start.tolist()}}
        self._stage.set_path(None)
        self._refresh()

    def _followed(self, positions: Mapping[str, float]) -> None:
        self._start_arm.set_joints(positions)
        self._start = np.array(
            [positions.get(*known) for known in zip(self._robot.joint_names, self._start, strict=True)]
        )
        if not self._heard:
            self._heard = True
            self._request.say("")
            if not self._playback.loaded:
                self._set_target(self._start)
        self._hide_twin()

    def _planned(self, motion: Motion, brief: Brief) -> None:
        # Playing a motion that is out of date already would take the arm from the posture that is being set.
        self._load(Subject(self._robot, motion), brief, play_if_stale=False)

    def _adopt(self, subject: Subject) -> None:
        ends = subject.motion.positions[[0, -1]]
        self._take(subject.task or Goal(start=ends[0], target={"joints": ends[1]}).resolve(self._robot))
        self._request.say("")
        self._stage.look_at(joint_poses(self._robot, subject.curves["position"][::20])[..., :3, 3].reshape(-1, 3))
        self._load(subject, Brief(dict(self._keys), self._start), play_if_stale=True)

    def _load(self, subject: Subject, brief: Brief, *, play_if_stale: bool) -> None:
        if self._live:
            # The node chose the start and the scene, so only the motion knows them.
            avoided = possible_outlines(Scenery.of(subject.task).obstacles)
            brief = replace(brief, start=subject.motion.positions[0], obstacles=avoided)
        self._stage.set_path(subject.robot.fk(subject.curves["position"])[:, :3, 3])
        self._planned_for = brief
        self._playback.load(subject, play=play_if_stale or not self._changes())

    def _set_wireframe(self, wireframe: bool) -> None:
        for part in (self._arm, self._start_arm, self._stage):
            part.set_wireframe(wireframe)
