import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from kinodyn.errors import InputError, KinodynWarning
from kinodyn.model import load_robot
from kinodyn.model.description import xacro_files
from support.chains import link

pytestmark = pytest.mark.filterwarnings("error::kinodyn.errors.KinodynWarning")


def xacro(body):
    return f'<?xml version="1.0"?>\n<robot name="arm" xmlns:xacro="http://www.ros.org/wiki/xacro">\n{body}\n</robot>'


MACRO = xacro(f"""
<xacro:macro name="arm" params="settings">
  <xacro:property name="values" value="${{load_yaml(settings)}}"/>
  {link("base")}{link("arm", "$(arg mass)")}
  <joint name="turn" type="revolute"><parent link="base"/><child link="arm"/>
    <limit lower="${{-values.reach}}" upper="${{values['reach']}}" velocity="1" effort="1"/></joint>
</xacro:macro>""")
MAIN = xacro("""
<xacro:arg name="model" default="small"/>
<xacro:include filename="$(find acme)/urdf/macro.xacro"/>
<xacro:include filename="site.xacro" optional="true"/>
<xacro:arm settings="$(find acme)/config/$(arg model).yaml"/>
<ros2_control name="arm" type="system"><joint name="turn"><command_interface name="position"/></joint></ros2_control>
<transmission name="drive"><joint name="turn"/></transmission>
<gazebo><plugin><parameters>$(find not_installed)/controllers.yaml</parameters></plugin></gazebo>""")


@pytest.fixture
def main(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ament_index_python.packages", None)  # as if there were no ROS
    files = {
        "package.xml": "<package><name>acme</name></package>",
        "urdf/arm.urdf.xacro": MAIN,
        "urdf/macro.xacro": MACRO,
        "config/small.yaml": "reach: !degrees 90",
    }
    for name, text in files.items():
        (path := tmp_path / "acme-main" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return tmp_path / "acme-main/urdf/arm.urdf.xacro"


def test_a_vendors_package_expands_quietly_without_ros(main, capfd):
    robot = load_robot(main, xacro_args={"mass": 2.5})
    assert (robot.tree.links["arm"].mass, robot.limits.upper) == (2.5, np.pi / 2)
    assert "package://not_installed/controllers.yaml" in robot.urdf
    assert load_robot(robot.urdf).model_hash == robot.model_hash
    assert capfd.readouterr() == ("", "")


def test_every_file_may_be_a_package_uri_and_an_srdf_may_be_xacro(main):
    package = main.parents[1]
    (package / "limits.yaml").write_text("joint_limits: {turn: {max_position: 1}}")
    (package / "arm.srdf.xacro").write_text(
        xacro('<group_state name="up"><joint name="turn" value="${pi/4}"/></group_state>')
    )
    robot = load_robot(
        "package://acme/urdf/arm.urdf.xacro",
        srdf="package://acme/arm.srdf.xacro",
        limits="package://acme/limits.yaml",
        package_paths=[package.parent],
        xacro_args={"mass": 1},
    )
    assert (robot.limits.upper, robot.named_state("up")) == (1, np.pi / 4)


def test_threads_keep_their_own_arguments(main):
    with ThreadPoolExecutor(4) as pool:
        robots = pool.map(lambda mass: load_robot(main, xacro_args={"mass": mass}), range(1, 13))
        assert [robot.tree.links["arm"].mass for robot in robots] == list(range(1, 13))


def test_a_misspelt_argument_is_warned_of(main):
    with pytest.warns(KinodynWarning, match="'modle': no file uses it; did you mean 'model'"):
        load_robot(main, xacro_args={"mass": 1, "modle": "large"})


def test_a_missing_argument_or_settings_file_is_named(main):
    with pytest.raises(InputError, match=r"arm\.urdf\.xacro: <xacro:arm>: .*'mass' has no value.*--xacro-arg mass:="):
        load_robot(main)
    with pytest.raises(InputError, match=r"load_yaml: cannot read .*config/large\.yaml"):
        load_robot(main, xacro_args={"mass": 1, "model": "large"})


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('<xacro:include filename="gone.xacro"/>', r"<xacro:include>: cannot read .*urdf/gone\.xacro"),
        ('<xacro:include filename="$(find other)/a.xacro"/>', "package 'other' was not found in .*--package-path"),
        ('<xacro:include filename="macro.xacro"/>', "without end"),
        ("<link>", "line 4: not valid XML: the <link> of line 3"),
        ("<xacro:nothing/>", "unknown macro name: xacro:nothing"),
        ('<link name="${missing}"/>', "'missing' is not defined"),
    ],
    ids=["include", "package", "itself", "xml", "macro", "property"],
)
def test_a_fault_in_an_included_file_names_that_file(main, body, message, capfd):
    main.with_name("macro.xacro").write_text(xacro(body))
    with pytest.raises(InputError, match=rf"macro\.xacro: .*{message}"):
        load_robot(main, xacro_args={"mass": 1})
    assert capfd.readouterr() == ("", "")


def test_an_expansion_that_explodes_is_stopped(monkeypatch):
    monkeypatch.setattr(xacro_files, "MAX_ELEMENTS", 500)
    macros = "".join(f'<xacro:macro name="m{i + 1}"><xacro:m{i}/><xacro:m{i}/></xacro:macro>' for i in range(40))
    with pytest.raises(InputError, match="limit of 500 elements"):
        load_robot(xacro(f'<xacro:macro name="m0"><a/></xacro:macro>{macros}<xacro:m40/>'))
