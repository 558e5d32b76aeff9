"""Process moves through the action, judged by Pinocchio on the joint states that the simulator publishes."""

import numpy as np
import pinocchio as pin
import pytest
from geometry_msgs.msg import Point, Vector3, Wrench
from kinodyn_msgs.action import OptimizeTrajectory
from kinodyn_msgs.msg import Waypoint
from kinodyn_msgs.srv import Reset
from sensor_msgs.msg import JointState
from visualization_msgs.msg import MarkerArray

from kinodyn import IKSolver
from kinodyn.spatial import make_pose
from kinodyn_ros.client import cycle_of, motion_of
from kinodyn_ros.conversions.motions import nanoseconds_of, time_message
from support.cell import HOME, PATIENT, ROBOT, SIMULATOR, latched, on_table, publish_table, refused, running
from support.cell_oracle import DOWN

# On /clock, a simulator that stalls does not fall behind the part.
PARAMETERS = PATIENT | {"use_sim_time": True, "publish_clock": True, "lead_time": 2.0}
MODEL = pin.buildModelFromXML(ROBOT.urdf)
DATA = MODEL.createData()
TIP = MODEL.getBodyId(ROBOT.tip)
A = [0.45, -0.1, 0.25]
B = [0.45, 0.1, 0.25]
CENTRE = np.mean([A, B], axis=0)
RADIUS = 0.1
PART = np.array([0.5, -0.1, 0.3])
BELT = np.array([0, 0.02, 0])  # slow, so that the part is still in reach after a slow machine has planned
PICK = {"target": {"pose": {"position": PART, "orientation": DOWN}, "moving": BELT, "track": 0.4}}


@pytest.fixture(scope="module")
def cell(tmp_path_factory):
    with running(["trajectory_optimizer", SIMULATOR], tmp_path_factory.mktemp("log"), PARAMETERS) as cell:
        publish_table(cell.client)
        yield cell


@pytest.fixture
def states(client):
    states = client.listen(JointState, "joint_states", 10_000)
    client.wait_until(lambda: len(states) > 5, "joint_states")
    return states


def tip_of(states):
    """Times, positions and velocities."""
    rows = []
    for state in states:
        jacobian = pin.computeFrameJacobian(MODEL, DATA, np.array(state.position), TIP, pin.LOCAL_WORLD_ALIGNED)
        position = pin.updateFramePlacement(MODEL, DATA, TIP).translation.copy()
        rows.append((nanoseconds_of(state.header.stamp) / 1e9, position, jacobian[:3] @ state.velocity))
    return map(np.array, zip(*rows, strict=True))


def await_rest(client, states):
    heard = len(states)
    client.wait_until(lambda: len(states) > heard + 5 and np.abs(states[-1].velocity).max() < 0.01, "rest")


def begin_arc(client, states, feed):
    """Half a circle from where the arm is put. It is given in the table's frame, whose x is the root's y."""
    start = IKSolver(ROBOT).solve(make_pose(A, DOWN), HOME, position_tolerance=1e-7).positions
    client.call(Reset, f"{SIMULATOR}/reset", positions=start.tolist())
    client.wait_until(lambda: np.allclose(states[-1].position, start, atol=1e-6), "the arm at the arc's start")
    del states[:-1]
    bead = Waypoint(pose=[on_table(make_pose(B, DOWN))], arc_through=[Point(x=-0.1, y=-0.25, z=0.05)], feed=[feed])
    bead.wrench = [Wrench(force=Vector3(x=20.0, z=40.0))]
    return client.send(OptimizeTrajectory.Goal(start=start.tolist(), target=bead), execute=True)


def off_arc(places):
    return np.hypot(np.linalg.norm(places[:, :2] - CENTRE[:2], axis=1) - RADIUS, places[:, 2] - CENTRE[2]).max()


def test_an_arc_is_run_at_its_feed_with_its_wrench_and_is_drawn(client, states):
    result = begin_arc(client, states, 0.25).result()
    await_rest(client, states)
    _, places, velocities = tip_of(states)
    assert off_arc(places) < 1e-3 and places[-1] == pytest.approx(B, abs=1e-3)
    between_ramps = np.abs(places[:, 1]) < 0.07
    assert between_ramps.any() and np.linalg.norm(velocities[between_ramps], axis=1) == pytest.approx(0.25, rel=0.02)

    motion = motion_of(result)
    top = ROBOT.fk(motion.positions)[:, 0, 3].argmax()
    q, v, a = (column[top] for column in (motion.positions, motion.velocities, motion.accelerations))
    bare = pin.rnea(MODEL, DATA, q, v, a) + MODEL.damping * v + MODEL.friction * np.tanh(v / 0.05)
    jacobian = pin.computeFrameJacobian(MODEL, DATA, q, TIP, pin.LOCAL_WORLD_ALIGNED)
    assert motion.effort[top] == pytest.approx(bare - [0, 20, 40, 0, 0, 0] @ jacobian, abs=1e-6)

    drawn = latched(client, MarkerArray, "markers", lambda array: any(each.ns == "legs" for each in array.markers))
    points = np.array([[at.x, at.y, at.z] for each in drawn.markers if each.ns == "legs" for at in each.points])
    assert np.linalg.norm(points - CENTRE, axis=1) == pytest.approx(RADIUS, abs=1e-4)
    assert points[[0, -1]] == pytest.approx(np.array([A, B]), abs=1e-6)


def test_a_part_is_met_where_it_has_got_to_since_its_stamp(client, states):
    stamp = states[0].header.stamp
    result = client.plan(PICK, execute=True, stamp=stamp)
    await_rest(client, states)
    times, places, _ = tip_of(states)
    end = nanoseconds_of(result.trajectory.header.stamp) / 1e9 + motion_of(result).duration
    tracking = (times >= end - 0.4) & (times <= end)
    parts = PART + np.outer(times - nanoseconds_of(stamp) / 1e9, BELT)
    assert tracking.any() and np.linalg.norm(places - parts, axis=1)[tracking].max() < 1e-3
    assert "a verified stop" in result.outcome.message and not any(result.trajectory.points[-1].velocities)


def test_a_cycle_grips_a_part_while_the_tip_follows_it(client, states):
    part = {"mass": 1, "shape": {"sphere": 0.02}, "position": PART - [0, 0, 0.03], "moving": BELT}
    meet = {"move": {"target": PICK["target"] | {"track": None}}}
    steps = [meet, {"grip": {"object": "part", "time": 0.3}}, {"release": {"object": "part", "time": 0.1}}]
    stamp = states[0].header.stamp
    result = client.plan_cycle({"objects": {"part": part}, "steps": steps}, execute=True, stamp=stamp)
    await_rest(client, states)
    times, places, _ = tip_of(states)
    grip = nanoseconds_of(result.start) / 1e9 + cycle_of(result).steps[1].start
    gripping = (times >= grip) & (times <= grip + 0.3)
    parts = PART + np.outer(times - nanoseconds_of(stamp) / 1e9, BELT)
    assert gripping.any() and np.linalg.norm(places - parts, axis=1)[gripping].max() < 1e-3
    assert (result.steps_done, result.attached) == (3, [])


def test_a_stale_stamp_moves_nothing(client, states):
    leaving = {"target": PICK["target"] | {"moving": [0, 1, 0]}}
    client.wait_until(lambda: states[-1].header.stamp.sec > 2, "a past to stamp in")
    now = nanoseconds_of(states[-1].header.stamp)
    result = refused(client.plan, leaving, execute=True, stamp=time_message(now - 2 * 10**9))
    assert (result.outcome.code, result.sent) == ("too_fast", False)
    assert "after the pose's stamp" in result.outcome.message
    result = refused(client.plan, leaving, execute=True, stamp=time_message(now + 10**15))
    assert (result.outcome.code, result.outcome.field, result.sent) == ("bad_input", "header.stamp", False)


def test_a_cancel_brakes_on_the_arc(client, states):
    sent = begin_arc(client, states, 0.05)
    client.wait_until(lambda: ROBOT.fk(states[-1].position)[0, 3] > A[0] + 0.01, "the tip under way")
    sent.cancel()
    result = refused(sent.result)
    assert (result.outcome.code, result.sent) == ("cancelled", True)
    assert "braked by a verified motion" in result.outcome.message
    await_rest(client, states)
    _, places, _ = tip_of(states)
    assert off_arc(places) < 1e-3 and np.linalg.norm(places[-1] - B) > 0.01
