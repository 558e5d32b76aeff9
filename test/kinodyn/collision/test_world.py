import numpy as np
import pytest

from kinodyn import InputError, Payload, Scene, load_robot
from kinodyn.collision.world import World
from support.scenes import gantry

GANTRY = gantry('sphere radius="0.03"')
PART = Scene([{"name": "part", "sphere": 0.05, "position": [0.5, 0, -0.1]}]).obstacles
POST = Scene([{"name": "post", "box": [0.1, 0.1, 0.1], "position": [-0.5, 0, -0.1]}]).obstacles


def test_obstacles_are_added_moved_and_removed_and_an_earlier_checker_stays_as_it_was():
    world, postures = World(GANTRY), np.array([[0.5, 0, -0.1], [0, 0.4, 0]])
    world.add(*PART, *POST)
    before = world.checker
    assert world.checker is before
    world.move("part", [0, 0.4, 0])
    assert world.checker.collides(postures).tolist() == [False, True]
    assert before.collides(postures).tolist() == [True, False]
    world.remove("part")
    assert not world.checker.collides(postures).any()
    with pytest.raises(InputError, match="no object 'part'"):
        world.remove("part")


def test_an_attached_object_travels_with_the_tip_and_stands_where_it_is_released():
    world = World(GANTRY, Scene([*PART, *POST]))
    world.attach("part", [0.5, 0, 0], mass=2.0)
    assert (world.robot.payload.mass, world.robot.payload.com.tolist()) == (2.0, pytest.approx([0, 0, -0.1]))
    found = world.checker.deepest(np.array([-0.41, 0, 0]))
    assert (found.first, found.second, found.distance) == ("part", "post", pytest.approx(-0.01, abs=1e-4))
    assert not world.checker.is_clear(np.array([[0.5, 0, 0], [-0.9, 0, 0]]))
    world.detach("part", [0, 0.3, 0], mass=2.0)
    assert world.robot.payload is None
    assert world.scene.obstacles[-1].position == pytest.approx((0, 0.3, -0.1))
    assert world.checker.is_clear(np.array([[0.5, 0, 0], [-0.9, 0, 0]]))


def test_a_gripped_mass_adds_its_torque_to_that_of_the_tool_and_a_release_takes_it_off():
    tool = Payload(1.5, [0.02, 0, 0.05], [0.01, 0.012, 0.008])
    bare = load_robot("ur5e")
    world = World(bare.with_payload(tool), Scene(PART))
    q, v, a = np.random.default_rng(0).uniform(-1, 1, (3, 6))
    world.attach("part", q, mass=0.7)
    in_tip = (np.linalg.inv(bare.fk(q)) @ [0.5, 0, -0.1, 1])[:3]
    torques = [bare.with_payload(load).inverse_dynamics(q, v, a) for load in (tool, Payload(0.7, in_tip), None)]
    np.testing.assert_allclose(world.robot.inverse_dynamics(q, v, a), torques[0] + torques[1] - torques[2], atol=1e-9)
    world.detach("part", q, mass=0.7)
    np.testing.assert_allclose(world.robot.inverse_dynamics(q, v, a), torques[0], atol=1e-9)
    np.testing.assert_allclose(world.scene.obstacles[0].pose, PART[0].pose, atol=1e-12)
