"""The batch file and the folder of results."""

import csv
import shutil
import sys
from pathlib import Path

import pytest

from kinodyn import InputError, load_robot
from kinodyn.batch import Result, plan_batch
from kinodyn.batch.jobs import jobs_of
from kinodyn.batch.results import Folder
from kinodyn.files import read_document

SAMPLES = Path(__file__).parent / "samples"
GOAL = {"start": [-1.5, 0], "target": {"joints": [-1, 0.5]}}


def test_the_version_1_sample_means_what_it_says():
    jobs = jobs_of(read_document(SAMPLES / "batch_v1.yaml"), SAMPLES, {})
    assert [job.name for job in jobs[::6]] == [
        f"{name},payload.mass=0,duration=2" for name in ("lift", "goal2", "goal_v1")
    ]
    goal = jobs[4].goal
    assert (len(jobs), goal.payload.mass, goal.payload.com[0], goal.duration) == (18, 0.1, 0.1, 2.5)
    assert (goal.limits.velocity, goal.limits.jerk, jobs[-1].goal.limits.velocity) == (3, 100, 2)


def test_a_sweep_of_the_mass_keeps_the_payloads_shape():
    (job,) = jobs_of(GOAL | {"payload": {"mass": 1, "shape": {"sphere": 0.1}}}, SAMPLES, {"payload": ["2"]})
    assert (job.name, job.goal.payload.mass, len(job.goal.payload.shape)) == ("goal,payload=2", 2, 1)


def test_a_bad_goal_is_only_that_goals_fault():
    jobs = jobs_of([GOAL, GOAL | {"durration": 1}, "missing.yaml", 7], SAMPLES, {})
    assert [job.goal is not None for job in jobs] == [True, False, False, False]
    assert "did you mean 'duration'" in jobs[1].fault and "no such file" in jobs[2].fault


@pytest.mark.parametrize(
    ("document", "words"),
    [
        ({"gaols": [GOAL]}, "did you mean 'goals'"),
        ({"goals": []}, "one or more goals"),
        ({"goals": [GOAL], "version": 2}, "not 2"),
        ({"goals": [GOAL], "defaults": {"payloud": 1}}, "defaults.payloud"),
        ([GOAL | {"name": "a"}] * 2, "2 goals are named 'a'"),
        ([GOAL | {"name": "a\nb"}], "one line"),
        (GOAL | {"sweep": {"durration": [1]}}, "did you mean 'duration'"),
        (GOAL | {"sweep": {"payload.mas": [1]}}, "no goal is valid.*did you mean 'mass'"),
        (GOAL | {"sweep": {"duration": 1}}, "from, to and count"),
        (GOAL | {"sweep": {key: {"from": 1, "to": 2, "count": 999} for key in ("duration", "payload")}}, "100,000"),
    ],
)
def test_a_bad_batch(document, words):
    with pytest.raises(InputError, match=words):
        jobs_of(document, SAMPLES, {})


def test_a_version_1_journal_tells_what_is_done_even_if_cut_short(tmp_path):
    journal = Path(shutil.copy(SAMPLES / "results_v1.jsonl", tmp_path / "results.jsonl"))
    journal.write_text(journal.read_text() + '{"format": "kinodyn.ba')
    folder = Folder(tmp_path)
    assert folder.finished("heavy", "b2").refusal["code"] == "too_heavy"
    assert not any([folder.finished("heavy", "other"), folder.finished("late", "c3"), folder.finished("lift", "a1")])
    (tmp_path / "motions/lift.json").touch()
    assert folder.finished("lift", "a1").duration == 0.5
    assert journal.read_text() == (SAMPLES / "results_v1.jsonl").read_text()


def test_another_programs_journal_is_left_alone(tmp_path):
    for text in ('{"loss": 0.1}\n', "my notes\n"):
        (tmp_path / "results.jsonl").write_text(text)
        with pytest.raises(InputError, match="choose another folder"):
            Folder(tmp_path)
        assert (tmp_path / "results.jsonl").read_text() == text


def test_names_stay_text_and_inside_the_folder(tmp_path):
    folder, names = Folder(tmp_path), ["../up", "a/b", "a_b", "A_b", '=cmd("x")', "関節" * 100, ".", "x" * 200]
    results = [folder.add(Result(name, "planned"), name) for name in names]
    assert [(tmp_path / result.file).read_text() for result in results] == names
    assert len({path.name.lower() for path in (tmp_path / "motions").iterdir()}) == len(names)
    folder.summarise(results)
    rows = list(csv.DictReader((tmp_path / "summary.csv").read_text("utf-8-sig").splitlines()))
    assert [row["name"] for row in rows] == [f"'{name}" if name[0] == "=" else name for name in names]


def test_without_dask_it_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"kinodyn\[batch\]"):
        plan_batch(load_robot("two_link"), [GOAL], tmp_path)
