"""A quick estimate of how fast a path can be followed, to within some ten per cent. It only makes guesses."""

from dataclasses import dataclass

import numpy as np

from kinodyn.arrays import Array, Indices
from kinodyn.goal import Task
from kinodyn.model import FRICTION_SPEED
from kinodyn.planning.routing.route import Route

_SAMPLES_A_LEG = 24
_LEAST_RESERVE = 0.1  # of a motor's torque, where gravity leaves less: a real motion swings through or goes round
_FASTEST = 1e4  # [rad/s, rad/s²] where nothing limits


@dataclass(frozen=True, eq=False)
class Pacing:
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


def pace(task: Task, route: Route) -> Pacing:
    robot, limits = task.robot, task.limits
    postures, ends = _sampled(route)
    moves = np.diff(postures, axis=0)
    lengths = np.maximum(np.linalg.norm(moves, axis=1), 1e-12)
    along = moves / lengths[:, None]
    bend = np.zeros_like(along)
    bend[1:] = 2 * np.diff(along, axis=0) / (lengths[1:] + lengths[:-1])[:, None]
    rest = np.zeros_like(along)
    states = np.tile(postures[:-1], (3, 1)), np.vstack([rest, rest, along]), np.vstack([rest, along, bend])
    torques = robot.inverse_dynamics(*states) - robot.friction_torque(states[1])
    weight, inertial, whirling = torques.reshape(3, -1, robot.dof)
    inertial, whirling = inertial - weight, whirling - weight

    def most(room: Array, use: Array) -> Array:
        return 1 / np.maximum((np.abs(use) / room).max(axis=-1), 1 / _FASTEST)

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
    if np.isfinite(task.tip_speed):
        tip_moves = np.linalg.norm(np.diff(robot.fk(postures)[:, :3, 3], axis=0), axis=1)
        top = np.minimum(top, (task.tip_speed * lengths / np.maximum(tip_moves, 1e-15)) ** 2)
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
    return Pacing(postures, distances, speeds, times, ends, tuple(ramps.tolist()), tuple((peaks / rates).tolist()))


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
        even = np.arange(1, (count := max(_SAMPLES_A_LEG, 2 * pieces)) + 1) / count
        places.append(first + pieces * (1 - np.cos(np.pi * even)) / 2)
        first += pieces
    ends = np.cumsum([len(place) for place in places[1:]])
    place = np.concatenate(places)
    piece = np.minimum(place.astype(np.intp), len(chords) - 1)
    s = (place - piece)[:, None]
    bulge = spans[piece] * ((1 - s) * tangents[piece] - s * tangents[piece + 1]) + (2 * s - 1) * chords[piece]
    return nodes[piece] + s * (chords[piece] + (1 - s) * bulge), ends
