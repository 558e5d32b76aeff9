"""What the demo asks of the running nodes, and what it prints."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Quaternion
from kinodyn_msgs.action import OptimizeTrajectory
from kinodyn_msgs.msg import Outcome, Payload, PoseTarget, ReplayReport, Waypoint
from kinodyn_msgs.srv import SetPayload, SolveIk
from sensor_msgs.msg import JointState
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

import kinodyn
from kinodyn.arrays import Array
from kinodyn.viz import save_plot
from kinodyn_bringup.processes import Nodes
from kinodyn_ros.client import Client, motion_of
from kinodyn_ros.frames import Frames
from kinodyn_ros.geometry import xyz
from kinodyn_ros.node import LATCHED
from kinodyn_ros.outcomes import Failure, NotYet

PAYLOAD = Payload(mass=4.0, com=Point(z=0.05), inertia=[0.01, 0.01, 0.01])
TARGET = PoseTarget(position=Point(x=-0.25, y=0.6, z=0.25), orientation=[Quaternion(x=1.0, y=0.0, z=0.0, w=0.0)])
_ARRIVED = 1e-3  # [m]

say = partial(print, flush=True)


def tour(robot_name: str, nodes: Nodes, output: Path) -> None:
    robot = kinodyn.load_robot(robot_name)
    with Client(timeout=120.0) as client:
        client.node.create_timer(0.2, nodes.check)
        frames = Frames(client.node, robot.root)
        states = client.listen(JointState, "joint_states")
        reports = client.listen(ReplayReport, "torque_replay_simulator/replay_report", LATCHED)
        client.wait_until(lambda: states and _tip(frames, robot.tip) is not None, "the arm on joint_states and /tf")
        say(f"The {robot.name}'s {robot.tip} is at {_shown(_tip(frames, robot.tip))}.")

        state = states[-1]
        posture = client.call(SolveIk, "solve_ik", target=TARGET, joint_names=state.name, seed=state.position)
        say(f"solve_ik: {_shown(xyz(TARGET.position))}, tool down, is at {_shown(posture.positions, 'rad')}.")
        client.call(SetPayload, "torque_replay_simulator/set_payload", payload=PAYLOAD)

        say(f"optimize_trajectory: the fastest motion there with {PAYLOAD.mass:g} kg, run under torque.")
        trail: list[Array | None] = []
        client.node.create_subscription(TFMessage, "/tf", lambda _: trail.append(_tip(frames, robot.tip)), 100)
        goal = OptimizeTrajectory.Goal(target=Waypoint(joints=posture.positions), payload=[PAYLOAD])
        first = client.plan(goal).report.planning_time
        result = client.plan(goal, execute=True)
        client.wait_until(lambda: reports, "the replay report")
        ended = client.node.get_clock().now().to_msg()
        client.wait_until(lambda: _tip(frames, robot.tip, ended) is not None, "the tip on /tf")
        trail.append(_tip(frames, robot.tip))

    places = np.array([place for place in trail if place is not None])
    travelled = np.linalg.norm(np.diff(places, axis=0), axis=1).sum()
    miss = np.linalg.norm(places[-1] - xyz(TARGET.position))
    saturated = max(reports[-1].saturated_time)
    say(f"\n{result.report.summary}\n")
    say(f"Duration:        {result.report.duration:.3f} s")
    planning = f"{1e3 * result.report.planning_time:.0f} ms"
    say(f"Planning time:   {planning} (the node's first plan, which sets its solver up, took {1e3 * first:.0f} ms)")
    say(f"Tracking error:  {max(reports[-1].tracking_error):.1e} rad at most; motors saturated for {saturated:.3f} s")
    say(f"The tip on /tf:  travelled {travelled:.3f} m, and stopped {1e3 * miss:.3f} mm from the target")
    if not miss < _ARRIVED:
        raise Failure(Outcome.GOAL_TOLERANCE_VIOLATED, "the tip did not reach the target")

    motion = motion_of(result)
    motion.save(output / "demo_motion.json")
    save_plot(robot, motion, output / "demo_motion.png")
    say(f"Saved {output / 'demo_motion.json'} and {output / 'demo_motion.png'}.")


def _tip(frames: Frames, tip: str, stamp: Time | None = None) -> Array | None:
    """The tip's position by tf, the latest unless `stamp` is given; None while tf does not have it."""
    try:
        return frames.in_root(Header(frame_id=tip, stamp=stamp or Time()))[:3, 3]
    except NotYet:
        return None


def _shown(values: Any, unit: str = "m") -> str:
    return f"({', '.join(f'{value:z.3f}' for value in values)}) {unit}"
