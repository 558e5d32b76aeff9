"""Which postures follow a whole course: dynamic programming over stations along it.

Every branch of the inverse kinematics is carried from one station to the next by a few Gauss-Newton steps. A wide
search also steps aside, in each direction that the tolerances leave free: a spin, a seventh joint, a tilt of the tool.
So a posture that is cheap at the start does not decide a course that it cannot finish.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kinodyn.arrays import Array, Indices
from kinodyn.collision.checker import CollisionChecker
from kinodyn.errors import PlanningError, Refusal
from kinodyn.goal import Task
from kinodyn.model.wrenches import pushed
from kinodyn.planning.options import PROCESS
from kinodyn.planning.process.course import Course
from kinodyn.planning.process.tip import Tip, shares
from kinodyn.planning.seeds.time_estimate import usable_rates
from kinodyn.progress import Run

_MOST_STATIONS = 2_000
_STEPS = 8  # of Gauss-Newton, at most
_DAMPING = 10.0  # [1/rad²] on a step, against the squared shares of the tolerances
_ON_COURSE = 0.8  # of the tolerances
_JUMP = 0.7  # [rad or m] between two stations: such a step has changed branches
_ASIDE = 0.2  # [rad or m]
_CELL = 0.15  # [rad or m] postures in one cell count as one
_NEAR_LIMIT = 0.1  # [rad or m]
_MISSING_A_POSTURE = 10.0  # [s/rad²]


@dataclass(frozen=True, eq=False)
class Branch:
    """`postures` (K, n) at the stations `places` (K,). `cost` [s] ranks it among the others."""

    places: Array
    postures: Array
    cost: float


class BranchSearch:
    """For one course of `task`."""

    def __init__(self, task: Task, course: Course, tip: Tip, run: Run) -> None:
        self._task = task
        self._course = course
        self._tip = tip
        self._run = run
        self._speeds = usable_rates(task)[0]
        self._places = _stations(course)
        self._targets, self._weights = course.at(self._places)
        self._legs = course.leg_at(self._places)
        self._checkers: dict[int, CollisionChecker] = {}

    def branches(self, starts: Array, costs: Array, is_wide: bool) -> list[Branch]:
        """From `starts` (B, n), which take `costs` (B,) [s] to reach: the best way to each end, the cheapest first.

        Raises `PlanningError` with the place and the cause if none gets there.
        """
        course, places = self._course, self._places
        given = {
            int(np.searchsorted(places, place)): point.joints
            for place, point in zip(course.junctions, course.waypoints, strict=True)
            if point.joints is not None
        }
        steps = np.diff(places) / course.paces(places[:-1])
        layers: list[tuple[Array, Indices]] = []
        postures = starts
        for station in range(len(places)):
            self._run.check()
            parents, seeds = np.arange(len(postures)), postures
            if station and is_wide:
                parents, seeds = self._aside(station, postures)
            children, is_met = self._projected(station, seeds, is_wide) if station else (seeds, parents >= 0)
            moves = children - postures[parents]
            kept = np.flatnonzero(is_met & (np.abs(moves).max(axis=1) < _JUMP))
            if not len(kept):
                raise self._lost(station, children, is_met)
            costs = costs[parents] + (self._cost(children, moves, steps[station - 1]) if station else 0.0)
            if station in given:
                costs += _MISSING_A_POSTURE * (self._task.robot.short_way(children - given[station]) ** 2).sum(axis=1)
            kept = kept[self._usable(station, children[kept])]
            kept = kept[_spread(children[kept], costs[kept], station)]
            postures, costs = children[kept], costs[kept]
            layers.append((postures, parents[kept]))

        ends = np.argsort(costs)
        chains = np.empty((len(ends), len(places), starts.shape[1]))
        index = ends
        for station, (postures, parents) in reversed(list(enumerate(layers))):
            chains[:, station], index = postures[index], parents[index]
        return [Branch(places, chain, cost) for chain, cost in zip(chains, costs[ends].tolist(), strict=True)]

    def _projected(
        self, station: int, seeds: Array, is_wide: bool, beyond: float = 0.0
    ) -> tuple[Array, NDArray[np.bool_]]:
        """The postures near `seeds` that meet the station at most `beyond` the joints' ranges, and which of them do."""
        lower = self._task.reachable.lower - beyond
        upper = self._task.reachable.upper + beyond
        weights = self._weights[station]
        postures, is_met = np.clip(seeds, lower, upper), np.zeros(len(seeds), dtype=bool)
        active = np.arange(len(seeds))
        for step in range(_STEPS + 1):
            features, jacobians = self._tip.linearised(postures[active])
            errors = (features - self._targets[station]) * weights
            misses = shares(errors)
            is_met[active] = misses.max(axis=1) <= _ON_COURSE
            # A narrow search makes no use of the tolerances unless it must, so each posture takes one step.
            going = ~is_met[active] | (step == 0 and not is_wide)
            if step == _STEPS or not going.any():
                break
            active, errors, jacobians = active[going], errors[going], jacobians[going] * weights[:, None]
            if is_wide and step < _STEPS // 2:
                errors[:, 3:] *= np.maximum(1 - 0.6 * _ON_COURSE / np.maximum(misses[going, 1:], 1e-9), 0.0)
            own = postures[active]
            pull = -np.einsum("kfj,kf->kj", jacobians, errors)
            is_stopped = np.where(pull > 0, own >= upper, own <= lower)
            stiffness = jacobians.swapaxes(1, 2) @ jacobians
            damping = _DAMPING * (0.1 if step > 2 else 1.0) + 1e12 * is_stopped
            move = np.linalg.solve(stiffness + damping[:, None] * np.eye(own.shape[1]), pull[..., None])[..., 0]
            move *= np.minimum(_JUMP / 2 / np.maximum(np.abs(move).max(axis=1, keepdims=True), 1e-12), 1.0)
            postures[active] = np.clip(own + move, lower, upper)
        return postures, is_met

    def _aside(self, station: int, postures: Array) -> tuple[Indices, Array]:
        """Each of `postures` as it is and a step to either side in its free directions, after its index."""
        jacobians = self._tip.linearised(postures)[1] * self._weights[station][:, None]
        gains, directions = np.linalg.eigh(jacobians.swapaxes(1, 2) @ jacobians)
        parent, which = np.nonzero(gains[:, :4] * _ASIDE**2 < 4.0)
        moves = directions[parent, :, which]
        moves *= _ASIDE / np.abs(moves).max(axis=1, keepdims=True)
        parents = np.concatenate([np.arange(len(postures)), parent, parent])
        return parents, np.vstack([postures, postures[parent] + moves, postures[parent] - moves])

    def _cost(self, postures: Array, moves: Array, seconds: float) -> Array:
        """(B,) [s] for one step: little for slow joints, and much for one that is near its top speed or a limit."""
        limits, used = self._task.reachable, np.abs(moves) / (self._speeds * seconds)
        room = np.minimum(postures - limits.lower, limits.upper - postures)
        strain = 0.3 * used**2 + 10 * np.maximum(used - 0.8, 0) ** 2 + np.maximum(1 - room / _NEAR_LIMIT, 0) ** 2
        return seconds * strain.sum(axis=1)

    def _usable(self, station: int, postures: Array) -> NDArray[np.bool_]:
        """Which of `postures` (B, n) are clear, and can be held. Raises `PlanningError` if none is."""
        task, leg = self._task, int(self._legs[station])
        rules, where = self._course.legs[leg].waypoint.rules, self._course.where
        checker = self._checker(leg, postures[0])
        is_usable = ~checker.collides(postures)
        if not is_usable.any():
            found = checker.deepest(postures[0])
            cause = "it collides" if found is None else checker.pairs.explain(found)
            reason = f"Every posture that was found collides {where(self._places[station])}: {cause}."
            raise PlanningError(reason, Refusal.IN_COLLISION, link=None if found is None else found.first)
        if task.robot.has_masses:
            rest = np.zeros_like(postures)
            torques = np.abs(pushed(task.robot, rules.wrench).inverse_dynamics(postures, rest, rest))
            loads = np.where(is_usable, (torques / task.limits.effort).max(axis=1), np.inf)
            if loads.min() > 1:
                raise self._too_heavy(station, torques[loads.argmin()], rules.wrench is not None)
            is_usable &= loads <= 1
        return is_usable

    def _checker(self, leg: int, posture: Array) -> CollisionChecker:
        """By the leg's rules. What the tool may touch depends on its pose at both ends, on whichever branch."""
        if leg not in self._checkers:
            rules, ends = self._course.legs[leg].waypoint.rules, posture[None]
            for station in np.flatnonzero(self._legs == leg)[1:] if rules.touching else ():
                ends = np.vstack([posture, self._projected(station, ends[-1:], False)[0]])
            self._checkers[leg] = self._task.checker_on(rules, ends)
        return self._checkers[leg]

    def _too_heavy(self, station: int, torques: Array, has_wrench: bool) -> PlanningError:
        robot, joint = self._task.robot, int((torques / self._task.limits.effort).argmax())
        name, unit, limit = robot.joint_names[joint], robot.unit(joint, "effort"), self._task.limits.effort[joint]
        reason = (
            f"Holding the arm{' against the wrench' * has_wrench} {self._course.where(self._places[station])} takes "
            f"{torques[joint]:.4g} {unit} of {name}, whose limit is {limit:.4g} {unit}, "
            "in the best posture that was found."
        )
        return PlanningError(reason, Refusal.TOO_HEAVY, joint=name, needed=float(torques[joint]), limit=float(limit))

    def _lost(self, station: int, tried: Array, is_met: NDArray[np.bool_]) -> PlanningError:
        """For a station that none of the postures `tried` has reached."""
        limits, names = self._task.reachable, self._task.robot.joint_names
        # A joint at its limit is the cause only if a wider range would help.
        freed, helps = self._projected(station, tried, False, beyond=_JUMP)
        stopped = ((freed < limits.lower) | (freed > limits.upper))[helps & ~is_met].sum(axis=0)
        joint = names[int(stopped.argmax())] if stopped.any() else None
        if joint is not None:
            cause = f"{joint} comes to the end of its range"
            is_spin_fixed = self._weights[station, 3:].all()
            cause += ". If the tool may spin, add free: rz" * bool(is_spin_fixed)
        elif is_met.any():
            cause = "the arm would have to flip at a singularity. A larger `angle` may let it pass"
        else:
            cause = "the path leaves the arm's reach, or runs into a singularity"
        reason = (
            f"No posture was found that gets further than {self._course.where(self._places[station - 1])}: {cause}."
        )
        return PlanningError(reason, Refusal.UNREACHABLE, joint=joint)


def _stations(course: Course) -> Array:
    """Evenly on each leg, with one at every waypoint."""
    step = max(course.coarsest, course.junctions[-1] / _MOST_STATIONS)
    ends = zip(course.junctions, course.junctions[1:], strict=False)
    return np.unique(np.concatenate([np.linspace(a, b, 2 + int((b - a) / step)) for a, b in ends]))


def _spread(postures: Array, costs: Array, station: int) -> Indices:
    """Those to go on with: the cheapest in each cell, and of too many, the cheapest and some that lie far apart."""
    order = np.argsort(costs)
    shift = np.sin(station * np.arange(1.0, postures.shape[1] + 1))  # so that no cell's wall stays in one place
    mixer = 1_000_003 ** np.arange(postures.shape[1], dtype=np.int64)

    def cheapest(among: Indices, cell: float) -> Indices:
        cells = np.floor(postures[among] / cell + shift).astype(np.int64) @ mixer
        return among[np.sort(np.unique(cells, return_index=True)[1])]

    fine = coarse = cheapest(order, _CELL)
    cell = _CELL
    while len(coarse) > 2 * PROCESS.beam and cell < 50:
        cell *= 1.3
        coarse = cheapest(fine, cell)
    return np.union1d(fine[: PROCESS.beam], coarse)
