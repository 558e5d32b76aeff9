"""The joints' path along a course: a cubic B-spline q(s), by Gauss-Newton steps on a banded system.

It minimises the squared shares of the tolerances and of the joints' limits on speed, acceleration and jerk. Where a
share is too large, its weight grows (Lawson's method). So the tip is on the course wherever that is easy, and uses its
tolerances at corners and beside singularities. A free spin or a seventh joint goes wherever the joints move least.
"""

from collections.abc import Sequence

import numpy as np
from scipy.interpolate import BSpline
from scipy.linalg import LinAlgError, solveh_banded
from scipy.sparse import csr_array

from kinodyn.arrays import Array
from kinodyn.collision.checker import CollisionChecker
from kinodyn.errors import PlanningError, Refusal
from kinodyn.goal import Task
from kinodyn.planning.process.branches import Branch
from kinodyn.planning.process.course import Course
from kinodyn.planning.process.tip import Tip, feature_weights, features_of, shares
from kinodyn.planning.seeds.time_estimate import usable_rates
from kinodyn.progress import Run
from kinodyn.retiming.banded import Basis
from kinodyn.retiming.polyline import Polyline
from kinodyn.retiming.smoothing import Launch, spline_basis, widths_of
from kinodyn.verification.checks.boundaries import ROUNDING
from kinodyn.verification.numerics.passes import VIA_TOLERANCE

_SAMPLES = 3  # on each span
_ITERATIONS, _SETTLING = 60, 25  # after the second, no weight falls and steps are damped more and more
_AIM, _ENOUGH = 0.8, 0.9  # of the tolerances. The rest is for what lies between the samples
_RATE_AIM, _MOST_RATE_WEIGHT = 0.6, 1e3
_ROUNDING = 0.7  # [m/rad] the least weight of q‴, in tolerances squared
_LONGEST_STEP, _SETTLED = 0.2, 3e-4  # [rad or m]
_EXACT = 1e7  # times the stiffness of the tolerance: the weight of a waypoint that must be met
_UNEVEN = 0.05  # of the tip's way in s: it weighs as much as a joint at its limit
_RISE_TIME = 0.02  # [s] stands in for a jerk limit
_FROM_LIMITS, _FROM_OBSTACLES = 0.03, 0.004  # [rad or m] and [m] that are kept if they can be


class Fit:
    """The spline for one `branch` of a course. With `checkers`, one for each leg, it also keeps clear."""

    def __init__(
        self,
        task: Task,
        course: Course,
        tip: Tip,
        branch: Branch,
        launch: Launch | None = None,
        checkers: Sequence[CollisionChecker] = (),
    ) -> None:
        self._task = task
        self._course = course
        self._tip = tip
        self._checkers = checkers
        seed, given = _through_given_postures(task, course, branch)
        self._knots = course.knots(seed.places, seed.corners)
        own = np.union1d(np.linspace(self._knots[:-1], self._knots[1:], _SAMPLES, endpoint=False), course.corners)
        # The waypoints are samples once more, at the end, with targets of their own.
        self._places = np.append(own, course.junctions)
        self._inner = len(own)
        self._widths = np.append(widths_of(own), np.full(len(course.junctions), course.coarsest / 100))
        self._targets, self._weights = course.at(self._places)
        self._is_exact = np.zeros(len(self._places), dtype=bool)
        self._held = np.zeros(len(self._places))
        self._postures = np.zeros((len(self._places), task.robot.dof))
        for index, posture in enumerate(given):
            self._pin(index, posture)

        padded = np.pad(self._knots, 3, mode="edge")
        self._x = seed.at(np.convolve(padded[1:-1], np.ones(3) / 3, "valid"))
        self._is_fixed = np.zeros(len(self._x), dtype=bool)
        first = [] if given[0] is None else [given[0]] if launch is None else launch.coefficients(given[0], self._knots)
        for index, posture in [*enumerate(first), (-1, given[-1])]:
            if posture is not None:
                self._x[index], self._is_fixed[index] = posture, True
        self._system = _BandedSystem(spline_basis(self._knots, self._places, (0, 1, 2, 3)), len(self._x))

        speeds, rates = usable_rates(task)
        limits = np.array([speeds, rates, np.minimum(task.limits.jerk, rates / _RISE_TIME)])
        paces = course.paces(self._places) * (np.arange(len(self._places)) < self._inner)
        self._to_shares = paces[:, None] ** np.arange(1, 4)[:, None, None] / limits[:, None]
        self._is_paced = np.array([leg.is_paced for leg in course.legs])[course.leg_at(self._places)] & (paces > 0)
        self._tip_rates = course.tip_rates(self._places)
        self._tube_weights = np.ones((len(self._places), 2))
        self._rate_weights = np.ones(self._to_shares.shape)
        # However slow a feed is, a corner is rounded over several spans.
        tolerances = 1 / course.at(self._places)[1][:, :1]
        self._least_jerk_weights = course.stiffness * (_ROUNDING * tolerances**2) ** 2 * self._is_paced[:, None]
        self._wall_weights = np.ones(len(self._places))

    def spline(self, run: Run) -> BSpline:
        """q(s) within the tolerances, or else a `PlanningError` that says where it strays."""
        damping = 0.1 * (self._to_shares[0] ** 2).mean(axis=0) / self._course.junctions[-1] ** 2
        worst = np.full((len(self._places), 2), np.inf)
        moved, is_steady = np.inf, False
        for iteration in range(_ITERATIONS):
            run.iterate(np.nan)
            readings = self._system.readings(self._x)
            features, jacobians = self._tip.linearised(readings[0])
            evenness = self._evenness(jacobians[:, :3], readings[1])
            errors, jacobians = (features - self._targets) * self._weights, jacobians * self._weights[..., None]
            worst = shares(errors) * ~self._is_exact[:, None]
            if moved < _SETTLED and is_steady and worst.max() <= _ENOUGH:
                break
            try:
                step, is_walled = self._step(
                    readings, errors, jacobians, evenness, damping * 2.0 ** max(iteration - 6, 0)
                )
            except (LinAlgError, ValueError):
                break
            moved = float(np.abs(step).max())
            step *= min(_LONGEST_STEP / max(moved, 1e-12), 1.0)
            self._x += step
            changes = self._system.readings(step)
            expected = errors + np.einsum("kfj,kj->kf", jacobians, changes[0])
            is_settling = iteration >= _SETTLING
            is_steady = moved < _LONGEST_STEP and self._reweigh(expected, readings + changes, is_settling)
            is_steady &= is_settling or not is_walled
        if not worst.max() <= (1 + _ENOUGH) / 2:
            raise self._strays(worst)
        limits = self._task.reachable
        inside = np.where(self._is_fixed[:, None], self._x, np.clip(self._x, limits.lower, limits.upper))
        return BSpline(np.pad(self._knots, 3, mode="edge"), inside, 3)

    def _pin(self, index: int, posture: Array | None) -> None:
        """Give the sample of one waypoint its own target. The course's two ends are met exactly."""
        point, row = self._course.waypoints[index], self._inner + index
        is_end = index in (0, len(self._course.legs))
        if posture is not None:
            self._postures[row], self._held[row] = posture, _EXACT / VIA_TOLERANCE**2
            self._weights[row] = 0.0
            return
        self._targets[row], axes = features_of(point)
        tolerances = np.array([point.tolerance or VIA_TOLERANCE, point.angle or VIA_TOLERANCE])
        if not is_end:  # The legs change where it is passed best, which must be within the tolerances of both.
            tightest = 1 / max(leg.weights[0] for leg in self._course.legs[index - 1 : index + 1])
            tolerances *= min(tightest / tolerances[0], 1.0)
        if is_end and not (point.tolerance or point.angle > 2 * ROUNDING[1]):
            self._is_exact[row] = True
            self._weights[row] = np.sqrt(_EXACT) * feature_weights(axes, *ROUNDING)
        else:
            self._weights[row] = feature_weights(axes, *tolerances)
            if is_end:  # What has no tolerance of its own is still exact.
                exact = np.repeat([not point.tolerance, not point.angle], [3, 9])
                self._weights[row] *= np.where(exact, 1e3, 1.0)

    def _step(
        self, readings: Array, errors: Array, jacobians: Array, evenness: tuple[Array, Array], damping: Array
    ) -> tuple[Array, bool]:
        """The change of the coefficients (size, n), and whether a joint's limit or an obstacle is still broken."""
        q, limits = readings[0], self._task.reachable
        weighted = jacobians * (self._course.stiffness * np.repeat(self._tube_weights, [3, 9], axis=1))[..., None]
        curvature = jacobians.swapaxes(1, 2) @ weighted
        slope = np.einsum("kfj,kf->kj", weighted, errors)

        margin = np.minimum(_FROM_LIMITS, (limits.upper - limits.lower) / 4)
        excess = q - np.clip(q, limits.lower + margin, limits.upper - margin)
        walls = (excess != 0) * self._wall_weights[:, None] / _FROM_LIMITS**2
        is_broken = (np.abs(excess) > 0.97 * margin).any(axis=1)
        slope += walls * excess + self._held[:, None] * (q - self._postures)
        legs = self._course.leg_at(self._places)
        for leg, checker in enumerate(self._checkers):
            own = np.flatnonzero(legs == leg)
            near = checker.contacts(q[own], _FROM_OBSTACLES)
            rows = own[near.sample]
            push = near.jacobian * (self._wall_weights[rows] / _FROM_OBSTACLES**2)[:, None]
            np.add.at(curvature, rows, push[:, :, None] * near.jacobian[:, None])
            np.add.at(slope, rows, push * (near.distance - _FROM_OBSTACLES)[:, None])
            is_broken[rows[near.distance < _FROM_OBSTACLES / 8]] = True
        self._wall_weights[is_broken] = np.minimum(3 * self._wall_weights[is_broken], 1e4)

        rates = self._rate_weights * self._to_shares**2
        rates[2] = np.maximum(rates[2], self._least_jerk_weights)
        diagonals = np.concatenate([(walls + self._held[:, None] + damping)[None], rates]) * self._widths[:, None]
        slopes = np.concatenate([slope[None], rates * readings[1:]]) * self._widths[:, None]
        slopes[1] += evenness[1] * self._widths[:, None]
        curvatures = np.array([curvature, evenness[0]]) * self._widths[:, None, None]
        step = self._system.solve(curvatures, diagonals, slopes, self._is_fixed)
        return step, bool((self._wall_weights[is_broken] < 1e4).any())

    def _evenness(self, jacobians: Array, first: Array) -> tuple[Array, Array]:
        """The curvature (K, n, n) and the slope (K, n), by q′, of what keeps the tip's speed even on a leg with a feed.

        Without it a corner is rounded by slowing down in s, which a feed does not allow.
        """
        velocities = np.einsum("kfj,kj->kf", jacobians, first)
        speeds = np.maximum(np.linalg.norm(velocities, axis=1), 1e-9)
        rows = np.einsum("kf,kfj->kj", velocities / speeds[:, None], jacobians)
        weighted = rows * (self._is_paced * self._rate_weights.max(axis=(0, 2)) / _UNEVEN**2)[:, None]
        return weighted[:, :, None] * rows[:, None], weighted * (speeds - self._tip_rates)[:, None]

    def _reweigh(self, errors: Array, readings: Array, is_settling: bool) -> bool:
        """By the shares that the last step should have left. Returns whether no weight has much further to go."""
        used = np.where(self._is_exact[:, None], _AIM, shares(errors)) / _AIM
        before = self._tube_weights
        factors = np.where(used > 1, np.minimum(used**2, 30.0), 1.0 if is_settling else np.maximum(used, 0.3))
        self._tube_weights = np.clip(before * factors, 1.0, 1e12)
        if is_settling:
            return True
        strain = np.abs(readings[1:] * self._to_shares) * self._is_paced[:, None] / _RATE_AIM
        is_strained = ((strain > 1.1) & (self._rate_weights < _MOST_RATE_WEIGHT)).any()
        self._rate_weights = np.minimum(self._rate_weights * np.clip(strain, 1.0, 2.0) ** 2, _MOST_RATE_WEIGHT)
        is_slack = ((before > 2) & (used.max(axis=0) < 0.85)).any()
        return not (is_strained or is_slack)

    def _strays(self, worst: Array) -> PlanningError:
        sample, part = np.unravel_index(np.nan_to_num(worst, nan=np.inf).argmax(), worst.shape)
        reason = (
            f"No smooth path of the joints was found that keeps to the {('tolerance', 'angle')[part]} "
            f"{self._course.where(self._places[sample])}, though one may exist."
        )
        return PlanningError(reason, Refusal.NOT_FOUND)


def _through_given_postures(task: Task, course: Course, branch: Branch) -> tuple[Polyline, list[Array | None]]:
    """The branch, bent to pass the waypoints that are postures; and for each waypoint that posture, or None."""
    seed = Polyline(branch.places, branch.postures)
    reached = seed.at(course.junctions)
    given = [
        None if point.joints is None else own + task.robot.short_way(point.joints - own)
        for point, own in zip(course.waypoints, reached, strict=True)
    ]
    misses = np.array(
        [0 * own if posture is None else posture - own for posture, own in zip(given, reached, strict=True)]
    )
    for point, miss, weights in zip(course.waypoints, misses, course.at(course.junctions)[1], strict=True):
        if np.abs(miss).max() > 0.5 and weights.all() and task.robot.dof <= 6:
            name = task.robot.joint_names[int(np.abs(miss).argmax())]
            reason = (
                f"The path arrives at {point.field} in another posture, with {name} {np.abs(miss).max():.3g} away from "
                "the one that is given. Give its pose instead."
            )
            raise PlanningError(reason, Refusal.UNREACHABLE, joint=name)
    return Polyline(seed.places, seed.corners + Polyline(course.junctions, misses).at(seed.places)), given


class _BandedSystem:
    """Least squares in the `size` coefficients (size, n) of a spline, which K samples read with three derivatives."""

    def __init__(self, basis: Basis, size: int) -> None:
        samples = np.arange(basis.columns.shape[1])
        shape = len(samples), size
        self._read = [
            csr_array((weights.ravel(), (np.tile(samples, 4), basis.columns.ravel())), shape)
            for weights in basis.weights
        ]
        # Row 4·c + d sums what couples the coefficients c and c + d.
        first, second = np.triu_indices(4)
        places = (4 * basis.columns[first] + (second - first)[:, None]).ravel(), np.tile(samples, len(first))
        self._couple = [
            csr_array(((weights[first] * weights[second]).ravel(), places), (4 * size, len(samples)))
            for weights in basis.weights
        ]

    def readings(self, x: Array) -> Array:
        """(4, K, n): q and its derivatives by s."""
        return np.array([matrix @ x for matrix in self._read])

    def solve(self, curvatures: Array, diagonals: Array, slopes: Array, is_fixed: np.ndarray) -> Array:
        """The Newton step. `curvatures` (2, K, n, n) are by q and q′; `diagonals` and `slopes` are (4, K, n)."""
        size, n = len(is_fixed), curvatures.shape[2]
        flat = curvatures.reshape(2, -1, n * n)
        blocks = (self._couple[0] @ flat[0] + self._couple[1] @ flat[1]).reshape(size, 4, n, n)
        own = sum(matrix @ diagonal for matrix, diagonal in zip(self._couple, diagonals, strict=True))
        blocks[..., range(n), range(n)] += np.reshape(own, (size, 4, n))
        gradient = np.sum([matrix.T @ slope for matrix, slope in zip(self._read, slopes, strict=True)], axis=0)
        is_free = np.append(~is_fixed, np.zeros(3, dtype=bool))
        blocks *= (is_free[:size, None] & is_free[np.arange(size)[:, None] + np.arange(4)])[..., None, None]
        blocks[is_fixed, 0] = np.eye(n)
        columns = np.pad(blocks.reshape(size, 4 * n, n), ((0, 0), (0, n), (0, 0)))
        bands = columns[:, np.arange(4 * n)[:, None] + np.arange(n), np.arange(n)].swapaxes(0, 1).reshape(4 * n, -1)
        bands[0] *= 1 + 1e-14
        return -solveh_banded(bands, (gradient * ~is_fixed[:, None]).ravel(), lower=True).reshape(size, n)
