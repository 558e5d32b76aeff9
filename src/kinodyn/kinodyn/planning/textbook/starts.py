"""Solve the textbook form from several guesses, and make an answer of the best."""

from dataclasses import replace
from typing import Any

import numpy as np

from kinodyn import ocp
from kinodyn.errors import InputError, PlanningError
from kinodyn.goal import Task
from kinodyn.goal.sections import SPECTRAL_SCHEMES
from kinodyn.planning.answer import Answer
from kinodyn.planning.context import Context
from kinodyn.planning.nlp.spline import Spline
from kinodyn.planning.options import Meshing
from kinodyn.planning.route import Route
from kinodyn.planning.seeds.default import DefaultSeed
from kinodyn.planning.seeds.perturbation import perturbed
from kinodyn.planning.textbook.answers import nodes_as_answer, smoothed
from kinodyn.planning.textbook.form import textbook_problem
from kinodyn.progress import OutOfTime

_INTERVALS, _SPECTRAL_INTERVALS, _DEGREE = 40, 10, 4
_LEAST_TRIES = 4  # before giving up, whatever `starts` says
_MOST_REPAIRED = 3
_GUESS_SAMPLES = 101
_GUESS_MESH = Meshing(for_effort=(28, 16, 10), hurry=1.0)  # more even than the spline's, as the schemes' grids are
# Naming the strategy turns off ocp's own second try: another guess is a better use of the time.
_OPTIONS = {"max_iter": 400, "tol": 1e-8, "mu_strategy": "monotone", "expect_infeasible_problem": "yes"}


def raw_answer(context: Context, route: Route) -> Answer:
    """The scheme's best optimum as it is, or a `PlanningError`."""
    task = context.task
    solutions: list[ocp.Solution] = []
    notes: tuple[str, ...] = ()
    try:
        failure = _solve_from_starts(context, route, solutions)
    except OutOfTime:
        if not solutions:
            raise
        notes = ("the time limit ended the search before the last start",)
    if not solutions:
        tries = max(task.method.starts, _LEAST_TRIES)
        raise PlanningError(f"No motion was found from {tries} guesses, though one may exist.{failure}")
    with context.run.stage("verifying"):
        answer = nodes_as_answer(task, route, solutions[0])
    return replace(answer, notes=(*answer.notes, *notes))


def seeds(context: Context, route: Route, guess: Spline) -> list[tuple[Spline, float]]:
    """The scheme's best optima as initial guesses for the spline, each with its own cost."""
    solutions: list[ocp.Solution] = []
    try:
        _solve_from_starts(context, route, solutions)
    except OutOfTime:
        if solutions:
            context.verify(route, smoothed(context.task, route, solutions[0], guess))
        raise
    return [(smoothed(context.task, route, each, guess), each.cost) for each in solutions[:_MOST_REPAIRED]]


def with_origin(answer: Answer, task: Task, cost: float | None) -> Answer:
    """`answer` with a note on what the scheme gave it: a guess of this `cost`, or nothing."""
    scheme = task.method.scheme
    note = f"{scheme} gave no motion, so this is from the spline's own search"
    if cost is not None:
        note = f"made smooth from the answer of {scheme}, whose own cost was {cost:.7g}"
    if not answer.converged:
        note += "; the solver did not converge, so a better motion may exist"
    return replace(answer, notes=(*answer.notes, note))


def _solve_from_starts(context: Context, route: Route, solutions: list[ocp.Solution]) -> str:
    """Add each distinct optimum to `solutions`, which stays sorted by cost. Returns a sentence on the best failure."""
    task, run, method = context.task, context.run, context.task.method
    seed = DefaultSeed(task, route)
    guess = seed.on(seed.mesh(_GUESS_MESH))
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
                    guess=_sampled(task, perturbed(task, guess, random) if attempt else guess),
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
