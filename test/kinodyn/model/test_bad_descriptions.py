import numpy as np
import pytest
from numpy.testing import assert_allclose

from kinodyn.errors import InputError, KinodynWarning
from kinodyn.model import Payload, load_robot
from support.chains import joint, link, urdf

A, B, C = map(link, "abc")
AB, BC = joint("ab", "a", "b"), joint("bc", "b", "c")
GOOD = urdf(A, B, AB)

BAD = {
    "empty": (" \n", "the file is empty"),
    "unclosed tag": (urdf(A, '<link name="b">', AB), "line 5: not valid XML: the <link> of line 3 is not closed"),
    "cut short": (GOOD[:-30], "line 4: not valid XML"),
    "bare ampersand": (urdf(A, link("b & c")), "line 3: not valid XML"),
    "entities": ('<!DOCTYPE robot [<!ENTITY a "b">]>' + GOOD, "entities are not supported"),
    "not a URDF": ("<mujoco/>", "this is an SDF or MJCF model, not a URDF"),
    "no links": ("<robot/>", "no <link>"),
    "link twice": (urdf(A, B, B, AB), "link 'b': two links have this name"),
    "missing link": (
        urdf(A, B, joint("ab", "a", "B")),
        "joint 'ab': its child link 'B' does not exist; did you mean 'b'",
    ),
    "two parents": (
        urdf(A, B, C, AB, BC, joint("ac", "a", "c")),
        "link 'c': .*both 'bc' and 'ac', which closes a loop",
    ),
    "ring": (urdf(A, B, C, AB, BC, joint("ca", "c", "a")), r"joint 'ab': .*loop of links \(b → c → a → b\)"),
    "own parent": (urdf(A, B, C, AB, joint("cc", "c", "c")), "joint 'cc': .*loop"),
    "two roots": (urdf(A, B, C, AB), "link 'c': no joint joins it"),
    "floating": (urdf(A, B, C, joint("ab", "a", "b", "floating"), BC), "joint 'ab': a floating joint is on the chain"),
    "planar": (urdf(A, B, C, AB, joint("bc", "b", "c", "planar")), "joint 'bc': a planar joint is on the chain"),
    "all fixed": (urdf(A, B, joint("ab", "a", "b", "fixed")), "nothing moves"),
    "unknown type": (GOOD.replace("revolute", "revolut"), "joint 'ab': .*did you mean 'revolute'"),
    "crossed": (urdf(A, B, joint("ab", "a", "b", lower=1, upper=-1)), "joint 'ab': <limit> is crossed"),
    "crossed soft": (
        GOOD.replace("</joint>", '<safety_controller soft_lower_limit="4"/></joint>'),
        "joint 'ab': .*crossed",
    ),
    "no limit": (GOOD.replace("<limit", "<limits"), "joint 'ab': a revolute joint needs a <limit>"),
    "zero axis": (urdf(A, B, joint("ab", "a", "b", axis=(0, 0, 0))), "joint 'ab': <axis xyz> is zero"),
    "short vector": (urdf(A, B, joint("ab", "a", "b", xyz=(0, 1))), "joint 'ab': <origin xyz>: expected 3 numbers"),
    "nan": (urdf(A, link("b", "nan"), AB), "link 'b': <mass value>: .*NaN"),
    "decimal comma": (urdf(A, link("b", "1,5"), AB), "link 'b': <mass value>: .*with a point"),
    "huge": (urdf(A, link("b", 1e300), AB), "link 'b': <mass value>: .*too large"),
    "negative damping": (
        GOOD.replace("</joint>", '<dynamics damping="-1"/></joint>'),
        "joint 'ab': <dynamics damping> is negative",
    ),
    "mimics nothing": (
        GOOD.replace("</joint>", '<mimic joint="x"/></joint>'),
        "joint 'ab': it mimics 'x', which does not",
    ),
    "mimics itself": (GOOD.replace("</joint>", '<mimic joint="ab"/></joint>'), "joint 'ab': .*loop"),
    "too many links": (urdf(*(link(f"l{i}", None) for i in range(2001))), "limit of 2000"),
}


@pytest.mark.parametrize("fault", BAD)
def test_a_bad_file_is_refused_with_the_element_and_nothing_is_printed(fault, tmp_path, capfd):
    text, message = BAD[fault]
    (tmp_path / "arm.urdf").write_text(text)
    with pytest.raises(InputError, match=rf"arm\.urdf: .*{message}"):
        load_robot(tmp_path / "arm.urdf")
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("ur5", "did you mean 'ur5e'"),
        ("missing/arm.urdf", "no such file"),
        (None, "name of a file"),
        ("a.sdf", "not supported"),
    ],
)
def test_a_source_that_is_no_robot_is_refused(source, message):
    with pytest.raises(InputError, match=message):
        load_robot(source)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_what_ros_forgives_is_forgiven(tmp_path, encoding):
    extras = '<gazebo><sensor:camera name="x"/></gazebo><transmission><joint name="ab"/></transmission></robot>'
    text = '\n<!-- Müller -- GmbH -->\n<?xml version="1.0" encoding="utf-8"?>\n' + GOOD.replace("</robot>", extras)
    (tmp_path / "arm.urdf").write_text(text, encoding=encoding, newline="\r\n")
    assert load_robot(tmp_path / "arm.urdf").model_hash == load_robot(GOOD).model_hash


def test_a_floating_base_can_be_locked():
    robot = load_robot(urdf(A, B, C, joint("ab", "a", "b", "floating", xyz=(1, 0, 0)), BC), locked={"ab": 0})
    assert_allclose(robot.fk([0])[:3, 3], [1, 0, 0])


def doubtful(first, last, warning):
    with pytest.warns(KinodynWarning, match=warning):
        robot = load_robot(urdf(A, first, last, AB, joint("bc", "b", "c", xyz=(1, 0, 0))))
    assert_allclose(robot.fk([np.pi / 2, 0])[:3, 3], [0, 1, 0], atol=1e-12)
    return robot


@pytest.mark.parametrize(
    ("body", "warning"),
    [
        (link("b", None), "link 'b': 'ab' moves it, but it has no mass"),
        (link("b", inertia=(0.1, 0.1, 0.3)), "link 'b': .*triangle inequality"),
        (link("b", inertia=(-0.1, 0.1, 0.1)), "link 'b': .*negative principal moment"),
    ],
    ids=["massless", "triangle", "negative"],
)
def test_a_doubtful_link_is_named_and_dynamics_goes_on_where_it_can(body, warning):
    robot = doubtful(body, C, warning)
    torque = robot.inverse_dynamics([0, 1], [1, 1], [2, 3])
    assert_allclose(robot.forward_dynamics([0, 1], [1, 1], torque), [2, 3])


@pytest.mark.parametrize(
    ("first", "last", "named"),
    [(B, link("c", -1), "c"), (B, link("c", inertia=(0.1, 0.1, -0.1)), "c"), (link("b", None), link("c", None), "b")],
    ids=["negative mass", "negative inertia", "no mass at all"],
)
def test_impossible_dynamics_is_refused_with_the_link(first, last, named):
    robot = doubtful(first, last, "mass|inertia").with_payload(Payload(1))
    for dynamics in (
        robot.require_dynamics,
        lambda: robot.mass_matrix([0, 0]),
        lambda: robot.inverse_dynamics(*np.zeros((3, 50, 2))),
    ):
        with pytest.raises(InputError, match=f"link '{named}': dynamics is impossible"):
            dynamics()


def test_a_massless_last_link_needs_a_payload_for_forward_dynamics():
    robot = doubtful(B, link("c", None), "link 'c'")
    assert_allclose(robot.inverse_dynamics([0, 0], [0, 0], [1, 1]), [0.01, 0])
    with pytest.raises(InputError, match=r"link 'c': forward dynamics is impossible: .*singular"):
        robot.forward_dynamics([0, 0], [0, 0], [1, 1])
    assert np.isfinite(robot.with_payload(Payload(1, inertia=[1, 1, 1])).forward_dynamics([0, 0], [0, 0], [1, 1])).all()
