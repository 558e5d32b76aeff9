"""Inverse kinematics, with every answer measured again by Pinocchio and SciPy."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.spatial.transform import Rotation

from kinodyn import IKSolver, InputError, Payload, Refusal, load_robot
from kinodyn.spatial import make_pose, so3_exp
from support.chains import random_chain, random_positions
from support.example_robots import peer_arm

READY = np.array([0.3, -1.2, 1.5, -1.8, -1.5, 0.4])


@pytest.fixture(scope="module")
def ur5e():
    return IKSolver(load_robot("ur5e"))


@pytest.fixture(scope="module")
def fr3():
    return IKSolver(load_robot("fr3"))


def assert_reaches(robot, postures, targets, tolerance=1e-6):
    postures, poses = np.atleast_2d(postures), robot.fk(np.atleast_2d(postures))
    assert (postures >= robot.limits.lower).all() and (postures <= robot.limits.upper).all()
    if targets.shape[-1] == 4:
        turns = poses[:, :3, :3] @ targets[..., :3, :3].swapaxes(-1, -2)
        assert Rotation.from_matrix(turns).magnitude().max() <= tolerance
        targets = targets[..., :3, 3]
    assert np.linalg.norm(poses[:, :3, 3] - targets, axis=1).max() <= tolerance


def random_poses(robot, count, seed=0):
    return robot.fk(random_positions(robot, np.random.default_rng(seed), count))


@pytest.mark.parametrize("name", ["ur5", "panda"])
def test_the_compiled_solver_finds_reachable_poses(compiling, name):
    robot = peer_arm(name)
    solver, targets = IKSolver(robot), random_poses(robot, 10_000)
    before = solver.solve(targets[0])
    assert solver.warm_up()
    assert_allclose(solver.solve(targets[0]).positions, before.positions, atol=1e-9)
    batch = solver.solve_batch(targets)
    assert batch.success.mean() >= 0.999
    assert_reaches(robot, batch.positions[batch.success], targets[batch.success])
    assert_allclose(batch.poses, robot.fk(batch.positions), atol=1e-12)
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(
            [answer.positions for answer in pool.map(solver.solve, targets[:2000])], batch.positions[:2000]
        )


@pytest.mark.parametrize("seed", range(10))
def test_any_chain_is_solved_for_poses_and_positions(seed):
    robot = load_robot(random_chain(seed, dof=seed + 1))
    solver, targets = IKSolver(robot), random_poses(robot, 20)
    for wanted in (targets, targets[:, :3, 3]):
        batch = solver.solve_batch(wanted)
        assert batch.success.all()
        assert_reaches(robot, batch.positions, wanted)


@pytest.mark.parametrize("dof", [4, 5])
def test_an_arm_of_few_joints_reaches_a_position_and_says_why_not_the_pose(dof):
    robot = load_robot(random_chain(1, dof, types=["revolute"]))
    solver, position = IKSolver(robot), random_poses(robot, 1)[0, :3, 3]
    assert_reaches(robot, solver.solve(position).positions, position)
    answer = solver.solve(make_pose(position))
    assert not answer and f"only {dof} joints" in answer.reason


def test_the_answer_is_the_one_near_the_seed(ur5e):
    seeds = READY + np.random.default_rng(0).uniform(-0.4, 0.4, (100, 6))
    batch = ur5e.solve_batch(np.tile(ur5e.robot.fk(READY), (100, 1, 1)), seeds)
    assert_allclose(batch.positions, np.tile(READY, (100, 1)), atol=1e-4)


@pytest.mark.parametrize(("seed", "angle", "expected"), [(350, 345, 345), (-350, 5, -355), (358, 365, 5)])
def test_a_joint_of_two_turns_stays_in_the_seeds_turn_if_it_can(ur5e, seed, angle, expected):
    answer = ur5e.solve(ur5e.robot.fk([np.radians(angle), *READY[1:]]), [f"{seed} deg", *READY[1:]])
    assert np.degrees(answer.positions[0]) == pytest.approx(expected, abs=1e-3)


def test_a_continuous_joint_stays_near_a_seed_many_turns_out():
    robot = load_robot(random_chain(0, 6, types=["continuous"]))
    q = READY + 20
    assert_allclose(IKSolver(robot).solve(robot.fk(q), q + 0.02).positions, q, atol=1e-3)


@pytest.mark.parametrize("axis", np.eye(3))
def test_exactly_half_a_turn_is_not_taken_for_none(axis):
    solver = IKSolver(load_robot("ppp"))
    answer = solver.solve(make_pose([0.1, 0.2, 0], np.diag(2 * axis - 1)))
    assert not answer.success and answer.orientation_error == pytest.approx(np.pi)


def test_a_singular_pose_is_solved_from_a_singular_seed(ur5e):
    target = ur5e.robot.fk([0.5, -0.5, 0, 0, 0, 0])
    answer = ur5e.solve(target, np.zeros(6))
    assert answer.success
    assert_reaches(ur5e.robot, answer.positions, target)


def test_a_point_out_of_reach_fails_with_the_nearest_and_its_distance():
    answer = IKSolver(load_robot("two_link")).solve([3, 0, 4])
    assert not answer and answer.code == Refusal.UNREACHABLE
    assert answer.position_error == pytest.approx(3)
    assert_allclose(answer.pose[:3, 3], [1.2, 0, 1.6], atol=1e-6)
    assert "out of reach" in answer.reason and "3 m" in answer.reason


def test_a_pose_out_of_reach_reports_the_true_residual(ur5e):
    target = make_pose([1.5, 0.3, 0.4], [1, 0, 0, 0])
    answer = ur5e.solve(target)
    reached = ur5e.robot.fk(answer.positions)
    assert not answer and answer.code == Refusal.UNREACHABLE
    assert_allclose(answer.pose, reached, atol=1e-12)
    assert answer.position_error == pytest.approx(np.linalg.norm(reached[:3, 3] - target[:3, 3]))
    assert answer.orientation_error == pytest.approx(
        Rotation.from_matrix(reached[:3, :3] @ target[:3, :3].T).magnitude()
    )


def test_a_pose_that_only_a_limit_forbids_names_the_joint(fr3):
    folded = np.array([0, 0.3, 0, -3.5, 0, 2.5, 0])
    slide = IKSolver(load_robot("rp")).solve([0.3, 0, 1.0])
    assert (slide.code, slide.joint) == (Refusal.OUT_OF_RANGE, "joint2")
    assert "joint2 at 1 m, 0.2 m past its upper limit of 0.8 m" in slide.reason
    two_link = load_robot("two_link")
    elbow = IKSolver(two_link).solve(two_link.fk([0.5, -1.0]), limits=([-3, 0], [3, 3]))
    assert (elbow.code, elbow.joint) == (Refusal.OUT_OF_RANGE, "joint2")
    assert "joint2 at -1 rad" in elbow.reason and elbow.positions[1] >= 0
    answer = fr3.solve(fr3.robot.fk(folded), limits=(np.where(np.arange(7) == 3, -2.0, -9), np.full(7, 9)))
    assert (answer.code, answer.joint) == (Refusal.OUT_OF_RANGE, "fr3_joint4")


def test_a_short_search_does_not_claim_that_a_pose_is_out_of_reach(ur5e):
    assert ur5e.solve([2, 0, 0], restarts=0).code == Refusal.NOT_FOUND


def test_the_spin_of_a_tool_can_be_left_free():
    robot = load_robot(random_chain(3, 5, types=["revolute"]))
    solver = IKSolver(robot, axes="x y z rx ry", frame="target")
    for pose, spin in zip(random_poses(robot, 10), np.linspace(-3, 3, 10), strict=True):
        answer = solver.solve(pose @ make_pose(orientation=so3_exp([0, 0, spin])))
        assert answer.success
        assert_allclose(robot.fk(answer.positions)[:3, 2:], pose[:3, 2:], atol=2e-6)


def test_weights_choose_the_compromise_and_zero_frees_an_axis():
    solver = IKSolver(load_robot("rp"))
    assert solver.solve([0.3, 5, 0.5], weights=[1, 0, 1, 0, 0, 0]).success
    tilted = make_pose([0.3, 0, 0.5], so3_exp([0, 0.3, 0]))
    for_position, for_rotation = (solver.solve(tilted, weights=np.repeat(pair, 3)) for pair in ([100, 1], [1, 100]))
    assert not for_position and for_position.position_error < 1e-3 < for_rotation.position_error
    assert not for_rotation and for_rotation.orientation_error < 1e-3 < for_position.orientation_error


def test_a_tighter_tolerance_is_met(ur5e):
    target = ur5e.robot.fk(READY)
    answer = ur5e.solve(target, position_tolerance=1e-11, orientation_tolerance=1e-11)
    assert_reaches(ur5e.robot, answer.positions, target, 1e-11)


def test_all_eight_answers_of_a_ur_come_nearest_first(ur5e):
    target = make_pose([0.4, -0.2, 0.3], [1, 0, 0, 0])
    postures = np.array([answer.positions for answer in ur5e.solve_all(target, READY, count=20)])
    assert len(postures) == 8
    assert_reaches(ur5e.robot, postures, target)
    assert (np.diff(np.linalg.norm(postures - READY, axis=1)) > 0).all()
    assert np.abs(np.delete(postures - READY, 2, axis=1)).max() <= np.pi  # The elbow has one turn only.
    assert ur5e.solve_all([2, 0, 0]) == []


def test_a_filter_is_asked_only_until_there_are_enough_answers(ur5e):
    asked = []

    def elbow_down(q):
        asked.append(q)
        return q[2] < 0

    (answer,) = ur5e.solve_all(ur5e.robot.fk(READY), READY, count=1, accept=elbow_down)
    assert_array_equal(asked[-1], answer.positions)
    assert len(asked) > 1 and all(q[2] > 0 for q in asked[:-1])


def test_limits_of_one_call_hold_for_that_call_only(ur5e):
    robot = ur5e.robot
    target, tight = robot.fk(READY), replace(robot.limits, upper=np.array([9, 9, 0, 9, 9, 9]))
    assert ur5e.solve(target, READY, limits=tight).positions[2] < 0
    assert {answer.positions[2] < 0 for answer in ur5e.solve_all(target, READY, limits=tight)} == {True}
    assert_allclose(ur5e.solve(target, READY).positions, READY)


def test_limits_options_and_payloads_compile_nothing(compiling, monkeypatch):
    robot = load_robot("two_link")
    assert IKSolver(robot).warm_up()
    monkeypatch.setenv("KINODYN_CC", "false")
    laden = IKSolver(robot.with_payload(Payload(2.0)), limits=([-1, -1], [1, 1]), restarts=3)
    assert laden.warm_up(timeout=0)


def test_a_preferred_posture_gives_the_nearest_answer_to_it(fr3):
    robot, posture = fr3.robot, np.array([0.8, -0.4, -0.6, -2.0, 0.3, 1.8, 0.5])
    seed = np.array([0, 0.2, 0.3, -1.8, 0, 2.0, 0.8])
    target = robot.fk(seed)

    def miss(q):
        pose = robot.fk(q)
        return np.append(pose[:3, 3] - target[:3, 3], Rotation.from_matrix(pose[:3, :3] @ target[:3, :3].T).as_rotvec())

    best = minimize(lambda q: np.sum((q - posture) ** 2), seed, constraints={"type": "eq", "fun": miss}, tol=1e-12).x
    assert np.abs(best - seed).max() > 0.2
    answers = [fr3.solve(target, seed, posture=posture), fr3.solve_batch([target], seed, posture=posture)[0]]
    for answer in [*answers, IKSolver(robot, posture=posture).solve(target, seed)]:
        assert_reaches(robot, answer.positions, target)
        assert_allclose(answer.positions, best, atol=1e-4)


def test_runs_repeat_and_another_random_seed_restarts_elsewhere(ur5e):
    again = pickle.loads(pickle.dumps(ur5e))
    first, second, other = ur5e.trace([2, 0, 0]), again.trace([2, 0, 0]), ur5e.trace([2, 0, 0], random_seed=1)
    assert_array_equal(first.positions, second.positions)
    assert first.attempt[-1] == 100
    assert not np.allclose(first.positions[first.attempt == 1][0], other.positions[other.attempt == 1][0])


def test_a_trace_goes_from_the_seed_to_the_answer(ur5e):
    target = ur5e.robot.fk(READY)
    trace, answer = ur5e.trace(target, READY + 0.3), ur5e.solve(target, READY + 0.3)
    assert_allclose(trace.positions[[0, -1]], [READY + 0.3, answer.positions])
    assert len(trace.positions) == answer.iterations + 1
    assert_allclose(
        trace.position_error,
        np.linalg.norm(ur5e.robot.fk(trace.positions)[:, :3, 3] - target[:3, 3], axis=1),
        atol=1e-12,
    )


def test_a_batch_explains_its_failures(ur5e):
    batch = ur5e.solve_batch([[0.4, 0, 0.3], [3, 0, 0]])
    assert [answer.success for answer in batch] == batch.success.tolist() == [True, False]
    assert batch[-1].reason == ur5e.solve([3, 0, 0]).reason
    assert len(ur5e.solve_batch(np.empty((0, 4, 4)))) == 0


def test_poses_and_seeds_come_in_any_usual_form(ur5e):
    import pinocchio

    pose = ur5e.robot.fk(READY)
    by_name = dict(zip(ur5e.robot.joint_names, READY, strict=True))
    for target in (pose.tolist(), pose.astype(np.float32), pose.round(5), np.asfortranarray(pose), pinocchio.SE3(pose)):
        for seed in (READY, by_name):
            assert_allclose(ur5e.solve(target, seed).positions, READY, atol=1e-4)


@pytest.mark.parametrize(
    ("target", "arguments", "message"),
    [
        (np.diag([1.0, 1, -1, 1]), {}, "target: .*reflection"),
        (np.zeros((4, 4)), {}, "target: not a pose"),
        (np.array([0.3, np.nan, 0]), {}, "target: .*NaN"),
        (np.array([1e300, 0, 0]), {}, "target: .*limit"),
        (np.eye(3), {}, r"target: expected shape \(4, 4\)"),
        (np.eye(4), {"seed": np.zeros(1)}, "seed: expected 6 values"),
        (np.eye(4), {"seed": np.full(6, np.nan)}, "seed.*NaN"),
        (np.eye(4), {"restart": 3}, "did you mean 'restarts'"),
        (np.eye(4), {"weights": [0] * 6}, "no axis"),
        (np.eye(4), {"axes": "x yaw"}, "unknown axis 'yaw'"),
        (np.eye(4), {"limits": ([7] * 6, [8] * 6)}, "shoulder_pan_joint no position"),
        (np.zeros(3), {"axes": "rz"}, "no orientation"),
    ],
)
def test_bad_input_is_named(ur5e, target, arguments, message):
    with pytest.raises(InputError, match=message):
        ur5e.solve(target, **arguments)
