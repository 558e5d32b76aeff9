import json
from pathlib import Path

import numpy as np
import pytest

from kinodyn import Goal, InputError, Motion, load_robot, verify
from support.motions import scipy_curve

SAMPLES = Path(__file__).parent / "samples"


def random_motion(names=("a", "b")):
    return Motion.from_samples(names, [0, 0.3, 0.301, 2], *np.random.default_rng(0).normal(size=(4, 4, len(names))))


def same_points(first, second):
    columns = ("joint_names", "times", "positions", "velocities", "accelerations", "effort")
    return all(np.array_equal(getattr(first, name), getattr(second, name)) for name in columns)


def test_samples_lie_on_the_controllers_quintic():
    motion, times = random_motion(), np.r_[np.linspace(0, 2, 50), 0.3004]
    for order, values in enumerate(motion.sample(times)):
        assert values == pytest.approx(scipy_curve(motion)(times, nu=order), rel=1e-7, abs=1e-7)


def test_times_outside_the_motion_give_its_ends_exactly():
    motion = random_motion()
    assert motion.sample(-1).positions.tolist() == motion.positions[0].tolist()
    assert motion.sample(5).velocities.tolist() == motion.velocities[-1].tolist()
    assert not motion.report.verified


@pytest.mark.parametrize("name", ["motion.json", "motion.csv"])
def test_saving_loses_no_digit_and_names_stay_text(tmp_path, name):
    motion = random_motion(['=cmd("x"), 1', "関節; 2"])
    motion.save(tmp_path / name)
    assert same_points(Motion.load(tmp_path / name), motion)


def test_a_table_as_a_spreadsheet_saves_it(tmp_path):
    motion, path = random_motion(), tmp_path / "motion.csv"
    motion.save(path)
    text = path.read_text().replace(",", ";").replace(".", ",").replace("position", "Position")
    path.write_bytes(f"My motion;;\n\n{text};;\n".replace("\n", "\r\n").encode("utf-8-sig"))
    assert same_points(Motion.load(path), motion)


def test_the_version_1_samples_open_and_verify():
    motion = Motion.load(SAMPLES / "motion_v1.json")
    assert motion.goal == Goal.load(SAMPLES / "goal_v1.yaml")
    assert motion.positions.tolist() == [[-1.5, 0], [-1, 0.5]]
    assert motion.limits.jerk.tolist() == [200, np.inf]
    assert motion.report.usage["velocity"]["joint1"].share == pytest.approx(15 / 8 * 0.5 / 2)
    report = verify(load_robot("two_link"), motion)
    assert report.verified and report.cost == pytest.approx(motion.report.cost)
    assert Motion.from_dict(json.loads(json.dumps(motion.to_dict(), allow_nan=False))).report == motion.report
    assert same_points(Motion.load(SAMPLES / "motion_v1.csv"), motion)


def test_the_version_1_sample_of_a_cell_keeps_its_goal_and_whole_report():
    motion = Motion.load(SAMPLES / "motion_v1_cell.json")
    report = motion.report
    assert motion.goal == Goal.load(SAMPLES / "goal_v1_cell.yaml")
    assert (report.savings["tip_speed"][""], report.faults[0].kind, report.solver) == (0.125, "target", "ipopt")
    assert "table" in (report.clearance.first, report.clearance.second)
    assert "tip_speed: 0.125 (6.2%)" in report.summary()
    assert motion.to_dict() == json.loads((SAMPLES / "motion_v1_cell.json").read_text())


@pytest.mark.parametrize(
    ("damage", "field"),
    [
        (lambda d: d.update(format="other"), "format"),
        (lambda d: d.update(version=2), "version"),
        (lambda d: d.update(joint_names=["a", "a"]), "joint_names"),
        (lambda d: d["points"].pop(), "points"),
        (lambda d: d["points"][1].update(time_from_start=1e-10), "times"),
        (lambda d: d["points"][0].update(time_from_start=0.1), "times"),
        (lambda d: d["points"][1].update(positions=[0.0]), "points[1].positions"),
        (lambda d: d["points"][1].update(positions=[True, 0.0]), "points[1].positions[0]"),
        (lambda d: d["points"][1].update(velocities=[float("nan"), 0.0]), "points[1].velocities[0]"),
        (lambda d: d["points"][1].pop("effort"), "points[1].effort"),
        (lambda d: d["points"][1].update(efforts=[]), "points[1].efforts"),
        (lambda d: d["goal"].update(duration=-1), "goal.duration"),
        (lambda d: d["report"].update(usage=3), "report"),
    ],
)
def test_a_damaged_file_is_named_with_its_field(tmp_path, damage, field):
    document, path = json.loads((SAMPLES / "motion_v1.json").read_text()), tmp_path / "motion.json"
    damage(document)
    path.write_text(json.dumps(document))
    with pytest.raises(InputError) as caught:
        Motion.load(path)
    assert (caught.value.file, caught.value.field) == (str(path), field)
