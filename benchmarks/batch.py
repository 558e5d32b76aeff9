"""`kinodyn batch` with two workers against one, in wall time. It needs two idle cores.

    ./run python benchmarks/batch.py [--goals 4000]

The goals are random moves of the UR5e with 3 kg. The whole command is timed, and also the stretch from the first tenth
of the results to the last, which leaves out starting the processes. The exit status is 1 if the target is missed.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import kinodyn

TARGET = 1.7
HOME = np.array([0, -1.57, 1.57, -1.57, -1.57, 0])


def timed(file: Path, workers: int) -> tuple[float, float]:
    """[s] for the whole command, and for the last nine tenths of its goals."""
    folder = file.with_name(f"results{workers}")
    command = [
        sys.executable,
        "-m",
        "kinodyn",
        "batch",
        file,
        "--robot",
        "ur5e",
        "--workers",
        str(workers),
        "-o",
        folder,
    ]
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert process.stdout and process.stderr
        tenths = [time.perf_counter() for line in process.stderr if line.endswith(" done\n")]
        print(f"{workers} worker(s): {process.stdout.read().splitlines()[-2]}", file=sys.stderr)
    return time.perf_counter() - began, tenths[-1] - tenths[0]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--goals", type=int, default=4000)
    count = parser.parse_args().goals
    kinodyn.Planner(kinodyn.load_robot("ur5e")).warm_up()  # so that no compiler runs beside the workers
    ends = HOME + np.random.default_rng(0).uniform(-1, 1, (count, 2, 6)) * [2, 0.5, 0.6, 0.6, 0.8, 2]
    goals = [{"start": start, "target": {"joints": target}} for start, target in ends.tolist()]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "goals.json")
        file.write_text(json.dumps({"defaults": {"payload": {"mass": 3}}, "goals": goals}))
        one, two = timed(file, 1), timed(file, 2)
    print(f"| {count:,} goals | One worker [s] | Two workers [s] | Ratio |\n|---|---|---|---|")
    for name, alone, together in zip(("The whole command", "Once running"), one, two, strict=True):
        print(f"| {name} | {alone:.1f} | {together:.1f} | {alone / together:.2f} |")
    return int(one[0] / two[0] < TARGET)


if __name__ == "__main__":
    sys.exit(main())
