import itertools
import os
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from kinodyn import Planner, PlanningError, Refusal, load_robot, verify
from kinodyn import progress as run
from kinodyn.planning.options import SOLVES
from support.planning import UR5E_START, UR5E_TARGET, goal_to, planned, planner_of, refusal
from support.random_goals import KINDS, random_goal
from support.soundness import unsound

MOVE = {"start": UR5E_START, "target": UR5E_TARGET}


def test_progress_tells_of_each_stage_and_iteration():
    seen = []
    report = planner_of("ur5e").plan(goal_to(**MOVE, duration=2), progress=seen.append).report
    assert {"solving", "verifying"} <= {progress.stage for progress in seen}
    assert sorted({progress.iteration for progress in seen}) == list(range(report.iterations + 1))
    assert seen[-1].cost == pytest.approx(report.cost, rel=0.02)


def test_a_cancel_stops_the_solve_at_that_iteration_and_the_planner_lives_on(capfd):
    planner, cancel, seen = planner_of("ur5e"), threading.Event(), []

    def watch(progress):
        seen.append(progress.iteration)
        if progress.iteration == 3:
            cancel.set()

    before = planned("ur5e", **MOVE, duration=2)
    with pytest.raises(PlanningError) as caught:
        planner.plan(goal_to(**MOVE, duration=2), cancel=cancel, progress=watch)
    assert (caught.value.code, max(seen)) == (Refusal.CANCELLED, 3)
    assert capfd.readouterr() == ("", "")
    np.testing.assert_array_equal(planned("ur5e", **MOVE, duration=2).positions, before.positions)


@pytest.mark.parametrize("iteration", [5, 20, None])
def test_a_stopped_or_failed_solve_leaves_no_trace_on_the_next_goal(iteration):
    planner, cancel = planner_of("two_link"), threading.Event()
    easy, hopeless = (
        goal_to([-1, 0], [-2, 1], start_velocity=[0.1, 0]),
        goal_to([-3.1, 0], [-2, 1], start_velocity=[-3.9, 3]),
    )
    before = planner.plan(easy)
    with pytest.raises(PlanningError):
        planner.plan(hopeless, cancel=cancel, progress=lambda now: now.iteration == iteration and cancel.set())
    after = planner.plan(easy)
    assert (after.duration, after.report.iterations) == (before.duration, before.report.iterations)


@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_an_exception_in_the_callback_comes_out_as_it_is(error):
    def watch(progress):
        if progress.iteration == 2:
            raise error

    with pytest.raises(error):
        planner_of("ur5e").plan(goal_to(**MOVE), progress=watch)


def tick_by_iteration(monkeypatch):
    """A clock that reads the number of iterations, and the callback that drives it."""
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(run, "time", SimpleNamespace(perf_counter=lambda: clock.now))
    return lambda progress: setattr(clock, "now", float(progress.iteration))


@pytest.mark.parametrize("keys", [{}, {"duration": 2}])
def test_p8_a_time_limit_gives_the_best_verified_motion_so_far(monkeypatch, keys):
    planner, goal = planner_of("ur5e"), goal_to(**MOVE, **keys, method={"time_limit": 1.5})
    motion = planner.plan(goal, progress=tick_by_iteration(monkeypatch))
    assert motion.report.iterations == 2
    assert "time limit" in motion.report.notes[-1]
    assert unsound(planner.robot, goal, motion) == []


def test_p8_a_time_limit_without_a_verified_motion_is_a_refusal(monkeypatch):
    swing = {"start_acceleration": "free", "limits": {"effort": 10}, "duration": 4, "method": {"time_limit": 1.5}}
    with pytest.raises(PlanningError, match=r"time limit of 1\.5 s") as caught:
        planner_of("two_link").plan(goal_to([0, 0], [1.57, 0], **swing), progress=tick_by_iteration(monkeypatch))
    assert (caught.value.code, caught.value.impossible) == (Refusal.TIME_LIMIT, False)


def limit_iterations(monkeypatch, *names):
    for name in names:
        monkeypatch.setitem(vars(SOLVES), name, replace(getattr(SOLVES, name), iterations=1))


def test_p8_an_iteration_limit_is_never_a_success_unless_the_motion_verifies(monkeypatch):
    limit_iterations(monkeypatch, "quick", "precise", "rough", "rival")
    assert "no optimum was reached" in " ".join(planned("two_link", [-1, 0], [-2, 1]).report.notes)
    swing = {"start_acceleration": "free", "limits": {"effort": 10}, "duration": 4}
    assert refusal("two_link", [0, 0], [1.57, 0], **swing).code == Refusal.NOT_FOUND


def test_the_raw_answer_is_marked_with_what_verify_found():
    planner = planner_of("two_link")
    motion = planner.plan(goal_to([0, 0], [1.57, 0], method={"refine": False, "intervals": 6}))
    assert not motion.report.verified
    assert len(motion.times) == 7
    assert motion.report.faults == verify(planner.robot, motion).faults
    assert planned("two_link", [0, 0], [1.57, 0], method={"intervals": 6})


def test_threads_take_turns_and_the_same_goal_gives_the_same_motion():
    planner = planner_of("ur5e")
    goals = [goal_to(**MOVE, payload={"mass": mass}) for mass in (0, 2, 4)] * 2
    with ThreadPoolExecutor(3) as pool:
        motions = list(pool.map(planner.plan, goals))
    for goal, motion in zip(goals, motions, strict=True):
        np.testing.assert_array_equal(motion.positions, planner.plan(goal).positions)


def test_a_planner_can_be_pickled():
    copy = pickle.loads(pickle.dumps(planner_of("two_link")))
    assert copy.plan(goal_to([-1, 0], [-2, 1])).duration == planned("two_link", [-1, 0], [-2, 1]).duration


def test_compiled_kernels_give_the_same_motions_and_no_goal_compiles_more(request):
    goals = [
        goal_to([-1, 0], [-2, 1], **keys)
        for keys in (
            {},
            {"payload": {"mass": 0.3}, "limits": {"jerk": 100, "effort_rate": 300}},
            {"duration": 1.5, "via": [{"pose": {"position": [0.5, 0, -1.5]}, "tolerance": 0.6}]},
            {"tool": {"speed": 2}},
        )
    ]
    interpreted = [planner_of("two_link").plan(goal) for goal in goals]
    assert not planner_of("two_link").warm_up()
    request.getfixturevalue("compiling")
    request.getfixturevalue("monkeypatch").setenv("KINODYN_CACHE", str(request.getfixturevalue("tmp_path") / "cache"))
    planner = Planner(load_robot("two_link"))
    assert planner.warm_up()
    entries = set(Path(os.environ["KINODYN_CACHE"]).rglob("*"))
    for goal, expected in zip(goals, interpreted, strict=True):
        assert planner.plan(goal).report.cost == pytest.approx(expected.report.cost, rel=1e-4)
    assert Planner(planner.robot).warm_up(timeout=0)
    assert set(Path(os.environ["KINODYN_CACHE"]).rglob("*")) == entries != set()


@pytest.mark.parametrize(("seed", "kind"), list(zip(itertools.count(), KINDS)))
def test_a_random_goal_ends_in_a_sound_motion_or_a_reason(seed, kind, both_ways):
    planner = planner_of("ur5e")
    goal = goal_to(**random_goal(planner.robot, kind, np.random.default_rng(seed)))
    try:
        assert unsound(planner.robot, goal, planner.plan(goal)) == []
    except PlanningError as error:
        assert error.code != Refusal.NOT_FOUND
