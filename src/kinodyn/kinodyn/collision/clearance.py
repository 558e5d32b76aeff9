"""`Clearance`: how near two bodies are."""

from dataclasses import dataclass

TOUCHING = 1e-5
"""[m] Bodies nearer than this collide: Coal's distances are good to a tenth of it."""


@dataclass(frozen=True)
class Clearance:
    """The `distance` [m] from `first`, a link or the payload, to `second`; negative is the depth of an overlap.

    `time` [s] is when on a motion, and None for a single posture.
    """

    distance: float
    first: str
    second: str
    time: float | None = None

    def __str__(self) -> str:
        when = "" if self.time is None else f" at {self.time:.3f} s"
        if self.distance <= -TOUCHING:
            return f"{self.first} is {millimetres(-self.distance)} deep in {self.second}{when}"
        if self.distance <= 2 * TOUCHING:
            return f"{self.first} touches {self.second}{when}"
        return f"{self.first} is {millimetres(self.distance)} from {self.second}{when}"


def millimetres(metres: float) -> str:
    return f"{1e3 * metres:.{2 if metres < 1e-3 else 1}f} mm"


def least_distance(clearance: float) -> float:
    """[m] The least that passes for a `clearance`. A posture at exactly the clearance does."""
    return max(clearance - TOUCHING, TOUCHING)
