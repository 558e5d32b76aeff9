"""What moves in a cycle. Its poses are given at the cycle's start, and a step's goal has them at its own."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from kinodyn.goal.places import Target

LEAST_RIDE = 0.004
"""[s] A grip, a release or a wait lasts at least this long while the tip follows a moving pose."""

_ALIKE = 1e-4  # [m/s]
_STILL = (0.0, 0.0, 0.0)


def followed(target: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Each moving place of a move's `target`, with the keys that still hold once it has been met."""
    if not any("moving" in place for place in (target, *target.get("any_of", ()))):
        return []
    places = [place.to_dict() for _, place in Target._read(target, "target").places()]
    return [{key: place[key] for key in ("pose", "moving", "tolerance") if key in place} for place in places]


def later(place: Mapping[str, Any], seconds: float, shared: Any = None) -> dict[str, Any]:
    """A place's plain keys, as it stands `seconds` later. An entry of `any_of` may have the `shared` velocity."""
    velocity = place.get("moving", shared)
    if place.get("any_of"):
        return {**place, "any_of": [later(each, seconds, velocity) for each in place["any_of"]]}
    if velocity is None or "pose" not in place:
        return dict(place)
    position = np.add(place["pose"]["position"], np.multiply(seconds, velocity))
    return {**place, "pose": {**place["pose"], "position": position.tolist()}}


def move_alike(first: Any, second: Any) -> bool:
    """For two velocities [m/s], of which None is at rest."""
    return bool(np.linalg.norm(np.subtract(first or _STILL, second or _STILL)) <= _ALIKE)


def in_words(velocity: Any) -> str:
    """As in `the tip ...`."""
    return "stands still" if move_alike(velocity, None) else f"moves at [{', '.join(f'{x:g}' for x in velocity)}] m/s"
