"""Every tuning figure of the planner."""

from dataclasses import dataclass

from kinodyn.solver.program import Settings


@dataclass(frozen=True)
class Solves:
    quick: Settings = Settings(feasibility=1e-2)
    precise: Settings = Settings(feasibility=1e-5)
    careful: Settings = Settings(tolerance=1e-3, feasibility=1e-6, adaptive=False)
    rough: Settings = Settings(tolerance=0.03, feasibility=0.1, iterations=60)
    avoiding: Settings = Settings(feasibility=1e-3, iterations=50)
    warm_barrier: float = 0.01


@dataclass(frozen=True)
class Repair:
    rounds: int = 12
    time_scale: float = 1.004


@dataclass(frozen=True)
class Margins:
    torque: float = 0.998
    torque_rate: float = 0.97
    coarse_torque: float = 0.06
    torque_in_reach: float = 0.6
    friction_rate: float = 0.7
    speed_envelope: float = 0.999
    line: float = 0.9
    tool: float = 0.995


@dataclass(frozen=True)
class Regularisation:
    path_length: float = 0.01
    rounding: float = 0.3
    smoothing: float = 1e-7


@dataclass(frozen=True)
class Avoidance:
    intervals: tuple[int, ...] = (22, 36, 60)
    points: int = 2
    looks: int = 2
    most_looks: int = 8
    within: float = 0.08
    pad: float = 0.003
    more_pad: float = 0.002
    deep: float = 0.03
    penalty: float = 30.0
    proximal: float = 3.0
    stiffer: float = 2.5
    softer: float = 0.4
    worth_a_round: float = 0.015
    held_back: float = 0.002


@dataclass(frozen=True)
class Pipeline:
    routes: int = 3
    attempts: int = 6
    patience: int = 600
    rival: float = 0.9
    rival_of_first: float = 1.3
    long_enough: float = 1.2
    warm_start: float = 1.15
    coasting: bool = True
    coarse_solve: bool = True
    finer_mesh: int = 200
    careful: bool = True
    perturbations: int = 4
    refine_up_to: int = 100
    refine_avoiding: bool = False
    fair: float = 1.1
    stuck: float = 1.05
    rounding: float = 0.02


@dataclass(frozen=True)
class Sampling:
    step: float = 0.08
    pad: float = 0.012
    tilt_slack: float = 0.1
    stride: float = 0.7
    nearby: float = 0.4
    shortcuts: int = 40
    polish: int = 40
    searches: int = 4
    hope: float = 0.5
    detour: float = 0.08
    together: float = 1.3
    giving_up: float = 0.05
    seed: int = 0
    bend: float = 0.1
    direct_tilt: float = 0.6
    turn: int = 200
    most_steps: int = 20_000
    postures: int = 24


SOLVES = Solves()
REPAIR = Repair()
MARGINS = Margins()
REGULARISATION = Regularisation()
AVOIDANCE = Avoidance()
PIPELINE = Pipeline()
SAMPLING = Sampling()
