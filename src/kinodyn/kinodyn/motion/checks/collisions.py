"""No collision anywhere on the curve, by Coal on the true shapes."""

from functools import cache
from math import comb

import numpy as np

from kinodyn.arrays import Array
from kinodyn.collision import Scene
from kinodyn.collision.sweep import Path, sweep
from kinodyn.collision.world import world_of
from kinodyn.motion.checks.findings import Findings, Subject
from kinodyn.motion.curve import POWERS_TO_BERNSTEIN, Curve
from kinodyn.motion.report import Fault

_BLOCK = 1024  # intervals at a time, to bound the memory


def check_collisions(subject: Subject, findings: Findings) -> None:
    world = subject.task.world if subject.task else world_of(subject.robot, Scene(self_collision=False))
    findings.not_checked += world.not_checked
    if world.scene.obstacles:
        findings.checked.append("obstacles")
    if world.checks_itself:
        findings.checked.append("self_collision")
    if not (groups := world.groups):
        return
    path = path_of(subject.curve)
    for pairs in groups:
        # The clearance that is reported is the one to the obstacles, where there are any.
        clear, nearest = sweep(pairs, path, least=pairs is groups[0])
        if pairs is groups[0]:
            findings.clearance = nearest
        if not clear and nearest is not None:
            message = world.explain(nearest)
            if nearest.distance >= pairs.required:
                message += ", and stays too near to show that it keeps clear"
            findings.faults.append(Fault("collision", message, None, nearest.time, nearest.distance, pairs.clearance))


def path_of(curve: Curve) -> Path:
    """`curve`, with each joint's speed bounded on short spans by its largest Bernstein coefficient there."""
    count, dof = len(curve.steps), curve.positions.shape[1]
    parts = 4 if count <= _BLOCK else 1
    moves = np.zeros((count * parts + 1, dof))
    for first in range(0, count, _BLOCK):
        block = slice(first, first + _BLOCK)
        velocity = curve.polynomials(block)[1]
        fastest = np.abs(_spans(parts) @ velocity.reshape(6, -1)).reshape(6, parts, dof, -1).max(axis=0)
        spans = (fastest * (curve.steps[block] / parts)).transpose(2, 0, 1).reshape(-1, dof)
        moves[1 + first * parts :][: len(spans)] = spans
    times = np.interp(np.arange(len(moves)) / parts, np.arange(count + 1), curve.times)
    extent = np.abs(curve.positions).max(axis=0) + parts * moves.max(axis=0)
    return Path(lambda at: curve(at)[0], times, moves.cumsum(axis=0), extent)


@cache
def _spans(parts: int) -> Array:
    """Maps a quintic's powers to the Bernstein coefficients on each of its equal `parts`: (6 × parts, 6)."""
    shifts = [
        [[comb(p, k) * (part / parts) ** max(p - k, 0) / parts**k for p in range(6)] for k in range(6)]
        for part in range(parts)
    ]
    return (POWERS_TO_BERNSTEIN @ np.array(shifts)).transpose(1, 0, 2).reshape(-1, 6)
