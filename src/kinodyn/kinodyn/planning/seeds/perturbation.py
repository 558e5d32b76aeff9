"""Random initial guesses, to look for another local optimum."""

import numpy as np

from kinodyn.goal import Task
from kinodyn.planning.nlp.spline import Spline, mean_accelerations


def perturbed(task: Task, spline: Spline, random: np.random.Generator) -> Spline:
    """`spline` with a smooth random detour, such as a swing needs."""
    mesh = spline.mesh
    reach = np.minimum(task.limits.upper - task.limits.lower, 2 * np.pi) / 4
    harmonics = np.arange(1, 5)
    phases = np.pi * mesh.times[:, None] / mesh.duration
    waves = np.sin(phases) * np.sin(harmonics * phases) / np.sqrt(harmonics)
    detour = waves @ random.normal(size=(len(harmonics), len(reach))) * reach
    positions = np.clip(spline.positions + detour, task.limits.lower, task.limits.upper)
    return Spline.through(task, mesh, mean_accelerations(mesh.times, positions), spline.postures)
