import numpy as np
import pytest

from kinodyn import InputError, Motion, PlanningError, Refusal, load_robot, retime
from support.motors import arm

LIMITS = {"velocity": 2, "acceleration": 4}
CORNER = np.array([[-2, 0], [0, 0], [1, 1]])


@pytest.fixture(scope="module")
def robot():
    return load_robot(arm())


@pytest.mark.parametrize("speed", [0.01, 1.0, 2.0])
@pytest.mark.parametrize("tolerance", [0, 0.01])
def test_a_straight_path_takes_the_time_of_its_trapezoid(robot, speed, tolerance):
    motion = retime(robot, CORNER[:2], {"start_velocity": [speed, 0], "limits": LIMITS}, tolerance=tolerance)
    cruise = 2 - (4 - speed**2) / 8 - 4 / 8
    assert motion.duration == pytest.approx((2 - speed) / 4 + cruise / 2 + 2 / 4, rel=0.015)
    assert motion.velocities[0] == pytest.approx([speed, 0], abs=1e-6) and not motion.velocities[-1].any()


@pytest.mark.parametrize("acceleration", [[0, 0], [2, -1], "free"])
def test_a_start_a_little_off_the_path_is_kept_exactly(robot, acceleration):
    keys = {"start_velocity": [1.5, 0.1], "start_acceleration": acceleration, "limits": LIMITS | {"jerk": 100}}
    motion = retime(robot, CORNER, keys, tolerance=0.02)
    assert motion.velocities[0] == pytest.approx([1.5, 0.1], abs=1e-6)
    assert acceleration == "free" or motion.accelerations[0] == pytest.approx(acceleration, abs=1e-6)
    q = motion.sample(np.linspace(0, motion.duration, 500)).positions
    assert np.abs(q[:, 1] - np.maximum(q[:, 0], 0))[np.abs(q[:, 0]) > 0.05].max() <= 0.04
    assert np.abs(q[q[:, 0] < -0.05, 1]).max() <= 0.02


@pytest.mark.parametrize(("path", "velocity"), [([[0, 0], [0.2, 0]], [2, 0]), (CORNER, [-1, 0]), (CORNER, [0, 1])])
def test_a_start_that_cannot_keep_to_the_path_is_refused(robot, path, velocity):
    with pytest.raises(PlanningError, match="start_velocity") as caught:
        retime(robot, path, {"start_velocity": velocity, "limits": LIMITS})
    assert caught.value.code == Refusal.CANNOT_BRAKE


def test_what_cannot_go_with_it(robot):
    with pytest.raises(InputError, match="duration"):
        retime(robot, CORNER, {"start_velocity": [1, 0], "duration": 5})
    with pytest.raises(InputError, match="along the path"):
        retime(robot, CORNER, {"start_velocity": [1, 0.1]}, tolerance=0)
    with pytest.raises(PlanningError, match="whose limit is 4"):
        retime(robot, CORNER, {"start_velocity": [5, 0]})


def test_points_that_start_moving_are_timed_from_rest_with_a_note(robot):
    moving = Motion.from_samples(["j1", "j2"], [0, 2], [[0, 0], [1, 0]], [[1, 0], [0, 0]], [[-0.5, 0], [-0.5, 0]])
    motion = retime(robot, moving)
    assert not motion.velocities[0].any() and any("give start_velocity" in note for note in motion.report.notes)
