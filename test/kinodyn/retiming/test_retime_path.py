"""`retime` follows the points that it is given, however their angles are wrapped and whatever their derivatives say."""

import warnings

import numpy as np
import pytest
import yaml

from kinodyn import Goal, KinodynWarning, Motion, Planner, load_robot, retime, verify
from kinodyn.motion.trajectory import Trajectory
from kinodyn.retiming.reading import read_path
from support.motions import one_joint

pytestmark = pytest.mark.filterwarnings("ignore:.*KINODYN_CC is none")

TURN = 2 * np.pi
MOVE = np.array([0.4, 0.3, -0.2])
WRAPS = {
    "none": lambda q: q,
    "about zero": lambda q: (q + np.pi) % TURN - np.pi,
    "from zero": lambda q: q % TURN,
    "any turn": lambda q: q + TURN * np.random.default_rng(0).integers(-3, 4, q.shape),
}


@pytest.fixture(scope="module")
def wheel():
    return one_joint("continuous", effort=50, velocity=4)


@pytest.fixture(scope="module")
def slides():
    return load_robot("ppp")


def quintic(start, move, count, duration=2.0):
    """Times, positions, velocities and accelerations of `count` points on a straight move from rest to rest."""
    s, move = np.linspace(0, 1, count)[:, None], np.atleast_1d(move)
    shape = np.polynomial.Polynomial([0, 0, 0, 10, -15, 6])
    q, v, a = (move * shape.deriv(order)(s) / duration**order for order in range(3))
    return duration * s[:, 0], start + q, v, a


def written(kind, folder, names, times, *columns):
    """The points as one kind of input to `retime`. `columns` are positions, then any derivatives."""
    if kind == "motion":
        return Motion.from_samples(names, times, *columns)
    path = folder / f"path.{kind}"
    if kind == "csv":
        quantities = ("position", "velocity", "acceleration")[: len(columns)]
        header = ",".join(["time", *(f"{quantity}:{name}" for quantity in quantities for name in names)])
        np.savetxt(path, np.column_stack([times, *columns]), delimiter=",", header=header, comments="")
        return path
    keys = ("time_from_start", "positions", "velocities", "accelerations")
    rows = zip(*(np.asarray(column).tolist() for column in (times, *columns)), strict=True)
    points = [dict(zip(keys, row, strict=False)) for row in rows]
    path.write_text(yaml.safe_dump({"joint_names": names, "points": points}))
    return path


def travel(positions):
    return np.abs(np.diff(positions, axis=0)).sum(axis=0)


def dense(reading):
    if reading.curve is None:
        return reading.postures
    return reading.curve(np.linspace(0, reading.curve.times[-1], 4000))[0]


def read(robot, *columns):
    return read_path(robot, Trajectory(robot.joint_names, *columns), 0.01)


@pytest.mark.parametrize(("kind", "columns"), [("motion", 3), ("csv", 3), ("csv", 1), ("yaml", 3), ("yaml", 2)])
def test_a_wrapped_joint_is_unwrapped_from_every_kind_of_input(wheel, tmp_path, kind, columns):
    t, q, v, a = quintic(3.0, -14.0, 30, 9)
    motion = retime(wheel, written(kind, tmp_path, wheel.joint_names, t, *[q % TURN, v, a][:columns]))
    assert motion.positions[[0, -1], 0] == pytest.approx([3, -11])
    assert travel(motion.positions) == pytest.approx([14], abs=0.01)
    assert "read as wrapped" in motion.report.notes[0]


@pytest.mark.parametrize("wrap", WRAPS)
@pytest.mark.parametrize("columns", [2, 3])
@pytest.mark.parametrize(("move", "count"), [(0.5, 21), (-0.5, 2), (40, 200), (20, 6), (-20, 7)])
def test_the_turns_are_those_that_the_derivatives_mean(wheel, wrap, columns, move, count):
    if (wrap, count) == ("any turn", 2):
        count = 3  # from rest to rest, a step of more than a turn is taken as it is written
    t, q, v, a = quintic(-3.0 if move < 0 else 3.0, move, count, 20)
    reading = read(wheel, t, *[WRAPS[wrap](q), v, a][:columns])
    assert reading.disregarded is None
    assert reading.postures - reading.postures[0] == pytest.approx(q - q[0])
    assert travel(dense(reading)) == pytest.approx([abs(move)], rel=0.01)


@pytest.mark.parametrize("times", [np.array([0.0, 2]), None])
def test_a_long_step_stays_if_its_velocities_go_that_way(wheel, times):
    q, v = np.array([[0.0], [4]]), np.full((2, 1), 2.0)
    assert read(wheel, times, q, v).postures[-1] == pytest.approx([4])
    assert read(wheel, times, q, 0 * v).postures[-1] == pytest.approx([4 - TURN])


def test_whole_turns_from_rest_to_rest_stay(wheel):
    assert read(wheel, *quintic(0.0, 2 * TURN, 2, 10)).postures[-1] == pytest.approx([2 * TURN])


def test_a_joint_with_a_range_is_never_unwrapped():
    robot = one_joint(lower=-7, upper=7)
    assert read(robot, *quintic(3.0, -6.0, 2)).postures[-1] == pytest.approx([-3])


@pytest.mark.parametrize("point", [5, 8, 9])
@pytest.mark.parametrize("turns", [-3, -1, 1, 50])
def test_a_wild_value_that_happens_to_fit_whole_turns_adds_none(wheel, point, turns):
    t, q, v, a = quintic(3.0, 0.5, 21)
    for column, value in ((0, 2 * TURN * turns / 0.1), (1, 12 * TURN * turns / 0.1**2)):
        rates = [v.copy(), a.copy()]
        rates[column][point] += value
        reading = read(wheel, t, WRAPS["about zero"](q), *rates)
        assert reading.disregarded is not None and travel(dense(reading)) == pytest.approx([0.5], abs=0.005)


@pytest.mark.parametrize("count", [2, 3, 4])
@pytest.mark.parametrize("wild", [37.0, -410.0, 5200.0, 9e4])
def test_a_wild_velocity_among_few_points_adds_no_turns(wheel, count, wild):
    t, q, v, a = quintic(0.0, 0.5, count)
    v[1] = wild
    for accelerations in (a, None):
        assert travel(dense(read(wheel, t, q, v, accelerations))) == pytest.approx([0.5], abs=0.005)


def test_velocities_that_miss_the_other_steps_do_not_vouch_for_the_long_way(wheel):
    t, q, v, a = quintic(3.0, 0.5, 8, 20)
    reading = read(wheel, t, WRAPS["about zero"](q), 0 * v - 1.8, a)
    assert reading.disregarded is not None and travel(dense(reading)) == pytest.approx([0.5], abs=0.005)


def test_verify_says_that_a_controller_does_not_unwrap(wheel, tmp_path):
    t, q, v, a = quintic(3.0, 0.5, 5, 40)
    for wrap, count in (("none", 0), ("about zero", 1)):
        report = verify(wheel, written("yaml", tmp_path, wheel.joint_names, t, WRAPS[wrap](q), v, a))
        assert sum("a controller takes the long way" in note for note in report.notes) == count


def at_one_point(rates, value):
    rates = rates.copy()
    rates[len(rates) // 2, 1] = value
    return rates


FAULTS = {
    "wild velocity": ("velocity", lambda t, v, a: (t, at_one_point(v, 30), a)),
    "huge velocity": ("velocity", lambda t, v, a: (t, at_one_point(v, 1e300), a)),
    "wild acceleration": ("acceleration", lambda t, v, a: (t, v, at_one_point(a, -5000))),
    "huge acceleration": ("acceleration", lambda t, v, a: (t, v, at_one_point(a, 1e300))),
    "constant acceleration": ("acceleration", lambda t, v, a: (t, v, 0 * a + 300)),
    "wrong sign": ("velocity", lambda t, v, a: (t, -v, a)),
    "wrong sign of one joint": ("velocity", lambda t, v, a: (t, v * [1, -1, 1], a)),
    "wrong sign, no accelerations": ("velocity", lambda t, v, a: (t, -v, None)),
    "joints mixed up": ("velocity", lambda t, v, a: (t, v[:, ::-1], a[:, ::-1])),
    "degrees": ("velocity", lambda t, v, a: (t, np.degrees(v), np.degrees(a))),
    "milliseconds": ("velocity", lambda t, v, a: (1000 * t, v, a)),
    "slowed times": ("velocity", lambda t, v, a: (5 * t, v, a)),
    "hastened times": (None, lambda t, v, a: (t / 10, v, a)),
    "all zeros": (None, lambda t, v, a: (t, 0 * v, 0 * a)),
    "zero accelerations": (None, lambda t, v, a: (t, v, 0 * a)),
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("count", [3, 5, 21])
def test_wrong_derivatives_do_not_take_the_path_off_a_straight_move(slides, fault, count):
    blamed, spoil = FAULTS[fault]
    t, q, v, a = quintic(0.0, MOVE, count)
    t, v, a = spoil(t, v, a)
    reading = read(slides, t, q, v, a)
    path = dense(reading)
    assert np.abs(path - np.outer(path @ MOVE / (MOVE @ MOVE), MOVE)).max() < 1e-3
    assert travel(path) == pytest.approx(np.abs(MOVE), rel=0.01)
    assert reading.disregarded is None if blamed is None else f"the {blamed} of" in reading.disregarded


@pytest.mark.parametrize("fault", FAULTS)
def test_wrong_derivatives_do_not_take_the_path_off_a_circle(slides, fault):
    t = np.linspace(0, 6, 41)
    q = 0.3 * np.column_stack([np.cos(t), np.sin(t), 0 * t])
    times, v, a = FAULTS[fault][1](t, np.cross([0, 0, 1], q), -q)
    path = dense(read(slides, times, q, v, a))
    assert np.abs(np.linalg.norm(path, axis=1) - 0.3).max() < 2e-3
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).sum() == pytest.approx(1.8, rel=0.01)


@pytest.mark.parametrize("kind", ["motion", "csv", "yaml"])
def test_a_contradiction_is_told_with_the_joint_and_the_points(slides, tmp_path, kind):
    t, q, v, a = quintic(0.0, MOVE, 21)
    cause = f"the velocity of {slides.joint_names[1]} contradicts .* 30 .*at points (9 and 10|10 and 11)"
    with pytest.warns(KinodynWarning, match=cause) as caught:
        motion = retime(slides, written(kind, tmp_path, slides.joint_names, t, q, at_one_point(v, 30), a))
    assert str(caught[0].message) in motion.report.notes
    assert travel(motion.positions) == pytest.approx(np.abs(MOVE), abs=1e-3)


def test_repeated_points_count_once(slides):
    columns = quintic(0.0, MOVE, 11)
    reading = read(slides, *(column[[0, *range(6), *range(5, 11), 10, 10]] for column in columns))
    assert reading.disregarded is None and reading.curve.times == pytest.approx(columns[0])


def test_times_that_do_not_rise_leave_straight_lines(slides):
    t, q, v, a = quintic(0.0, MOVE, 11)
    reading = read(slides, t % 1.1, q, v, a)
    assert reading.curve is None and "point 6" in reading.disregarded and reading.postures == pytest.approx(q)


@pytest.mark.parametrize("keys", [{}, {"start_velocity": [-1, 1.5]}, {"duration": 4}])
def test_a_planned_motion_of_few_points_keeps_its_own_curve(keys):
    robot = load_robot("two_link")
    method = {"intervals": 4, "refine": False}
    goal = Goal(start=[-1.5, 0], target={"joints": [-1, 1]}, method=method, self_collision=False, **keys)
    planned = Planner(robot).plan(goal)
    with warnings.catch_warnings():
        warnings.simplefilter("error", KinodynWarning)
        motion = retime(robot, planned, tolerance=1e-3)
    ours, theirs = (m.sample(np.linspace(0, m.duration, 2500)).positions for m in (motion, planned))
    assert np.abs(ours[::10, None] - theirs).max(axis=2).min(axis=1).max() < 3e-3
    assert read(robot, planned.times, planned.positions, planned.velocities).disregarded is None
