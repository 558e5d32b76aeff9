"""Which joints move a link, and where a load can be carried, on an arm whose joints mimic driven ones."""

import numpy as np
import pytest

import kinodyn
from kinodyn.collision import Scene
from kinodyn.execution.cell.bodies import Body
from kinodyn.execution.cell.contents import Contents
from kinodyn.execution.cell.links import link_pose, moving_joints
from support.linkages import palletiser, random_linkage


@pytest.mark.parametrize("seed", range(4))
def test_a_links_moving_joints_are_those_that_change_its_pose(seed):
    robot = kinodyn.load_robot(random_linkage(seed), tip="link4")
    rest = dict.fromkeys(robot.joint_names, 0.1)
    for link in robot.link_names:
        pose = link_pose(robot, link, rest)
        moving = [name for name in rest if not np.allclose(link_pose(robot, link, rest | {name: 0.2}), pose)]
        assert moving_joints(robot, link) == moving


def test_a_load_is_carried_only_beyond_the_last_joint_that_moves():
    contents = Contents(kinodyn.load_robot(palletiser(), tip="wrist"))
    shapes = Scene([{"name": "part", "sphere": 0.01}]).obstacles
    assert contents.with_attached(Body("part", shapes, np.eye(4), link="wrist", mass=2.0)).whole_load(None).mass == 2
    for link in ("upper_arm", "weight"):  # every driven joint moves the first, but the wrist turns against it
        with pytest.raises(kinodyn.InputError, match="beyond hang"):
            contents.with_attached(Body("part", shapes, np.eye(4), link=link))
