"""Seeded damage to each kind of file: it is read to something usable, or refused by name, and nothing is printed."""

import os
import random
import re
from pathlib import Path

import numpy as np
import pytest

from kinodyn import InputError, load_robot
from kinodyn.kinematics.path_file import read_waypoints

pytestmark = pytest.mark.filterwarnings("ignore::kinodyn.errors.KinodynWarning")

CHECKOUT = Path(__file__).parents[3]
ROUNDS = int(os.environ.get("KINODYN_FUZZ_ROUNDS", 120))
XACRO = """<robot name="arm" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:arg name="length" default="0.5"/>
  <xacro:property name="step" value="$(arg length)"/>
  <xacro:macro name="segment" params="n parent effort:=20">
    <link name="link${n}"><inertial><mass value="${1.5 / n}"/>
      <inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial></link>
    <joint name="joint${n}" type="revolute"><parent link="${parent}"/><child link="link${n}"/>
      <origin xyz="${step} 0 0"/><axis xyz="0 1 0"/><dynamics damping="0.1" friction="0.2"/>
      <safety_controller soft_lower_limit="-1" soft_upper_limit="1" k_velocity="2"/>
      <xacro:if value="${n == 3}"><mimic joint="joint1" multiplier="2" offset="0.1"/></xacro:if>
      <limit lower="${-pi / 2}" upper="${pi / 2}" effort="${effort}" velocity="2.5"/></joint>
  </xacro:macro>
  <link name="base"/>
  <xacro:segment n="1" parent="base"/>
  <xacro:segment n="2" parent="link1" effort="10"/>
</robot>"""
SRDF = """<robot name="two_link">
  <group name="arm"><chain base_link="base_link" tip_link="tip"/></group>
  <group name="all"><group name="arm"/><joint name="joint1"/><link name="link2"/></group>
  <group_state name="home" group="arm">
    <joint name="joint1" value="0.5"/><joint name="joint2" value="-0.25"/></group_state>
  <end_effector name="hand" parent_link="link2" group="all"/>
  <disable_default_collisions link="link1"/>
  <disable_collisions link1="base_link" link2="link2"/>
</robot>"""
ODD_VALUES = (
    *(
        "",
        "0",
        "-1",
        "nan",
        "inf",
        "-inf",
        "1e308",
        "-1e308",
        "1e-320",
        "9" * 400,
        "1,5",
        "0x10",
        "true",
        "null",
        "pi/0",
    ),
    *(
        "[]",
        "{}",
        "[[1]]",
        "{a: 1}",
        "1 2",
        "*a",
        "!!binary x",
        "2001-02-30",
        "${",
        "&",
        "<",
        "'",
        '"',
        "\0",
        "关节",
        "\n",
    ),
)
KINDS = {
    "arm.urdf": (lambda: (CHECKOUT / "urdf/two_link.urdf").read_text(), load_robot),
    "arm.xacro": (lambda: XACRO, load_robot),
    "arm.srdf": (lambda: SRDF, lambda path: load_robot("two_link", srdf=path, group="all")),
    "dh.yaml": (lambda: (CHECKOUT / "examples/robots/ur5_dh.yaml").read_text().split("  - {name: elb")[0], load_robot),
    "limits.yaml": (
        lambda: (CHECKOUT / "config/ur5e/joint_limits.yaml").read_text(),
        lambda path: load_robot(CHECKOUT / "urdf/ur5e.urdf", limits=path),
    ),
    "path.yaml": (lambda: (CHECKOUT / "examples/square_path.yaml").read_text(), read_waypoints),
    "path.csv": (lambda: "x,y,z,qx,qy,qz,qw\n0.4,0.1,0.2,1,0,0,0\n0.5,0.1,0.2,0,1,0,0\n", read_waypoints),
}


def damaged(text, rng):
    for _ in range(rng.choice((1, 1, 2, 3))):
        pattern = rng.choice((r"-?\d[\d.]*", r'(?<==")[^"]*|(?<=: )[^,}\n]+', r"\w+", r"<[^<>]*/>|.*\n"))
        if found := list(re.finditer(pattern, text)):
            place = rng.choice(found)
            other = rng.choice((rng.choice(ODD_VALUES), rng.choice(ODD_VALUES), rng.choice(found)[0], place[0] * 2, ""))
            text = text[: place.start()] + other + text[place.end() :]
    return text


def use(robot):
    limits = robot.limits
    assert (limits.lower <= limits.upper).all() and (limits.velocity > 0).all() and (limits.effort > 0).all()
    q = np.clip(np.full(robot.dof, 0.3), limits.lower, limits.upper)
    assert np.isfinite(robot.fk(q)).all()
    robot.geometry.shapes("collision")
    assert np.isfinite(robot.inverse_dynamics(q, q, q)).all()


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", KINDS)
def test_a_damaged_file_is_read_or_refused_by_name(name, tmp_path, capfd):
    sample, read = KINDS[name]
    clean, rng, path, refused = re.sub(r"(?s)<!--.*?-->|#[^\n]*", "", sample()), random.Random(name), tmp_path / name, 0
    for _ in range(ROUNDS):
        path.write_text(text := damaged(clean, rng), encoding="utf-8")
        try:
            result = read(path)
            if isinstance(result, np.ndarray):
                assert np.isfinite(result).all()
            else:
                use(result)
        except InputError as error:
            assert error.file, error
            refused += 1
        except Exception as error:
            error.add_note(text)
            raise
    assert 0 < refused < ROUNDS
    assert capfd.readouterr() == ("", "")
