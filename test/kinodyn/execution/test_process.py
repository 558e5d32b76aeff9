"""Process moves on the arm: a part is met on time or not at all, a feed is held, and a wrench is fed forward."""

import re

import numpy as np
import pinocchio as pin
import pytest

import kinodyn
from kinodyn.execution.control.splicing import Delay
from kinodyn.execution.control.timeline import Timeline
from kinodyn.execution.control.timetable import Timetable
from kinodyn.execution.jobs import Rank
from kinodyn.execution.process.departure import StampedKeys
from kinodyn.spatial import make_pose
from support.cell_oracle import DOWN

pytestmark = pytest.mark.usefixtures("compiled")

ROBOT = kinodyn.load_robot("ur5e")
MODEL = pin.buildModelFromXML(ROBOT.urdf)
DATA = MODEL.createData()
TIP = MODEL.getBodyId(ROBOT.tip)
PART = np.array([0.5, -0.5, 0.25])
BELT = np.array([0, 0.3, 0])
TRACK = 0.3
WRENCH = [10, 0, 40, 0, 1, 0]
A = [0.45, -0.1, 0.25]
TOP = [0.55, 0, 0.25]
ARC = {"pose": make_pose([0.45, 0.1, 0.25], DOWN), "arc": {"through": TOP}, "feed": 0.25, "wrench": WRENCH}
BEAD = {"start": "home", "via": [{"pose": make_pose(A, DOWN)}, ARC], "target": "home"}


@pytest.fixture(scope="module", autouse=True)
def planned_once(cell):
    """Planning takes `cell.planning` seconds of virtual time, in turn, and no real time for a goal that it has had."""
    planner = cell.server.workers._planner
    plan = planner.plan
    known = {}
    cell.planning = []

    def remembered(goal, **options):
        cell.now += cell.planning.pop(0) if cell.planning else 0
        key = re.sub(r"(\.\d{9})\d+", r"\1", repr(goal.to_dict()))
        known[key] = known.get(key) or plan(goal, **options)
        return known[key]

    planner.plan = remembered


def pick(cell, age=0.2, planning=(), rank=Rank.EXECUTE, part=PART, **kind):
    """A request for the part, which was seen `age` seconds ago. With an age of None it has no stamp."""
    cell.reset(**{"clock_error": 0.0, "period": 0.01} | kind)
    cell.now = 100.0
    cell.planning = list(planning)
    vars(cell.server._runner._controller).update(_sent=0, _accepted=0, _delay=Delay())  # it has learnt nothing yet
    cell.server._lead.needed = 0
    cell.seen = cell.now - (age or 0)
    keys = StampedKeys(target={"pose": make_pose(part, DOWN), "moving": BELT, "track": TRACK})
    keys.stamp = 0 if age is None else round(1e9 * cell.seen)
    return cell.ask(keys, rank)


def time_on_the_part(cell):
    """[s] for which the arm's tip was within 1 mm of it."""
    times = cell.now - cell.kind.period * np.arange(len(cell.history))[::-1]
    tips = []
    for q in cell.history:
        pin.framesForwardKinematics(MODEL, DATA, q)
        tips.append(DATA.oMf[TIP].translation.copy())
    distances = np.linalg.norm(tips - (PART + np.outer(times - cell.seen, BELT)), axis=1)
    return cell.kind.period * np.count_nonzero(distances < 1e-3)


@pytest.mark.parametrize(
    ("age", "kind"),
    [(0.2, {}), (0.2, {"delay": 0.3}), (0.2, {"feedback": False, "tells_scaling": False}), (None, {})],
    ids=str,
)
def test_the_tip_meets_the_part_where_it_is_by_then_and_stops(cell, age, kind):
    result = cell.finish(pick(cell, age, **kind))
    assert result.error is None and "a verified stop" in result.message and result.stop.report.verified
    assert time_on_the_part(cell) >= TRACK
    assert cell.peak(2) < 10.5 and not cell.sent[0].velocities[-1].any()


def test_slow_planning_is_done_again_for_a_later_start(cell):
    result = cell.finish(pick(cell, planning=[0.7, 0.7]))
    assert result.error is None and len(cell.sent) == 1 and min(cell.margins) > 0
    assert time_on_the_part(cell) >= TRACK

    cell.planning = [0.7, 0.7]
    result = cell.finish(cell.ask({"target": {"pose": make_pose(PART, DOWN), "moving": BELT}}))
    assert result.error is None and cell.planning == [0.7]  # the next goal is planned once


def test_a_late_plan_for_a_part_that_is_still_upstream_only_waits_less(cell):
    result = cell.finish(pick(cell, age=-5, planning=[2, 2]))
    assert result.error is None and cell.planning == [2] and min(cell.margins) > 0
    assert time_on_the_part(cell) >= TRACK and any("meets target" in note for note in result.motion.report.notes)


def test_planning_that_is_never_in_time_sends_nothing(cell, monkeypatch):
    monkeypatch.setattr("kinodyn.execution.process.departure._ATTEMPTS", 1)
    result = cell.finish(pick(cell, planning=[0.45]))
    assert result.error.code == "too_late" and not result.sent and not cell.sent


def test_a_part_that_went_by_during_planning_leaves_no_motion(cell):
    result = cell.finish(pick(cell, planning=[10]))
    assert result.error.code == "too_fast" and "12.2" in str(result.error)
    assert result.motion is None and not cell.sent
    assert cell.server._lead.needed == 10**9


@pytest.mark.parametrize("kind", [{"delay": 0.7}, {"delay": 0.7, "accepts_early": True}], ids=str)
def test_a_trajectory_that_arrives_after_its_start_is_no_success(cell, kind):
    error = cell.finish(pick(cell, **kind)).error
    assert error.code == "path_tolerance_violated" and "late for the moving part" in str(error)


def test_a_late_arrival_that_no_state_has_shown_is_no_success():
    timeline = Timeline(
        kinodyn.Motion.from_samples(ROBOT.joint_names, [0, 1], [[0] * 6, [1] * 6], *np.zeros((2, 2, 6)))
    )
    timetable = Timetable(ROBOT, timeline, 10**9, 10**6)
    timetable.arrived(1_200_000_000)
    assert "before its start" in timetable.verdict()
    timetable.arrived(900_000_000)
    assert "nothing shows that it was on time" in timetable.verdict()


@pytest.mark.parametrize("tells_scaling", [True, False])
def test_a_slider_that_moves_on_the_way_is_no_success_and_the_arm_is_braked(cell, tells_scaling):
    task = pick(cell, tells_scaling=tells_scaling)
    cell.run(until=lambda: cell.running and cell.time > 0.6)
    cell.kind.scaling = 0.9
    error = cell.finish(task).error
    assert error.code == "path_tolerance_violated" and "late for the moving part" in str(error)
    assert len(cell.sent) == 2 and not cell.running


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        ({"scaling": 0.5}, "runs at 50%"),
        ({"clock_error": 0.05}, "s ahead"),
        ({"clock_error": -0.05}, "s behind"),
        ({"state_topic": False}, "no controller_state"),
    ],
    ids=str,
)
def test_a_controller_that_cannot_be_on_time_is_sent_nothing(cell, kind, cause):
    error = cell.finish(pick(cell, **kind)).error
    assert error.code == "not_executable" and cause in str(error) and not cell.sent


@pytest.mark.parametrize("age", [90, -90])
def test_a_stamp_from_another_clock_is_refused(cell, age):
    error = cell.finish(pick(cell, age)).error
    assert error.field == "header.stamp" and "max_pose_age" in str(error) and not cell.sent


def test_the_latest_meeting_counts_from_the_stamp(cell):
    part = np.add(PART, [0, 0.2, 0])
    error = cell.finish(pick(cell, 2.1, part=part)).error
    assert error.code == "too_fast" and not cell.sent

    def is_in_reach(time):
        return kinodyn.IKSolver(ROBOT).solve(make_pose(part + time * BELT, DOWN)).success

    assert is_in_reach(error.latest_meeting + TRACK) and not is_in_reach(error.latest_meeting + TRACK + 0.3)


def test_a_plan_alone_says_when_it_must_start(cell):
    result = cell.finish(pick(cell, rank=Rank.PLAN))
    end = result.start / 1e9 + result.motion.duration
    assert result.start > cell.nanoseconds() and not cell.sent
    assert ROBOT.fk(result.motion.positions[-1])[:3, 3] == pytest.approx(PART + (end - cell.seen) * BELT, abs=1e-3)


@pytest.mark.parametrize("after", [-0.3, -0.02, 0.2])
def test_a_cancel_about_the_start_is_smooth(cell, after):
    task = pick(cell)
    cell.run(until=lambda: cell.running and cell.time > cell.origin + after)
    task.cancelled = True
    error = cell.finish(task).error
    assert error.code == "cancelled" and ("had not begun" if after < -0.1 else "verified motion") in str(error)
    assert cell.peak(2) < (1e-6 if after < -0.1 else 10.5) and not time_on_the_part(cell)


@pytest.mark.parametrize(
    ("kind", "is_held"), [({}, True), ({"scaling": 0.9}, False), ({"scaling": 0.9, "tells_scaling": False}, False)]
)
def test_a_feed_under_a_slider_is_no_success(cell, kind, is_held):
    cell.reset(period=0.01, **kind)
    error = cell.finish(cell.ask(BEAD)).error
    assert error is None if is_held else "feed of 0.25 m/s cannot count as held" in str(error)


def test_a_feed_that_a_slider_pauses_at_once_is_no_success(cell):
    cell.reset(period=0.01)
    task = cell.ask(BEAD)
    cell.run(until=lambda: np.linalg.norm(ROBOT.fk(cell.state[0])[:3, 3] - TOP) < 0.01)
    cell.kind.scaling = 0.0
    cell.run(0.3)
    cell.kind.scaling = 1.0
    assert "as slowly as 0%" in str(cell.finish(task).error)


@pytest.mark.parametrize("feedforward", ["full", "without_gravity_and_friction"])
def test_the_feedforward_has_the_wrench_on_the_leg_and_in_a_stop_from_it(cell, feedforward):
    planner = cell.server.workers._planner
    motion = planner.plan(kinodyn.Goal(**BEAD))
    tips = ROBOT.fk(motion.positions)[:, :3, 3]
    top = motion.times[np.linalg.norm(tips - TOP, axis=1).argmin()]
    timeline = Timeline(motion).spliced(round(1e9 * top), planner.brake(motion, top), 0)
    points = timeline.points(ROBOT, feedforward)
    entry = motion.times[np.linalg.norm(tips - A, axis=1).argmin()]
    for time, q, v, a, effort in zip(points.times, *points.columns(), strict=True):
        wanted = pin.rnea(MODEL, DATA, q, v, a) + MODEL.damping * v + MODEL.friction * np.tanh(v / 0.05)
        if feedforward != "full":
            wanted = pin.rnea(MODEL, DATA, q, v, a).copy() - pin.computeGeneralizedGravity(MODEL, DATA, q)
        if time > entry:
            wanted = wanted - WRENCH @ pin.computeFrameJacobian(MODEL, DATA, q, TIP, pin.LOCAL_WORLD_ALIGNED)
        assert time == entry or effort == pytest.approx(wanted, abs=1e-6), time
