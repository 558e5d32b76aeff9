"""Random goals of every kind on arms of example-robot-data: each must end in a sound motion or a reasoned refusal.

    ./run python benchmarks/planner_random_goals.py [--goals 2000] [--seed 0] [--arms ur10 z1 ...] [--kinds via ...]

Every motion is checked by dense sampling, apart from `verify`. The exit status is 1 after a crash or a false success.
"""

import argparse
import sys
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))

import kinodyn
from support.example_robots import ROBOTS, load_a_chain
from support.random_goals import KINDS, random_goal
from support.soundness import unsound

ARMS = {
    "ur3": "ur_description/urdf/ur3_robot.urdf",
    "ur10": "ur_description/urdf/ur10_robot.urdf",
    "xarm7": "xarm_description/urdf/xarm7.urdf",
    "z1": "z1_description/urdf/z1.urdf",
    "talos_arm": "talos_data/robots/talos_left_arm.urdf",
    "so101": "so_arm_description/urdf/so101.urdf",
    "finger": "finger_edu_description/robots/finger_edu.urdf",
}
TIME_LIMIT = 20.0  # [s] for one goal


def attempt(planner: kinodyn.Planner, keys: dict) -> tuple[str, str]:
    goal = kinodyn.Goal.from_dict(keys | {"method": {"time_limit": TIME_LIMIT}})
    try:
        motion = planner.plan(goal)
    except kinodyn.PlanningError as error:
        return str(error.code), str(error)
    except Exception:
        return "CRASH", traceback.format_exc()
    if broken := unsound(planner.robot, goal, motion) or not motion.report.verified:
        return "UNSOUND", str(broken)
    return "sound", f"{motion.report.iterations} iterations {' '.join(motion.report.notes)}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--goals", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--arms", nargs="+", choices=ARMS, default=list(ARMS))
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", kinodyn.KinodynWarning)
    counts: Counter[str] = Counter()
    seconds = []
    for arm in arguments.arms:
        planner = kinodyn.Planner(load_a_chain(ROBOTS / ARMS[arm]))
        planner.warm_up()
        for number in range(arguments.goals // len(arguments.arms)):
            kind = arguments.kinds[number % len(arguments.kinds)]
            keys = random_goal(planner.robot, kind, np.random.default_rng([arguments.seed, number]))
            began = time.process_time()
            outcome, detail = attempt(planner, keys)
            seconds.append(time.process_time() - began)
            counts[outcome] += 1
            if outcome in ("CRASH", "UNSOUND", "not_found", "time_limit") or seconds[-1] > 1:
                print(f"{arm} {number} {kind}: {outcome} after {seconds[-1]:.1f} s: {detail}", flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in counts.most_common()))
    print(f"CPU time with the check: median {np.median(seconds):.3f} s, longest {max(seconds):.1f} s")
    return int(counts["CRASH"] + counts["UNSOUND"] > 0)


if __name__ == "__main__":
    sys.exit(main())
