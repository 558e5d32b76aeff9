"""The curve that is timed: the least bent one within a tolerance of a polyline, or the polyline with its stops."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.interpolate import BSpline
from scipy.linalg import solveh_banded

from kinodyn.arrays import Array, Indices
from kinodyn.errors import InputError
from kinodyn.model import Limits
from kinodyn.retiming.banded import Basis, Model, minimise
from kinodyn.retiming.polyline import Polyline

# Shares of the tolerance. What they leave is for the curve between its samples, and for the motion's quintics.
_SIMPLIFIED, _FITTED, _TUBE, _ACCEPTED = 0.04, 0.6, 0.9, 0.95
_AT_REST = 5e-7  # [rad/s or rad/s²] half of what `verify` lets a start be off
_LAUNCH_TIME = 0.15  # [s] about how long the speed of a moving start lasts
_SAMPLES = 4  # on each span between knots
_MAX_ROUNDS = 60
MAX_KNOTS = 10_000
MAX_STOPS = 500
_FEW_KNOTS = 150  # up to here, twice as many cost little and give a slightly faster path


class Launch(NamedTuple):
    """A moving start: ṡ, s̈ if it is given, and the q′ and q″, each (n,), with which the path must leave."""

    speed: float
    acceleration: float | None
    direction: Array
    bend: Array | None

    @classmethod
    def of(cls, velocity: Array, acceleration: Array | None) -> "Launch | None":
        """For the joints' state, in which an `acceleration` of None is free. None from rest."""
        speed = float(np.linalg.norm(velocity))
        if speed < _AT_REST:
            return None
        direction = velocity / speed
        if acceleration is None:
            return cls(speed, None, direction, None)
        along = float(acceleration @ direction)
        return cls(speed, along, direction, (acceleration - along * direction) / speed**2)

    def goes_straight(self, direction: Array) -> bool:
        """Whether a straight path with this q′ starts in the same state."""
        bend = 0.0 if self.bend is None else np.abs(self.bend).max()
        miss = np.abs(direction - self.direction).max() * max(self.speed, abs(self.acceleration or 0.0))
        return bool(max(miss, bend * self.speed**2) < _AT_REST)

    def coefficients(self, start: Array, knots: Array) -> Array:
        """The first two or three of a clamped cubic B-spline on `knots` that leaves `start` so."""
        first, second = knots[1] - knots[0], knots[2] - knots[0]
        fixed = [start, start + first / 3 * self.direction]
        if self.bend is not None:
            fixed.append(fixed[1] + second / 3 * (self.direction + first / 2 * self.bend))
        return np.array(fixed)


@dataclass(frozen=True, eq=False)
class Path:
    """A cubic q(s) on each span between `knots`. It is C² except at the knots `stops`, which include both ends."""

    knots: Array
    derivatives: Array
    """(4, spans, n): q and its derivatives at the start of each span."""
    stops: Indices
    end: Array
    launch: Launch | None = None
    """With one, the first knot is no stop after all."""

    def at(self, spans: Indices, places: Array) -> Array:
        """(4, K, n): q, q′, q″ and q‴ of the cubics of K `spans`, which may be read beyond their ends."""
        q, first, second, third = self.derivatives[:, spans]
        x = (places - self.knots[spans])[:, None]
        position = q + x * (first + x * (second / 2 + x * third / 6))
        return np.array([position, first + x * (second + x * third / 2), second + x * third, third])


def with_stops(polyline: Polyline, launch: Launch | None = None) -> Path:
    """The polyline itself, which can only be followed by stopping at every corner."""
    legs = polyline.without_straight_corners()
    if (count := len(legs.places) - 2) > MAX_STOPS:
        raise InputError(
            f"the path has {count:,} corners, and the limit for stopping at each is {MAX_STOPS}", field="tolerance"
        )
    straight = np.zeros_like(legs.directions)
    derivatives = np.array([legs.corners[:-1], legs.directions, straight, straight])
    return Path(legs.places, derivatives, np.arange(len(legs.places)), legs.corners[-1], launch)


def smoothed(
    polyline: Polyline, tolerance: float, limits: Limits, check: Callable[[], None], launch: Launch | None = None
) -> Path:
    """A path within the joints' ranges that has every joint within `tolerance` of `polyline` at the same s."""
    legs = polyline.simplified(_SIMPLIFIED * tolerance)
    if len(legs.places) == 2 and (launch is None or launch.goes_straight(legs.directions[0])):
        return with_stops(legs, launch)
    ranges = np.array(
        [np.minimum(limits.lower, legs.corners.min(axis=0)), np.maximum(limits.upper, legs.corners.max(axis=0))]
    )
    knots = np.linspace(0, legs.length, 5)
    for _ in range(_MAX_ROUNDS):
        check()
        fitted = _least_squares(legs, knots, ranges, launch)
        if not (far := _span_errors(fitted, legs, knots) > _FITTED * tolerance).any():
            break
        if len(knots := _halved(knots, far)) > MAX_KNOTS:
            cause = f"following the path within {tolerance:g} takes more than the limit of {MAX_KNOTS:,} pieces"
            raise InputError(f"{cause}; allow more, or split the path", field="tolerance")
    best = fitted
    if len(knots) <= _FEW_KNOTS:
        knots = _halved(knots, np.ones(len(knots) - 1, bool))
    relaxed = _least_bent(_least_squares(legs, knots, ranges, launch), legs, knots, tolerance, ranges, check, launch)
    if _span_errors(relaxed, legs, knots).max() <= _ACCEPTED * tolerance:
        best = relaxed
    knots = best.t[3:-3]
    derivatives = np.array([best(knots[:-1], nu=order) for order in range(4)])
    derivatives[0, 0] = legs.corners[0]
    return Path(knots, derivatives, np.array([0, len(knots) - 1]), legs.corners[-1], launch)


def samples_on(legs: Polyline, knots: Array, count: int) -> Array:
    return np.union1d(np.linspace(knots[:-1], knots[1:], count, endpoint=False), legs.places)


def _span_errors(spline: BSpline, legs: Polyline, knots: Array) -> Array:
    places = samples_on(legs, knots, 4 * _SAMPLES)
    return np.maximum.reduceat(
        np.abs(spline(places) - legs.at(places)).max(axis=1), np.searchsorted(places, knots[:-1])
    )


def _halved(knots: Array, which: np.ndarray) -> Array:
    """With the spans `which` halved, and then any that is over three times as long as a neighbour."""
    while which.any():
        knots = np.union1d(knots, ((knots[:-1] + knots[1:]) / 2)[which])
        spans = np.pad(np.diff(knots), 1, constant_values=np.inf)
        which = spans[1:-1] > 3 * np.minimum(spans[:-2], spans[2:])
    return knots


def spline_basis(knots: Array, places: Array, orders: tuple[int, ...]) -> Basis:
    """The derivatives of the given `orders` of the clamped cubic B-spline on `knots`."""
    columns = np.searchsorted(knots[1:-1], places, side="right") + np.arange(4)[:, None]
    # Of four consecutive B-splines, each is alone in its class modulo 4.
    classes = BSpline(np.pad(knots, 3, mode="edge"), np.eye(4)[np.arange(len(knots) + 2) % 4], 3)
    return Basis(
        columns, np.array([classes(places, nu=order)[np.arange(len(places)), columns % 4] for order in orders])
    )


def widths_of(places: Array) -> Array:
    return np.convolve(np.diff(places), [0.5, 0.5])


def _least_squares(legs: Polyline, knots: Array, ranges: Array, launch: Launch | None) -> BSpline:
    """The fit that meets both ends exactly. A spline lies between its coefficients, which keep to `ranges`."""
    places, size = samples_on(legs, knots, _SAMPLES), len(knots) + 2
    basis, widths = spline_basis(knots, places, (0,)), widths_of(places)
    coefficients = np.zeros((size, legs.corners.shape[1]))
    first = legs.corners[:1] if launch is None else launch.coefficients(legs.corners[0], knots)
    coefficients[: len(first)], coefficients[-1], free = first, legs.corners[-1], slice(len(first), -1)
    rest = (legs.at(places).T - [basis(column)[0] for column in coefficients.T]) * widths
    pull = np.array([basis.pulled_back(row[None], size) for row in rest]).T
    coefficients[free] = solveh_banded(basis.bands(widths[None, None], size)[:, free], pull[free], lower=True)
    return BSpline(np.pad(knots, 3, mode="edge"), np.clip(coefficients, *ranges), 3)


def _least_bent(
    fitted: BSpline,
    legs: Polyline,
    knots: Array,
    tolerance: float,
    ranges: Array,
    check: Callable[[], None],
    launch: Launch | None,
) -> BSpline:
    """Minimise ∫|q″|² ds in the tube about `legs`. The unknowns are each joint's changes to `fitted`, end to end.

    After a `launch` the arm cannot slow down for a sudden change of curvature, so there |q‴|² counts too.
    """
    places, (size, joints) = samples_on(legs, knots, _SAMPLES), fitted.c.shape
    orders = (0, 2) if launch is None else (0, 2, 3)
    fixed = 1 if launch is None else len(launch.coefficients(legs.corners[0], knots))
    one = spline_basis(knots, places, orders)
    movable = one.weights * ((one.columns >= fixed) & (one.columns < size - 1)) * tolerance
    basis = Basis(np.hstack([one.columns + joint * size for joint in range(joints)]), np.tile(movable, joints))
    offset = np.array([fitted(places) - legs.at(places), *(fitted(places, nu=order) for order in orders[1:])])
    offset = offset.transpose(0, 2, 1).reshape(len(orders), -1)
    # The small weight on the distance keeps a joint on its line where nothing is gained by leaving it.
    weights = np.outer([1e-3, 1.0], np.tile(widths_of(places), joints))
    if launch is not None:
        reach = launch.speed * _LAUNCH_TIME
        weights = np.vstack([weights, weights[1] * np.tile(reach**2 * np.exp(-places / reach), joints)])
    jacobian = np.zeros((len(orders), 1, offset.shape[1]))
    jacobian[0] = 1 / tolerance

    def model(readings: Array) -> Model:
        values = offset + readings
        cost = float(np.vdot(weights * values, values)) / 2 + 1e-6 * legs.length
        return Model(cost, weights * values, weights, values[:1] / tolerance, jacobian)

    room = np.clip((ranges[:, None] - fitted.c) / tolerance, -1e3, 1e3).transpose(0, 2, 1).reshape(2, -1)
    room += [[-1e-6], [1e-6]]
    inside = np.minimum(0.05, (room[1] - room[0]) / 2)
    guess = np.clip(0.0, room[0] + inside, room[1] - inside)
    tube = np.broadcast_to(np.array([-_TUBE, _TUBE])[:, None, None], (2, *jacobian.shape[1:]))
    change = minimise(model, basis, guess, room, tube, 1e-4, check)[0].reshape(joints, size).T
    change[:fixed] = change[-1] = 0
    return BSpline(fitted.t, np.clip(fitted.c + tolerance * change, *ranges), 3)
