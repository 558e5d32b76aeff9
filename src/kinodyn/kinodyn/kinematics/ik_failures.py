"""Why a search found nothing, learnt by asking for less."""

import numpy as np

from kinodyn.arrays import Array
from kinodyn.errors import Refusal
from kinodyn.kinematics.ik_answers import (
    POSITIONS,
    SOLVED,
    STATUS,
    IKAnswer,
)
from kinodyn.kinematics.ik_search import LOCAL, Search, Settings
from kinodyn.model import Robot

_THOROUGH_RESTARTS = 20
_THOROUGH_ITERATIONS = 20
_NARROW = 5e-3  # [m and rad] a miss that rounded figures in a URDF or a pose can cause
_FAR_LESS = 0.01  # the miss inside the limits, as a share of what another posture breaks a limit by


def second_look(search: Search, target: Array, result: Array, settings: Settings) -> tuple[Array, IKAnswer | None]:
    """The best result that can be had from a failed one and, unless that succeeds after all, the explained failure."""
    result = search.settled(target, result, settings)
    if result[STATUS] == SOLVED:
        return result, None
    nearest, q = IKAnswer(result), result[POSITIONS]
    brief = settings | {"restarts": min(settings["restarts"], _THOROUGH_RESTARTS)}
    turning = settings["weights"][3:].any()
    what = "pose" if turning else "position"
    distance = f"{nearest.position_error:.3g} m" + (f" and {nearest.orientation_error:.3g} rad" if turning else "")

    beyond = _least_beyond_limits(search, target, q, brief)
    if beyond is not None:
        outside = np.flatnonzero(excess(beyond, settings)).tolist()
        if not outside:
            return search.one(target, beyond, search.pack(settings | LOCAL)), None
    if beyond is not None and _is_limit_to_blame(nearest, beyond, settings):
        joints = "; ".join(outside_range(search.robot, joint, beyond, settings) for joint in outside)
        reason = f"A joint limit forbids this {what}: it is reached with {joints}. "
        reason += f"Within the limits the tip stays {distance} away."
        joint = search.robot.joint_names[excess(beyond, settings).argmax()]
        return result, IKAnswer(result, reason=reason, code=Refusal.OUT_OF_RANGE, joint=joint)

    if settings["restarts"] < _THOROUGH_RESTARTS or settings["max_iterations"] < _THOROUGH_ITERATIONS:
        reason = (
            f"No posture was found in a short search, which ended {distance} away. Allow more restarts and iterations."
        )
        return result, IKAnswer(result, reason=reason, code=Refusal.NOT_FOUND)
    if max(nearest.position_error, nearest.orientation_error) <= _NARROW:
        few = search.robot.dof < np.count_nonzero(settings["weights"])
        reason = f"The {what} is narrowly out of reach" + f" (the arm has only {search.robot.dof} joints)" * bool(few)
        reason += f": the nearest {what} is {distance} away. Allow a larger tolerance if that is near enough."
        return result, IKAnswer(result, reason=reason, code=Refusal.UNREACHABLE)
    reason = f"The {what} is out of reach"
    if turning and settings["weights"][:3].any():
        position_only = brief | {"weights": settings["weights"] * (1, 1, 1, 0, 0, 0)}
        if search.one(target, q, search.pack(position_only))[STATUS] == SOLVED:
            reason = "The tip can reach the position, but not with this orientation"
            if search.robot.dof < np.count_nonzero(settings["weights"]):
                reason += f" (the arm has only {search.robot.dof} joints; ask for the position alone or for fewer axes)"
    return result, IKAnswer(
        result, reason=f"{reason}: the nearest {what} is {distance} away.", code=Refusal.UNREACHABLE
    )


def excess(q: Array, settings: Settings) -> Array:
    """How far each joint lies outside its range."""
    return np.abs(q - np.clip(q, settings["lower"], settings["upper"]))


def outside_range(robot: Robot, joint: int, q: Array, settings: Settings) -> str:
    """Words for a joint that lies outside its range."""
    side = "lower" if q[joint] < settings["lower"][joint] else "upper"
    limit, unit = settings[side][joint], robot.unit(joint, "position")
    past = f"{abs(q[joint] - limit):.3g} {unit} past its {side} limit of {limit:.4g} {unit}"
    return f"{robot.joint_names[joint]} at {q[joint]:.4g} {unit}, {past}"


def _is_limit_to_blame(nearest: IKAnswer, beyond: Array, settings: Settings) -> bool:
    """Not if `beyond` is a far posture, while one that stands clear of those limits all but reaches the target."""
    q, broken = nearest.positions, excess(beyond, settings)
    is_at_limit = np.minimum(q - settings["lower"], settings["upper"] - q) < 1e-9
    miss = max(nearest.position_error, nearest.orientation_error)
    return bool(is_at_limit[broken > 0].any() or miss > _FAR_LESS * broken.max())


def _least_beyond_limits(search: Search, target: Array, q: Array, settings: Settings) -> Array | None:
    """A posture at the target that breaks one joint's limit, or failing that several, by as little as is found."""
    lower, upper = settings["lower"], settings["upper"]
    unlimited = search.one(target, q, search.pack(settings | {"lower": -np.inf, "upper": np.inf}))
    if unlimited[STATUS] != SOLVED:
        return None
    lifted = np.eye(len(q), dtype=bool)
    each = search.many(
        target, q, settings | {"lower": np.where(lifted, -np.inf, lower), "upper": np.where(lifted, np.inf, upper)}
    )
    solved = each[each[:, STATUS] == SOLVED]
    postures = (solved if len(solved) else unlimited[None])[:, POSITIONS]
    turn = 2 * np.pi * search.robot.mechanism.periodic
    turned = np.stack([postures, postures - turn, postures + turn])
    postures = np.take_along_axis(turned, excess(turned, settings).argmin(axis=0)[None], axis=0)[0]
    return postures[excess(postures, settings).sum(axis=1).argmin()]
