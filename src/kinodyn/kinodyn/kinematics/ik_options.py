"""What a caller may ask of the solver, checked and put as the kernel takes it."""

from collections.abc import Mapping
from typing import Any, Literal, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from kinodyn.arrays import Array
from kinodyn.errors import InputError
from kinodyn.files import number, numbers, shown, suggestion
from kinodyn.kinematics.arguments import Axes, axis_weights, whole
from kinodyn.model import Limits, Robot

MAX_RESTARTS = 1000
MAX_ITERATIONS = 250


class IKOptions(TypedDict, total=False):
    """Options of `IKSolver` and of each of its calls. None of them compiles anything, and None means the default."""

    axes: Axes | None
    """The axes that count, of x y z rx ry rz. By default all, or the first three for a position."""
    weights: ArrayLike | None
    """Six weights; 0 frees an axis. They decide which posture is nearest when none is exact."""
    frame: Literal["root", "target"] | None
    """Whose axes `axes` and `weights` mean. On the target's, leaving out rz frees the spin of a tool about its z."""
    posture: ArrayLike | Mapping[str, float] | None
    """What a redundant arm should stay near. It is also the default seed."""
    limits: Limits | tuple[ArrayLike, ArrayLike] | None
    """Position limits, or (lower, upper), that hold as well as the robot's."""
    position_tolerance: float | None
    """[m], by default 1e-6."""
    orientation_tolerance: float | None
    """[rad], by default 1e-6."""
    restarts: int | None
    """Further attempts after the one from the seed, by default 100."""
    max_iterations: int | None
    """Of one attempt, by default 100."""
    random_seed: int | None
    """Chooses the restarts. The same value gives the same answers."""


_DEFAULTS: dict[str, Any] = dict.fromkeys(IKOptions.__annotations__) | {
    "frame": "root",
    "position_tolerance": 1e-6,
    "orientation_tolerance": 1e-6,
    "restarts": 100,
    "max_iterations": 100,
    "random_seed": 0,
}


def kernel_settings(robot: Robot, *layers: Mapping[str, Any]) -> dict[str, Any]:
    """The kernel's settings for options given in `layers`, of which later ones win."""
    given = dict(_DEFAULTS)
    for layer in layers:
        for name, value in layer.items():
            if name not in given:
                raise InputError(f"unknown option {shown(name)}; {suggestion(name, given)}", field="options")
            if value is not None:
                given[name] = value
    if given["frame"] not in ("root", "target"):
        raise InputError(f"expected 'root' or 'target', got {shown(given['frame'])}", field="frame")
    lower, upper = _position_limits(robot, given["limits"])
    tolerances = [_tolerance(given[name], name) for name in ("position_tolerance", "orientation_tolerance")]
    preferred = given["posture"] is not None
    return {
        "lower": lower,
        "upper": upper,
        "weights": axis_weights(given["axes"], given["weights"]),
        "on_target_axes": given["frame"] == "target",
        # The margin lets an answer pass when it is measured again with other round-off.
        "tolerances": 0.99 * np.array(tolerances),
        "posture": robot.joint_vector(given["posture"], "posture") if preferred else _middle(lower, upper),
        "preferred": preferred,
        "pull": 0.0,
        "damping": 0.08,
        "settling": 0.0,
        "shift": np.random.default_rng(whole(given["random_seed"], "random_seed", 0, 2**53)).random(robot.dof),
        "first_attempt": 0,
        "restarts": whole(given["restarts"], "restarts", 0, MAX_RESTARTS),
        "max_iterations": whole(given["max_iterations"], "max_iterations", 1, MAX_ITERATIONS),
        "patience": 3,
    }


def _tolerance(value: object, field: str) -> float:
    tolerance = number(value, field)
    if tolerance < 1e-12:
        raise InputError(f"expected at least 1e-12, got {tolerance:g}", field=field)
    return tolerance


def _position_limits(robot: Robot, limits: Any) -> tuple[Array, Array]:
    if limits is None:
        return robot.limits.lower, robot.limits.upper
    pair = (limits.lower, limits.upper) if isinstance(limits, Limits) else limits
    if not isinstance(pair, (tuple, list, np.ndarray)) or len(pair) != 2:
        raise InputError(f"expected Limits or (lower, upper), got {shown(limits)}", field="limits")
    lower = np.maximum(robot.limits.lower, numbers(pair[0], "limits.lower", robot.dof, infinite=True))
    upper = np.minimum(robot.limits.upper, numbers(pair[1], "limits.upper", robot.dof, infinite=True))
    empty = (lower > upper) | (lower == np.inf) | (upper == -np.inf)
    if empty.any():
        raise InputError(f"they leave {robot.joint_names[empty.argmax()]} no position in its range", field="limits")
    return lower, upper


def _middle(lower: Array, upper: Array) -> Array:
    bounded = np.isfinite(lower) & np.isfinite(upper)
    return np.clip((np.where(bounded, lower, 0) + np.where(bounded, upper, 0)) / 2, lower, upper)
