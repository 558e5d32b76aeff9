import numpy as np
import pytest
import yaml

from kinodyn import InputError, KinodynWarning, load_robot
from support.linkages import palletiser
from support.motors import arm, with_limits


def accelerating(value):
    return {"has_acceleration_limits": True, "max_acceleration": value}


def saved(path, entries):
    path.parent.mkdir(exist_ok=True)
    path.write_text(yaml.safe_dump({"joint_limits": entries}))
    return path


def test_an_unknown_key_gives_one_warning_with_a_suggestion(tmp_path):
    entry = accelerating(3) | {"has_jerk": False}
    with pytest.warns(KinodynWarning, match="'has_jerk'.*ignored; did you mean 'has_jerk_limits'") as caught:
        limits = with_limits(tmp_path, arm(), j1=entry, j2=dict(entry)).limits
    assert len(caught) == 1 and limits.acceleration.tolist() == [3, 3] and np.isinf(limits.jerk).all()


@pytest.mark.parametrize("written", ["$(var tf_prefix)", "$(arg tf_prefix)", "${tf_prefix}"])
@pytest.mark.parametrize(("prefix", "arguments"), [("", {}), ("left_", {}), ("left_", {"tf_prefix": "left_"})])
def test_substitutions_in_names(tmp_path, written, prefix, arguments):
    file = saved(tmp_path / "l.yaml", {f"{written}j1": accelerating(3), f"{written}j2": accelerating(5)})
    assert load_robot(arm(prefix=prefix), limits=file, xacro_args=arguments).limits.acceleration.tolist() == [3, 5]


def test_a_substitution_is_not_guessed_where_two_values_fit(tmp_path):
    file = saved(tmp_path / "l.yaml", {"j$(var number)": accelerating(3)})
    with pytest.raises(InputError, match="--xacro-arg number:=VALUE"):
        load_robot(arm(), limits=file)


def test_later_files_win_key_by_key(tmp_path):
    raised = {"has_velocity_limits": True, "max_velocity": 9, "max_rms_effort": 7}
    first = saved(tmp_path / "arm/l.yaml", {"j1": accelerating(3) | raised, "j2": accelerating(4)})
    second = saved(tmp_path / "cell/l.yaml", {"j1": {"max_velocity": 2, "max_rms_effort": None}, "j2": accelerating(5)})
    robot = load_robot(arm(), limits=[first, second])
    assert robot.limits.acceleration.tolist() == [3, 5] and robot.limits.velocity.tolist() == [2, 4]
    assert np.isinf(robot.limits.rms_effort).all()
    assert robot.limit_sources["acceleration"] == ("arm/l.yaml", "cell/l.yaml")


def test_a_curve_bounds_speed_and_torque(tmp_path):
    limits = with_limits(tmp_path, arm(), j2={"effort_at_speed": [[1, 20], [3, 10]]}).limits
    assert limits.velocity.tolist() == [4, 3] and limits.effort.tolist() == [30, 20]
    assert limits.effort_at(np.array([[2, -2], [0, 0]])).tolist() == [[30, 15], [30, 20]]


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"effort_at_speed": [[0, 20]]}, "2 to 100 pairs"),
        ({"effort_at_speed": [0, 20]}, r"effort_at_speed\[0\]"),
        ({"effort_at_speed": [[20, 0], [5, 2]]}, "speeds must rise"),
        ({"effort_at_speed": [[0, 20], [2, -1]]}, "magnitudes"),
        ({"effort_at_speed": [[0, 0], [2, 5]]}, "only the last torque may be zero"),
        ({"max_rms_effort": 0}, "max_rms_effort: must be above zero"),
    ],
)
def test_a_wrong_motor_is_refused(tmp_path, entry, words):
    with pytest.raises(InputError, match=f"limits.yaml: joint_limits.j1.*{words}"):
        with_limits(tmp_path, arm(), j1=entry)


def test_two_entries_are_not_taken_for_one_joint(tmp_path):
    file = saved(tmp_path / "l.yaml", {"$(var left)j1": accelerating(3), "$(var right)j1": accelerating(30)})
    with pytest.raises(InputError, match="two entries stand for 'j1'"):
        load_robot(arm(), limits=file)


@pytest.mark.parametrize("blank", [0.0, np.nan])
def test_what_a_template_leaves_blank_changes_nothing(tmp_path, blank):
    unset = {"has_position_limits": False, "min_position": blank, "max_position": blank}
    files = [saved(tmp_path / "a.yaml", {"j1": None, "j2": unset}), saved(tmp_path / "b.yaml", {})]
    assert load_robot(arm(), limits=files).limits == load_robot(arm()).limits


def test_a_range_wider_than_the_urdfs_gives_a_warning(tmp_path):
    with pytest.warns(KinodynWarning, match="widens its range: max_position is 170, and the URDF has 3"):
        assert with_limits(tmp_path, arm(), j1={"max_position": 170}).limits.upper[0] == 170


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"max_velocty": 0.1}, "level: the unknown key 'max_velocty'"),
        ({"max_rms_effort": 5}, "ignored, since it mimics 'shoulder'"),
        ({"has_soft_limits": True, "soft_upper_limit": 0.5, "k_position": 2}, "near the ends of its range is not held"),
    ],
)
def test_no_limit_of_a_mimic_joint_is_dropped_without_a_word(tmp_path, entry, words):
    with pytest.warns(KinodynWarning, match=words):
        with_limits(tmp_path, palletiser(), level=entry)
