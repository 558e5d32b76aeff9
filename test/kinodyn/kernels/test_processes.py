"""Builds as real processes see them: sharing, damage, leaving early, and being stopped."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

PROGRAM = """
import sys, casadi
from kinodyn.kernels import Kernel, stop_builds
x = casadi.SX.sym("x")
def kernel(scale): return Kernel(casadi.Function("f", [x], [scale * x]))
"""


class Bench:
    """A cache, and a compiler that logs its runs and does not start until it is let through."""

    def __init__(self, folder):
        self.cache, self.log, self.gate = folder / "cache" / "kernels", folder / "log", folder / "gate"
        self.log.touch()
        compiler = folder / "gated cc"
        compiler.write_text(
            f'#!/bin/sh\necho $$ $PPID $(nice) >> "{self.log}"\n'
            f'while [ ! -e "{self.gate}" ]; do sleep 0.05; done\nexec cc "$@"\n'
        )
        compiler.chmod(0o700)
        self.environment = os.environ | {"KINODYN_CC": str(compiler), "KINODYN_CACHE": str(folder / "cache")}

    def start(self, code):
        return subprocess.Popen(
            [sys.executable, "-c", PROGRAM + code],
            env=self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def output(self, code):
        out, errors = self.start(code).communicate(timeout=120)
        assert not errors
        return out.split()

    def runs(self):
        """The compiler's id, the builder's id and the niceness of each run."""
        return [[int(word) for word in line.split()] for line in self.log.read_text().splitlines()]


@pytest.fixture
def bench(tmp_path):
    bench = Bench(tmp_path)
    yield bench
    bench.gate.touch()


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def test_two_processes_build_an_entry_once(bench):
    both = [bench.start("k = kernel(2); print(flush=True); print(k.wait(), k.function(4))") for _ in range(2)]
    for process in both:
        process.stdout.readline()
    until(bench.runs)
    bench.gate.touch()
    assert [process.communicate(timeout=120) for process in both] == [("True 8\n", "")] * 2
    assert len(bench.runs()) == 1


def test_a_damaged_entry_is_rebuilt(bench):
    bench.gate.touch()
    bench.output("kernel(2).wait()")
    (entry,) = bench.cache.glob("*.so")
    entry.write_bytes(entry.read_bytes()[:5000])
    assert bench.output("k = kernel(2); print(k.wait(), k.function(4))") == ["True", "8"]
    assert len(bench.runs()) == 2


def test_builds_outlast_a_normal_exit_without_holding_it_up(bench):
    assert bench.output("print(kernel(2).wait(0.01), kernel(3).function(4))") == ["False", "12"]
    until(bench.runs)
    ((_, builder, niceness),) = bench.runs()
    assert niceness == min(19, os.nice(0) + 10)
    bench.gate.touch()
    until(lambda: not running(builder))
    assert [path.suffix for path in bench.cache.iterdir()] == [".so", ".so"]
    assert bench.output("print(kernel(2).compiled, kernel(3).compiled)") == ["True", "True"]


@pytest.mark.parametrize("how", ["ctrl-c", "interrupt the parent alone", "stop_builds"])
def test_stopped_builds_leave_nothing_behind(bench, how):
    process = bench.start(
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "a, b = kernel(2), kernel(3); print(flush=True); input(); stop_builds(); print(a.wait(), b.wait())"
    )
    process.stdout.readline()
    until(bench.runs)
    if how == "stop_builds":
        assert process.communicate("\n", timeout=120) == ("False False\n", "")
    else:
        (os.killpg if how == "ctrl-c" else os.kill)(process.pid, signal.SIGINT)
        process.wait(timeout=120)
        process.communicate()
    ((compiler, builder, _),) = bench.runs()
    until(lambda: not running(compiler) and not running(builder))
    assert not list(bench.cache.iterdir())


def test_a_forked_child_gets_the_kernel_that_its_parent_asked_for(bench):
    bench.gate.touch()
    code = """
import os, warnings
warnings.simplefilter("ignore", DeprecationWarning)
k = kernel(2)
if os.fork():
    os.wait()
print(k.wait())
"""
    assert bench.output(code) == ["True", "True"]
