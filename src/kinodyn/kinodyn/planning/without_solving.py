"""Answers that need no optimiser: staying put, and a collision-free path as it is."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kinodyn.errors import KinodynError, PlanningError, Refusal
from kinodyn.motion import Motion
from kinodyn.planning.answer import Answer
from kinodyn.planning.context import Context
from kinodyn.planning.diagnosis.failures import not_found
from kinodyn.planning.options import PIPELINE
from kinodyn.planning.route import Candidate, Leg

_STAY = 0.01  # [s] the duration of a motion that stays put
_RETIMED = "the optimiser found no motion, so this one follows a collision-free path as it is, and is not the best"


def staying(context: Context) -> Answer:
    """For a start at rest that is also the target."""
    task = context.task
    postures = np.array([task.start, task.start])
    rest = np.zeros_like(postures)
    motion = Motion.from_task(task, [0, round(_STAY * 1e9)], postures, rest, rest)
    answer = Answer.of(task, (Leg(postures, task.waypoints[-1]),), motion)
    if not answer.verified:
        raise not_found(answer)
    return replace(answer, notes=("the arm is at rest where it should be, and stays put",))


def retimed(context: Context, candidates: Sequence[Candidate]) -> Answer | None:
    """The last resort: the latest sampled path that verifies, as fast as the limits allow."""
    from kinodyn.retiming import time_polyline  # SciPy takes a while to import.

    task = context.task
    for candidate in reversed(candidates if task.is_rest_to_rest and not task.has_wrench else ()):
        paths = [leg.path if leg.corners is None else leg.corners for leg in candidate.route]
        corners = np.vstack([task.start, *(path[1:] for path in paths)])
        legs = zip(candidate.route, paths, strict=True)
        if not (candidate.is_sampled and all(leg.checker(task).is_clear(path) for leg, path in legs)):
            continue
        try:
            with context.run.stage("retiming"):
                motion = time_polyline(task, corners, PIPELINE.rounding, context.run.cancel)
        except KinodynError as error:
            if isinstance(error, PlanningError) and error.code == Refusal.CANCELLED:
                raise
            continue
        answer = context.keep(replace(Answer.of(task, candidate.route, motion), notes=(_RETIMED,)))
        if answer.verified:
            return answer
    return None
