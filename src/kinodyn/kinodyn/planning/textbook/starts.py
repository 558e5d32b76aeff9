"""Solve the textbook form from several guesses, and make an answer of the best."""

from dataclasses import replace
from typing import Any

import numpy as np

from kinodyn import ocp
from kinodyn.errors import InputError, PlanningError
from kinodyn.goal import Task
from kinodyn.goal.sections import SPECTRAL_SCHEMES
from kinodyn.planning.nlp.spline import Spline
from kinodyn.planning.repair import Answer, Optimiser
from kinodyn.planning.routing.route import Route
from kinodyn.planning.seeds.default import wandering
from kinodyn.planning.textbook.answers import raw_answer, smoothed
from kinodyn.planning.textbook.form import textbook_problem
from kinodyn.progress import OutOfTime

_INTERVALS, _SPECTRAL_INTERVALS, _DEGREE = 40, 10, 4
_LEAST_TRIES = 4  # before giving up, whatever `starts` says
_MOST_REPAIRED = 3
_GUESS_SAMPLES = 101
# Naming the strategy turns off ocp's own second try: another guess is a better use of the time.
_OPTIONS = {"max_iter": 400, "tol": 1e-8, "mu_strategy": "monotone", "expect_infeasible_problem": "yes"}


def plan_by_textbook(optimiser: Optimiser, route: Route, costs: list[float]) -> Answer | None:
    """The raw answer for `refine: false`, or a `PlanningError`. Otherwise the repaired one, or None.

    The scheme's own cost for a repaired answer is added to `costs`.
    """
    task, guess = optimiser.task, optimiser.guess(route)
    solutions: list[ocp.Solution] = []
    try:
        failure = _solve_from_starts(optimiser, route, guess, solutions)
    except OutOfTime:
        if not solutions:
            raise
        if not task.method.refine:
            answer = raw_answer(task, route, solutions[0])
            return replace(answer, notes=(*answer.notes, "the time limit ended the search before the last start"))
        optimiser.check(route, smoothed(task, route, solutions[0], guess))
        raise
    if not task.method.refine:
        if not solutions:
            tries = max(task.method.starts, _LEAST_TRIES)
            raise PlanningError(f"No motion was found from {tries} guesses, though one may exist.{failure}")
        with optimiser.run.stage("verifying"):
            return raw_answer(task, route, solutions[0])
    for solution in solutions[:_MOST_REPAIRED]:
        answer = optimiser.find(route, smoothed(task, route, solution, guess))
        if answer.fault_kinds <= {"collision"}:
            costs.append(solution.cost)
            return answer
    return None


def with_origin(answer: Answer, task: Task, costs: list[float]) -> Answer:
    """A repaired `answer` with a note on what the scheme gave it. `costs` are those from `plan_by_textbook`."""
    scheme = task.method.scheme
    note = f"{scheme} gave no motion, so this is from the spline's own search"
    if costs:
        note = f"made smooth from the answer of {scheme}, whose own cost was {min(costs):.7g}"
    if not answer.converged:
        note += "; the solver did not converge, so a better motion may exist"
    return replace(answer, notes=(*answer.notes, note))


def _solve_from_starts(optimiser: Optimiser, route: Route, guess: Spline, solutions: list[ocp.Solution]) -> str:
    """Add each distinct optimum to `solutions`, which stays sorted by cost. Returns a sentence on the best failure."""
    task, run, method = optimiser.task, optimiser.run, optimiser.task.method
    with run.stage("building"):
        problem = textbook_problem(task, route[-1].end, guess.mesh.duration, _sampled(task, guess)["torque"])
    intervals = method.intervals or (_SPECTRAL_INTERVALS if method.scheme in SPECTRAL_SCHEMES else _INTERVALS)
    random, failures = np.random.default_rng(1), []
    for attempt in range(max(method.starts, _LEAST_TRIES)):
        if solutions and attempt >= method.starts:
            break
        run.check()
        try:
            with run.stage("solving"):
                solution = problem.solve(
                    method.scheme,
                    intervals,
                    method.degree or _DEGREE,
                    guess=_sampled(task, wandering(task, guess, random) if attempt else guess),
                    progress=lambda news: run.iterate(news.cost),
                    options=_OPTIONS,
                )
        except ocp.SolveError as error:
            failures.append(error)
        except InputError as error:
            raise InputError(error.cause, field=f"method.{error.field}") from None
        else:
            if not any(np.isclose(solution.cost, other.cost, rtol=1e-6, atol=0) for other in solutions):
                solutions.append(solution)
                solutions.sort(key=lambda each: each.cost)
    return _account(task, min(failures, key=lambda error: error.violation)) if failures else ""


def _sampled(task: Task, spline: Spline) -> dict[str, Any]:
    mesh = spline.mesh
    times = np.linspace(0, mesh.duration, _GUESS_SAMPLES)
    intervals = mesh.interval_at(times)
    q, v, a = spline.at(intervals, (times - mesh.times[intervals]) / mesh.steps[intervals])
    return {"q": q, "v": v, "torque": task.robot.inverse_dynamics(q, v, a)}


def _account(task: Task, error: ocp.SolveError) -> str:
    if error.constraint is None:
        return f" The solver did not converge ({error.status})."
    constraint = error.constraint
    for joint, name in enumerate(task.robot.joint_names):
        for state, kind in (("q", "position"), ("v", "velocity")):
            if constraint in (f"the dynamics of {state}[{joint}]", f"the dynamics of {state}"):
                constraint = f"the equation for the {kind} of {name}"
    return f" The best attempt breaks {constraint} by {error.violation:.3g} at {error.time:.3g} s."
