"""A textbook solution as the planner's answer: raw, or as a spline for the optimiser to repair."""

from dataclasses import replace

import numpy as np

from kinodyn import ocp
from kinodyn.goal import Task
from kinodyn.goal.sections import TICK
from kinodyn.motion import Motion
from kinodyn.planning.answer import Answer
from kinodyn.planning.nlp.spline import Spline, mean_accelerations
from kinodyn.planning.nlp.transcription import Solution
from kinodyn.planning.route import Route, ends_of
from kinodyn.planning.seeds.default import DefaultSeed
from kinodyn.planning.textbook.scope import raw_notes

_MOST_INTERVALS = 100


def nodes_as_answer(task: Task, route: Route, solution: ocp.Solution) -> Answer:
    """The scheme's own nodes, with the accelerations that its torques give there, and what `verify` makes of them."""
    q, v = solution.state("q"), solution.state("v")
    nanoseconds, nodes = np.unique(np.rint(q.times * 1e9), return_index=True)
    nodes[-1] = len(q.times) - 1
    positions, velocities, torques = (
        values.reshape(len(q.times), -1)[nodes] for values in (q.values, v.values, solution.control("torque")(q.times))
    )
    accelerations = task.robot.forward_dynamics(positions, velocities, torques)
    motion = Motion.from_task(task, nanoseconds, positions, velocities, accelerations)
    answer = Answer.of(task, route, motion)
    return replace(answer, solution=Solution(answer.spline, True, solution.cost, solver="ipopt"), notes=raw_notes(task))


def smoothed(task: Task, route: Route, solution: ocp.Solution, guess: Spline) -> Spline:
    """A C² spline near `solution`, on the mesh of `guess` or, if the solution has more to show, on a finer one.

    The nodes themselves will not do: joined by quintics, they have several times the planned acceleration or jerk.
    """
    nodes = len(solution.state("q").times) - 1
    wanted, mesh = min(nodes, _MOST_INTERVALS, int(solution.duration / TICK)), guess.mesh
    if wanted > len(mesh.steps):
        mesh = DefaultSeed(replace(task, method=type(task.method)(intervals=wanted)), route).spline().mesh
    if task.duration is None and solution.duration > mesh.duration:
        mesh = replace(mesh, steps=mesh.steps * solution.duration / mesh.duration)
    positions = solution.state("q")(mesh.times / mesh.duration * solution.duration).reshape(len(mesh.times), -1)
    return Spline.through(task, mesh, mean_accelerations(mesh.times, positions), ends_of(route))
