"""No collision anywhere on the curve, by Coal on the true shapes."""

from dataclasses import replace
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from kinodyn.arrays import Array
from kinodyn.collision import Scene
from kinodyn.collision.exact.advancement import Finding, Path, sweep
from kinodyn.collision.world import World, world_of
from kinodyn.motion.quintic import Curve, bernstein_of_parts
from kinodyn.motion.report import Fault
from kinodyn.verification.findings import Findings, Subject

_BLOCK = 1024  # intervals at a time, to bound the memory
_SAME_PATH = 3e-8  # [rad or m] in any coefficient: what rounding the times does, and far less than counts as touching

_latest: WeakKeyDictionary[World, tuple[Array, Array, list[Finding]]] = WeakKeyDictionary()


def check_collisions(subject: Subject, findings: Findings) -> None:
    world = subject.task.world if subject.task else world_of(subject.robot, Scene())
    findings.not_checked += world.not_checked
    if world.scene.obstacles:
        findings.checked.append("obstacles")
    if world.checks_itself:
        findings.checked.append("self_collision")
    if not world.groups:
        return
    # The clearance that is reported is the one to the obstacles, where there are any.
    swept = _swept(world, subject.curve)
    findings.clearance = swept[0].nearest
    for pairs, (clear, nearest) in zip(world.groups, swept, strict=True):
        if not clear and nearest is not None:
            message = world.explain(nearest)
            if nearest.distance >= pairs.required:
                message += ", and stays too near to show that it keeps clear"
            findings.faults.append(Fault("collision", message, None, nearest.time, nearest.distance, pairs.clearance))


def _swept(world: World, curve: Curve) -> list[Finding]:
    """For each group of pairs. A planner often checks one path again at a slower pace, which changes only the times."""
    shape = curve.polynomials(slice(None))[0] if len(curve.steps) <= _BLOCK else None
    if shape is not None and (latest := _latest.get(world)) is not None:
        old_shape, old_times, swept = latest
        if old_shape.shape == shape.shape and np.abs(shape - old_shape).max() <= _SAME_PATH:
            retimed = partial(np.interp, xp=old_times, fp=curve.times)
            return [
                Finding(clear, near and replace(near, time=float(retimed(near.time or 0.0)))) for clear, near in swept
            ]
    path = path_of(curve)
    swept = [sweep(pairs, path, least=index == 0) for index, pairs in enumerate(world.groups)]
    if shape is not None:
        _latest[world] = shape, curve.times, swept
    return swept


def path_of(curve: Curve) -> Path:
    """`curve`, with each joint's speed bounded on short spans by its largest Bernstein coefficient there."""
    count, dof = len(curve.steps), curve.positions.shape[1]
    parts = 4 if count <= _BLOCK else 1
    moves = np.zeros((count * parts + 1, dof))
    for first in range(0, count, _BLOCK):
        block = slice(first, first + _BLOCK)
        position, velocity = curve.polynomials(block)[:2]
        fastest = np.abs(bernstein_of_parts(parts) @ velocity.reshape(6, -1)).reshape(6, parts, dof, -1).max(axis=0)
        spans = (fastest * (curve.steps[block] / parts)).transpose(2, 0, 1).reshape(-1, dof)
        moves[1 + first * parts :][: len(spans)] = spans
    times = np.interp(np.arange(len(moves)) / parts, np.arange(count + 1), curve.times)
    extent = np.abs(curve.positions).max(axis=0) + parts * moves.max(axis=0)

    def positions(at: Array) -> Array:
        if count > _BLOCK:
            return curve(at)[0]
        interval = np.searchsorted(curve.times[1:-1], at, side="right")
        powers = ((at - curve.times[interval]) / curve.steps[interval]) ** np.arange(6.0)[:, None]
        return np.einsum("pjk,pk->kj", position[:, :, interval], powers)

    return Path(positions, times, moves.cumsum(axis=0), extent)
