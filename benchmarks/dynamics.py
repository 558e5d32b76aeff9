"""Replay against real time, identification against the length of its log, and a payload from a noisy simulation.

    python benchmarks/dynamics.py [--minutes 60]

Times are CPU time. The long log is a CSV file of 0.7 GB in the temporary folder, at 1 kHz with uneven stamps. Each log
is read and fitted in a process of its own. The exit status is 1 if a target is missed.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import kinodyn
from kinodyn.identification import Log, condition_number, excite, identify
from kinodyn.simulation import MODES, Disturbance

HOME = [0, -1.57, 1.57, -1.57, -1.57, 0]
GOAL = Path(__file__).parents[1] / "examples/goals/ur5e_fastest.yaml"


def report(text: str, met: bool, target: str) -> bool:
    print(f"{text}  [{'met' if met else 'MISSED'}: {target}]")
    return met


def replay_speed(robot: kinodyn.Robot) -> bool:
    motion = kinodyn.Planner(robot).plan(kinodyn.Goal.load(GOAL))
    push = Disturbance(0.2, 0.4, force=[0, 0, -50])
    what_if = {"true_payload": kinodyn.Payload(1), "disturbances": [push], "joint_stops": True}
    cases = {mode: {"mode": mode} for mode in MODES} | {"another payload, a push and stops": what_if}
    speeds, residual = {}, 0.0
    for name, options in cases.items():
        seconds = []
        for _ in range(9):
            began = time.thread_time()
            audit = kinodyn.replay(robot, motion, **options).audit
            seconds.append(time.thread_time() - began)
        speeds[name] = motion.duration / float(np.median(seconds))
        residual = max(residual, abs(audit.residual) / audit.work_done)
    listed = ", ".join(f"{name} {speed:.1f}" for name, speed in speeds.items())
    quick = report(f"Replay of ur5e, times real time: {listed}", speeds["tracking"] >= 10, "tracking at least 10")
    return report(f"The audit closes to {residual:.0e} of the work done", residual <= 1e-6, "1e-6") and quick


def payload_error(robot: kinodyn.Robot) -> bool:
    motion = excite(robot, HOME, duration=10, payload=True)
    run, errors = kinodyn.replay(robot, motion, true_payload=kinodyn.Payload(2, (0.02, 0, 0.08))), []
    for rng in map(np.random.default_rng, range(10)):
        noise = rng.normal(size=(2, *run.positions.shape))
        log = Log(run.times, run.positions + 1e-4 * noise[0], run.torque + noise[1])
        errors.append(abs(identify(robot, log, payload=True).estimates[0].value / 2 - 1))
    text = f"A 2 kg payload from 10 s with noise of 1 N·m and 1e-4 rad: off by {max(errors):.2%} at worst in 10 logs"
    return report(text, max(errors) <= 0.02, "2%")


def write_log(robot: kinodyn.Robot, motion: kinodyn.Motion, path: Path, minutes: float) -> None:
    """The motion again and again, on an arm with friction and noise."""
    rng, count = np.random.default_rng(0), round(motion.duration * 1000)
    times = np.arange(count) / 1000 + rng.uniform(0, 2e-4, count)
    q, v, a = motion.sample(times)
    torque = robot.inverse_dynamics(q, v, a) + 2 * v + 3 * np.tanh(v / 0.05) + rng.normal(0, 0.5, q.shape)
    rows = [",".join(f"{value:.7f}" for value in row) for row in np.hstack([q, v, torque]).tolist()]
    headings = [f"{name}/{kind}" for kind in ("position", "velocity", "effort") for name in robot.joint_names]
    with path.open("w") as file:
        print("time", *headings, sep=",", file=file)
        for start in np.arange(0, 60 * minutes, motion.duration):
            file.writelines(f"{t:.6f},{row}\n" for t, row in zip((start + times).tolist(), rows, strict=True))


def fit_log(path: Path) -> tuple[float, float]:
    """CPU seconds and peak memory [GB]. The libraries are loaded before the clock starts."""
    import scipy.signal  # noqa: F401

    robot, began = kinodyn.load_robot("ur5e"), time.process_time()
    result = identify(robot, Log.load(path, robot.joint_names))
    assert np.allclose(result.robot.friction, 3, rtol=0.02), result.summary()
    return time.process_time() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def scaling(robot: kinodyn.Robot, minutes: float) -> bool:
    began = time.process_time()
    motion = excite(robot, HOME)
    print(f"excite: {time.process_time() - began:.1f} s, condition number {condition_number(robot, motion):.1f}")
    with (
        tempfile.TemporaryDirectory() as folder,
        multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool,
    ):
        figures = []
        for length in (minutes / 10, minutes):
            write_log(robot, motion, path := Path(folder) / "log.csv", length)
            figures.append(pool.apply(fit_log, (path,)))
    (short, _), (long, memory) = figures
    text = f"identify: {minutes / 10:g} min in {short:.1f} s, {minutes:g} min in {long:.1f} s, {long / short:.1f} times"
    linear = report(text, long <= 12 * short, "at most 12")
    return report(f"Peak memory for {minutes:g} min at 1 kHz: {memory:.2f} GB", memory <= 2, "2 GB") and linear


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, default=60, help="the length of the long log")
    minutes, robot = parser.parse_args().minutes, kinodyn.load_robot("ur5e")
    return 0 if all([replay_speed(robot), payload_error(robot), scaling(robot, minutes)]) else 1


if __name__ == "__main__":
    sys.exit(main())
