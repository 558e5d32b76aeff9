"""What a cell sets about execution."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from kinodyn.errors import InputError


@dataclass(frozen=True)
class ExecutionOptions:
    """The optimiser node's parameters of the same names; docs/ros.md describes them. Units are SI."""

    controller_timeout: float = 3.0
    input_timeout: float = 1.0
    effort_feedforward: str = "none"
    require_acceleration_limit: bool = False
    require_scene: bool = False
    start_tolerance: float = 0.005
    start_velocity_tolerance: float = 0.05
    goal_tolerance: float = 0.01
    replan_time: float = 0.3
    lead_time: float = 0.5
    max_pose_age: float = 60.0
    gripper_positions: Sequence[float] = ()

    def __post_init__(self) -> None:
        if len(self.gripper_positions) not in (0, 2) or not all(map(math.isfinite, self.gripper_positions)):
            raise InputError("expected two numbers: for a grip and for a release", field="gripper_positions")
