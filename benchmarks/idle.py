"""The processor time that resting nodes take beside a running arm: ./run python benchmarks/idle.py

With --against CHECKOUT, that checkout's nodes are then measured beside the same arm, and the ratio is given.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from kinodyn_msgs.srv import SetScene, SolveIk

from kinodyn_bringup.isolation import private_domain
from kinodyn_bringup.nodes import parameter_files
from kinodyn_bringup.processes import Nodes
from kinodyn_ros.client import Client

FILES = parameter_files(Path(__file__).parents[1], "ur5e")
MEASURED = ("trajectory_optimizer", "ik_server")


def seconds(process):
    """Of all its threads, the middleware's too."""
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def shares(processes, duration):
    began = time.monotonic()
    before = {name: seconds(process) for name, process in processes.items()}
    time.sleep(duration)
    return {name: (seconds(process) - before[name]) / (time.monotonic() - began) for name, process in processes.items()}


def measure(logs, rate, duration, checkout=None):
    """Each node's share of a core, before any plan and after one."""
    paths = [str(checkout / "src" / name) for name in ("kinodyn", "kinodyn_ros")] if checkout else []
    # Compiling kernels in the background is no part of resting.
    environment = {"PYTHONPATH": os.pathsep.join([*paths, os.environ["PYTHONPATH"]]), "KINODYN_CC": "none"}
    with private_domain(), Nodes(logs) as nodes, Client(timeout=120) as client:
        nodes.start(["torque_replay_simulator", "fk_broadcaster"], FILES, {"publish_rate": rate})
        with patch.dict(os.environ, environment):
            nodes.start(MEASURED, FILES)
        client.node.create_timer(0.5, nodes.check)
        measured = {name: nodes.processes[name] for name in MEASURED}
        client.call(SetScene, "set_scene")
        client.wait_until(client.node.create_client(SolveIk, "solve_ik").service_is_ready, "the IK server")
        time.sleep(5)  # for the planner to warm up
        fresh = shares(measured, duration)
        time.sleep(client.plan({"target": "home"}).report.duration + 2)
        used = shares(measured, duration)
        nodes.check()  # a node that has ended takes no time at all
        return {"before any plan": fresh, "after a plan": used}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rate", type=float, default=100.0, help="of joint_states and /tf (default: %(default)s Hz)")
    parser.add_argument("--seconds", type=float, default=10.0, help="of each measurement (default: %(default)s)")
    parser.add_argument("--against", type=Path, metavar="CHECKOUT", help="such as a git worktree of a release")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        now = measure(Path(folder), arguments.rate, arguments.seconds)
        then = arguments.against and measure(
            Path(folder), arguments.rate, arguments.seconds, arguments.against.resolve()
        )
    for when, figures in now.items():
        for name, share in figures.items():
            other = f", against {then[when][name]:5.1%}: {share / then[when][name]:.2f} (aim: 0.33)" if then else ""
            print(f"{name:21} {when + ':':17} {share:5.1%} of a core{other}")


if __name__ == "__main__":
    main()
