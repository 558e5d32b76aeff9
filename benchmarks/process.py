"""The CPU time to plan a curve of 200 poses and of 2,000, and to refuse one past the limit of size.

    ./run python benchmarks/process.py

A UR5e and an FR3 lay a wavy bead at 0.1 m/s within 0.5 mm. One pair of curves has the same path with ten times the
poses. The other has the same spacing, so that its path is ten times as long too. 2,000 poses must plan in at most 12
times the time of 200, and sooner than the motion runs. The exit status is 1 if a target is missed.
"""

import sys
import time

import numpy as np

import kinodyn

TARGET = 12.0
REPEATS = 3


def bead(count: int, laps: float) -> kinodyn.Goal:
    """`count` poses on a wavy spiral, which turns `laps` times."""
    angles = np.linspace(0, 2 * np.pi * laps, count)
    radii = 0.1 + 0.001 * angles / np.pi + 0.008 * np.sin(7 * angles)
    positions = np.column_stack([0.45 + radii * np.cos(angles), radii * np.sin(angles), 0.25 + 0.02 * np.sin(angles)])
    poses = np.hstack([positions, np.tile([1.0, 0, 0, 0], (count, 1))])
    first = {"pose": {"position": positions[0], "orientation": [1, 0, 0, 0]}}
    leg = {"curve": {"poses": poses, "tolerance": 5e-4}, "feed": 0.1}
    return kinodyn.Goal(start="home", via=[first, leg], target="home")


def measured(planner: kinodyn.Planner, count: int, laps: float) -> tuple[float, float]:
    """The least CPU time from the poses to a verified motion, and that motion's duration, both in s."""
    seconds = []
    for _ in range(REPEATS):
        began = time.process_time()
        motion = planner.plan(bead(count, laps))
        seconds.append(time.process_time() - began)
    return min(seconds), motion.duration


def main() -> int:
    print("| Arm | 2,000 poses on | 200 poses [s] | 2,000 poses [s] | Ratio | Motion [s] |\n|---|---|---|---|---|---|")
    is_missed = False
    for name in ("ur5e", "fr3"):
        planner = kinodyn.Planner(kinodyn.load_robot(name))
        planner.warm_up()
        short, _ = measured(planner, 200, 1)
        for label, laps in (("the same path", 1), ("ten times the path", 10)):
            long, duration = measured(planner, 2000, laps)
            print(f"| {name} | {label} | {short:.2f} | {long:.2f} | {long / short:.1f} | {duration:.1f} |", flush=True)
            is_missed |= long > min(TARGET * short, duration)
    poses = np.zeros((1_000_000, 3)).tolist()
    began = time.process_time()
    try:
        kinodyn.Goal(start="home", target={"curve": poses})
    except kinodyn.InputError as error:
        print(f"\nRefused in {1e3 * (time.process_time() - began):.1f} ms: {error}")
        return int(is_missed)
    return 1


if __name__ == "__main__":
    sys.exit(main())
