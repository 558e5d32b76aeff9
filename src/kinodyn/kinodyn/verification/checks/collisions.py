"""No collision anywhere on the curve, by conservative advancement on the true shapes."""

from dataclasses import replace
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from kinodyn.arrays import Array
from kinodyn.collision import Scene
from kinodyn.collision.checker import CollisionChecker
from kinodyn.collision.path import Finding, Path
from kinodyn.collision.world import checker_for
from kinodyn.motion.quintic import Curve, bernstein_of_parts
from kinodyn.motion.report import Fault
from kinodyn.verification.findings import Findings, Subject

_BLOCK = 1024  # intervals at a time, to bound the memory
_SAME_PATH = 3e-8  # [rad or m] in any coefficient: what rounding the times does, and far less than counts as touching

_latest: WeakKeyDictionary[CollisionChecker, tuple[Array, Array, list[Finding]]] = WeakKeyDictionary()


def check_collisions(subject: Subject, findings: Findings) -> None:
    """Every pair keeps its required distance at every instant. What cannot be checked is listed."""
    checker = subject.task.checker if subject.task else checker_for(subject.robot, Scene())
    checked = checker.pairs
    findings.not_checked += checked.not_checked
    if checked.scene.obstacles:
        findings.checked.append("obstacles")
    if checked.checks_itself:
        findings.checked.append("self_collision")
    if not checked.groups:
        return
    # The clearance that is reported is the one to the obstacles, where there are any.
    found = _advanced(checker, subject.curve)
    findings.clearance = found[0].nearest
    for pairs, (clear, nearest) in zip(checked.groups, found, strict=True):
        if not clear and nearest is not None:
            message = checked.explain(nearest)
            if nearest.distance >= pairs.required:
                message += ", and stays too near to show that it keeps clear"
            findings.faults.append(Fault("collision", message, None, nearest.time, nearest.distance, pairs.clearance))


def _advanced(checker: CollisionChecker, curve: Curve) -> list[Finding]:
    """For each group of pairs. A planner often checks one path again at a slower pace, which changes only the times."""
    shape = curve.polynomials(slice(None))[0] if len(curve.steps) <= _BLOCK else None
    if shape is not None and (latest := _latest.get(checker)) is not None:
        old_shape, old_times, found = latest
        if old_shape.shape == shape.shape and np.abs(shape - old_shape).max() <= _SAME_PATH:
            retimed = partial(np.interp, xp=old_times, fp=curve.times)
            return [
                Finding(clear, near and replace(near, time=float(retimed(near.time or 0.0)))) for clear, near in found
            ]
    found = checker.advance(path_of(curve), nearest=True)
    if shape is not None:
        _latest[checker] = shape, curve.times, found
    return found


def path_of(curve: Curve) -> Path:
    """`curve`, with each joint's speed bounded on short spans by its largest Bernstein coefficient there."""
    count, dof = len(curve.steps), curve.positions.shape[1]
    parts = 4 if count <= _BLOCK else 1
    moves = np.zeros((count * parts + 1, dof))
    polynomials = np.empty((6, dof, count))
    for first in range(0, count, _BLOCK):
        block = slice(first, first + _BLOCK)
        polynomials[:, :, block], velocity = curve.polynomials(block)[:2]
        fastest = np.abs(bernstein_of_parts(parts) @ velocity.reshape(6, -1)).reshape(6, parts, dof, -1).max(axis=0)
        spans = (fastest * (curve.steps[block] / parts)).transpose(2, 0, 1).reshape(-1, dof)
        moves[1 + first * parts :][: len(spans)] = spans
    times = np.interp(np.arange(len(moves)) / parts, np.arange(count + 1), curve.times)
    extent = np.abs(curve.positions).max(axis=0) + parts * moves.max(axis=0)
    return Path(polynomials, times, moves.cumsum(axis=0), extent)
