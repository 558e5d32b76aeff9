import numpy as np
import pytest
from numpy.testing import assert_array_equal

from kinodyn.errors import InputError, KinodynWarning
from kinodyn.model import load_robot
from support.chains import joint, link, urdf

pytestmark = pytest.mark.filterwarnings("error::kinodyn.errors.KinodynWarning")


@pytest.fixture
def load(tmp_path):
    def load(entry=None, document="joint_limits: {turn: {%s}}", **keywords):
        path = tmp_path / "limits.yaml"
        path.write_text(document.replace("%s", entry or ""))
        text = urdf(link("base"), link("arm"), joint("turn", "base", "arm", **keywords))
        return load_robot(text, limits=None if entry is None else path)

    return load


def test_soft_limits_narrow_the_range_and_never_widen_it(load):
    robot = load(extra='<safety_controller k_velocity="1" soft_lower_limit="-2.5" soft_upper_limit="9"/>')
    assert (robot.limits.lower, robot.limits.upper) == (-2.5, 3)
    assert (robot.limit_sources["lower"], robot.limit_sources["upper"]) == (("URDF soft limit",), ("URDF",))
    assert load(extra='<safety_controller k_velocity="1"/>').limits.upper == 3


@pytest.mark.parametrize("kind", ["effort", "velocity"])
def test_a_zero_in_the_urdf_is_no_limit_and_a_warning_until_a_file_gives_one(load, kind):
    with pytest.warns(KinodynWarning, match=f"joint 'turn': {kind}=\"0\" is read as no {kind} limit"):
        assert getattr(load(**{kind: 0}).limits, kind) == np.inf
    assert getattr(load(f"has_{kind}_limits: true, max_{kind}: 4", **{kind: 0}).limits, kind) == 4


def test_a_false_flag_sets_no_limit_and_leaves_the_urdfs(load):
    limits = load(
        "has_acceleration_limits: false, max_acceleration: 0, has_velocity_limits: false, max_velocity: 1"
    ).limits
    assert (limits.acceleration, limits.velocity) == (np.inf, 2)


@pytest.mark.parametrize(
    "document",
    [
        "default_velocity_scaling_factor: 0.1\njoint_limits: {turn: {%s}}",
        "robot_description_planning: {joint_limits: {turn: {%s}}}",
        "/**: {ros__parameters: {robot_description_planning: {joint_limits: {turn: {%s}}}}}",
    ],
)
def test_moveits_file_is_read_wherever_its_block_sits(load, document):
    robot = load("has_jerk_limits: true, max_jerk: 5e2, min_position: !degrees -90", document)
    assert (robot.limits.jerk, robot.limits.lower, robot.limits.upper) == (500, -np.pi / 2, 3)
    assert (robot.limit_sources["jerk"], robot.limit_sources["acceleration"]) == (("limits.yaml",), (None,))


def test_the_gentler_of_acceleration_and_deceleration_holds(load):
    entry = "has_acceleration_limits: true, max_acceleration: 5, has_deceleration_limits: true, max_deceleration: "
    assert (load(entry + "-3").limits.acceleration, load(entry + "-8").limits.acceleration) == (3, 5)


def test_a_continuous_joint_with_a_range_no_longer_wraps(load):
    robot = load("min_position: -4, max_position: 4", kind="continuous")
    assert robot.short_way([6.2]) == 6.2


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("max_acceleration: 3", "does not count; add has_acceleration_limits: true"),
        ("has_effort_limits: true, max_effort: 500", "raises its effort limit from the URDF's 100 to 500"),
        ("}, tunr: {", "no such joint; did you mean 'turn'"),
    ],
)
def test_a_limit_that_may_not_do_what_was_meant_is_warned_of(load, entry, message):
    with pytest.warns(KinodynWarning, match=message):
        load(entry)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("min_position: 4", r"joint_limits.turn: .*crossed: lower \(4, limits.yaml\) is above upper \(3, URDF\)"),
        ("has_jerk_limits: true, max_jerk: -1", "max_jerk: must be above zero"),
        ("has_jerk_limits: true", "there is no max_jerk"),
        ("has_jerk_limits: perhaps", "expected true or false"),
        ("has_jerk_limits: true, max_jrek: 1", "did you mean 'max_jerk'"),
    ],
)
def test_a_wrong_entry_is_refused_with_its_file(load, entry, message):
    with pytest.raises(InputError, match=rf"limits\.yaml: .*{message}"):
        load(entry)


def test_another_robots_file_is_refused(load):
    with pytest.raises(InputError, match="none of the chain's joints"):
        load("", "joint_limits: {panda_joint1: {%s}}")
    with pytest.raises(InputError, match="MoveIt's format"):
        load("", "turn: {%s}")


def test_a_users_file_lies_over_the_bundled_one(tmp_path):
    path = tmp_path / "mine.yaml"
    path.write_text(
        "joint_limits:\n  shoulder_pan_joint: {has_acceleration_limits: false}\n"
        "  elbow_joint: {has_acceleration_limits: true, max_acceleration: 3}"
    )
    robot = load_robot("ur5e", limits=path)
    assert_array_equal(robot.limits.acceleration, [np.inf, 10, 3, 10, 10, 10])
    assert robot.limit_sources["acceleration"][:3] == (None, "bundled", "mine.yaml")
