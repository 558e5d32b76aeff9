"""The viewer's page: its parts, and the goal that they share."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from kinodyn.arrays import Array
from kinodyn.collision import Clearance
from kinodyn.cycles import Cycle, PlannedCycle
from kinodyn.errors import InputError
from kinodyn.goal import Goal, Task
from kinodyn.goal.keys import about_known_bodies
from kinodyn.model import Robot
from kinodyn.model.inertia import sample_postures
from kinodyn.motion import Motion
from kinodyn.spatial import make_pose
from kinodyn.viz.cycle_subject import subject_of
from kinodyn.viz.framing import joint_poses, resting_posture
from kinodyn.viz.page.arm import Arm
from kinodyn.viz.page.brief import Brief, outlines, possible_outlines
from kinodyn.viz.page.events import Events
from kinodyn.viz.page.nodes import ROOT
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
_LIVE_KEYS = ("start", "target", "payload", "duration", "objective", "base", "tcp")
_LEG_RULES = ("speed", "clearance", "touching")  # these hold for the last leg, wherever the target is put
_TRIED_TARGETS = 8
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
        self._dressed_for: Task | None = None
        self._objects: frozenset[str] = frozenset()
        self._server = server = Server(host, port, robot.name)
        self.url = server.url
        self._events = events = Events()
        self._stage = Stage(server, joint_poses(robot, sample_postures(robot.limits, 200))[..., :3, 3].reshape(-1, 3))
        self._start_arm = Arm(server.scene, f"{ROOT}/start", robot, solids, self._stage.size, ghost=not live)
        self._arm = Arm(server.scene, f"{ROOT}/posed", robot, solids, self._stage.size, ghost=live)
        self._posing = Posing(server, events, robot, self._stage.size, self._set_target)
        with server.gui.add_folder("Plan"):
            label, hint = _LIVE_BUTTON if live else _START_BUTTON
            button = server.gui.add_button(label, color="gray", hint=hint)
            self._request = Request(server.gui, events, plan, self._brief, self._planned, self._refresh)
        wireframe = server.gui.add_checkbox("Wireframe", False, hint="Outlines, with each joint's frame.")
        self._playback = Playback(server.gui, events, self._show_played, self._changes)
        server.gui.main_panel.dock_right()
        server.gui.main_panel.set_width(340)

        events.on_click(button, lambda _: self._set_target(self._start) if live else self._start_here())
        events.on_change(wireframe, self._set_wireframe)
        self._take(task)
        self._stage.look_at(joint_poses(robot, np.array([self._start, self._posing.q]))[..., :3, 3].reshape(-1, 3))
        if live:
            self._request.say("Waiting for joint_states.")
        events.start(self._playback.frame, self._request.fail)

    def show(self, motion: Motion | PlannedCycle, goal: Goal | Cycle | None = None) -> None:
        """Play a motion from elsewhere and go on from its goal, or a cycle and go on from its first step."""
        self._events.post("motion", partial(self._adopt, subject_of(self._robot, motion, goal)))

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
        self._dress(task)
        self._posing.q = self._posture_for(task)
        self._refresh()

    def _posture_for(self, task: Task) -> Array:
        """For the first of its targets that the arm reaches, or else the nearest miss of the first."""
        misses = []
        for choice in task.alternatives()[:_TRIED_TARGETS]:
            last = choice.waypoints[-1]
            if last.joints is not None:
                return last.joints
            assert last.position is not None
            place = last.position if last.rotation is None else make_pose(last.position, last.rotation)
            misses.append(self._posing.solve(place, task.start, lambda q: self._collision(q) is None))
            if np.abs(last.error(task.robot.fk(misses[-1]))).max() < 1e-3:
                return misses[-1]
        return misses[0]

    def _refresh(self) -> None:
        """Draw what the goal and the form say."""
        keys = self._brief().keys
        if self._live:  # Only the node knows the obstacles that the rules name.
            keys = about_known_bodies(keys, self._robot.link_names)
        self._task = Goal.from_dict(keys).resolve(self._robot)
        self._hold(self._posing.q)

    def _dress(self, task: Task) -> None:
        """Draw the base, the tool, the fingers, the load and the scene of `task`."""
        if task is self._dressed_for:
            return
        self._dressed_for = task
        scenery = Scenery.of(task, self._objects)
        self._posing.fit(task.robot, None if task.goal.base is None else scenery.base)
        self._stage.set_base(scenery.base)
        self._stage.set_waypoints(scenery.waypoints[:-1])
        self._arm.carry(scenery.carried, scenery.tool)
        self._arm.rest(task.robot)
        self._start_arm.carry([], scenery.tool)
        if not self._live:
            self._start_arm.rest(task.robot)
            self._stage.set_obstacles(scenery.obstacles)
            self._stage.set_objects(scenery.objects)

    def _show_played(self, q: Array, part: Subject, time: float) -> None:
        """A motion that is out of date plays in what the page asks for now."""
        task = self._task if part.task is None or (self._changes() and not part.objects) else part.task
        if part.objects and task is not self._dressed_for:
            self._stage.set_path(part.tip_path, part.asked_ways)
        self._dress(task)
        if task is part.task:
            self._stage.set_moving(part, time)
        self._show_posture(q)

    def _hold(self, q: Array) -> None:
        self._dress(self._task)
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
        self._keys["target"] = self._target_at(q)
        self._hold(q)

    def _target_at(self, q: Array) -> dict[str, Any]:
        rules = {name: value for name, value in self._keys["target"].items() if name in _LEG_RULES}
        return {"joints": q.tolist()} | rules

    def _start_here(self) -> None:
        self._start = self._posing.q
        self._start_arm.set_posture(self._start)
        self._keys = {name: value for name, value in self._keys.items() if name not in _TIED_TO_THE_START}
        self._keys |= {"start": self._start.tolist(), "target": self._target_at(self._start)}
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
        ends = subject.curves["position"][[0, -1]]
        self._objects = subject.objects
        self._take(subject.task or Goal(start=ends[0], target={"joints": ends[1]}).resolve(self._robot))
        self._request.say("")
        self._stage.look_at(joint_poses(self._robot, subject.curves["position"][::20])[..., :3, 3].reshape(-1, 3))
        self._load(subject, Brief(dict(self._keys), self._start), play_if_stale=True)

    def _load(self, subject: Subject, brief: Brief, *, play_if_stale: bool) -> None:
        if self._live:
            # The node chose the start and the scene, so only the motion knows them.
            avoided = possible_outlines(subject.scenery.obstacles)
            brief = replace(brief, start=subject.curves["position"][0], obstacles=avoided)
        self._stage.set_path(subject.tip_path, subject.at(0.0).asked_ways)
        self._planned_for = brief
        self._playback.load(subject, play=play_if_stale or not self._changes())

    def _set_wireframe(self, wireframe: bool) -> None:
        for part in (self._arm, self._start_arm, self._stage):
            part.set_wireframe(wireframe)
