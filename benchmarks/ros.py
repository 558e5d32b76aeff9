"""What the nodes add to the library, on real DDS over loopback: ./run python benchmarks/ros.py"""

import argparse
import os
import re
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path

import numpy as np
import trimesh
from kinodyn_msgs.msg import Obstacle
from kinodyn_msgs.srv import ComputeFk, Reset, SetScene
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState
from tf2_msgs.msg import TFMessage

import kinodyn
from kinodyn_bringup.isolation import private_domain
from kinodyn_bringup.nodes import NODES, parameter_files
from kinodyn_bringup.processes import Nodes
from kinodyn_ros.client import Client, RequestError
from kinodyn_ros.conversions.motions import nanoseconds_of

ROBOT = kinodyn.load_robot("ur5e")
FILES = parameter_files(Path(__file__).parents[1], "ur5e")
HOME = np.array([0.0, -1.57, 1.57, -1.57, -1.57, 0.0])
USUAL = {"speed_scaling": 1.0, "command_delay": 0.0, "joint_state_delay": 0.0, "allow_trajectory_replacement": False}
BAD_GOALS = [
    {"target": {"joints": [0.0]}},
    {"traget": {}},
    {"payload": {"mass": 500}},
    {"target": {"pose": {"position": [5, 0, 0]}}},
    {"limits": {"velocity": 1000}},
]


def random_goal(random):
    target = HOME + random.uniform(-0.6, 0.6, ROBOT.dof)
    return {"start": HOME.tolist(), "target": {"joints": target.tolist()}, "payload": {"mass": random.uniform(0, 5)}}


def outcome(wait, *arguments):
    try:
        return wait(*arguments).outcome
    except RequestError as error:
        return error.outcome


def spread(seconds):
    return f"median {1e3 * np.median(seconds):.1f} ms, worst {1e3 * max(seconds):.1f} ms"


def overhead(client, planner, count):
    """Each goal is planned in this process and through the action, in turn."""
    random, direct, added = np.random.default_rng(0), [], []
    for keys in (random_goal(random) for _ in range(count)):
        began = time.perf_counter()
        planner.plan(kinodyn.Goal.from_dict(keys))
        between = time.perf_counter()
        client.plan(keys)
        direct.append(between - began)
        added.append(time.perf_counter() - between - direct[-1])
    print(f"plan in this process:           {spread(direct)}")
    print(f"the action adds:                {spread(added)}   (aim: 15 ms)")


def cancel_while_planning(client, count):
    delays = []
    for _ in range(count):
        heard = []
        goal = {"target": {"joints": (HOME + 1).tolist()}, "method": {"starts": 1000}}
        sent = client.send(goal, feedback=heard.append)
        client.wait_until(lambda heard=heard: any(each.iteration for each in heard), "the solver")
        began = time.perf_counter()
        sent.cancel()
        assert outcome(sent.result).code == "cancelled"
        client.plan({"target": goal["target"]})  # answered only once the solver has really stopped
        delays.append(time.perf_counter() - began)
    print(f"cancel, to the next goal done:  {spread(delays)}   (aim: 300 ms)")


def play(client, **controller):
    caller = client.node.create_client(SetParameters, "torque_replay_simulator/set_parameters")
    client.wait_until(caller.service_is_ready, "set_parameters")
    parameters = [Parameter(name, value=value).to_parameter_msg() for name, value in (USUAL | controller).items()]
    client.wait_for(caller.call_async(SetParameters.Request(parameters=parameters)), "the parameters")
    client.node.destroy_client(caller)


def cancel_while_moving(client, count, label, distract=lambda: lambda: None, **controller):
    """From the cancel to the stop's first 10 % loss of speed. `distract` begins other work, and gives what ends it."""
    play(client, **controller)
    states = client.listen(JointState, "joint_states")
    full = controller.get("speed_scaling", 1.0) * ROBOT.limits.velocity[0]
    delays = []
    verified = 0
    hardest = 0.0
    for _ in range(count):
        client.call(Reset, "torque_replay_simulator/reset")
        states.clear()
        client.wait_until(lambda: len(states) > 5, "the arm at home")
        sent = client.send({"target": {"joints": np.add(HOME, [6, 0, 0, 0, 0, 0])}}, execute=True)
        client.wait_until(lambda: states[-1].velocity[0] > 0.995 * full, "full speed")
        finish = distract()
        states.clear()
        client.wait_until(lambda: len(states) > 20, "the other work to be under way")
        began = time.time_ns()
        sent.cancel()
        verified += "braked by a verified motion" in outcome(sent.result).message
        stamps = np.array([nanoseconds_of(state.header.stamp) for state in states])
        speeds = np.array([state.velocity[0] for state in states])
        delays.append((stamps[speeds > 0.9 * full][-1] - began) / 1e9)
        hardest = max(hardest, (1e9 * np.abs(np.diff(speeds)) / np.maximum(np.diff(stamps), 1)).max())
        finish()
    client.node.destroy_subscription(list(client.node.subscriptions)[-1])
    play(client)
    print(f"cancel {label + ':':24} {spread(delays)}; {verified} of {count} verified, at most {hardest:.1f} rad/s²")


def stops(client, folder, count):
    """Under each kind of controller, and while a mesh of 82,000 triangles is prepared."""
    meshes = [str(folder / f"{i}.stl") for i in range(2 * count)]
    for i, path in enumerate(meshes):
        trimesh.creation.icosphere(6, 0.1 + 1e-3 * i).export(path)
    caller = client.node.create_client(SetScene, "set_scene")

    def plan():
        goal = {"target": {"joints": HOME}, "obstacles": [{"mesh": meshes.pop(), "position": [0, 0, 1.5]}]}
        return client.send(goal).result

    def set_scene():
        ball = Obstacle(name="ball", mesh=meshes.pop())
        ball.pose.position.z = 1.5
        change = caller.call_async(SetScene.Request(obstacles=[ball]))
        return lambda: client.wait_for(change, "the scene") and client.call(SetScene, "set_scene", clear=True)

    cancel_while_moving(client, count, "at full speed")
    cancel_while_moving(client, count, "with replacement", allow_trajectory_replacement=True)
    cancel_while_moving(client, count, "with 250 ms of delay", command_delay=0.25)
    cancel_while_moving(client, count, "at 99 %", speed_scaling=0.99)
    cancel_while_moving(client, count, "at 50 %", speed_scaling=0.5)
    cancel_while_moving(client, count, "at 50 %, replacement", speed_scaling=0.5, allow_trajectory_replacement=True)
    cancel_while_moving(client, count, "during a plan's mesh", plan)
    cancel_while_moving(client, count, "during set_scene", set_scene)


def back_to_back(client, count):
    play(client, joint_state_delay=0.05)
    client.call(Reset, "torque_replay_simulator/reset")
    time.sleep(0.2)  # for the late joint states
    goals = ({"target": {"joints": HOME + 0.3 * (1 - i % 2)}} for i in range(count))
    codes = Counter(outcome(client.send(goal, execute=True).result).code for goal in goals)
    play(client)
    print(f"joint_states 50 ms late:        {', '.join(f'{n} {code}' for code, n in codes.most_common())}")


def real_time(client, nodes):
    def processor_time():
        fields = Path(f"/proc/{nodes.processes['torque_replay_simulator'].pid}/stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

    client.call(Reset, "torque_replay_simulator/reset")
    goal = {"start": HOME, "target": {"joints": HOME + 0.5}, "limits": {"velocity": 0.1}}
    duration = client.plan(goal).report.duration
    began, spent = time.perf_counter(), processor_time()
    client.plan(goal, execute=True)
    took, spent = time.perf_counter() - began, processor_time() - spent
    print(f"{duration:.2f} s simulated at 1 kHz:      done after {took:.2f} s, on {spent / took:.0%} of a core")


def endurance(client, nodes, count):
    def megabytes():
        status = Path(f"/proc/{nodes.processes['trajectory_optimizer'].pid}/status").read_text()
        return int(re.search(r"VmRSS:\s*(\d+)", status)[1]) / 1024

    random, codes, memory = np.random.default_rng(1), Counter(), []
    for i in range(count):
        keys = random_goal(random) | (BAD_GOALS[i // 5 % len(BAD_GOALS)] if i % 5 == 0 else {})
        codes[outcome(client.plan, keys).code] += 1
        if (i + 1) % (count // 5) == 0:
            memory.append(f"{megabytes():.0f}")
    print(f"{count} goals in a row:             {', '.join(f'{n} {code}' for code, n in codes.most_common())}")
    print(f"memory after each fifth:        {', '.join(memory)} MB")


def tf_rate(logs, rate=500, seconds=5):
    with private_domain(), Nodes(logs) as nodes, Client() as client:
        nodes.start(["fk_broadcaster"], FILES)
        arrivals = []
        client.node.create_subscription(
            TFMessage, "/tf", lambda raw: arrivals.append((time.time_ns(), raw)), 1000, raw=True
        )
        publisher = client.node.create_publisher(JointState, "joint_states", 100)
        state = JointState(name=ROBOT.joint_names, position=HOME.tolist())

        def publish(count):
            began = time.perf_counter()
            for i in range(count):
                time.sleep(max(0.0, began + i / rate - time.perf_counter()))
                state.header.stamp = client.node.get_clock().now().to_msg()
                publisher.publish(state)
            time.sleep(0.5)  # for the last transforms

        client.call(ComputeFk, "compute_fk", positions=HOME.tolist())  # the node is up
        for count in (rate, rate * seconds):  # the first round lets discovery finish
            arrivals.clear()
            (sender := threading.Thread(target=publish, args=[count])).start()
            client.wait_until(lambda sender=sender: not sender.is_alive(), "the states")
    stamps = [nanoseconds_of(deserialize_message(raw, TFMessage).transforms[0].header.stamp) for _, raw in arrivals]
    delays = [(arrived - stamp) / 1e9 for (arrived, _), stamp in zip(arrivals, stamps, strict=True)]
    print(f"/tf at {rate} Hz joint_states:     {len(delays)} of {rate * seconds} messages, delayed by {spread(delays)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--goals", type=int, default=500, help="in a row (default: %(default)s)")
    parser.add_argument("--stops", type=int, default=5, help="of each kind (default: %(default)s)")
    arguments = parser.parse_args()
    planner = kinodyn.Planner(ROBOT)
    first = random_goal(np.random.default_rng(2))
    planner.warm_up(kinodyn.Goal.from_dict(first))  # the nodes then find the kernels in the cache
    with tempfile.TemporaryDirectory() as folder:
        with private_domain(), Nodes(Path(folder)) as nodes, Client(timeout=120) as client:
            nodes.start(NODES, FILES)
            for _ in range(5):
                client.plan(first)
            overhead(client, planner, 60)
            endurance(client, nodes, arguments.goals)
            stops(client, Path(folder), arguments.stops)
            back_to_back(client, 12)
            real_time(client, nodes)
            cancel_while_planning(client, 5)
        tf_rate(Path(folder))


if __name__ == "__main__":
    main()
