"""`plan`, with its verification, against the textbook method on the same least-effort goals; and a cold start.

    ./run python benchmarks/planner.py [--goals 7]

The textbook method is CasADi's Opti on forward dynamics, trapezoidal on 40 intervals, solved by IPOPT from a straight
line. It holds the limits on position, velocity, acceleration and torque at its nodes, and nothing checks it. Both
methods are set up once for each arm, and that is not timed. Times are CPU times, goal by goal in turn.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
sys.path.insert(0, str(Path(__file__).parents[1] / "test"))

import casadi
import numpy as np

import kinodyn
from kinodyn.arrays import Array
from kinodyn.symbolic import inverse_dynamics
from support.random_goals import holdable_posture

PAYLOADS = {"ur5e": 3.0, "fr3": 2.0}
DURATION = 3.0
INTERVALS = 40
PATIENCE = 20  # [s] for the textbook method on one goal
WANTED = 50  # times faster

COLD_START = """
import json, resource, sys, time
began = time.perf_counter()
import kinodyn
kinodyn.Planner(kinodyn.load_robot(sys.argv[1])).plan(kinodyn.Goal.load(sys.argv[2]))
print(json.dumps([time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024]))
kinodyn.kernels.stop_builds()
"""


def textbook(robot: kinodyn.Robot) -> Callable[[Array, Array], float]:
    """A function of start and target that gives the discrete cost, or NaN if IPOPT fails."""
    n, limits, step = robot.dof, robot.limits, DURATION / INTERVALS
    q, v, a, torque = (casadi.SX.sym(name, n) for name in "qvau")
    needed = inverse_dynamics(robot)(q, v, a)
    free = casadi.solve(casadi.jacobian(needed, a), torque - casadi.substitute(needed, a, casadi.SX.zeros(n)))
    forward = casadi.Function("forward", [q, v, torque], [free], {"cse": True})

    opti = casadi.Opti()
    q, v, torque = (opti.variable(n, INTERVALS + 1) for _ in range(3))
    ends = opti.parameter(n, 2)
    a = forward.map(INTERVALS + 1)(q, v, torque)
    for value, rate in ((q, v), (v, a)):
        opti.subject_to(value[:, 1:] - value[:, :-1] == step / 2 * (rate[:, 1:] + rate[:, :-1]))
    opti.subject_to([q[:, [0, -1]] == ends, v[:, [0, -1]] == 0])
    opti.subject_to(opti.bounded(limits.lower, q, limits.upper))
    for values, limit in ((v, limits.velocity), (a, limits.acceleration), (torque, limits.effort)):
        opti.subject_to(opti.bounded(-limit, values, limit))
    power = casadi.sum1((casadi.diag(1 / limits.effort) @ torque) ** 2)
    opti.minimize(step / 2 * casadi.sum2(power[1:] + power[:-1]))
    opti.solver("ipopt", {"print_time": False}, {"print_level": 0, "sb": "yes", "max_cpu_time": PATIENCE})

    def solve(start: Array, target: Array) -> float:
        opti.set_value(ends, np.column_stack([start, target]))
        opti.set_initial(q, np.linspace(start, target, INTERVALS + 1).T)
        try:
            return float(opti.solve().value(opti.f))
        except RuntimeError:
            return np.nan

    return solve


def against_textbook(name: str, count: int) -> float:
    robot = kinodyn.load_robot(name).with_payload(kinodyn.Payload(PAYLOADS[name], [0, 0, 0.05]))
    rng, planner, by_textbook = np.random.default_rng(0), kinodyn.Planner(robot), textbook(robot)
    planner.warm_up()
    rows = []
    for _ in range(count + 1):
        start, target = holdable_posture(robot, rng), holdable_posture(robot, rng)
        goal = kinodyn.Goal(start=start, target={"joints": target}, duration=DURATION, self_collision=False)
        began = time.process_time()
        cost = planner.plan(goal).report.cost
        between = time.process_time()
        rows.append((between - began, cost, by_textbook(start, target), time.process_time() - between))
    ours, costs, their_costs, theirs = np.array(rows[1:], dtype=float).T  # the first sets both solvers up
    ratio = float(np.median(theirs / ours))
    solved = np.isfinite(their_costs)
    print(f"{name}: plan {1e3 * np.median(ours):.0f} ms, textbook {np.median(theirs):.2f} s: {ratio:.0f} times faster")
    print(
        f"  The textbook method solved {solved.sum()} of {count} within {PATIENCE} s; a failure counts with its time."
    )
    if solved.any():
        print(f"  Our cost on the curve is {np.median((costs / their_costs)[solved]):.2f} of its cost at the nodes.")
    return ratio


def cold_start(name: str, goal: str) -> None:
    with tempfile.TemporaryDirectory() as cache:
        command = [sys.executable, "-c", COLD_START, name, str(Path(__file__).parents[1] / "examples/goals" / goal)]
        run = subprocess.run(command, env=os.environ | {"KINODYN_CACHE": cache}, stdout=subprocess.PIPE, check=True)
    seconds, megabytes = json.loads(run.stdout)
    print(f"{goal}, from the import to the first motion on an empty cache: {seconds:.2f} s, {megabytes:.0f} MB at most")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--goals", type=int, default=7, help="for each arm; 0 for the cold start alone")
    count = parser.parse_args().goals
    cold_start("ur5e", "ur5e_fastest.yaml")
    cold_start("fr3", "fr3_least_effort.yaml")
    return int(count > 0 and min([against_textbook(name, count) for name in PAYLOADS]) < WANTED)


if __name__ == "__main__":
    sys.exit(main())
