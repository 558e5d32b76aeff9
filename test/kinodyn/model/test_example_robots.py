"""Real descriptions, against Pinocchio's own URDF reader."""

import numpy as np
import pinocchio as pin
import pytest
from numpy.testing import assert_allclose

import kinodyn
from kinodyn.model.inertia import sample_postures
from support.example_robots import ROBOTS, URDFS, load_a_chain, small_move

pytestmark = pytest.mark.filterwarnings("ignore::kinodyn.errors.KinodynWarning")

REFUSED = {"quadrotor_base.urdf": "nothing moves", "iris_simple.urdf": "nothing moves", "ur3.urdf": "no <link>"}


@pytest.mark.parametrize("path", URDFS, ids=lambda path: path.stem)
def test_a_chain_has_the_kinematics_and_dynamics_of_the_whole_robot_held_still_around_it(path, capfd):
    if path.name in REFUSED:
        with pytest.raises(kinodyn.InputError, match=REFUSED[path.name]):
            load_a_chain(path)
        return
    robot = load_a_chain(path)
    assert capfd.readouterr() == ("", "")
    whole = pin.buildModelFromUrdf(str(path))
    data, q = whole.createData(), sample_postures(robot.limits, 1)[0]
    v, a = np.random.default_rng(0).normal(size=(2, robot.dof))
    chain = [whole.joints[whole.getJointId(name)].idx_v for name in robot.joint_names]
    state = np.zeros((3, whole.nv))
    for name, position in robot.resting_positions.items():
        state[0, whole.joints[whole.getJointId(name)].idx_v] = position
    state[:, chain] = q, v, a
    posture = pin.integrate(whole, pin.neutral(whole), state[0])
    torque = pin.rnea(whole, data, posture, state[1], state[2])[chain]
    pin.framesForwardKinematics(whole, data, posture)
    assert_allclose(robot.fk(q), data.oMf[whole.getBodyId(robot.tip)].homogeneous, atol=1e-9)
    assert_allclose(robot.inverse_dynamics(q, v, a) - robot.friction_torque(v), torque, atol=1e-8)


def test_the_pandas_meshes_are_those_that_pinocchio_loads():
    path = ROBOTS / "panda_description/urdf/panda.urdf"
    geometry = kinodyn.load_robot(path).geometry
    theirs = pin.buildGeomFromUrdf(
        pin.buildModelFromUrdf(str(path)), str(path), pin.COLLISION, package_dirs=[str(ROBOTS.parents[1])]
    )
    expected = {body.meshPath: body.geometry for body in theirs.geometryObjects}
    meshes = [shape for shape in geometry.shapes("collision") if shape.kind == "mesh"]
    assert len(meshes) == 9
    for shape in meshes:
        ours, other = geometry.mesh(shape), expected[str(geometry.mesh_path(shape))]
        corners = [[other.tri_indices(face)[i] for i in range(3)] for face in range(other.num_tris)]
        centres = [vertices.mean(axis=1) for vertices in (ours.vertices[ours.triangles], other.vertices()[corners])]
        assert_allclose(*(np.sort(each @ [1, np.e, np.pi]) for each in centres), atol=1e-7)  # in any order


@pytest.mark.parametrize(
    ("file", "tip", "dof"),
    [
        ("iris_description/robots/iris.urdf", "iris__rotor_0", 1),
        ("baxter_description/urdf/baxter.urdf", "left_gripper", 7),
        ("so_arm_description/urdf/so101.urdf", None, 5),
    ],
)
def test_a_real_arm_plans_a_small_move(file, tip, dof):
    robot = kinodyn.load_robot(ROBOTS / file, tip=tip)
    goal = small_move(robot) | {"limits": {"acceleration": 5.0}}  # The drone's rotor has no limit of its own.
    motion = kinodyn.Planner(robot).plan(kinodyn.Goal.from_dict(goal))
    assert robot.dof == dof
    assert kinodyn.verify(robot, motion).verified
    assert_allclose(motion.positions[-1], goal["target"]["joints"], atol=1e-6)
