"""A quick estimate of how fast a path can be followed, to within some ten per cent. It only makes guesses."""

from dataclasses import dataclass

import numpy as np

from kinodyn.arrays import Array, Indices
from kinodyn.goal import Task
from kinodyn.model import FRICTION_SPEED
from kinodyn.planning.options import SAMPLING
from kinodyn.planning.route import Route
from kinodyn.verification.checks.tool import tool_limits

_SAMPLES_A_LEG = 24
_LEAST_RESERVE = 0.1  # of a motor's torque, where gravity leaves less: a real motion swings through or goes round
_FASTEST = 1e4  # [rad/s, rad/s²] where nothing limits


@dataclass(frozen=True, eq=False)
class TimedPath:
    """K postures along a route, timed from rest to rest without regard to jerk."""

    postures: Array
    distances: Array
    """(K,) along the path in joint space, as are `speeds`."""
    speeds: Array
    times: Array
    ends: Indices
    """The sample at which each leg ends."""
    ramps: tuple[float, float]
    """[s] that the acceleration takes to rise at the start, and to fall at the end."""
    rises: tuple[float, float]
    """[s] that the speed takes to rise, and to fall."""

    def at(self, times: Array) -> Array:
        """Postures (M, n) at M times [s]."""
        times = np.clip(times, 0, self.times[-1])
        piece = np.searchsorted(self.times[1:-1], times, side="right")
        since, step = times - self.times[piece], self.times[piece + 1] - self.times[piece]
        before, after = self.speeds[piece], self.speeds[piece + 1]
        share = since / step * (2 * before + (after - before) * since / step) / (before + after)
        return self.postures[piece] + share[:, None] * (self.postures[piece + 1] - self.postures[piece])


def least_times(distance: Array, speed: Array, rate: Array) -> Array:
    """[s] from rest to rest over each distance, under a finite limit on its speed and on its acceleration."""
    return np.where(distance * rate > speed**2, distance / speed + speed / rate, 2 * np.sqrt(distance / rate))


def usable_rates(task: Task) -> tuple[Array, Array]:
    """Each joint's speed and acceleration limit, (n,) and finite, with what its motor can give at the start."""
    inertia = np.maximum(task.robot.mass_matrix(task.start).diagonal(), 1e-9)
    rates = np.minimum(np.minimum(task.limits.acceleration, 0.6 * task.limits.effort / inertia), _FASTEST)
    return np.minimum(task.limits.velocity, 1e3), rates


def time_to_stop(task: Task, posture: Array, velocity: Array, acceleration: Array | None) -> float:
    """[s] Roughly, from this state, each part (n,), to rest."""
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


def timed(task: Task, route: Route) -> TimedPath:
    """A smooth path through `route`, timed by one forward and one backward pass over the limits."""
    robot, limits = task.robot, task.limits
    postures, ends = _sampled(route)
    moves = np.diff(postures, axis=0)
    lengths = np.maximum(np.linalg.norm(moves, axis=1), 1e-12)
    along = moves / lengths[:, None]
    bend = np.zeros_like(along)
    bend[1:] = 2 * np.diff(along, axis=0) / (lengths[1:] + lengths[:-1])[:, None]
    if any(leg.corners is not None for leg in route):
        bend *= SAMPLING.bend  # The optimiser rounds a sampled path's corners, so the arm will not slow down for them.
    rest = np.zeros_like(along)
    states = np.tile(postures[:-1], (3, 1)), np.vstack([rest, rest, along]), np.vstack([rest, along, bend])
    torques = robot.inverse_dynamics(*states) - robot.friction_torque(states[1])
    weight, inertial, whirling = torques.reshape(3, -1, robot.dof)
    inertial, whirling = inertial - weight, whirling - weight

    def most(limit: Array, use: Array) -> Array:
        return 1 / np.maximum((np.abs(use) / limit).max(axis=-1), 1 / _FASTEST)

    def reserve(use: Array) -> Array:
        return np.maximum(limits.effort - np.sign(use) * weight - robot.friction, _LEAST_RESERVE * limits.effort)

    kinematic = most(limits.acceleration, along)
    speeding, braking = (np.minimum(kinematic, most(reserve(sign * inertial), inertial)) for sign in (1, -1))
    usable = limits.effort - robot.friction
    spare = np.maximum(usable - np.sign(along) * weight, _LEAST_RESERVE * usable)
    with np.errstate(divide="ignore", invalid="ignore"):
        against_losses = np.where(robot.damping > 0, np.maximum(spare / robot.damping, FRICTION_SPEED), np.inf)
    near_the_ends = np.maximum(robot.speed_envelope.allowed(postures[:-1], along), FRICTION_SPEED)
    top = most(np.minimum(np.minimum(limits.velocity, near_the_ends), against_losses), along) ** 2
    for limit in tool_limits(task):
        if limit.order:
            top = np.minimum(top, np.maximum(limit.share(postures[:-1], along, bend), 1e-15) ** (-2 / limit.order))
        if limit.order == 2:
            rate = 1 / np.maximum(limit.share(postures[:-1], rest, along), 1e-15)
            speeding, braking = np.minimum(speeding, rate), np.minimum(braking, rate)
    top = np.minimum(top, np.minimum(most(limits.acceleration, bend), most(reserve(whirling), whirling)))

    # The square of the speed grows by at most twice the acceleration times the distance, forwards and backwards.
    squares = np.concatenate([[0.0], top[1:], [0.0]])
    gain, loss = (np.concatenate([[0.0], np.cumsum(2 * rate * lengths)]) for rate in (speeding, braking))
    squares = gain + np.minimum.accumulate(squares - gain)
    squares = np.minimum.accumulate((squares + loss)[::-1])[::-1] - loss
    speeds = np.sqrt(np.maximum(squares, 1e-16))
    times = np.concatenate([[0.0], np.cumsum(2 * lengths / (speeds[1:] + speeds[:-1]))])

    rates = np.array([speeding[0], braking[-1]])
    peaks = np.array([speeds[: ends[0] + 1].max(), speeds[(0, *ends)[-2] :].max()])
    with np.errstate(divide="ignore"):
        slowness = np.maximum(np.abs(along[[0, -1]]) / limits.jerk, np.abs(inertial[[0, -1]]) / limits.effort_rate)
    slowness = slowness.max(axis=1)
    short = np.cbrt(lengths.sum() * slowness / 2)  # a move too short to reach the full acceleration
    ramps = np.minimum(np.minimum(rates * slowness, np.sqrt(peaks * slowness)), short)
    distances = np.concatenate([[0.0], np.cumsum(lengths)])
    return TimedPath(postures, distances, speeds, times, ends, tuple(ramps.tolist()), tuple((peaks / rates).tolist()))


def _sampled(route: Route) -> tuple[Array, Indices]:
    """Postures on a smooth curve through the route's, which never swings past one of them; and each leg's last."""
    nodes = np.vstack([route[0].path[0], *(leg.path[1:] for leg in route)])
    chords = np.diff(nodes, axis=0)
    spans = np.sqrt(np.maximum(np.linalg.norm(chords, axis=1, keepdims=True), 1e-12))
    slopes = chords / spans
    product = slopes[1:] * slopes[:-1]
    harmonic = 2 * np.maximum(product, 0) / np.where(product > 0, slopes[1:] + slopes[:-1], 1)
    tangents = np.vstack([slopes[0], harmonic, slopes[-1]])

    places, first = [np.zeros(1)], 0
    for leg in route:
        pieces = len(leg.path) - 1
        count = max(_SAMPLES_A_LEG, 2 * pieces)
        even = np.arange(1, count + 1) / count
        places.append(first + pieces * (1 - np.cos(np.pi * even)) / 2)
        first += pieces
    ends = np.cumsum([len(place) for place in places[1:]])
    place = np.concatenate(places)
    piece = np.minimum(place.astype(np.intp), len(chords) - 1)
    s = (place - piece)[:, None]
    bulge = spans[piece] * ((1 - s) * tangents[piece] - s * tangents[piece + 1]) + (2 * s - 1) * chords[piece]
    return nodes[piece] + s * (chords[piece] + (1 - s) * bulge), ends
