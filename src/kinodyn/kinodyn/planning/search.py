"""The search for one task's motion: which routes, guesses and objectives to try, and what to say if none works."""

from dataclasses import replace

import numpy as np

from kinodyn.motion import Motion, Task, verify_task
from kinodyn.planning.guess import Guesser, wandering
from kinodyn.planning.optimiser import Answer, Optimiser
from kinodyn.planning.postures import Router
from kinodyn.planning.refusals import check_task, not_found, too_short
from kinodyn.planning.route import Leg, Route
from kinodyn.planning.spline import Mesh, Spline

_STAY = 0.01  # [s] the duration of a motion that stays put
_SURELY_LONG_ENOUGH = 1.2  # times the estimate of the least time


def search(optimiser: Optimiser, previous: tuple[Motion, float] | None = None) -> Answer:
    """The best verified answer that is found or, for `refine: false`, the raw one. Else a `PlanningError`."""
    task, run = optimiser.task, optimiser.run
    if task.method.scheme != "spline":
        from kinodyn.planning.textbook import check_scope

        check_scope(task)
    check_task(task)
    with run.stage("routing"):
        router = Router(optimiser.workshop, task, run)
        routes = router.routes(None if previous is None else previous[0].positions[-1])
    for rank, route in enumerate(routes):
        if not route:
            return _staying(optimiser)
        if optimiser.best is not None and (
            rank >= T["most"] or router.estimates[rank] > T["rivals"] * router.estimates[0]
        ):
            break
        if rank >= 3:
            break
        answer = _on_route(optimiser, route)
        if not task.method.refine and answer.converged:
            return answer
    if optimiser.best is None:
        raise not_found(optimiser.closest)
    return optimiser.best


def _on_route(optimiser: Optimiser, route: Route) -> Answer:
    task = optimiser.task
    if task.method.scheme != "spline":
        from kinodyn.planning.textbook import plan_by_textbook

        # Where that finds nothing, the spline's own search may still find a motion, or the reason why there is none.
        if (by_textbook := plan_by_textbook(optimiser, route)) is not None:
            return by_textbook
    with optimiser.run.stage("guessing"):
        guesser = Guesser(task, route)
        guess = guesser.spline()
    if task.duration is None:
        answer = optimiser.find(route, guess)
    else:
        answer = _in_given_time(optimiser, route, guess, guesser.duration)
    random = np.random.default_rng(1)
    for _ in range(task.method.starts - 1):
        optimiser.improve(route, wandering(task, guess, random))
    return answer


def _in_given_time(optimiser: Optimiser, route: Route, guess: Spline, estimate: float) -> Answer:
    """Least effort. Where the duration is tight, the quickest motion tells whether it is enough, and is the guess."""
    task = optimiser.task
    assert task.duration is not None
    if task.duration > _SURELY_LONG_ENOUGH * estimate or not task.method.refine:
        answer = optimiser.improve(route, guess)
        if (answer.converged and answer.fault_kinds <= {"collision"}) or not task.method.refine:
            return answer
    hurried = Optimiser(optimiser.workshop, _for_least_time(task), optimiser.run)
    hurried.find(route)
    if (quickest := hurried.best) is None:
        return optimiser.find(route, guess)
    if quickest.motion.duration > task.duration:
        if optimiser.best is not None:
            return optimiser.best
        raise too_short(task, quickest)
    slower = quickest.spline.slowed(task.duration / quickest.spline.mesh.duration)
    slower = replace(slower, mesh=replace(slower.mesh, rigid=np.zeros_like(slower.mesh.rigid)))
    optimiser.check(route, slower)
    return optimiser.find(route, slower)


def _for_least_time(task: Task) -> Task:
    goal = type(task.goal).from_dict(
        task.goal.to_dict() | {"objective": None, "duration": None, "effort_weights": None}
    )
    return replace(task, goal=goal, objective="time", duration=None)


def _staying(optimiser: Optimiser) -> Answer:
    task = optimiser.task
    rest, postures = np.zeros((2, task.robot.dof)), np.array([task.start, task.start])
    motion = Motion.from_task(task, [0, round(_STAY * 1e9)], postures, rest, rest)
    spline = Spline(Mesh(np.array([_STAY]), np.zeros(1), (1,)), postures, rest, rest)
    answer = Answer((Leg(postures, task.waypoints[-1]),), spline, motion, verify_task(task, motion))
    if not answer.verified:
        raise not_found(answer)
    return replace(answer, notes=("the target is the start, so the arm stays put",))
