"""Paths of the tip, and following them without a jump."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from kinodyn import IKSolver, InputError, Refusal, load_robot
from kinodyn.kinematics import circle_path, line_path, waypoint_path
from kinodyn.spatial import make_pose, pose_error, so3_exp

READY = np.array([0, -1.2, 1.5, -1.87, -1.57, 0])


@pytest.fixture(scope="module")
def solver():
    return IKSolver(load_robot("ur5e"))


def test_lines_and_waypoints_step_evenly_in_position_and_rotation():
    poses = line_path(make_pose(), make_pose([4, 0, 0], so3_exp([0, 2, 0])), 5)
    assert_allclose(pose_error(poses[:-1], poses[1:]), [[1, 0, 0, 0, 0.5, 0]] * 4, atol=1e-14)
    assert_allclose(
        waypoint_path([[0, 0, 0], [2, 0, 0], [2, 4, 0]], 2)[:, :2], [[0, 0], [1, 0], [2, 0], [2, 2], [2, 4]]
    )
    assert waypoint_path([make_pose()], 3).shape == (1, 4, 4)


def test_an_arc_is_right_handed_and_may_turn_the_tool():
    arc = circle_path(make_pose([2, 0, 5]), [1, 0, 0], [0, 0, 3], 3, angle=np.pi, end_orientation=so3_exp([1, 0, 0]))
    assert_allclose(
        pose_error(np.eye(4), arc), [[2, 0, 5, 0, 0, 0], [1, 1, 5, 0.5, 0, 0], [0, 0, 5, 1, 0, 0]], atol=1e-14
    )


def test_a_circle_of_1000_points_takes_three_iterations_a_point_at_most(solver):
    start = solver.robot.fk(READY)
    circle = circle_path(start, start[:3, 3] - [0.15, 0, 0], [0, 0, 1], 1000)
    path = solver.solve_path(circle, READY)
    assert path.success and path.iterations[1:].max() <= 3
    assert np.abs(pose_error(solver.robot.fk(path.positions), circle)).max() <= 1e-6
    assert np.abs(np.diff(path.positions, axis=0)).max() < 0.005
    assert_allclose(path.positions[-1], READY, atol=1e-4)


@pytest.mark.parametrize(("miss", "passes"), [(0, True), (1e-3, False), (0.3, True)])
def test_a_line_past_the_wrist_singularity_never_jumps(solver, miss, passes):
    middle = solver.robot.fk([0, -1.2, 1.5, -0.8, 0, 0])
    start, end = (make_pose(middle[:3, 3], so3_exp([miss, 0, turn]) @ middle[:3, :3]) for turn in (-0.3, 0.3))
    line = line_path(start, end, 60)
    path = solver.solve_path(line, [0, -1.2, 1.5, -0.8, 0.3, 0])
    assert path.success == passes
    assert np.abs(np.diff(path.positions, axis=0)).max() <= 0.25
    assert np.abs(pose_error(solver.robot.fk(path.positions), line[: len(path.positions)])).max() <= 1e-6
    if not passes:
        assert 25 <= path.failed_sample == len(path.positions) <= 31
        assert path.reason.startswith(f"Sample {path.failed_sample}: wrist_") and "jump" in path.reason


def test_a_path_that_leaves_the_reach_names_the_sample():
    path = IKSolver(load_robot("two_link")).solve_path(line_path([1.05, 0, 0], [2.05, 0, 0], 11), max_joint_step=1)
    assert not path and (path.failed_sample, path.code) == (10, Refusal.UNREACHABLE)


def test_a_path_that_winds_a_joint_past_its_limit_names_the_joint(solver):
    seed = np.array([*READY[:5], 6.0])
    line = solver.robot.fk(np.linspace(seed, [*READY[:5], 6.5], 11))
    path = solver.solve_path(line, seed)
    assert (path.failed_sample, path.joint, path.code) == (6, "wrist_3_joint", Refusal.OUT_OF_RANGE)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: line_path(np.eye(4), np.zeros(3), 5), "all have an orientation or none"),
        (lambda: line_path([0, 0, 0], [1, 0, 0], 1), "samples"),
        (lambda: waypoint_path(np.zeros((1000, 3)), 100_000), "1,000,000 samples"),
        (lambda: circle_path([1, 0, 0], [0, 0, 0], [0, 0, 0], 5), "axis"),
    ],
)
def test_bad_paths_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
