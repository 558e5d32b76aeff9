"""The spline from which the optimiser starts."""

import numpy as np

from kinodyn.errors import PlanningError
from kinodyn.goal import Task
from kinodyn.goal.sections import MAX_DURATION, TICK
from kinodyn.planning.nlp.spline import Mesh, Spline, mean_accelerations
from kinodyn.planning.options import MESH, Meshing
from kinodyn.planning.route import Route, ends_of
from kinodyn.planning.seeds.meshing import easing_steps, graded_mesh, interval_counts
from kinodyn.planning.seeds.time_estimate import time_to_stop, timed


class DefaultSeed:
    """Initial guesses along one route: a smooth path through it, timed roughly."""

    def __init__(self, task: Task, route: Route) -> None:
        self._task, self._route = task, route
        self._path = timed(task, route)
        (rise, fall), path = self._path.ramps, self._path
        self._lead, self._trail = time_to_stop(task, task.start, task.start_velocity, task.start_acceleration), 0.0
        if task.target_velocity is not None:
            self._trail = time_to_stop(task, route[-1].end, task.target_velocity, task.target_acceleration)
        self._durations = np.diff(path.times[[0, *path.ends]])
        if rise + fall > self._durations.sum() and len(route) <= MESH.many_legs:
            # Jerk is the slow limit, so it holds back the legs between via points as it does the ends.
            ways = np.abs(np.diff(path.postures[[0, *path.ends]], axis=0))
            by_jerk = np.minimum(np.cbrt(4 * ways / task.limits.jerk).max(axis=1), max(rise, fall))
            self._durations[1:-1] = np.maximum(self._durations, by_jerk)[1:-1]
        self._durations[0] += rise / 2 + self._lead
        self._durations[-1] += fall / 2 + self._trail
        self._durations *= max(1.0, 2 * (rise + fall) / self._durations.sum())

    @property
    def duration(self) -> float:
        """[s] About the least time along the route."""
        return float(self._durations.sum())

    def spline(self) -> Spline:
        """On the mesh that the task starts with."""
        return self.on(self.mesh())

    def mesh(self, options: Meshing = MESH) -> Mesh:
        """The mesh that the task starts with."""
        task, path = self._task, self._path
        counts = interval_counts(task, self._route, options)
        rises = (path.rises[0] + self._lead, path.rises[1] + self._trail)
        if task.duration is None:
            if self.duration > MAX_DURATION / 2:
                reason = f"At these limits the move takes about {self.duration:.3g} s, too long to plan."
                raise PlanningError(reason, needed=self.duration, limit=MAX_DURATION / 2)
            # From a moving start any joint may have to turn round at once, whichever way the route goes.
            ramps = (max(path.ramps[0], _longest_ramp(task) * (self._lead > 0)), path.ramps[1])
            return graded_mesh(counts, self._durations, rises, ramps, easing_steps(task, 2 * ramps[0] + TICK))
        if task.objective == "smooth":
            durations = np.maximum(self._durations, 0.02 * self.duration / len(counts))
            return graded_mesh(
                counts, durations * task.duration / durations.sum(), (task.duration, task.duration), None
            )
        # Least effort hurries to where gravity costs least and back, so the ends still want the finer mesh.
        hurry = options.hurry * max(self.duration / len(counts), 0.3)
        durations = np.maximum(self._durations, 0.02 * self.duration / len(counts))
        durations *= task.duration / durations.sum()
        return graded_mesh(counts, durations, (hurry, hurry), None, easing_steps(task, durations[0] / counts[0]))

    def on(self, mesh: Mesh) -> Spline:
        """On `mesh`, whose legs may take other times than the estimate."""
        path = self._path
        times = path.times[[0, *path.ends]]
        times[0] -= path.ramps[0] / 2 + self._lead / 2
        times[-1] += path.ramps[1] / 2 + self._trail / 2
        positions = path.at(np.interp(mesh.times, mesh.times[[0, *mesh.ends]], times))
        accelerations = mean_accelerations(mesh.times, positions)
        return Spline.through(self._task, mesh, accelerations, ends_of(self._route))


def stopping_guess(task: Task) -> Spline:
    """Every joint slowing down evenly from the task's start, to rest wherever that ends."""
    duration = max(time_to_stop(task, task.start, task.start_velocity, task.start_acceleration), TICK)
    ramp = _longest_ramp(task)
    lead = easing_steps(task, 2 * ramp + TICK)
    mesh = graded_mesh([MESH.for_time[0]], np.array([duration + ramp]), (duration, duration), (ramp, ramp), lead)
    accelerations = np.tile(-task.start_velocity / mesh.duration, (len(mesh.times), 1))
    return Spline.through(task, mesh, accelerations, (task.start + task.start_velocity * mesh.duration / 2)[None])


def _longest_ramp(task: Task) -> float:
    """[s] The longest that a joint takes to reach its full acceleration."""
    limits = task.limits
    with np.errstate(invalid="ignore"):
        ramps = np.fmin(limits.acceleration / limits.jerk, np.sqrt(limits.velocity / limits.jerk))
        ramps = np.append(ramps, 0.5 * limits.effort / limits.effort_rate)
    return float(ramps[np.isfinite(ramps)].max(initial=0.0))
