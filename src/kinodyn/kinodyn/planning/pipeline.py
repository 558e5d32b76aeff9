"""The search for one task's motion: which routes, guesses and objectives to try, and what to say if none works."""

from dataclasses import replace
from functools import partial

import numpy as np

from kinodyn.errors import PlanningError, Refusal
from kinodyn.goal import Goal, Method, Task
from kinodyn.goal.sections import TICK
from kinodyn.motion import Motion
from kinodyn.planning.avoidance.detours import avoid
from kinodyn.planning.avoidance.refusals import check_posture_for_pose, check_postures
from kinodyn.planning.braking import overrun
from kinodyn.planning.diagnosis.before_search import check_task, is_swing, not_found, too_short
from kinodyn.planning.nlp.spline import Mesh, Spline
from kinodyn.planning.repair import Answer, Optimiser
from kinodyn.planning.routing.route import Leg, Route
from kinodyn.planning.routing.router import Router
from kinodyn.planning.seeds.coarse_solve import sketched
from kinodyn.planning.seeds.default import Guesser, wandering
from kinodyn.planning.seeds.moving_start import coasting_guess
from kinodyn.planning.seeds.warm_start import warm_guess
from kinodyn.verification import verify_task

_MOST_ROUTES = 3
_STAY = 0.01  # [s] the duration of a motion that stays put
_SURELY_LONG_ENOUGH = 1.2  # times the estimate of the least time


def search(optimiser: Optimiser, rest: Motion | None = None) -> Answer:
    """The best verified answer that is found or, for `refine: false`, the raw one. Else a `PlanningError`.

    `rest` is what remains of a running motion.
    """
    task, run = optimiser.task, optimiser.run
    if task.method.scheme != "spline":
        from kinodyn.planning.textbook import check_scope

        check_scope(task)
    check_task(task)
    check_postures(task)
    with run.stage("routing"):
        router = Router(optimiser.workshop, task, run, partial(check_posture_for_pose, task))
        routes = router.routes(None if rest is None else rest.positions[-1])
    refusal, answers = None, []
    textbook_costs: list[float] = []
    for route, estimate in zip(routes[:_MOST_ROUTES], router.estimates, strict=False):
        if not route:
            return staying(optimiser)
        if optimiser.best is not None and not _is_rival(optimiser.best, task, estimate, router.estimates[0]):
            break
        try:
            answer = _on_route(optimiser, route, rest, textbook_costs)
        except PlanningError as error:
            if error.code == Refusal.CANCELLED:
                raise
            refusal = refusal or error
            continue
        if not task.method.refine and answer.converged:
            return answer
        answers.append(answer)
    avoid(optimiser, answers, routes, None if task.duration is None else partial(_slowed_quickest, optimiser))
    if optimiser.best is not None and task.method.scheme != "spline":
        from kinodyn.planning.textbook import with_origin

        return with_origin(optimiser.best, task, textbook_costs)
    if optimiser.best is not None:
        return optimiser.best
    if refusal is None and task.start_velocity.any():
        refusal = overrun(optimiser)
    raise refusal or not_found(optimiser.closest)


def _is_rival(best: Answer, task: Task, estimate: float, least_estimate: float) -> bool:
    """Whether a route whose least time is about `estimate` [s] may beat the best answer so far."""
    if task.duration is None:
        return estimate < 0.9 * best.cost and estimate < 1.3 * least_estimate
    return estimate < task.duration / _SURELY_LONG_ENOUGH


def _on_route(optimiser: Optimiser, route: Route, rest: Motion | None, textbook_costs: list[float]) -> Answer:
    task = optimiser.task
    if task.method.scheme != "spline":
        from kinodyn.planning.textbook import plan_by_textbook

        # Where that finds nothing, the spline's own search may still find a motion, or the reason why there is none.
        if (by_textbook := plan_by_textbook(optimiser, route, textbook_costs)) is not None:
            return by_textbook
    return _by_spline(optimiser, route, rest)


def _by_spline(optimiser: Optimiser, route: Route, rest: Motion | None = None) -> Answer:
    task = optimiser.task
    with optimiser.run.stage("guessing"):
        guesser = Guesser(task, route)
        guess, warm = guesser.spline(), None
        # A running motion that takes much longer than this route needs is on a detour to somewhere else.
        if rest is not None and (task.duration is not None or rest.duration < 1.15 * guesser.duration):
            warm = warm_guess(task, route, rest)
    if (answer := _from_under_way(optimiser, route, warm)) is None:
        is_quickest = task.duration is None
        answer = (
            optimiser.find(route, guess) if is_quickest else _in_given_time(optimiser, route, guess, guesser.duration)
        )
    random = np.random.default_rng(1)
    for _ in range(task.method.starts - 1):
        other = optimiser.improve(route, wandering(task, guess, random))
        if not task.method.refine and other.converged and (not answer.converged or other.cost < answer.cost):
            answer = other
    return answer


def _from_under_way(optimiser: Optimiser, route: Route, warm: Spline | None) -> Answer | None:
    """The answer from a guess that goes on as the arm is going, if one of them leads to one."""
    if warm is not None:
        if (answer := optimiser.improve(route, warm)).converged and answer.verified:
            return answer
        optimiser.check(route, warm)  # Where the limits leave one way only, the solver may miss it.
    if (coasting := coasting_guess(optimiser.task, route)) is not None:
        if (answer := optimiser.improve(route, coasting)).ends_the_search:
            return answer
        optimiser.check(route, coasting)
    return None


def _in_given_time(optimiser: Optimiser, route: Route, guess: Spline, estimate: float) -> Answer:
    """Least effort. Where the duration is tight, the quickest motion tells whether it is enough, and is the guess."""
    task = optimiser.task
    assert task.duration is not None
    if task.duration > _SURELY_LONG_ENOUGH * estimate or not task.method.refine:
        answer = optimiser.improve(route, sketched(optimiser, route, guess) or guess, units=optimiser.units(guess))
        if answer.ends_the_search or not task.method.refine:
            return optimiser.refined(answer)
    elif is_swing(task, route):
        optimiser.find(route, guess)
    slower = _slowed_quickest(optimiser, route)
    return optimiser.best if slower is None and optimiser.best is not None else optimiser.find(route, slower or guess)


def _slowed_quickest(optimiser: Optimiser, route: Route) -> Spline | None:
    """The quickest motion on `route`, slowed to the task's duration and checked, if there is one that is so quick."""
    task = optimiser.task
    assert task.duration is not None
    hurried = Optimiser(optimiser.workshop, _for_least_time(task), optimiser.run)
    avoid(hurried, [_by_spline(hurried, route)], [route])
    if (quickest := hurried.best) is None:
        return None
    if quickest.motion.duration > task.duration:
        if optimiser.best is not None:
            return None
        raise too_short(task, quickest)
    slower = quickest.spline.slowed(task.duration / quickest.spline.mesh.duration)
    slower = replace(slower, mesh=replace(slower.mesh, rigid=np.zeros_like(slower.mesh.rigid)))
    if task.method.intervals is None:
        slower = slower.split(np.where(slower.mesh.steps > 2 * TICK, 2, 1))
    optimiser.check(route, slower)
    return slower


def _for_least_time(task: Task) -> Task:
    intervals = task.method.intervals if task.method.scheme == "spline" else None
    goal = Goal(**(vars(task.goal) | {"objective": None, "duration": None, "effort_weights": None}))
    return replace(task, goal=goal, objective="time", duration=None, method=Method(intervals=intervals))


def staying(optimiser: Optimiser) -> Answer:
    """For a start at rest that is also the target."""
    task = optimiser.task
    rest, postures = np.zeros((2, task.robot.dof)), np.array([task.start, task.start])
    motion = Motion.from_task(task, [0, round(_STAY * 1e9)], postures, rest, rest)
    spline = Spline(Mesh(np.array([_STAY]), np.zeros(1), (1,)), postures, rest, rest)
    answer = Answer((Leg(postures, task.waypoints[-1]),), spline, motion, verify_task(task, motion))
    if not answer.verified:
        raise not_found(answer)
    return replace(answer, notes=("the arm is at rest where it should be, and stays put",))
