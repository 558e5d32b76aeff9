"""The spline from which the optimiser starts."""

import numpy as np

from kinodyn.arrays import Array
from kinodyn.errors import PlanningError
from kinodyn.goal import Task
from kinodyn.goal.sections import MAX_DURATION, TICK
from kinodyn.planning.nlp.spline import Mesh, Spline, mean_accelerations
from kinodyn.planning.routing.route import Route, ends_of
from kinodyn.planning.seeds.meshing import easing_steps, graded_mesh, interval_counts
from kinodyn.planning.seeds.time_estimate import Pacing, pace

_STOPPING_INTERVALS = 12


class Guesser:
    """Guesses along one route."""

    def __init__(self, task: Task, route: Route) -> None:
        self._task, self._route = task, route
        self._pacing: Pacing = pace(task, route)
        (rise, fall), pacing = self._pacing.ramps, self._pacing
        self._lead, self._trail = time_to_stop(task, task.start, task.start_velocity, task.start_acceleration), 0.0
        if task.target_velocity is not None:
            self._trail = time_to_stop(task, route[-1].end, task.target_velocity, task.target_acceleration)
        self._durations = np.diff(pacing.times[[0, *pacing.ends]])
        self._durations[0] += rise / 2 + self._lead
        self._durations[-1] += fall / 2 + self._trail
        self._durations *= max(1.0, 2 * (rise + fall) / self._durations.sum())

    @property
    def duration(self) -> float:
        """[s] About the least time along the route."""
        return float(self._durations.sum())

    def spline(self) -> Spline:
        task, pacing = self._task, self._pacing
        counts = interval_counts(task, self._route)
        rises = (pacing.rises[0] + self._lead, pacing.rises[1] + self._trail)
        if task.duration is None:
            if self.duration > MAX_DURATION / 2:
                reason = f"At these limits the move takes about {self.duration:.3g} s, too long to plan."
                raise PlanningError(reason, needed=self.duration, limit=MAX_DURATION / 2)
            # From a moving start any joint may have to turn round at once, whichever way the route goes.
            ramps = (max(pacing.ramps[0], _longest_ramp(task) * (self._lead > 0)), pacing.ramps[1])
            return self.on(graded_mesh(counts, self._durations, rises, ramps, easing_steps(task, 2 * ramps[0] + TICK)))
        # Least effort hurries to where gravity costs least and back, so the ends still want the finer mesh.
        hurry = max(self.duration / len(counts), 0.3)
        durations = np.maximum(self._durations, 0.02 * self.duration / len(counts))
        durations *= task.duration / durations.sum()
        return self.on(
            graded_mesh(counts, durations, (hurry, hurry), None, easing_steps(task, durations[0] / counts[0]))
        )

    def on(self, mesh: Mesh) -> Spline:
        pacing = self._pacing
        paced = pacing.times[[0, *pacing.ends]]
        paced[0] -= pacing.ramps[0] / 2 + self._lead / 2
        paced[-1] += pacing.ramps[1] / 2 + self._trail / 2
        positions = pacing.at(np.interp(mesh.times, mesh.times[[0, *mesh.ends]], paced))
        accelerations = mean_accelerations(mesh.times, positions)
        return Spline.through(self._task, mesh, accelerations, ends_of(self._route))


def stopping_guess(task: Task) -> Spline:
    """Every joint slowing down evenly from the task's start, to rest wherever that ends."""
    duration = max(time_to_stop(task, task.start, task.start_velocity, task.start_acceleration), TICK)
    ramp = _longest_ramp(task)
    lead = easing_steps(task, 2 * ramp + TICK)
    mesh = graded_mesh([_STOPPING_INTERVALS], np.array([duration + ramp]), (duration, duration), (ramp, ramp), lead)
    accelerations = np.tile(-task.start_velocity / mesh.duration, (len(mesh.times), 1))
    return Spline.through(task, mesh, accelerations, (task.start + task.start_velocity * mesh.duration / 2)[None])


def wandering(task: Task, spline: Spline, random: np.random.Generator) -> Spline:
    """`spline` with a smooth random detour, to look for another local optimum or a swing."""
    mesh = spline.mesh
    reach = np.minimum(task.limits.upper - task.limits.lower, 2 * np.pi) / 4
    harmonics = np.arange(1, 5)
    phases = np.pi * mesh.times[:, None] / mesh.duration
    waves = np.sin(phases) * np.sin(harmonics * phases) / np.sqrt(harmonics)
    detour = waves @ random.normal(size=(len(harmonics), len(reach))) * reach
    positions = np.clip(spline.positions + detour, task.limits.lower, task.limits.upper)
    return Spline.through(task, mesh, mean_accelerations(mesh.times, positions), spline.postures)


def _longest_ramp(task: Task) -> float:
    """[s] The longest that a joint takes to reach its full acceleration."""
    limits = task.limits
    with np.errstate(invalid="ignore"):
        ramps = np.fmin(limits.acceleration / limits.jerk, np.sqrt(limits.velocity / limits.jerk))
        ramps = np.append(ramps, 0.5 * limits.effort / limits.effort_rate)
    return float(ramps[np.isfinite(ramps)].max(initial=0.0))


def time_to_stop(task: Task, posture: Array, velocity: Array, acceleration: Array | None) -> float:
    """[s], roughly."""
    accelerating = acceleration is not None and acceleration.any()
    if not (velocity.any() or accelerating):
        return 0.0
    limits, robot = task.limits, task.robot
    reserve = np.maximum(limits.effort - np.abs(robot.gravity_torque(posture)), 0.1 * limits.effort)
    braking = np.maximum(
        np.abs(velocity) / limits.acceleration, np.abs(robot.mass_matrix(posture) @ velocity) / reserve
    )
    easing = np.abs(acceleration) / limits.jerk if acceleration is not None else 0.0
    return float((np.maximum(braking, 2 * np.sqrt(np.abs(velocity) / limits.jerk)) + 2 * easing).max())
