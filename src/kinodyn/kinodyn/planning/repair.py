"""From a route to a verified motion: solve, check, repair, and try other ways where that fails."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from kinodyn.arrays import Array
from kinodyn.goal import Task
from kinodyn.goal.sections import MAX_DURATION
from kinodyn.motion import Motion
from kinodyn.planning.cache import Workshop
from kinodyn.planning.constraints.joint_limits import RATES, knot_bounds, rates_worth, spline_block
from kinodyn.planning.constraints.speed_envelope import SpeedEnvelopeLimits
from kinodyn.planning.constraints.torque import TorqueLimits
from kinodyn.planning.nlp.block import Constraint
from kinodyn.planning.nlp.solver import Settings
from kinodyn.planning.nlp.solver_cache import Solution
from kinodyn.planning.nlp.spline import Mesh, Spline
from kinodyn.planning.nlp.transcription import Problem, Units
from kinodyn.planning.robot_terms import interval_term
from kinodyn.planning.routing.legs import exact_postures
from kinodyn.planning.routing.route import Route
from kinodyn.planning.seeds.default import Guesser, wandering
from kinodyn.planning.slowing import can_slow, slowing_factor
from kinodyn.planning.tool_limits import tool_constraints
from kinodyn.progress import Run
from kinodyn.verification import Verification, verify_task

QUICK = Settings(feasibility=1e-2)
"""Enough for limits on the joints: what the spline's equations are off by is spread smoothly over the motion."""
PRECISE = Settings(feasibility=1e-5)
CAREFUL = Settings("ipopt", tolerance=1e-3, feasibility=1e-6, iterations=200)

_REPAIRS = 8
_SLOWING = 1.004  # a loss up to this factor is not worth another solve
_DETOURS = 4
_MOST_INTERVALS_TO_HALVE = 200
_MOST_INTERVALS_TO_REFINE = 100

Extra: TypeAlias = Callable[[Mesh], Sequence[Constraint]]
"""Makes further constraints for a mesh."""


@dataclass(frozen=True, eq=False)
class Answer:
    """A checked motion, which may have failed."""

    route: Route
    spline: Spline
    motion: Motion
    verification: Verification
    solution: Solution | None = None
    """The solve that it came from, if any."""
    worth: dict[str, Array] = field(default_factory=dict)
    """See `Constraint.worth`."""
    notes: tuple[str, ...] = ()

    @property
    def verified(self) -> bool:
        return self.verification.report.verified

    @property
    def converged(self) -> bool:
        return self.solution is not None and self.solution.converged

    @property
    def cost(self) -> float:
        cost = self.verification.report.cost
        return np.inf if cost is None else cost

    @property
    def fault_kinds(self) -> set[str]:
        return {fault.kind for fault in self.verification.report.faults}

    @property
    def ends_the_search(self) -> bool:
        """Whether more solves in free space would gain nothing: it is done, or must first go round something."""
        return self.converged and (self.verified or "collision" in self.fault_kinds)


class Optimiser:
    """Works on one task, and remembers the `best` verified answer and the failed one that came `closest`."""

    def __init__(self, workshop: Workshop, task: Task, run: Run) -> None:
        self.workshop, self.task, self.run = workshop, task, run
        self.best: Answer | None = None
        self.closest: Answer | None = None
        self._under_way: Route | None = None
        self._guess: Spline | None = None

    def guess(self, route: Route) -> Spline:
        with self.run.stage("guessing"):
            return Guesser(self.task, route).spline()

    def find(self, route: Route, guess: Spline | None = None, extra: Extra | None = None) -> Answer:
        """The first answer on `route` that converges and verifies or collides, else the last that was tried."""
        for start, settings in self._ways(route, guess or self.guess(route)):
            answer = self.improve(route, start, extra, settings)
            if answer.ends_the_search or (answer.converged and not self.task.method.refine):
                return self.refined(answer, extra)
        return answer

    def refined(self, answer: Answer, extra: Extra | None = None) -> Answer:
        """`answer`, or a better one on a finer mesh where that promises much."""
        method = self.task.method
        while answer.verified and answer.converged and method.refine and method.intervals is None:
            if len(answer.spline.mesh.steps) > _MOST_INTERVALS_TO_REFINE or not _wants_finer_mesh(answer, self.task):
                break
            before, finer = answer.cost, self.improve(answer.route, halved(answer.spline), extra)
            answer = finer if finer.verified and finer.cost < before else answer
            if answer.cost > 0.98 * before:
                break
        return answer

    def _ways(self, route: Route, guess: Spline) -> Iterator[tuple[Spline, Settings | None]]:
        yield guess, None
        can_halve = len(guess.mesh.steps) <= _MOST_INTERVALS_TO_HALVE and self.task.method.intervals is None
        if can_halve:
            yield halved(guess), None
        yield guess, CAREFUL
        if self.best is None and not any(leg.waypoint.line for leg in route):
            random = np.random.default_rng(0)
            slow = guess.slowed(3.0) if can_slow(self.task) else guess
            fine = halved(slow) if can_halve else slow
            for _ in range(_DETOURS):
                yield wandering(self.task, fine, random), None

    def improve(
        self,
        route: Route,
        guess: Spline,
        extra: Extra | None = None,
        settings: Settings | None = None,
        units: Units | None = None,
    ) -> Answer:
        """Solve from `guess`, then repair and solve again until the motion verifies or nothing more can be done."""
        task, units = self.task, units or self.units(guess)
        constraints = self.constraints(route, guess.mesh, units) + list(extra(guess.mesh) if extra else ())
        settings = settings or (PRECISE if _is_narrow(task, extra) else QUICK)
        self._guess, attempts = guess, []
        for attempt in range(_REPAIRS):
            attempts.append(answer := self.solve(route, guess, constraints, units, settings))
            if answer.ends_the_search or not (answer.converged and task.method.refine):
                break
            if (slower := self.slowed(answer, _SLOWING ** (1 + attempt))).verified:
                return slower
            guess = answer.spline
            repaired = [constraint.repair(guess, answer.verification) for constraint in constraints]
            if settings is QUICK and (attempt or answer.fault_kinds & {"position", *RATES} or not any(repaired)):
                settings = PRECISE
                continue
            if not any(repaired):
                break
        if answer.verified or "collision" in answer.fault_kinds or not (task.method.refine and can_slow(task)):
            return answer
        return self.slowed(min(attempts, key=lambda a: a.cost * slowing_factor(task, a.motion, a.verification)), np.inf)

    def constraints(self, route: Route, mesh: Mesh, units: Units) -> list[Constraint]:
        terms, task = self.workshop.terms, self.task
        return [
            TorqueLimits(terms, task, route, mesh, units.cost),
            *tool_constraints(terms, task, route, mesh),
            *([SpeedEnvelopeLimits(terms, task, route)] if task.robot.speed_envelope else []),
        ]

    def units(self, guess: Spline) -> Units:
        """Units in which the variables are about 1 and each interval costs about 3, which takes fewest iterations."""
        task, mesh = self.task, guess.mesh
        legs = len(mesh.ends)
        firsts = guess.positions[[0, *mesh.ends[:-1]]]
        length, period = float(np.abs(guess.positions[1:] - firsts[mesh.legs]).max()), mesh.duration / legs
        # The solver's tolerance is on each variable's slope, which shrinks with the intervals.
        count = len(mesh.steps) / legs
        if task.duration is None:
            return Units(task.start, max(length, 1e-9), period, period / (3.3 * max(count, 12)))
        torque = task.robot.inverse_dynamics(guess.positions, guess.velocities, guess.accelerations)
        power = max(float(((torque @ task.effort_weights) * torque).sum(axis=1).mean()), 1e-20)
        return Units(task.start, 1.0, period, power * period / (3.6 * max(count, 28)))

    def solve(
        self, route: Route, guess: Spline, constraints: Sequence[Constraint], units: Units, settings: Settings
    ) -> Answer:
        """One solve, and its check."""
        solution, worth = self.transcribe(route, guess, constraints, units, settings)
        spline = solution.spline if solution.spline.mesh.duration < MAX_DURATION else guess
        return self.check(route, spline, solution, worth)

    def transcribe(
        self, route: Route, guess: Spline, constraints: Sequence[Constraint], units: Units, settings: Settings
    ) -> tuple[Solution, dict[str, Array]]:
        """One solve, and what each limit is worth."""
        task, workshop = self.task, self.workshop
        blocks = [constraint.blocks(guess) for constraint in constraints]
        own = spline_block(workshop.terms[interval_term], task, route, guess, units)
        bounds = knot_bounds(task, route, guess.mesh)
        problem = Problem(guess, units, *bounds, task.duration, [own, *(block for some in blocks for block in some)])
        self._under_way = route
        solution = workshop.transcriber.solve(problem, settings, self.run)
        multipliers = iter(solution.multipliers)
        worth = rates_worth(next(multipliers), task.robot.dof)
        for constraint, some in zip(constraints, blocks, strict=True):
            worth |= constraint.worth([next(multipliers) for _ in some])
        return solution, worth

    def check(
        self,
        route: Route,
        spline: Spline,
        solution: Solution | None = None,
        worth: dict[str, Array] | None = None,
        notes: tuple[str, ...] = (),
    ) -> Answer:
        """Make a motion of `spline`, verify it, and remember it if it is the best or the closest so far."""
        with self.run.stage("verifying"):
            motion = self.motion(route, spline)
            answer = Answer(route, spline, motion, verify_task(self.task, motion), solution, worth or {}, notes)
        if answer.verified:
            if self.best is None or answer.cost < self.best.cost:
                self.best = answer
        elif self.closest is None or _excess(answer) < _excess(self.closest):
            self.closest = answer
        return answer

    def motion(self, route: Route, spline: Spline) -> Motion:
        return spline.motion(self.task, exact_postures(self.workshop, self.task, route, spline.postures))

    def slowed(self, answer: Answer, most: float) -> Answer:
        """`answer` run slower, by a factor of `most` at most, until it verifies; or as it is, if that cannot be."""
        slower, total = answer, 1.0
        for _ in range(4 if can_slow(self.task) else 0):
            total *= slowing_factor(self.task, slower.motion, slower.verification)
            if not total < min(most, MAX_DURATION / answer.motion.duration):
                break
            notes = answer.notes
            if total > 1.05:
                notes += (f"the optimiser's answer had to be slowed by {total - 1:.0%}, so a quicker motion may exist",)
            slower = self.check(answer.route, answer.spline.slowed(total), answer.solution, answer.worth, notes)
            if slower.verified:
                return slower
        return answer

    def salvage(self) -> None:
        """Out of time: see whether the interrupted solve, or its guess, gives a motion as it stands or slowed down."""
        if self._under_way is None:
            return
        for spline in (self.workshop.transcriber.latest, self._guess):
            if spline is not None and len(spline.mesh.ends) == len(self._under_way):
                answer = self.check(self._under_way, spline) if spline.mesh.duration < MAX_DURATION else None
                if answer is not None and (answer.verified or self.slowed(answer, np.inf).verified):
                    return


def halved(spline: Spline) -> Spline:
    """The same curve with every interval halved, except for those whose length is mostly fixed."""
    return spline.split(np.where(spline.mesh.rigid < 0.6 * spline.mesh.steps, 2, 1))


def _wants_finer_mesh(answer: Answer, task: Task) -> bool:
    """Whether the motors are barely enough, or effort hides between checkpoints. A finer mesh then gains much."""
    assert answer.solution is not None
    # Where only inertia is in the way, a least time falls with the square root of the torque.
    if answer.worth.get("effort", np.zeros(1)).sum() > 0.7 * answer.cost:
        return True
    return task.duration is not None and answer.cost > 1.03 * answer.solution.cost


def _is_narrow(task: Task, extra: Extra | None) -> bool:
    """Whether the path itself is held to millimetres."""
    return extra is not None or task.upright is not None or any(point.line for point in task.waypoints)


def _excess(answer: Answer) -> float:
    """How far a failed answer is from passing, as a share of the limit that it breaks most."""
    shares = [
        abs(f.value / f.limit) if f.value is not None and f.limit else np.inf for f in answer.verification.report.faults
    ]
    return max(max(share, 2 - share) for share in shares)
