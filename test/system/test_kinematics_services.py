"""compute_fk, solve_ik, solve_ik_path and solve_velocity."""

import numpy as np
import pytest
from geometry_msgs.msg import (
    Point,
    Pose,
    Quaternion,
    Twist,
    TwistStamped,
    Vector3,
)
from kinodyn_msgs import srv
from kinodyn_msgs.msg import Obstacle, PoseTarget

from kinodyn_ros.conversions.geometry import pose_message
from support.cell import (
    HOME,
    ON_TABLE,
    PATIENT,
    ROBOT,
    TABLE,
    on_table,
    publish_table,
    refused,
    running,
    tip,
)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with running(["fk_broadcaster", "ik_server"], tmp_path_factory.mktemp("log"), PATIENT) as cell:
        publish_table(cell.client)
        yield cell.client


def test_fk_and_ik_work_in_any_frame_and_joint_order(client):
    q = HOME + np.array([0.3, 0.2, -0.1, 0.4, 0.2, 0.5])
    found = tip(client, joint_names=ROBOT.joint_names[::-1], positions=q[::-1].tolist(), frame_id="table")
    np.testing.assert_allclose(TABLE @ found, ROBOT.fk(q), atol=1e-9)

    answer = client.call(srv.SolveIk, "solve_ik", target=on_table(ROBOT.fk(q)), seed=HOME.tolist(), alternatives=3)
    np.testing.assert_allclose(answer.positions, q, atol=1e-4)
    assert len(answer.alternatives) == 3
    for other in answer.alternatives:
        assert np.abs(other.positions - q).max() > 0.1
        np.testing.assert_allclose(ROBOT.fk(other.positions), ROBOT.fk(q), atol=2e-6)

    anyhow = client.call(srv.SolveIk, "solve_ik", target=PoseTarget(header=ON_TABLE, position=Point(x=0.2)))
    np.testing.assert_allclose(ROBOT.fk(anyhow.positions)[:3, 3], [0.3, 0.3, 0.2], atol=2e-6)


def test_a_path_is_followed_or_the_failing_sample_is_named(client):
    start, end, away = ROBOT.fk([HOME] * 3)
    end[2, 3] -= 0.1
    away[0, 3] += 2.0
    fields = {"steps": 50, "seed": HOME.tolist()}
    line = client.call(srv.SolveIkPath, "solve_ik_path", poses=[on_table(start), on_table(end)], **fields)
    np.testing.assert_allclose(ROBOT.fk([p.positions for p in line.points]), np.linspace(start, end, 51), atol=2e-6)

    below = Obstacle(name="part", box=[0.1, 0.1, 0.1], pose=Pose(position=pose_message(end).position))
    blocked = {"poses": [on_table(start), on_table(end)], "avoid_collisions": True, "obstacles": [below]}
    cut = refused(client.call, srv.SolveIkPath, "solve_ik_path", **blocked, **fields)
    assert cut.outcome.code == "in_collision" and "part" in cut.outcome.message
    assert 20 <= cut.failed_sample[0] == len(cut.points) <= 26  # the flange meets its top half way down

    cut = refused(client.call, srv.SolveIkPath, "solve_ik_path", poses=[on_table(start), on_table(away)], **fields)
    assert 0 < cut.failed_sample[0] == len(cut.points) < 50
    assert f"ample {cut.failed_sample[0]}" in cut.outcome.message


def test_a_twist_on_any_axes_becomes_joint_velocities_within_the_limits(client):
    def solve(speed):
        twist = TwistStamped(header=ON_TABLE, twist=Twist(linear=Vector3(x=speed), angular=Vector3(y=speed)))
        return client.call(srv.SolveVelocity, "solve_velocity", twist=twist, positions=HOME.tolist())

    slow, fast = solve(0.1), solve(100.0)
    np.testing.assert_allclose(ROBOT.jacobian(HOME) @ slow.velocities, [0, 0.1, 0, -0.1, 0, 0], atol=1e-9)
    assert (slow.scale, slow.achieved.twist.linear.x, slow.achieved.twist.angular.y) == pytest.approx((1, 0.1, 0.1))
    assert (np.abs(fast.velocities) / ROBOT.limits.velocity).max() == pytest.approx(1)
    np.testing.assert_allclose(fast.velocities, 1000 * fast.scale * np.array(slow.velocities), atol=1e-9)
    assert "Slowed" in fast.outcome.message


@pytest.mark.parametrize(
    ("name", "fields", "code", "words"),
    [
        ("solve_ik", {"target": PoseTarget(position=Point(x=3.0))}, "unreachable", " m "),
        ("solve_ik", {"target": PoseTarget(orientation=[Quaternion(w=0.0)])}, "bad_input", "target.orientation"),
        ("solve_ik", {"seed": [0.0]}, "bad_input", "seed: expected 6"),
        ("solve_ik", {"options_yaml": "restart: 1"}, "bad_input", "did you mean 'restarts'"),
        ("solve_ik_path", {}, "bad_input", "poses"),
        ("solve_ik_path", {"poses": [PoseTarget()] * 2, "steps": 10**9}, "bad_input", "100,000 samples"),
        ("solve_velocity", {"twist": TwistStamped(twist=Twist(linear=Vector3(x=np.inf)))}, "bad_input", "twist[0]"),
        ("solve_velocity", {"options_yaml": "within_limits: false"}, "bad_input", "unknown option"),
        ("compute_fk", {"link": "tool"}, "bad_input", "did you mean 'tool0'"),
        ("compute_fk", {"positions": [np.nan] * 6}, "bad_input", "NaN"),
    ],
)
def test_a_bad_request_gets_a_code_and_a_sentence(client, name, fields, code, words):
    service = getattr(srv, name.title().replace("_", ""))
    outcome = refused(client.call, service, name, **fields).outcome
    assert outcome.code == code
    assert words in outcome.message
