"""A work cell's jobs: least time against TOPP-RA, poses, via points, cancelling, and memory over many goals.

    ./run --peers python benchmarks/planner_jobs.py [--goals 24] [--memory 2000]

TOPP-RA times the straight line in joint space, on 200 grid points, under the URDF's velocity and torque limits; so does
kinodyn in that comparison. The other jobs use the bundled arms with all their limits. Times are CPU times, unless a
line says otherwise, and self-collision is off.
"""

import argparse
import contextlib
import os
import sys
import threading
import time
import warnings
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
sys.path.insert(0, str(Path(__file__).parents[1] / "test"))

import numpy as np
from retime import toppra_duration

import kinodyn
from support.example_robots import peer_arm
from support.planning import goal_to
from support.random_goals import KINDS, holdable_posture, random_goal

with warnings.catch_warnings():
    warnings.simplefilter("ignore", SyntaxWarning)
    import toppra


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    began = time.process_time()
    return work(*arguments), time.process_time() - began


def ready(robot: kinodyn.Robot, mass: float) -> tuple[kinodyn.Planner, Callable[[], Any]]:
    """A compiled planner for the robot with a payload, and a source of postures that it can hold."""
    planner, rng = kinodyn.Planner(robot.with_payload(kinodyn.Payload(mass, [0, 0, 0.05]))), np.random.default_rng(0)
    planner.warm_up()
    return planner, lambda: holdable_posture(planner.robot, rng)


def against_toppra(name: str, mass: float, count: int) -> None:
    planner, posture = ready(peer_arm(name), mass)
    rows = []
    for _ in range(count + 1):
        ends = posture(), posture()
        motion, ours = timed(planner.plan, goal_to(*ends))
        line = toppra.SplineInterpolator([0, 1], ends)
        duration, theirs = timed(
            toppra_duration, planner.robot, line, None, (1 - np.cos(np.linspace(0, np.pi, 201))) / 2
        )
        rows.append((motion.duration / duration, ours, ours / theirs))
    durations, seconds, ratios = np.array(rows[1:]).T
    print(
        f"{name}, {mass:g} kg: duration {np.nanmedian(durations):.3f} of TOPP-RA's (worst {np.nanmax(durations):.3f}); "
        f"planned in {1e3 * np.median(seconds):.1f} ms, {np.median(ratios):.2f} times TOPP-RA's time"
    )


def poses_and_via_points(name: str, count: int) -> None:
    planner, posture = ready(kinodyn.load_robot(name), 2.0)
    solver, by_pose, by_via = kinodyn.IKSolver(planner.robot), [], []

    def duration(*ends: Any, **keys: Any) -> float:
        return planner.plan(goal_to(*ends, **keys)).duration

    for _ in range(count):
        points = [posture() for _ in range(4)]
        pose = planner.robot.fk(points[1])
        with contextlib.suppress(kinodyn.PlanningError):
            by_pose.append(
                duration(points[0], {"pose": pose}) / duration(points[0], solver.solve(pose, points[0]).positions)
            )
        stopping = sum(duration(*ends) for ends in pairwise(points))
        by_via.append(duration(points[0], points[-1], via=[{"joints": q} for q in points[1:-1]]) / stopping)
    print(
        f"{name}: a pose target takes {np.median(by_pose):.3f} (mean {np.mean(by_pose):.3f}) of the duration to the IK "
        f"answer from the start; two via points take {np.median(by_via):.3f} of stopping at each"
    )


def many_via_points() -> None:
    planner, posture = ready(kinodyn.load_robot("ur5e"), 2.0)
    seconds = {}
    for count in (5, 50):
        goals = [goal_to(posture(), posture(), via=[{"joints": posture()} for _ in range(count)]) for _ in range(6)]
        seconds[count] = np.median([timed(planner.plan, goal)[1] for goal in goals])
    print(f"50 via points take {seconds[50] / seconds[5]:.1f} times as long to plan as 5")


def cancelling() -> None:
    planner, posture = ready(kinodyn.load_robot("fr3"), 2.0)
    waits = []
    for method in ({"starts": 1000}, {"starts": 1000, "intervals": 200}):
        for delay in (0.05, 0.3, 3.0):
            timer = threading.Timer(delay, (cancel := threading.Event()).set)
            goal, began = goal_to(posture(), posture(), duration=4, method=method), time.perf_counter()
            timer.start()
            with contextlib.suppress(kinodyn.PlanningError):
                planner.plan(goal, cancel=cancel)
            waits.append(time.perf_counter() - began - delay)
    print(f"A cancel takes {1e3 * np.median(waits):.0f} ms of wall time, at most {1e3 * max(waits):.0f} ms")


def memory(count: int) -> None:
    planner, rng, marks = ready(kinodyn.load_robot("ur5e"), 0.0)[0], np.random.default_rng(0), []
    kinds = [kind for kind in KINDS if kind != "obstacles"]
    for number in range(count):
        with contextlib.suppress(kinodyn.PlanningError):
            planner.plan(kinodyn.Goal.from_dict(random_goal(planner.robot, kinds[number % len(kinds)], rng)))
        if (number + 1) % (count // 4) == 0:
            pages = int(Path("/proc/self/statm").read_text().split()[1])
            marks.append(f"{pages * os.sysconf('SC_PAGE_SIZE') / 2**20:.0f} MB after {number + 1}")
    print(f"Resident memory over goals of every free-space kind: {', '.join(marks)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--goals", type=int, default=24)
    parser.add_argument("--memory", type=int, default=2000, help="the number of goals; 0 leaves this out")
    arguments = parser.parse_args()
    against_toppra("ur5", 5.0, arguments.goals)
    against_toppra("panda", 3.0, arguments.goals)
    for name in ("ur5e", "fr3"):
        poses_and_via_points(name, arguments.goals)
    many_via_points()
    cancelling()
    if arguments.memory >= 4:
        memory(arguments.memory)


if __name__ == "__main__":
    main()
