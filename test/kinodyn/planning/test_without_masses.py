import numpy as np
import pytest

import kinodyn
from kinodyn import Goal, InputError, Motion, Planner, load_robot
from kinodyn.identification import excite
from kinodyn.viz.motion_plot import plot_motion
from support.motors import arm

pytestmark = pytest.mark.filterwarnings("ignore::kinodyn.KinodynWarning")
NONE = 'effort="0" velocity="0"'
KEYS = {"limits": {"velocity": 2, "acceleration": 4}, "payload": {"mass": 500}}


@pytest.fixture(scope="module")
def planner():
    return Planner(load_robot(arm(masses=False)))


@pytest.fixture(scope="module")
def motion(planner):
    return planner.plan(Goal(start=[0, 0], target={"joints": [2, 1]}, **KEYS))


def test_plan_and_retime_take_the_time_of_a_trapezoid_and_leave_torque_unchecked(planner, motion):
    for each in (motion, kinodyn.retime(planner.robot, [[0, 0], [2, 1]], KEYS)):
        assert each.duration == pytest.approx(2 / 2 + 2 / 4, rel=0.02)
        report = kinodyn.verify(planner.robot, each)
        assert report.verified and each.effort is None and "effort" not in report.checked
        assert any(entry.startswith("effort:") and "mass" in entry for entry in report.not_checked)
    assert not kinodyn.verify(planner.robot, motion, {"limits": {"acceleration": 3}}).verified


@pytest.mark.parametrize("name", ["m.json", "m.csv"])
def test_files_have_no_effort_and_read_back(planner, motion, tmp_path, name):
    motion.save(tmp_path / name)
    back = Motion.load(tmp_path / name)
    assert back.effort is None and np.array_equal(back.accelerations, motion.accelerations)
    assert kinodyn.verify(planner.robot, tmp_path / name).verified


def test_stops_plots_and_excitations_need_no_torque(planner, motion):
    assert planner.brake(motion, 0.7).duration == pytest.approx(2 / 4, rel=0.05)
    assert [axes.get_title() for axes in plot_motion(planner.robot, motion).axes[:3]][-1] == "Acceleration"
    assert excite(planner.robot, [0, 0], duration=3).report.verified


@pytest.mark.parametrize(
    "keys", [{"duration": 3}, {"limits": {"effort": 5}}, {"limits": {"effort_rate": 5}}, {"method": {"scheme": "rk4"}}]
)
def test_what_needs_torque_is_refused_for_that(planner, keys):
    with pytest.raises(InputError, match="needs torque, which is unknown"):
        planner.plan(Goal(start=[0, 0], target={"joints": [2, 1]}, **keys))


def test_replay_is_refused_and_a_listed_effort_is_not_vouched_for(planner, motion):
    with pytest.raises(InputError, match="a replay needs torque"):
        kinodyn.replay(planner.robot, motion)
    columns = motion.positions, motion.velocities, motion.accelerations, motion.positions
    report = kinodyn.verify(planner.robot, Motion.from_samples(motion.joint_names, motion.times, *columns))
    assert any(entry.startswith("effort_column") for entry in report.not_checked)


def test_an_unlimited_acceleration_is_noted(planner):
    notes = planner.plan(Goal(start=[0, 0], target={"joints": [2, 1]})).report.notes
    assert any("nothing limits the acceleration" in note for note in notes)


@pytest.mark.parametrize(
    ("description", "target"),
    [
        (arm(first=NONE, second=NONE), [1, 1]),
        (arm(masses=False, first='effort="30" velocity="0"', second=NONE), [1, 1]),
        (arm(masses=False, second=NONE), [0, 1]),
        (arm(masses=False, second=NONE), [0.001, 2]),
    ],
    ids=["no limit", "effort without mass", "only the free joint moves", "the other hardly moves"],
)
def test_a_fastest_motion_that_no_limit_bounds_is_refused(description, target):
    robot = load_robot(description)
    with pytest.raises(InputError, match=r"no fastest motion.*j2"):
        Planner(robot).plan(Goal(start=[0, 0], target={"joints": target}))
    with pytest.raises(InputError, match=r"no fastest motion.*j2"):
        kinodyn.retime(robot, [[0, 0], target])


def test_any_one_limit_bounds_it():
    robot = load_robot(arm(masses=False, first=NONE, second=NONE))
    motion = Planner(robot).plan(Goal(start=[0, 0], target={"joints": [1, 1]}, limits={"jerk": {"j1": 32}}))
    assert motion.duration == pytest.approx((32 * 1 / 32) ** (1 / 3), rel=0.03)
