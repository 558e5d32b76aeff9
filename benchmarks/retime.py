"""`retime` against TOPP-RA on the same curved paths, without jerk limits.

    ./run --peers python benchmarks/retime.py [--paths 12]

Each path is a cubic spline through five random postures. TOPP-RA gets the spline itself and 1,000 grid points; kinodyn
gets 1,000 samples of it. Both have the URDF's velocity and torque limits, a payload, and on every other path an
acceleration limit. TOPP-RA cannot express joint damping or friction, so the arms have none. The exit status is 1 if
any motion is more than 3% slower than TOPP-RA's.
"""

import argparse
import re
import sys
import sysconfig
import time
import warnings
from pathlib import Path

import numpy as np
import pinocchio as pin

import kinodyn
from kinodyn.arrays import Array

with warnings.catch_warnings():
    warnings.simplefilter("ignore", SyntaxWarning)
    import toppra

MODELS = Path(sysconfig.get_path("purelib")) / "cmeel.prefix/share/example-robot-data/robots"
ARMS = {
    "UR5": ("ur_description/urdf/ur5_robot.urdf", "tool0", 5.0),
    "Panda": ("panda_description/urdf/panda.urdf", "panda_hand_tcp", 2.0),
}
TOLERANCES = (1e-4, 1e-2)
ACCELERATION = 10.0  # [rad/s²]
PLACES = np.linspace(0, 1, 1000)


def load(file: str, tip: str, mass: float) -> kinodyn.Robot:
    lossless = re.sub(r"<dynamics\b[^>]*/>", "", (MODELS / file).read_text())
    return kinodyn.load_robot(lossless, tip=tip).with_payload(kinodyn.Payload(mass))


def random_path(robot: kinodyn.Robot, rng: np.random.Generator) -> toppra.SplineInterpolator:
    """One that stays within the joints' ranges, and on which the arm can hold itself."""
    lower, upper = np.maximum(robot.limits.lower, -np.pi), np.minimum(robot.limits.upper, np.pi)
    while True:
        postures = rng.uniform(lower, upper) + rng.uniform(0.2, 1.2) * rng.uniform(-1, 1, (5, robot.dof))
        path = toppra.SplineInterpolator(np.linspace(0, 1, 5), postures)
        q = path(PLACES)
        if ((q > lower) & (q < upper)).all() and (np.abs(robot.gravity_torque(q)) < 0.9 * robot.limits.effort).all():
            return path


def toppra_duration(
    robot: kinodyn.Robot, path: toppra.SplineInterpolator, acceleration: float | None, grid: Array = PLACES
) -> float:
    def both_ways(limit: Array) -> Array:
        return np.column_stack([-limit, limit])

    model, data = robot.pinocchio, robot.pinocchio.createData()
    constraints = [
        toppra.constraint.JointVelocityConstraint(both_ways(robot.limits.velocity)),
        toppra.constraint.JointTorqueConstraint(
            lambda q, v, a: pin.rnea(model, data, q, v, a).copy(),
            both_ways(robot.limits.effort),
            np.zeros(robot.dof),
            discretization_scheme=toppra.constraint.DiscretizationType.Interpolation,
        ),
    ]
    if acceleration is not None:
        constraints.append(toppra.constraint.JointAccelerationConstraint(both_ways(np.full(robot.dof, acceleration))))
    solver = toppra.algorithm.TOPPRA(constraints, path, gridpoints=grid, parametrizer="ParametrizeConstAccel")
    trajectory = solver.compute_trajectory(0, 0)
    return float(trajectory.duration) if trajectory else np.nan


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--paths", type=int, default=12, help="for each arm")
    count, worst = parser.parse_args().paths, 0.0
    print(
        "| Arm | Tolerance [rad] | Duration / TOPP-RA's: least, median, most | CPU time / TOPP-RA's | CPU time [ms] |"
    )
    print("|---|---|---|---|---|")
    for name, arm in ARMS.items():
        robot, rng = load(*arm), np.random.default_rng(0)
        results: dict[float, list[tuple[float, float, float]]] = {tolerance: [] for tolerance in TOLERANCES}
        for index in range(count):
            path, acceleration = random_path(robot, rng), ACCELERATION if index % 2 else None
            goal = {"limits": {"acceleration": acceleration}, "self_collision": False}
            began = time.process_time()
            theirs = toppra_duration(robot, path, acceleration)
            their_time = time.process_time() - began
            for tolerance, rows in results.items():
                began = time.process_time()
                ours = kinodyn.retime(robot, path(PLACES), goal, tolerance=tolerance).duration
                our_time = time.process_time() - began
                rows.append((ours / theirs, our_time / their_time, our_time))
        for tolerance, rows in results.items():
            ratios, (_, slower, seconds) = np.array(rows)[:, 0], np.median(rows, axis=0)
            spread = f"{ratios.min():.3f}, {np.median(ratios):.3f}, {ratios.max():.3f}"
            print(f"| {name} | {tolerance:g} | {spread} | {slower:.1f} | {1e3 * seconds:.0f} |")
            worst = max(worst, ratios.max())
    return int(worst > 1.03)


if __name__ == "__main__":
    sys.exit(main())
