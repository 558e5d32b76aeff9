"""What looks wrong in a description that still loads."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Doubt:
    """A `finding` about `subject` (a link, a joint or the robot), and its `remedy`.

    A `serious` one can make results wrong, so `load_robot` also warns of it.
    """

    subject: str
    finding: str
    remedy: str
    serious: bool = True

    def __str__(self) -> str:
        return f"{self.subject}: {self.finding}; {self.remedy}"
