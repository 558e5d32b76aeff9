"""`Context`: what every step of one plan shares."""

from dataclasses import dataclass, replace

import numpy as np

from kinodyn.arrays import Array
from kinodyn.goal import Task
from kinodyn.motion import Motion
from kinodyn.planning.answer import Answer, better
from kinodyn.planning.cache import PlannerCache
from kinodyn.planning.nlp.spline import Spline
from kinodyn.planning.route import Route, wrenches_on
from kinodyn.planning.routing.legs import exact_postures
from kinodyn.progress import Run
from kinodyn.verification import verify_task


@dataclass(eq=False)
class Context:
    """One `task`, the planner's `cache`, and the `run` with its deadline, cancel and progress.

    Attempts return their answers. `best` is the best that has verified anywhere so far, which is the answer if the
    time limit cuts the search short.
    """

    cache: PlannerCache
    task: Task
    run: Run
    best: Answer | None = None

    def __post_init__(self) -> None:
        self.cache = self.cache.serving(self.task.robot)

    def verify(self, route: Route, spline: Spline, **origin: object) -> Answer:
        """Make a motion of `spline`, and verify it. `origin` gives the further fields of the `Answer`."""
        with self.run.stage("verifying"):
            task, postures = self.ends_for(route, spline)
            motion = _motion(task, route, spline, postures)
            answer = Answer(route, spline, motion, verify_task(task, motion), **origin)  # type: ignore[arg-type]
        return self.keep(answer)

    def keep(self, answer: Answer) -> Answer:
        """`answer`, remembered if it is the best verified one so far."""
        if answer.verified:
            self.best = better(self.best, answer)
        return answer

    def ends_for(self, route: Route, spline: Spline) -> tuple[Task, Array]:
        """The task that `spline` is judged by, and the postures (legs, n) in which its legs must end exactly."""
        return self.task, exact_postures(self.cache, self.task, route, spline.postures)


def _motion(task: Task, route: Route, spline: Spline, postures: Array) -> Motion:
    """`spline` in whole nanoseconds, changed as little as it takes to meet `postures` and the task's ends exactly."""
    mesh = spline.mesh
    nanoseconds = np.rint(mesh.times * (1e9 if task.duration is None else 1e9 * task.duration / mesh.duration))
    exact = Spline.through(task, replace(mesh, steps=np.diff(nanoseconds) / 1e9), spline.accelerations, postures)
    wrenches = wrenches_on(route)[np.append(mesh.legs, -1)] if task.has_wrench else None
    return Motion.from_task(task, nanoseconds, exact.positions, exact.velocities, exact.accelerations, wrenches)
