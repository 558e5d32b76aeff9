"""Load every description in example-robot-data, plan a small move along a chain, and count the outcomes.

    python benchmarks/example_robots.py [PART_OF_A_FILE_NAME ...]

Exits with 1 if a robot that loads gets no motion, unless its refusal proves that there is none.
"""

import os
import sys
import time
import warnings
from collections import Counter
from pathlib import Path

os.environ.setdefault("KINODYN_CC", "none")  # one plan for each robot would not repay compiling
sys.path.insert(0, str(Path(__file__).parents[1] / "test"))

import kinodyn
from support.example_robots import ROBOTS, load_a_chain, small_move


def attempt(path: Path) -> tuple[str, str]:
    try:
        robot = load_a_chain(path)
        motion = kinodyn.Planner(robot).plan(kinodyn.Goal.from_dict(small_move(robot)))
    except kinodyn.InputError as error:
        return "refused", ": ".join(filter(None, (error.field, error.cause)))
    except kinodyn.PlanningError as error:
        return "refused" if error.impossible else "FAILED", str(error)
    except Exception as error:
        return "FAILED", f"a crash: {error!r}"
    return "planned", f"{robot.dof} joints to {robot.tip}, a motion of {motion.duration:.3f} s"


def main() -> int:
    warnings.simplefilter("ignore", kinodyn.KinodynWarning)
    counts: Counter[str] = Counter()
    for path in sorted(path for suffix in ("urdf", "xacro", "sdf") for path in ROBOTS.rglob(f"*.{suffix}")):
        if any(part in path.name for part in sys.argv[1:] or [""]):
            began = time.process_time()
            outcome, detail = attempt(path)
            counts[outcome] += 1
            print(f"{path.name:36} {time.process_time() - began:5.1f} s  {outcome}: {detail}", flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in counts.most_common()))
    return int(counts["FAILED"] > 0)


if __name__ == "__main__":
    sys.exit(main())
