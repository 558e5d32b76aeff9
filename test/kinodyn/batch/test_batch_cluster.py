"""Batches on a real Dask scheduler with two worker processes, on loopback."""

import json
import logging
import os
import signal
import socket
from pathlib import Path

import dask
import pytest
from distributed import Client, LocalCluster, WorkerPlugin
from typer.testing import CliRunner

from kinodyn import InputError, Motion, Payload, load_robot, verify
from kinodyn.batch import cluster, plan_batch
from kinodyn.cli import app

GOAL = {"start": [-1.5, 0], "target": {"joints": [-1, 0.5]}}


@pytest.fixture(scope="module")
def robot():
    return load_robot("two_link")


@pytest.fixture(scope="module")
def client():
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": logging.CRITICAL}
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        LocalCluster(n_workers=2, threads_per_worker=1, scheduler_kwargs={"dashboard": False}, **settings) as local,
        Client(local, set_as_default=False) as client,
    ):
        yield client


def test_results_are_stored_as_they_finish_and_a_rerun_does_the_rest(robot, client, tmp_path):
    goals = [GOAL | {"name": f"load{k}", "payload": {"mass": k / 50}} for k in range(10)]
    goals += [GOAL | {"payload": {"mass": 50}}, GOAL | {"start": [0]}, GOAL | {"duration": "soon"}]

    def run(goals, robot=robot, **keys):
        return plan_batch(robot, goals, tmp_path, scheduler=client.scheduler.address, **keys)

    def interrupt(result, total):
        assert total == 13 and result.name in (tmp_path / "results.jsonl").read_text()
        if len(list((tmp_path / "motions").iterdir())) == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(goals, progress=interrupt)
    results = run(goals)
    assert [result.status for result in results] == ["planned"] * 10 + ["refused", "invalid", "invalid"]
    assert sum(result.skipped for result in results) == 3 and results[10].refusal["code"] == "too_heavy"
    for k, result in enumerate(results[:10]):
        motion = Motion.load(tmp_path / result.file)
        assert verify(robot, motion).verified and (motion.goal.payload.mass, motion.duration) == (
            k / 50,
            result.duration,
        )
    assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    goals[1]["payload"]["mass"] = 60
    (tmp_path / results[2].file).unlink()
    again = run(goals)
    assert [k for k, result in enumerate(again[:11]) if not result.skipped] == [1, 2]
    assert not (tmp_path / results[1].file).exists()
    assert not run(goals[:1], robot.with_payload(Payload(0.1)))[0].skipped


def test_a_goal_that_kills_its_workers_loses_nothing_else(robot, client, tmp_path):
    class Poison(WorkerPlugin):
        def setup(self, worker):
            from kinodyn.batch import worker as module

            plan = module._plan
            module._plan = lambda planner, job: (
                os.kill(os.getpid(), signal.SIGKILL) if job.name == "poison" else plan(planner, job)
            )

    client.register_plugin(Poison(), name="poison")
    goals = [GOAL | {"name": "poison" if k == 3 else k} for k in range(12)]
    results = plan_batch(robot, goals, tmp_path, scheduler=client.scheduler.address)
    assert [result.status for result in results] == ["planned"] * 3 + ["failed"] + ["planned"] * 8
    assert "worker died" in results[3].reason


def test_a_scheduler_that_is_not_there(robot, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="no Dask scheduler answers"):
            plan_batch(robot, [GOAL], tmp_path, scheduler=f"tcp://127.0.0.1:{reserved.getsockname()[1]}")


def test_the_command_sweeps_a_goal_on_local_processes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("lift.json").write_text(json.dumps(GOAL))
    line = ["batch", "lift.json", "--robot", "two_link", "--sweep", "payload=0,50", "--sweep", "duration=2:3:2"]
    first = CliRunner().invoke(app, [*line, "--workers", "1"], catch_exceptions=False)
    assert first.exit_code == 1 and "2 planned, 2 refused." in first.stdout and "4 of 4 done" in first.stderr
    assert Motion.load("lift_results/motions/goal,payload=0,duration=3.json").duration == 3
    monkeypatch.setattr(cluster, "connected", None)  # a rerun with nothing to do starts no process
    second = CliRunner().invoke(app, [*line, "--json"], catch_exceptions=False)
    assert [result["skipped"] for result in json.loads(second.stdout)["results"]] == [True] * 4
