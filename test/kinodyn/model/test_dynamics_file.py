import pickle
import re
from pathlib import Path

import numpy as np
import pytest

from kinodyn import InputError, load_robot
from support.chains import joint, link, urdf

SAMPLE = Path(__file__).parent / "samples" / "dynamics_v1.yaml"


def edited(folder, old, new):
    assert old in SAMPLE.read_text()
    (folder / "dynamics.yaml").write_text(SAMPLE.read_text().replace(old, new))
    return folder / "dynamics.yaml"


def test_the_sample_replaces_what_it_names_and_the_offset_is_not_used():
    robot = pickle.loads(pickle.dumps(load_robot("two_link", dynamics=SAMPLE)))
    m11 = 0.5 + (0.12 + 0.25) + (0.1 + 2 * 1.25**2) + 0.5 * 2**2
    m12, m22 = 0.1 + 2 * 0.25 * 1.25 + 0.5 * 2, 0.2 + 0.1 + 2 * 0.25**2 + 0.5
    mass, gravity = np.array([[m11, m12], [m12, m22]]), 9.81 * np.array([0.5 + 2.5 + 1, 0.5 + 0.5])
    assert robot.mass_matrix([0, 0]) == pytest.approx(mass)
    torque = mass @ [1, 2] + gravity + [0.2 * 3 + 1.5, 0]
    assert robot.inverse_dynamics(np.zeros((40, 2)), [3, 0], [1, 2])[-1] == pytest.approx(torque)
    assert robot.forward_dynamics([0, 0], [3, 0], torque) == pytest.approx([1, 2])
    assert robot.model_hash != load_robot("two_link").model_hash


def test_it_gives_dynamics_to_a_description_without_masses(tmp_path, recwarn):
    text = urdf(link("base", None), link("arm", None), joint("j", "base", "arm"))
    body = "{mass: 2, com: [0.5, 0, 0], inertia: [1, 1, 1]}"
    (tmp_path / "d.yaml").write_text(f"format: kinodyn.dynamics\r\nversion: '1'\r\njoints: {{j: {body}}}", "utf-16")
    assert load_robot(text, dynamics=tmp_path / "d.yaml").forward_dynamics([0], [0], [3]) == pytest.approx(2)
    assert not recwarn


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("kinodyn.dynamics", "kinodyn.motion", "this is a motion, not a dynamics file"),
        ("version: 1", "version: 2", "version: this release reads version 1"),
        ("joint1:", "joint_1:", "joints: unknown joint 'joint_1'; did you mean 'joint1'"),
        ("damping", "dampng", "joints.joint1: unknown key 'dampng'; did you mean 'damping'"),
        ("friction: 1.5", "friction: -1.5", "joints.joint1.friction: must be between 0"),
        ("mass: 2", "mass: -2", "joints.joint2.mass: a mass cannot be negative"),
        ("mass: 2", "mass: 1e11", "joints.joint2: a figure is above the limit"),
        ("[0.01, 0.1,", "[-0.01, 0.1,", "joints.joint2.inertia: no body has a negative"),
        ("    com: [0.25, 0, 0]\n", "", "joints.joint2: it lacks com"),
        ("[link2, tip]", "[link2, tip, hand]", "joints.joint2.links: its figures include hand"),
        ("[link2, tip]", "[tip]", "joints.joint2.links: the joint also carries link2"),
        ("tip: tip", "tip: link2", "payload.tip: it is given in the frame of 'link2'"),
    ],
)
def test_faults_name_the_file_and_the_field(tmp_path, old, new, message):
    with pytest.raises(InputError, match=re.escape(f"dynamics.yaml: {message}")):
        load_robot("two_link", dynamics=edited(tmp_path, old, new))
