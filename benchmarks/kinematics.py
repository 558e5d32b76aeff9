"""Inverse and forward kinematics against roboticstoolbox and Pinocchio, in CPU time, in one run.

    ./run --peers python benchmarks/kinematics.py [--poses 10000]

Both solvers get the same poses and the same mid-range seed, in alternating blocks so that a busy machine slows both
alike. Pinocchio checks every answer. The exit status is 1 if a target is missed.
"""

import argparse
import sys
import sysconfig
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pinocchio as pin

import kinodyn
from kinodyn.arrays import Array
from kinodyn.kinematics import BatchFK, circle_path
from kinodyn.spatial import pose_error

MODELS = Path(sysconfig.get_path("purelib")) / "cmeel.prefix/share/example-robot-data/robots"
ARMS = {
    "UR5": ("ur_description/urdf/ur5_robot.urdf", "tool0"),
    "Panda": ("panda_description/urdf/panda.urdf", "panda_hand_tcp"),
}
TOLERANCE = 1e-6
# The toolbox stops on half the squared error, so this is TOLERANCE. Its default k = 1 is slower.
TUNED = {"k": 0.1, "tol": TOLERANCE**2 / 2}


def toolbox_chain(robot: kinodyn.Robot) -> Any:
    """The same arm as the toolbox's sequence of elementary transforms, with one constant between joints."""
    from roboticstoolbox import ET, ETS

    parts = []
    for joint, axis in enumerate(robot.axes):
        turn = (ET.Rx, ET.Ry, ET.Rz)[axis.argmax()]
        limits = [robot.limits.lower[joint], robot.limits.upper[joint]]
        parts += [ET.SE3(robot.pinocchio.jointPlacements[joint + 1].homogeneous), turn(qlim=limits)]
    return ETS([*parts, ET.SE3(np.array(robot.tip_in_last_joint))])


def alternately(rows: Array, block: int, **runs: Callable[[Array], Any]) -> tuple[dict[str, float], dict[str, Array]]:
    """Each run's mean CPU time [µs] for a row, and its results."""
    seconds = dict.fromkeys(runs, 0.0)
    results: dict[str, list[Any]] = {name: [] for name in runs}
    for start in range(0, len(rows), block):
        for name, run in runs.items():
            before = time.process_time()
            result = run(rows[start : start + block])
            seconds[name] += time.process_time() - before
            results[name].append(result)
    times = {name: 1e6 * total / len(rows) for name, total in seconds.items()}
    return times, {name: np.concatenate(blocks) for name, blocks in results.items()}


def solved_share(robot: kinodyn.Robot, postures: Array, targets: Array) -> float:
    errors = np.linalg.norm(pose_error(robot.fk(postures), targets).reshape(-1, 2, 3), axis=2)
    within = (postures >= robot.limits.lower) & (postures <= robot.limits.upper)
    return float(np.mean((errors <= TOLERANCE).all(axis=1) & within.all(axis=1)))


def line(what: str, figures: str, met: bool) -> bool:
    print(f"  {what:<20}{figures}{'' if met else '   MISSED'}")
    return met


def inverse(robot: kinodyn.Robot, postures: Array) -> list[bool]:
    solver, chain, targets = kinodyn.IKSolver(robot), toolbox_chain(robot), robot.fk(postures)
    assert np.allclose(chain.eval(postures[0]), targets[0]), "the toolbox has another arm"
    solver.warm_up()
    seed = (robot.limits.lower + robot.limits.upper) / 2
    times, answers = alternately(
        targets,
        1000,
        peer=lambda poses: [chain.ik_LM(pose, q0=seed, **TUNED).q for pose in poses],
        solve=lambda poses: [solver.solve(pose, seed).positions for pose in poses],
        solve_batch=lambda poses: solver.solve_batch(poses, seed).positions,
    )
    shares = {name: solved_share(robot, found, targets) for name, found in answers.items()}
    line("toolbox ik_LM", f"{times['peer']:6.1f} µs  {shares['peer']:7.2%} solved", True)
    met = []
    for name, least in (("solve", 4), ("solve_batch", 6)):
        ratio = times["peer"] / times[name]
        figures = f"{times[name]:6.1f} µs  {shares[name]:7.2%} solved  {ratio:4.1f} times as fast (target {least})"
        met.append(line(name, figures, ratio >= least and shares[name] >= 0.999))
    return met


def forward(robot: kinodyn.Robot, postures: Array) -> bool:
    batch, model = BatchFK(robot), robot.pinocchio
    batch.warm_up()
    data, frame = model.createData(), model.getBodyId(robot.tip)

    def loop(rows: Array) -> Array:
        poses = np.empty((len(rows), 4, 4))
        for index, q in enumerate(rows):
            pin.forwardKinematics(model, data, q)
            poses[index] = pin.updateFramePlacement(model, data, frame).homogeneous
        return poses

    times, poses = alternately(np.tile(postures, (10, 1)), len(postures), peer=loop, batch=batch.poses)
    assert np.allclose(poses["peer"], poses["batch"], rtol=0, atol=1e-12)
    ratio = times["peer"] / times["batch"]
    line("Pinocchio FK loop", f"{times['peer']:6.2f} µs", True)
    return line("BatchFK", f"{times['batch']:6.2f} µs  {ratio:20.1f} times as fast (target 4)", ratio >= 4)


def circle() -> bool:
    robot = kinodyn.load_robot("ur5e")
    solver, seed = kinodyn.IKSolver(robot), np.array([0, -1.2, 1.5, -1.87, -1.57, 0])
    solver.warm_up()
    start = robot.fk(seed)
    targets = circle_path(start, start[:3, 3] - (0.15, 0, 0), (0, 0, 1), 1000)
    before = time.process_time()
    path = solver.solve_path(targets, seed)
    milliseconds = 1e3 * (time.process_time() - before)
    most, step = path.iterations[1:].max(), np.abs(np.diff(path.positions, axis=0)).max()
    figures = f"{milliseconds:6.1f} ms  at most {most} iterations a point (target 3), largest step {step:.4f} rad"
    return line("1,000-point circle", figures, path.success and most <= 3)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--poses", type=int, default=10_000)
    count = parser.parse_args().poses
    try:
        import roboticstoolbox
    except ImportError:
        parser.error("the peer is missing; run: ./run --peers python benchmarks/kinematics.py")
    print(
        f"{count:,} random reachable poses, to {TOLERANCE:g} m and rad; roboticstoolbox {roboticstoolbox.__version__}"
    )
    met = []
    for name, (file, tip) in ARMS.items():
        print(name)
        robot = kinodyn.load_robot(MODELS / file, tip=tip)
        postures = np.random.default_rng(1).uniform(robot.limits.lower, robot.limits.upper, (count, robot.dof))
        met += [*inverse(robot, postures), forward(robot, postures)]
    print("ur5e")
    return 0 if all([circle(), *met]) else 1


if __name__ == "__main__":
    sys.exit(main())
