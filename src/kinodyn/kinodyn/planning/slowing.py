"""Mending a motion that is slightly too fast by running it slower, which needs no solve."""

import numpy as np

from kinodyn.goal import Task
from kinodyn.motion import Motion
from kinodyn.planning.routing.legs import is_still
from kinodyn.verification import Verification
from kinodyn.verification.time_scaling import is_only_too_fast, time_scale


def can_slow(task: Task) -> bool:
    """Whether a slower motion on the same path still meets the task's ends."""
    return task.duration is None and is_still(task)


def slowing_factor(task: Task, motion: Motion, verification: Verification) -> float:
    """By how much to stretch the time of a motion that failed; infinite where that cannot help."""
    factor = time_scale(task, motion, verification) if is_only_too_fast(verification) else np.inf
    return factor + 0.02 * (factor - 1) + 1e-5
