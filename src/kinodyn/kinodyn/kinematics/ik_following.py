"""Following a path of the tip, sample by sample, without a jump."""

from typing import TypeAlias

import numpy as np

from kinodyn.arrays import Array
from kinodyn.errors import Refusal
from kinodyn.kinematics.ik_answers import (
    ITERATIONS,
    POSITIONS,
    SOLVED,
    STATUS,
    IKAnswer,
    IKPath,
)
from kinodyn.kinematics.ik_failures import excess, outside_range, second_look
from kinodyn.kinematics.ik_search import LOCAL, PATIENT, Search, Settings

_Failure: TypeAlias = tuple[str, Refusal | None, str | None]
"""The reason, its code and the joint."""


def follow(search: Search, targets: Array, first: IKAnswer, max_step: float, settings: Settings) -> IKPath:
    """The postures for `targets` (N, 4, 4) that go on from `first`, the answer for the first of them."""
    positions, iterations = np.empty((len(targets), search.robot.dof)), np.empty(len(targets), dtype=np.int64)

    def failed(sample: int, reason: str, code: Refusal | None, joint: str | None) -> IKPath:
        return IKPath(False, positions[:sample], iterations[:sample], sample, f"Sample {sample}: {reason}", code, joint)

    if not first.success:
        return failed(0, first.reason, first.code, first.joint)
    positions[0], iterations[0] = first.positions, first.iterations
    # With λ = k·|e|² no step is longer than 1 / (2√k), so none throws the arm to another branch at a singularity.
    careful = settings | LOCAL | {"damping": max(settings["damping"], 1 / (2 * max_step) ** 2), "patience": 10}
    packed = search.pack(careful)
    for sample in range(1, len(targets)):
        before = positions[sample - 1]
        result = search.one(targets[sample], before, packed)
        if not _goes_on(result, before, max_step):
            result, failure = _second_try(search, targets[sample], before, max_step, settings, careful)
            if failure is not None:
                return failed(sample, *failure)
            if not _goes_on(result, before, max_step):
                return failed(sample, *_jump(search, targets, result[POSITIONS], before, max_step, settings))
        positions[sample], iterations[sample] = result[POSITIONS], result[ITERATIONS]
    return IKPath(True, positions, iterations)


def _goes_on(result: Array, before: Array, max_step: float) -> bool:
    return bool(result[STATUS] == SOLVED and np.abs(result[POSITIONS] - before).max() <= max_step)


def _second_try(
    search: Search, target: Array, before: Array, max_step: float, settings: Settings, careful: Settings
) -> tuple[Array, _Failure | None]:
    """A posture for `target`, near `before` or not, or else why there is none. Steps are slow near a singularity."""
    robot = search.robot
    result = search.one(target, before, search.pack(careful | PATIENT))
    if _goes_on(result, before, max_step):
        return result, None
    unlimited = search.one(target, before, search.pack(careful | {"lower": -np.inf, "upper": np.inf}))
    q = unlimited[POSITIONS]
    if unlimited[STATUS] == SOLVED and excess(q, settings).any() and np.abs(q - before).max() <= max_step:
        joint = int(excess(q, settings).argmax())
        reason = f"Going on without a jump would put {outside_range(robot, joint, q, settings)}."
        return result, (reason, Refusal.OUT_OF_RANGE, robot.joint_names[joint])

    if result[STATUS] != SOLVED:
        result = search.one(target, before, search.pack(settings))
    if result[STATUS] != SOLVED:
        result, failure = second_look(search, target, result, settings)
        if failure is not None:
            return result, (failure.reason, failure.code, failure.joint)
    return result, None


def _jump(search: Search, targets: Array, q: Array, before: Array, max_step: float, settings: Settings) -> _Failure:
    robot, moves = search.robot, np.abs(q - before)
    joint = int(moves.argmax())
    unit = robot.unit(joint, "position")
    reason = (
        f"{robot.joint_names[joint]} would jump by {moves[joint]:.3g} {unit}, where max_joint_step is {max_step:g}. "
        "The path passes near a singularity, or its samples are too far apart."
    )
    # Finer samples would not help a path that leaves the arm's reach.
    last = search.one(targets[-1], q, search.pack(settings))
    if last[STATUS] != SOLVED and (failure := second_look(search, targets[-1], last, settings)[1]) is not None:
        reason += f" Nor can the last sample be reached. {failure.reason}"
    return reason, Refusal.NOT_FOUND, robot.joint_names[joint]
