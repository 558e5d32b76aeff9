import numpy as np
import pinocchio as pin
import pytest

from kinodyn import Payload, load_robot
from kinodyn.symbolic import inverse_dynamics
from support.chains import random_chain, random_positions


@pytest.mark.parametrize("source", [*map(random_chain, range(20)), "ur5e", "fr3"], ids=lambda source: source[:22])
def test_torque_equals_pinocchios(source):
    rng = np.random.default_rng(0)
    robot = load_robot(source, gravity=[1.0, -2.0, -9.0])
    robot = robot.with_payload(Payload(1.5, [0.02, -0.03, 0.1], [0.02, 0.03, 0.04, 0.001, -0.002, 0.003]))
    function, data = inverse_dynamics(robot), robot.pinocchio.createData()
    for q in random_positions(robot, rng, 5):
        v, a = rng.normal(size=(2, robot.dof))
        expected = pin.rnea(robot.pinocchio, data, q, v, a) + robot.damping * v + robot.friction * np.tanh(v / 0.05)
        np.testing.assert_allclose(function(q, v, a).full().ravel(), expected, rtol=0, atol=1e-10)
