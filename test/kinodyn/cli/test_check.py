import json

import pytest
from typer.testing import CliRunner

from kinodyn import load_robot, symbolic
from kinodyn.cli import app
from support.chains import joint, link, urdf


def run(*arguments):
    return CliRunner().invoke(app, ["check", *map(str, arguments)])


def findings(*arguments, status=0):
    result = run(*arguments, "--json")
    assert result.exit_code == status, result.output
    return json.loads(result.stdout, parse_constant=pytest.fail)


def doubts(found):
    return "\n".join("{subject}: {finding}; {remedy}".format(**doubt) for doubt in found["doubts"])


def lever(body, **limit):
    return urdf(link("base"), body, joint("lift", "base", "arm", axis=(0, 1, 0), **limit))


def test_the_textbook_arm_is_loaded_most_when_level():
    found = findings("two_link")
    assert [joint["gravity_effort"] for joint in found["joints"]] == pytest.approx([19.62, 4.905], rel=1e-5)
    assert found["joints"][0]["gravity_share"] == pytest.approx(19.62 / 20, rel=1e-5)
    assert found["heaviest_payload"]["mass"] == pytest.approx((20 - 19.62) / (2 * 9.81), rel=1e-3)
    assert (found["heaviest_payload"]["joint"], found["moving_mass"]) == ("joint1", 2)
    assert [check["passed"] for check in found["checks"]] == [True, True]


def test_the_text_shows_each_limit_with_its_source():
    result = run("--robot", "fr3")
    assert (result.exit_code, result.stderr) == (0, "")
    text = " ".join(result.stdout.split())
    assert "7 joints from base to fr3_hand_tcp" in text
    assert "fr3_joint5 revolute -2.8065 [1] 2.8065 [1] 5.26 [1] 10 [2] 5000 [2] 12 [1] 1000 [2]" in text
    assert "[1] URDF [2] bundled" in text


def test_doubts_come_with_remedies_and_do_not_fail_the_check(tmp_path):
    (tmp_path / "big.obj").write_text("v 0 0 0\nv 300 0 0\nv 0 300 0\nf 1 2 3\n")
    meshes = "".join(
        f'<collision><geometry><mesh filename="{name}"/></geometry></collision>' for name in ("gone.stl", "big.obj")
    )
    (tmp_path / "arm.urdf").write_text(
        lever(link("arm", 2, (1, 0, 0), (50, 50, 50), extra=meshes), effort=10, velocity=0)
    )
    found = findings(tmp_path / "arm.urdf")
    for expected in ("gravity alone takes 19.62 N·m", "gone.stl", "millimetres", "placeholder", "as max_velocity"):
        assert expected in doubts(found)
    assert found["heaviest_payload"]["mass"] == 0
    assert "cannot always hold the bare arm" in run(tmp_path / "arm.urdf").stdout


@pytest.mark.parametrize("body", [link("arm", -1), link("arm", inertia=(0, 0, 0))], ids=["negative", "point"])
def test_a_mass_matrix_that_is_not_positive_definite_fails_the_check(body):
    result = run(lever(body))
    assert result.exit_code == 1
    assert "FAILED: link 'arm'" in result.stdout
    assert result.stderr.startswith("error: link 'arm'")


def test_an_arm_without_masses_passes_with_a_doubt():
    found = findings(lever(link("arm", None)))
    assert found["checks"] == [] and "torque is unknown" in doubts(found)
    assert "without masses" in run(lever(link("arm", None))).stdout


@pytest.mark.parametrize(
    ("limit", "words"), [({"effort": 5000}, "effort limit of 5000"), ({"velocity": 180}, "velocity limit of 180")]
)
def test_placeholder_limits_are_doubted(limit, words):
    body = link("arm", 1, (0.2, 0, 0))
    assert words in doubts(findings(lever(body, **{"effort": 10, "velocity": 3} | limit)))
    assert "placeholder" not in doubts(findings(lever(body, effort=10, velocity=3)))


def test_several_limits_files_and_real_motors_are_shown(tmp_path):
    (tmp_path / "a.yaml").write_text("joint_limits: {joint1: {max_rms_effort: 15, effort_at_speed: [[0, 18], [3, 2]]}}")
    (tmp_path / "b.yaml").write_text("joint_limits: {joint1: {max_rms_effort: 12}}")
    text = run("two_link", "--limits", tmp_path / "a.yaml", "--limits", tmp_path / "b.yaml").stdout
    assert "18 at 0, 2 at 3" in text and "its RMS limit is 12 N·m" in " ".join(text.split())


def test_symbolic_dynamics_of_another_robot_fails_the_check(monkeypatch):
    other = symbolic.inverse_dynamics(load_robot("two_link", gravity=(0, 0, -9.80999)))
    monkeypatch.setattr(symbolic, "inverse_dynamics", lambda _: other)
    assert "differ by" in findings("two_link", status=1)["checks"][1]["detail"]


def test_every_robot_flag_reaches_the_robot(tmp_path):
    files = {
        "arm.xacro": urdf(
            '<xacro:arg name="mass" default="1"/>',
            *(link("a"), link("b", "$(arg mass)"), link("c"), link("d"), link("e")),
            *(joint(first + second, first, second, "prismatic") for first, second in ("ab", "bc", "cd", "de")),
        ),
        "arm.srdf": urdf('<group name="two"><joint name="ab"/><joint name="bc"/></group>'),
        "limits.yaml": "joint_limits: {ab: {has_jerk_limits: true, max_jerk: 7}}",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    found = findings(
        *(f"package://{tmp_path.name}/arm.xacro", "--package-path", tmp_path, "--xacro-arg", "mass:=2"),
        *("--srdf", tmp_path / "arm.srdf", "--group", "two", "--tip", "e", "--lock", "de=pi/4"),
        *("--limits", tmp_path / "limits.yaml", "--gravity", "0, 0, -2"),
    )
    assert (found["tip"], found["held"]) == ("e", {"cd": 0, "de": pytest.approx(0.785398)})
    assert found["joints"][0]["limits"]["jerk"] == {"value": 7, "unit": "m/s³", "source": "limits.yaml"}
    assert [joint["gravity_effort"] for joint in found["joints"]] == pytest.approx([10, 6])
    assert found["heaviest_payload"]["mass"] == pytest.approx(45)


def test_other_commands_name_a_tip_that_was_chosen_for_them(tmp_path):
    (tmp_path / "arm.urdf").write_text(load_robot("ur5e").urdf)
    result = CliRunner().invoke(app, ["fk", "--robot", str(tmp_path / "arm.urdf"), *"000000"])
    assert result.exit_code == 0
    assert "the tip is tool0" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "name one robot"),
        (("ur5e", "--robot", "fr3"), "name one robot"),
        (("ur5e", "--xacro-arg", "ur5e"), "--xacro-arg: expected NAME:=VALUE"),
        (("ur5e", "--lock", "elbow_joint=1", "--lock", "elbow_joint=2"), "given twice"),
        (("ur5e", "--gravity", "9.81"), "--gravity: expected 3 numbers"),
        (("ur5e", "--package-path", "nowhere"), "no folder nowhere"),
    ],
)
def test_bad_flags_exit_with_2(arguments, message):
    result = run(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
