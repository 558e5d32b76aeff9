"""What a cell sets about execution."""

from dataclasses import dataclass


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
