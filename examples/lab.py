"""The whole lab on trajectory optimisation, for the two-link arm:  python examples/lab.py [FOLDER]

The arm is lifted from level to upright in two seconds, with the least ∫ τ₁² + τ₂² dt. Files go to FOLDER (lab/).
"""

import sys
import time
from pathlib import Path

import casadi
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

import kinodyn
from kinodyn import ocp
from kinodyn.simulation import replay_torques
from kinodyn.viz import save_plot

folder = Path(sys.argv[1] if len(sys.argv) > 1 else "lab")
folder.mkdir(parents=True, exist_ok=True)
robot = kinodyn.load_robot("two_link")
START, TARGET, DURATION = [0, 0], [np.pi / 2, 0], 2.0


def model(q, v):
    """M and the rest of the torque, derived by hand: links of 1 kg and 1 m, with 0.12 kg·m² about their middles."""
    c, s = casadi.cos(q[1]), casadi.sin(q[1])
    mass = casadi.blockcat([[1.74 + c, 0.37 + c / 2], [0.37 + c / 2, 0.37]])
    outer = 4.905 * casadi.cos(q[0] + q[1])
    gravity = casadi.vertcat(14.715 * casadi.cos(q[0]) + outer, outer)
    return mass, s / 2 * casadi.vertcat(-v[1] * (2 * v[0] + v[1]), v[0] ** 2) + gravity


print("1. Check the model against the URDF")
worst, least = 0.0, np.inf
for q, v, a in np.random.default_rng(0).uniform(-3, 3, (50, 3, 2)):
    mass, bias = (part.full() for part in model(q, v))
    worst = max(worst, np.abs(mass @ a + bias[:, 0] - robot.inverse_dynamics(q, v, a)).max())
    least = min(least, np.linalg.eigvalsh(mass)[0])
print(f"   the torques differ by {worst:.1e} N·m, and M's least eigenvalue is {least:.3f}")
print(f"   holding the start takes {robot.gravity_torque(START)} N·m")
assert worst < 1e-9 and least > 0, "the model is wrong"

print("2. Solve")
problem = ocp.Problem(DURATION)
# This guess folds the elbow on the way. Others end in worse local optima.
q = problem.state("q", size=2, initial=START, final=TARGET, lower=-np.pi, upper=np.pi, guess=[START, [1, -2], TARGET])
v = problem.state("v", size=2, initial=0, final=0, lower=-4, upper=4)
torque = problem.control("torque", size=2, lower=-20, upper=20)
mass, bias = model(q, v)
problem.dynamics(q=v, v=casadi.solve(mass, torque - bias))
problem.minimize(integral=casadi.sumsqr(torque))
coarse = problem.solve("trapezoidal", intervals=40)
print(f"   trapezoidal, 40 intervals: cost {coarse.cost:.4f}, estimated error {coarse.error:.1e}")

print(f"3. Plot to {folder / 'trapezoidal.png'}")
coarse.plot(folder / "trapezoidal.png")

print(f"4. Export the torques to {folder / 'torques.csv'}")
curve = coarse.control("torque")
table = np.column_stack([curve.times, curve.values])
np.savetxt(folder / "torques.csv", table, delimiter=",", header="time,joint1,joint2", comments="")


def miss(times, torques):
    """How far from the target [rad] the simulated arm ends under these torques alone."""
    return np.abs(replay_torques(robot, times, torques, START).positions[-1] - TARGET).max()


print("5. Replay them, with no feedback")
table = np.loadtxt(folder / "torques.csv", delimiter=",", skiprows=1)
print(f"   the arm ends {miss(table[:, 0], table[:, 1:]):.3f} rad from the target")

print("6. Refine the mesh")
fine = problem.solve("lgr", tolerance=1e-6, guess=coarse)
fine.plot(folder / "refined.png")
print(fine.summary())
times = np.linspace(0, DURATION, 2001)
print(f"   the arm now ends {miss(times, fine.control('torque')(times)):.3f} rad from the target")

print(f"7. Compare the schemes in {folder / 'schemes.png'}")
print("   scheme           intervals  nodes       cost  cost error  state error     ms")
figure = Figure(figsize=(10, 4), layout="constrained")
by_nodes, by_time = figure.subplots(1, 2, sharey=True)
for scheme in (name for name in ocp.SCHEMES if name != "zoh"):  # the arm is not linear
    results = []
    for intervals in (5, 10, 20, 40) if scheme.startswith("lg") else (20, 40, 80, 160):
        began = time.process_time()
        solution = problem.solve(scheme, intervals, guess=fine)
        milliseconds, nodes = 1e3 * (time.process_time() - began), len(solution.state("q").times)
        error = np.abs(solution.state("q")(times) - fine.state("q")(times)).max()
        results.append((nodes, milliseconds, error))
        costs = f"{solution.cost:11.4f}{abs(solution.cost - fine.cost):12.1e}"
        print(f"   {scheme:17}{intervals:9}{nodes:7}{costs}{error:13.1e}{milliseconds:7.0f}")
    nodes, milliseconds, errors = zip(*results, strict=True)
    by_nodes.loglog(nodes, errors, "o-", label=scheme)
    by_time.loglog(milliseconds, errors, "o-")
by_nodes.set(xlabel="nodes", ylabel="largest error in position [rad]")
by_time.set(xlabel="CPU time [ms]")
for axes in (by_nodes, by_time):
    axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter="{x:g}", minor_formatter=NullFormatter())
figure.legend(loc="outside right center")
figure.suptitle("Active limits put kinks into this motion, so on a uniform mesh no scheme shows a high order")
figure.savefig(folder / "schemes.png")

print(f"8. Make a motion that a controller can run: {folder / 'motion.json'}")
goal = kinodyn.Goal(
    start=START, target={"joints": TARGET}, duration=DURATION, effort_weights=[1, 1], method={"scheme": "trapezoidal"}
)
motion = kinodyn.Planner(robot).plan(goal)
replay = kinodyn.replay(robot, motion)
motion.save(folder / "motion.json")
save_plot(robot, motion, folder / "motion.png", replay=replay)
print(f"   verified: {motion.report.verified}, cost {motion.report.cost:.2f}, tracked to {replay.max_error:.1e} rad")
