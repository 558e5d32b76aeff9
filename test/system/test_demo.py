"""The demo as a user runs it, and how nodes start and stop."""

import contextlib
import os
import re
import shlex
import signal
import subprocess
import sys
import time
import urllib.request
from importlib.util import find_spec
from pathlib import Path

import pytest

import kinodyn
from kinodyn_bringup.isolation import private_domain
from kinodyn_bringup.processes import Nodes
from support.cell import CHECKOUT


def processes_with(mark):
    """The command line and environment of each process that inherited `mark`, however it has detached itself."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            environment = (folder / "environ").read_text(errors="replace").split("\0")
            if f"KINODYN_TEST_MARK={mark}" in environment:
                found[int(folder.name)] = (folder / "cmdline").read_text(errors="replace"), environment
    return found


def eventually(condition, timeout=120):
    deadline = time.monotonic() + timeout
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


@pytest.fixture
def demo(request, tmp_path, compiling):
    """The demo, on a cold kernel cache."""
    environment = os.environ | {"KINODYN_TEST_MARK": str(tmp_path), "KINODYN_CACHE": str(tmp_path / "cache")}
    environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "OFF"  # the demo must choose its own
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "start_new_session": True}
    command = [sys.executable, "-m", "kinodyn_bringup.demo", "--share", CHECKOUT, *getattr(request, "param", [])]
    with subprocess.Popen(command, cwd=tmp_path, env=environment, **options) as process:
        yield process
        for pid in processes_with(tmp_path):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)


def test_the_demo_prints_its_figures_saves_its_files_and_ends(demo, tmp_path):
    printed = demo.communicate()[0]
    assert demo.returncode == 0, printed
    assert processes_with(tmp_path) == {}
    robot, motion = kinodyn.load_robot("ur5e"), kinodyn.Motion.load(tmp_path / "output" / "demo_motion.json")
    assert motion.goal.payload.mass > 0 and kinodyn.verify(robot, motion).verified
    assert re.search(rf"Duration: +{motion.duration:.3f} s", printed)
    assert re.search(r"Planning time: +\d+ ms", printed)
    assert float(re.search(r"Tracking error: +(\S+) rad", printed)[1]) < 1e-3
    assert all(re.search(rf"{joint} .*%", printed) for joint in robot.joint_names)
    assert (tmp_path / "output" / "demo_motion.png").read_bytes().startswith(b"\x89PNG")


def test_ctrl_c_leaves_nothing_running_not_even_a_compiler(demo, tmp_path):
    def builders():
        return [
            command for command, _ in processes_with(tmp_path).values() if not re.search("kinodyn_(ros|bri)", command)
        ]

    assert eventually(builders)
    nodes = [environment for command, environment in processes_with(tmp_path).values() if "kinodyn_ros" in command]
    assert len(nodes) >= 4 and all("ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST" in each for each in nodes)
    os.killpg(demo.pid, signal.SIGINT)
    printed = demo.communicate()[0]
    assert demo.returncode == 130 and "Traceback" not in printed, printed
    assert eventually(lambda: processes_with(tmp_path) == {}, timeout=2)


@pytest.mark.skipif(not find_spec("viser"), reason="needs the extra viewer")
@pytest.mark.parametrize("demo", [["--view"]], indirect=True)
def test_the_demo_stays_with_its_viewer_for_the_command_that_it_prints(demo):
    lines = []
    while not (lines and "./run send" in lines[-1]):
        lines.append(demo.stdout.readline())
        assert lines[-1], lines
    url = re.search(r"The viewer is at (http://127.0.0.1:\d+)", "".join(lines))[1]
    assert urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url).status == 200
    script = "".join(lines[-2:]).replace("./run send", f"{shlex.quote(sys.executable)} -m kinodyn_ros.send_goal")
    sent = subprocess.run(script, shell=True, cwd=CHECKOUT, capture_output=True, text=True)
    assert sent.returncode == 0 and "Ran a verified motion" in sent.stdout, sent.stderr
    os.killpg(demo.pid, signal.SIGINT)
    assert "Every node has stopped" in demo.communicate()[0] and demo.returncode == 0


def test_two_runs_get_two_domains_and_the_environment_comes_back(monkeypatch):
    monkeypatch.setenv("ROS_STATIC_PEERS", "localhost")
    before = dict(os.environ)
    with private_domain() as first:
        assert "ROS_STATIC_PEERS" not in os.environ and os.environ.pop("ROS_DOMAIN_ID") == str(first)
        with private_domain() as second:
            assert second != first
    assert dict(os.environ) == before


@pytest.mark.parametrize(
    ("parameters", "words"),
    [({"robot": "no such.urdf"}, "no such.urdf"), ({"robot": "ur5e", "publish_rate": 0}, "publish_rate")],
)
def test_a_wrong_parameter_stops_the_node_with_a_sentence(tmp_path, parameters, words):
    with private_domain(), Nodes(tmp_path) as nodes:
        nodes.start(["torque_replay_simulator"], parameters=parameters)
        assert nodes.processes["torque_replay_simulator"].wait(120) == 2
        with pytest.raises(ChildProcessError, match=words) as caught:
            nodes.check()
    assert "Traceback" not in str(caught.value)
