"""The time to plan a cycle of 24 boxes and one of 240, in CPU time. It must grow in proportion to the moves.

    ./run python benchmarks/cycles.py [--boxes 24 240] [--profile MOVED]

A UR5e moves one stack of boxes to another place, with a straight retreat and approach at each end. The boxes have one
size in both cycles, and every one of them stands in the scene. The exit status is 1 if the target is missed.
"""

import argparse
import cProfile
import pstats
import sys
import time
from typing import Any

import kinodyn

TARGET = 1.5  # the time for a move in the long cycle, over that in the short one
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
    print("| Boxes | Moves | Cycle time [s] | Planning [s] | For each move [ms] |\n|---|---|---|---|---|")
    each = []
    for boxes in arguments.boxes:
        began = time.process_time()
        planned = planner.plan_cycle(pallet(boxes, boxes))
        seconds = time.process_time() - began
        each.append(seconds / len(planned.motions))
        row = f"{boxes} | {len(planned.motions)} | {planned.duration:.1f} | {seconds:.1f} | {1e3 * each[-1]:.0f}"
        print(f"| {row} |", flush=True)
    print(f"A move of the long cycle takes {each[1] / each[0]:.2f} times as long to plan. The target is {TARGET}.")
    return int(each[1] > TARGET * each[0])


if __name__ == "__main__":
    sys.exit(main())
