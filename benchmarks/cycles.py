"""The CPU time to plan for a set of eight targets, and to plan a cycle of 24 boxes and one of 240.

    ./run python benchmarks/cycles.py [--boxes 24 240] [--profile MOVED]

Eight targets must cost at most three times one, and a cycle's time must grow in proportion to its moves.
A UR5e moves one stack of boxes to another place, with a straight retreat and approach at each end. The boxes have one
size in both cycles, and every one of them stands in the scene. The exit status is 1 if a target is missed.
"""

import argparse
import cProfile
import pstats
import sys
import time
from typing import Any

import numpy as np

import kinodyn

TARGET = 1.5  # the time for a move in the long cycle, over that in the short one
SET_TARGET = 3.0  # the time for eight targets, over that for one
SIZE, GAP = 0.05, 0.005  # [m]
COLUMNS, ROWS = 8, 6


def pallet(boxes: int, moved: int) -> kinodyn.Cycle:
    """A stack of `boxes`, of which the first `moved` go to the other side."""

    def place(index: int, side: int, up: float) -> list[float]:
        layer, rest = divmod(index, COLUMNS * ROWS)
        row, column = divmod(rest, COLUMNS)
        return [0.25 + column * (SIZE + GAP), side * (0.25 + row * (SIZE + GAP)), (layer + up) * SIZE]

    def move(position: list[float]) -> dict[str, Any]:
        return {"move": {"target": {"pose": {"position": position, "orientation": [1, 0, 0, 0], "symmetry": 2}}}}

    box = {"mass": 1, "shape": {"box": [SIZE] * 3}}
    steps: list[dict[str, Any]] = []
    for index in range(moved):
        held = {"object": f"box{index}", "time": 0.1}
        steps += [move(place(boxes - 1 - index, -1, 1)), {"grip": held}, move(place(index, 1, 1)), {"release": held}]
    stroke = {"distance": SIZE + 0.04, "touching": ["floor", "box*"]}
    cup = {"cylinder": {"radius": 0.02, "length": 0.1}, "position": [0, 0, 0.05]}
    return kinodyn.Cycle(
        start="home",
        base={"position": [0, 0, 0.2]},
        tcp={"position": [0, 0, 0.1], "mass": 0.8, "com": [0, 0, 0.05], "shape": cup},
        obstacles=[{"name": "floor", "box": [2, 2, 0.1], "position": [0.3, 0, -0.05]}],
        clearance=0.02,
        tool={"retreat": stroke, "approach": stroke, "upright": 0.3},
        objects={f"box{index}": box | {"position": place(boxes - 1 - index, -1, 0.5)} for index in range(boxes)},
        steps=steps,
    )


def eight_targets(name: str, obstacles: list[dict[str, Any]], count: int = 20) -> float:
    """Print a row for `count` random sets of poses, and return the median planning time over that of one pose."""
    planner = kinodyn.Planner(kinodyn.load_robot(name))
    planner.warm_up()
    random = np.random.default_rng(0)

    def timed(target: dict[str, Any]) -> tuple[float, float]:
        began = time.process_time()
        motion = planner.plan(kinodyn.Goal(start="home", target=target, obstacles=obstacles))
        return time.process_time() - began, motion.duration

    ratios = []
    for _ in range(count):
        bearings, radii, heights, spins = random.uniform([0.9, 0.4, 0.15, 0], [2.2, 0.6, 0.4, np.pi], (8, 4)).T
        positions = np.column_stack([radii * np.cos(bearings), radii * np.sin(bearings), heights])
        places = [
            {"pose": {"position": position, "orientation": [np.cos(spin), np.sin(spin), 0, 0]}}
            for position, spin in zip(positions, spins, strict=True)
        ]
        seconds, durations = np.transpose([timed(place) for place in places])
        ratios.append(np.divide(timed({"any_of": places}), [seconds.mean(), durations.min()]))
    effort, worst = np.median(ratios, axis=0)[0], np.max(ratios, axis=0)[1]
    print(f"| {name} | {len(obstacles)} | {effort:.2f} | {worst:.3f} |", flush=True)
    return float(effort)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--boxes", type=int, nargs=2, default=[24, 240])
    parser.add_argument("--profile", type=int, metavar="MOVED", help="Only profile that many among the larger number.")
    arguments = parser.parse_args()
    planner = kinodyn.Planner(kinodyn.load_robot("ur5e"))
    for motion in planner.plan_cycle(pallet(1, 1)).motions:
        planner.warm_up(motion.goal)
    if arguments.profile:
        with cProfile.Profile() as profile:
            planner.plan_cycle(pallet(arguments.boxes[1], arguments.profile))
        pstats.Stats(profile).strip_dirs().sort_stats("cumtime").print_stats(90)
        return 0
    print("| Arm | Obstacles | Planning, eight over one | Worst duration over the best one's |\n|---|---|---|---|")
    wall = {"box": [0.25, 0.02, 0.45], "position": [0.5, 0.25, 0.2]}
    sets = [eight_targets(name, obstacles) for name in ("ur5e", "fr3") for obstacles in ([], [wall])]
    print("\n| Boxes | Moves | Cycle time [s] | Planning [s] | For each move [ms] |\n|---|---|---|---|---|")
    each = []
    for boxes in arguments.boxes:
        began = time.process_time()
        planned = planner.plan_cycle(pallet(boxes, boxes))
        seconds = time.process_time() - began
        each.append(seconds / len(planned.motions))
        row = f"{boxes} | {len(planned.motions)} | {planned.duration:.1f} | {seconds:.1f} | {1e3 * each[-1]:.0f}"
        print(f"| {row} |", flush=True)
    print(f"A move of the long cycle takes {each[1] / each[0]:.2f} times as long to plan. The target is {TARGET}.")
    return int(each[1] > TARGET * each[0] or max(sets) > SET_TARGET)


if __name__ == "__main__":
    sys.exit(main())
