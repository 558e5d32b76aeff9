from setuptools import find_packages, setup

NODES = ("fk_broadcaster", "ik_server", "trajectory_optimizer", "torque_replay_simulator")
PROGRAMS = {node: node for node in NODES} | {name: name for name in ("move_group", "gripper_simulator", "send_goal")}
PROGRAMS["viewer"] = "viewer_link"

setup(
    name="kinodyn_ros",
    version="0.1.0",
    description="kinodyn's nodes, and a Python client for them.",
    license="Apache-2.0",
    packages=find_packages(include=["kinodyn_ros*"]),
    package_data={"kinodyn_ros": ["py.typed"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/kinodyn_ros"]),
        ("share/kinodyn_ros", ["package.xml"]),
    ],
    entry_points={"console_scripts": [f"{name} = kinodyn_ros.{module}:main" for name, module in PROGRAMS.items()]},
)
